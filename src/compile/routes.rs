//! Compound transitions: the ways from a state or a choice, through junctions, forks and joins, to the next.

use super::Compiler;
use super::chart::{Cause, Chart, Condition, Segment, ill_formed, is_stable};
use super::scope::{LIMIT, Resolved};
use crate::diagnostic::Diagnostic;
use crate::machine::{Block, Event, Expr, Stmt};
use crate::model::{StateKind, TransitionKind};

const MAX_ROUTES: usize = 4096;
const MAX_LEGS: usize = 256;

/// Exits, then effects, then entries, all within one region.
#[derive(Clone)]
pub(super) struct Leg {
    /// `None` for an internal transition, which leaves and enters nothing.
    pub scope: Option<usize>,
    /// Several for a join.
    pub sources: Vec<usize>,
    /// Several for a fork. A local transition to the state around `scope` has none: the region starts afresh.
    pub targets: Vec<usize>,
    pub effect: Block,
    /// Effects of the arrows from a forking entry point, each to run as its region is entered.
    pub preludes: Vec<(usize, Block)>,
}

#[derive(Clone)]
pub(super) struct Route {
    pub cause: Cause,
    pub guard: Condition,
    /// The first segment.
    pub segment: usize,
    pub legs: Vec<Leg>,
}

impl Route {
    pub fn sources(&self) -> &[usize] {
        &self.legs[0].sources
    }
}

fn fire(segment: &Segment) -> Block {
    [vec![Stmt::Event(Event::Fire(segment.edge))], segment.effect.clone()].concat()
}

/// Whether a route goes on through the vertex, with guards that are judged before anything fires.
fn is_passed_through(chart: &Chart, vertex: usize) -> bool {
    use StateKind::*;
    matches!(chart.kind(vertex), Junction | EntryPoint | ExitPoint | Fork | Join)
}

/// The region within which a transition exits and enters.
fn scope(chart: &Chart, segment: &Segment, sources: &[usize], targets: &[usize]) -> Resolved<usize> {
    // Passing a connection point crosses the border of its state.
    let border = |vertex: usize, kind| chart.parent(vertex).filter(|_| chart.kind(vertex) == kind);
    let borders = [border(segment.source, StateKind::ExitPoint), border(segment.target, StateKind::EntryPoint)];
    let ends: Vec<usize> = sources.iter().chain(targets).copied().chain(borders.into_iter().flatten()).collect();
    if let (TransitionKind::Local, &[source], &[target]) = (segment.kind, sources, targets) {
        for (outer, inner) in [(source, target), (target, source)] {
            let inside = chart.vertices[outer].regions.iter().find(|&&region| chart.within(region, inner).is_some());
            if let (Some(&region), true) = (inside, is_stable(chart.kind(source))) {
                return Ok(region);
            }
        }
    }
    chart
        .common_region(&ends)
        .ok_or_else(|| ill_formed(&segment.site, "a transition cannot cross between the machine's own regions"))
}

impl Compiler<'_> {
    /// Every route that starts at the vertex. It also ends with a leg for which `stops` is true.
    pub(super) fn routes(&mut self, chart: &Chart, vertex: usize, stops: &dyn Fn(&Leg) -> bool) -> Vec<Route> {
        let mut routes = Vec::new();
        for &first in &chart.vertices[vertex].outgoing {
            let cause =
                if is_stable(chart.kind(vertex)) { chart.segments[first].cause.clone() } else { Cause::Completion };
            let start = Route { cause, guard: Condition::known(Expr::TRUE), segment: first, legs: Vec::new() };
            let extended = extend(chart, start, first, stops, &mut routes);
            self.recover(extended);
        }
        routes
    }
}

fn extend(
    chart: &Chart,
    mut route: Route,
    next: usize,
    stops: &dyn Fn(&Leg) -> bool,
    routes: &mut Vec<Route>,
) -> Resolved<()> {
    let segment = &chart.segments[next];
    if route.legs.len() >= MAX_LEGS {
        return Err(ill_formed(&segment.site, "these pseudostates form a loop").with_help("put a state in the loop"));
    }
    if routes.len() >= MAX_ROUTES {
        let error = Diagnostic::error(LIMIT, format!("more than {MAX_ROUTES} ways lead through these junctions"));
        return Err(segment.site.mark(error).with_help("make some of them choices"));
    }
    let mut leg = Leg {
        scope: None,
        sources: vec![segment.source],
        targets: vec![segment.target],
        effect: fire(segment),
        preludes: Vec::new(),
    };
    route.guard = route.guard.and(segment.guard.clone());
    if chart.joins(segment.target) {
        // All the arrows into a join are one route, which is listed under the first.
        if chart.vertices[segment.target].incoming[0] != next {
            return Ok(());
        }
        return join(chart, route, leg, stops, routes);
    }
    let stays = segment.source == segment.target && segment.kind == TransitionKind::Local;
    if is_stable(chart.kind(segment.source)) && (segment.kind == TransitionKind::Internal || stays) {
        let restarts = chart.vertices[segment.source].regions.iter().filter(|_| stays);
        let restart = |&region| Leg { scope: Some(region), targets: Vec::new(), effect: Vec::new(), ..leg.clone() };
        let mut legs: Vec<Leg> = restarts.map(restart).collect();
        match legs.first_mut() {
            Some(first) => first.effect = leg.effect,
            None => legs.push(Leg { targets: Vec::new(), ..leg }),
        }
        routes.push(Route { legs, ..route });
        return Ok(());
    }
    fork(chart, &mut route, &mut leg)?;
    go_on(chart, route, leg, segment, stops, routes)
}

