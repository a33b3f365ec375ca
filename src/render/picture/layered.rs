//! Automatic layout of a flat graph in layers. Only this file knows the layout library.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel, RankDir};
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsEvent, depth_first_search};

use super::geometry::at;
use crate::model::{Bounds, Point};
use crate::watchdog;

/// Past this many nodes and links, layering takes too long, and the nodes go in a grid.
const MOST_LAYERED: usize = 400;

/// A link gets two hidden nodes for each layer that it crosses, and the time grows with their
/// square.
const MOST_CROSSED_LAYERS: usize = 600;
/// Past that, a link over more layers than this goes round the outside.
const LONGEST_INSIDE: usize = 2;
const LANE_WIDTH: f64 = 14.0;

/// The way in which the layers follow each other.
#[derive(Clone, Copy)]
pub enum Direction {
    Down,
    Right,
}

/// Joins two different nodes.
#[derive(Clone)]
pub struct Link {
    pub ends: [usize; 2],
    pub label_size: Point,
}

#[derive(Clone, Default)]
pub struct Course {
    pub bends: Vec<Point>,
    pub label: Option<Point>,
}

/// Everything lies between the origin and `size`.
pub struct Layout {
    pub nodes: Vec<Bounds>,
    pub links: Vec<Course>,
    pub size: Point,
}

pub fn arrange(sizes: &[Point], links: &[Link], direction: Direction) -> Layout {
    let (mut nodes, mut courses) = if sizes.len() + links.len() > MOST_LAYERED || sizes.is_empty() {
        (grid(sizes), vec![Course::default(); links.len()])
    } else {
        with_lanes(sizes, links, direction)
    };
    let labels = courses
        .iter()
        .zip(links)
        .filter_map(|(course, link)| Some(Bounds::around(course.label?, link.label_size)));
    let bends = courses
        .iter()
        .flat_map(|course| &course.bends)
        .copied()
        .map(Bounds::of_point);
    let all = nodes
        .iter()
        .copied()
        .chain(labels)
        .chain(bends)
        .reduce(Bounds::union)
        .unwrap_or_default();
    nodes
        .iter_mut()
        .for_each(|node| *node = node.moved(all.corner() * -1.0));
    for point in courses
        .iter_mut()
        .flat_map(|course| course.bends.iter_mut().chain(&mut course.label))
    {
        *point = *point - all.corner();
    }
    Layout {
        nodes,
        links: courses,
        size: all.size(),
    }
}

fn grid(sizes: &[Point]) -> Vec<Bounds> {
    let cell = sizes.iter().fold(Point::default(), |cell, size| {
        at(cell.x.max(size.x), cell.y.max(size.y))
    }) + at(90.0, 70.0);
    let columns = sizes.len().isqrt().max(1);
    let centre = |number: usize| {
        at(
            (number % columns) as f64 * cell.x,
            (number / columns) as f64 * cell.y,
        )
    };
    sizes
        .iter()
        .enumerate()
        .map(|(number, size)| Bounds::around(centre(number), *size))
        .collect()
}

/// For each link: how many layers it crosses, if each node lies just below those that lead to it.
fn spans(nodes: usize, links: &[Link]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = (0..nodes).map(|_| graph.add_node(())).collect();
    // The graph gives the edges of a node from the last to the first.
    graph.extend_with_edges(
        links
            .iter()
            .rev()
            .map(|link| (nodes[link.ends[0]], nodes[link.ends[1]])),
    );
    let mut order = Vec::new();
    depth_first_search(&graph, nodes.iter().copied(), |event| {
        if let DfsEvent::Finish(node, _) = event {
            order.push(node);
        }
    });
    let mut layers: Vec<Option<usize>> = vec![None; nodes.len()];
    for node in order.into_iter().rev() {
        let above = graph
            .neighbors_undirected(node)
            .filter_map(|other| layers[other.index()]);
        layers[node.index()] = Some(above.max().map_or(0, |layer| layer + 1));
    }
    let span = |link: &Link| {
        let [from, to] = link.ends.map(|end| layers[end].unwrap_or(0));
        from.abs_diff(to)
    };
    links.iter().map(span).collect()
}