fn go_on(
    chart: &Chart,
    mut route: Route,
    mut leg: Leg,
    segment: &Segment,
    stops: &dyn Fn(&Leg) -> bool,
    routes: &mut Vec<Route>,
) -> Resolved<()> {
    let region = scope(chart, segment, &leg.sources, &leg.targets)?;
    leg.scope = Some(region);
    leg.targets.retain(|&target| chart.within(region, target).is_some());
    let through = leg.targets.first().copied().filter(|&target| is_passed_through(chart, target) && !stops(&leg));
    route.legs.push(leg);
    match through {
        Some(vertex) => chart.vertices[vertex]
            .outgoing
            .iter()
            .try_for_each(|&next| extend(chart, route.clone(), next, stops, routes)),
        None => {
            routes.push(route);
            Ok(())
        }
    }
}

/// Aims a leg that ends in a fork at the fork's targets.
fn fork(chart: &Chart, route: &mut Route, leg: &mut Leg) -> Resolved<()> {
    let vertex = leg.targets[0];
    if !chart.forks(vertex) {
        return Ok(());
    }
    leg.targets.clear();
    for branch in chart.vertices[vertex].outgoing.iter().map(|&branch| &chart.segments[branch]) {
        if !leg.targets.iter().all(|&other| chart.are_orthogonal(other, branch.target))
            || is_passed_through(chart, branch.target)
        {
            return Err(ill_formed(
                &branch.site,
                "the transitions from a fork must lead to states in different orthogonal regions",
            ));
        }
        route.guard = route.guard.clone().and(branch.guard.clone());
        leg.targets.push(branch.target);
        let inside = chart
            .regions_of(chart.parent(vertex))
            .iter()
            .find(|&&region| chart.within(region, branch.target).is_some());
        match inside.filter(|_| chart.kind(vertex) == StateKind::EntryPoint) {
            Some(&region) => leg.preludes.push((region, fire(branch))),
            None => leg.effect.extend(fire(branch)),
        }
    }
    Ok(())
}

fn join(
    chart: &Chart,
    mut route: Route,
    mut leg: Leg,
    stops: &dyn Fn(&Leg) -> bool,
    routes: &mut Vec<Route>,
) -> Resolved<()> {
    let number = leg.targets[0];
    let vertex = &chart.vertices[number];
    let arrivals = vertex.incoming.iter().map(|&segment| &chart.segments[segment]);
    if !route.legs.is_empty() || arrivals.clone().any(|arrival| !is_stable(chart.kind(arrival.source))) {
        return Err(ill_formed(&vertex.site, "the transitions into a join must come straight from states"));
    }
    let take_cause = |route: &mut Route, segment: &Segment| match (&route.cause, &segment.cause) {
        (Cause::Completion, Cause::Completion | Cause::Signal(_)) => {
            route.cause = segment.cause.clone();
            Ok(())
        }
        (cause, other) if *other == Cause::Completion || cause == other => Ok(()),
        _ => Err(ill_formed(
            &segment.site,
            "the transitions of a join fire together, so they can have only one signal as their trigger",
        )),
    };
    for arrival in arrivals.skip(1) {
        take_cause(&mut route, arrival)?;
        route.guard = route.guard.and(arrival.guard.clone());
        leg.sources.push(arrival.source);
        leg.effect.extend(fire(arrival));
    }
    let departures = vertex.outgoing.iter().map(|&segment| &chart.segments[segment]);
    if chart.forks(number) {
        fork(chart, &mut route, &mut leg)?;
        let first = &chart.segments[route.segment];
        return go_on(chart, route, leg, first, stops, routes);
    }
    for departure in departures {
        let (mut route, mut leg) = (route.clone(), leg.clone());
        take_cause(&mut route, departure)?;
        route.guard = route.guard.and(departure.guard.clone());
        leg.effect.extend(fire(departure));
        leg.targets = vec![departure.target];
        fork(chart, &mut route, &mut leg)?;
        go_on(chart, route, leg, departure, stops, routes)?;
    }
    Ok(())
}