/// Where long links are too many for the layers, they run beside them, in one lane for each target.
fn with_lanes(sizes: &[Point], links: &[Link], direction: Direction) -> (Vec<Bounds>, Vec<Course>) {
    let spans = spans(sizes.len(), links);
    let has_lanes = spans.iter().sum::<usize>() > MOST_CROSSED_LAYERS;
    let (outside, inside): (Vec<usize>, Vec<usize>) =
        (0..links.len()).partition(|&link| has_lanes && spans[link] > LONGEST_INSIDE);
    let layered: Vec<Link> = inside.iter().map(|&link| links[link].clone()).collect();
    let owned_sizes = sizes.to_vec();
    let (nodes, inner) = watchdog::detached(move || layers(&owned_sizes, &layered, direction));

    // In these terms the layers follow each other along `y`.
    let turned = |point: Point| match direction {
        Direction::Down => point,
        Direction::Right => at(point.y, point.x),
    };
    let label_edges = inner
        .iter()
        .zip(&inside)
        .filter_map(|(course, &link)| Some(course.label? - links[link].label_size * 0.5));
    let corners = (nodes.iter().map(|node| node.corner()))
        .chain(inner.iter().flat_map(|course| course.bends.clone()))
        .chain(label_edges);
    let edge = corners
        .map(|corner| turned(corner).x)
        .fold(f64::INFINITY, f64::min)
        - LANE_WIDTH;
    let widest = outside
        .iter()
        .map(|&link| turned(links[link].label_size).x)
        .fold(0.0, f64::max);
    let mut courses = vec![Course::default(); links.len()];
    let mut targets = IndexSet::new();
    let mut offsets = vec![0.0; nodes.len()];
    for link in outside {
        let Link { ends, label_size } = links[link];
        let lane = edge - widest - LANE_WIDTH * (1 + targets.insert_full(ends[1]).0) as f64;
        let ([from, to], label) = (
            ends.map(|end| turned(nodes[end].centre()).y),
            turned(label_size),
        );
        let from = from + offsets[ends[0]];
        offsets[ends[0]] += label.y.max(LANE_WIDTH / 2.0) + 4.0;
        courses[link] = Course {
            bends: vec![
                turned(at(edge, from)),
                turned(at(lane, from)),
                turned(at(lane, to)),
            ],
            label: (label.x > 0.0)
                .then(|| turned(at(edge - label.x / 2.0, from - label.y / 2.0 - 2.0))),
        };
    }
    inside
        .into_iter()
        .zip(inner)
        .for_each(|(link, course)| courses[link] = course);
    (nodes, courses)
}

fn layers(sizes: &[Point], links: &[Link], direction: Direction) -> (Vec<Bounds>, Vec<Course>) {
    let key = |number: usize| format!("n{number:04}");
    let mut graph = Graph::with_options(GraphOptions {
        directed: true,
        multigraph: true,
        compound: true,
    });
    for (number, size) in sizes.iter().enumerate() {
        graph.set_node(
            key(number),
            Some(NodeLabel {
                width: size.x,
                height: size.y,
                ..NodeLabel::default()
            }),
        );
    }
    for (number, Link { ends, label_size }) in links.iter().enumerate() {
        let label = EdgeLabel {
            width: label_size.x,
            height: label_size.y,
            labelpos: LabelPos::Right,
            label_offset: 6.0,
            ..EdgeLabel::default()
        };
        graph.set_edge(key(ends[0]), key(ends[1]), Some(label), Some(&key(number)));
    }
    let (rankdir, ranksep, nodesep, edgesep) = match direction {
        Direction::Right => (RankDir::LR, 70.0, 26.0, 22.0),
        Direction::Down => (RankDir::TB, 56.0, 40.0, 36.0),
    };
    let options = LayoutOptions {
        rankdir,
        ranksep,
        nodesep,
        edgesep,
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));
    let nodes = sizes.iter().enumerate().map(|(number, size)| {
        let centre = graph
            .node(&key(number))
            .and_then(|node| Some(at(node.x?, node.y?)));
        Bounds::around(centre.unwrap_or_default(), *size)
    });
    let nodes: Vec<Bounds> = nodes.collect();
    let courses = links.iter().enumerate().map(|(number, link)| {
        let Some(edge) = graph.edge(&key(link.ends[0]), &key(link.ends[1]), Some(&key(number)))
        else {
            return Course::default();
        };
        let inner = edge
            .points
            .iter()
            .skip(1)
            .take(edge.points.len().saturating_sub(2));
        let label = edge
            .x
            .zip(edge.y)
            .filter(|_| link.label_size.x > 0.0)
            .map(|(x, y)| at(x, y));
        // The line runs straight for as long as its label is beside it.
        let reach = match direction {
            Direction::Right => at(link.label_size.x / 2.0 + 8.0, 0.0),
            Direction::Down => at(0.0, link.label_size.y / 2.0 + 8.0),
        };
        let level = |point: Point| match direction {
            Direction::Right => point.x,
            Direction::Down => point.y,
        };
        let reach = if level(nodes[link.ends[0]].centre()) < level(nodes[link.ends[1]].centre()) {
            reach
        } else {
            reach * -1.0
        };
        let bends = inner
            .map(|point| at(point.x, point.y))
            .flat_map(|bend| match label {
                Some(label) if (level(label) - level(bend)).abs() < 1.0 => {
                    vec![bend - reach, bend + reach]
                }
                _ => vec![bend],
            });
        Course {
            bends: bends.collect(),
            label,
        }
    });
    let courses = courses.collect();
    (nodes, courses)
}
