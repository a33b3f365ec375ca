//! Seeded random models, in the JSON format.

use fastrand::Rng;
use serde_json::{Value, json};

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// A flat machine whose states lie on a ring, with a few more transitions across it.
fn ring(rng: &mut Rng, mut label: impl FnMut(&mut Rng) -> Value) -> Value {
    let count = rng.usize(2..5);
    let states: Vec<Value> = (0..count)
        .map(|state| json!({"name": format!("S{state}"), "end": rng.u8(..3) == 0, "progress": rng.u8(..3) == 0}))
        .collect();
    let mut ends: Vec<_> = (0..count).map(|state| (state, (state + 1) % count)).collect();
    ends.extend((0..rng.usize(..3)).map(|_| (rng.usize(..count), rng.usize(..count))));
    let transition = |(source, target): (usize, usize)| {
        with(label(rng), json!({"source": format!("S{source}"), "target": format!("S{target}")}))
    };
    json!({"initial": "S0", "states": states, "transitions": ends.into_iter().map(transition).collect::<Vec<_>>(),
           "attributes": [{"name": "x", "type": "0..2"}, {"name": "y", "type": "int"}, {"name": "e", "type": "ER"}]})
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

const LOCAL: [&str; 8] = [
    "",
    "",
    "x = (x + 1) % 3",
    "x = any(0..2)",
    "y = x * 2 - 1",
    "if (y < 3) y++",
    "x = 0; y = 0",
    "for (i in 0..x) y = (y + i) % 3",
];
const SHARED: [&str; 5] = ["g = (g + 1) % 3", "x = g", "g = x", "a[x] = !a[x]", "assert(g + x < 4)"];

fn shared_variables() -> Value {
    json!([{"name": "g", "type": "0..2"}, {"name": "a", "type": "bool", "length": 3}])
}

/// Tasks and interrupts over every kind of kernel object. Some need `split`.
pub fn tasks(seed: u64, timed: bool) -> Value {
    const CALLS: [&str; 31] = [
        "wai_sem(S)",
        "sig_sem(S)",
        "sig_sem(S)",
        "e = pol_sem(S)",
        "snd_dtq(Q, x)",
        "rcv_dtq(Q, &x)",
        "e = psnd_dtq(Q, g)",
        "e = fsnd_dtq(Q, 1)",
        "e = snd_mbx(M, x, x + 1)",
        "rcv_mbx(M, &x)",
        "set_flg(F, 1 << x)",
        "clr_flg(F, 1)",
        "e = wai_flg(F, 3, x & 1, &y)",
        "e = loc_mtx(X)",
        "e = loc_mtx(Y)",
        "e = unl_mtx(X)",
        "e = unl_mtx(Y)",
        "slp_tsk()",
        "wup_tsk(T0)",
        "rot_rdq(TPRI_SELF)",
        "e = chg_pri(T0, x + 1)",
        "e = sus_tsk(T0)",
        "rsm_tsk(T0)",
        "rel_wai(T0)",
        "act_tsk(T0)",
        "e = ter_tsk(T0)",
        "if (x == 2) ext_tsk()",
        "dis_dsp(); g = x; ena_dsp()",
        "loc_cpu(); x = g; unl_cpu()",
        "for (i in 0..1) sig_sem(S)",
        "if (g) wai_sem(S); x = g",
    ];
    const TIMED: [&str; 5] =
        ["dly_tsk(2)", "dly_tsk(4)", "e = twai_sem(S, 2)", "e = trcv_dtq(Q, &x, 4)", "e = tslp_tsk(6)"];
    const FROM_HANDLER: [&str; 6] =
        ["isig_sem(S)", "irot_rdq(2)", "iwup_tsk(T0)", "e = ipsnd_dtq(Q, 2)", "iset_flg(F, 2)", "g = (g + 1) % 3"];
    let rng = &mut Rng::with_seed(seed);
    let calls: Vec<&str> =
        (0..6).map(|_| if timed && rng.bool() { pick(rng, &TIMED) } else { pick(rng, &CALLS) }).collect();
    let label = |rng: &mut Rng| {
        let effect = [&calls[..], &calls, &LOCAL, &SHARED][rng.usize(..4)];
        json!({"guard": pick(rng, &["true", "true", "true", "true", "x != 1", "g < 2", "e == E_OK"]), "effect": pick(rng, effect)})
    };
    let task = |number: usize, rng: &mut Rng| {
        let (priority, instances) = (rng.u8(1..4), if number == 1 { rng.u8(1..3) } else { 1 });
        let mut class = with(
            ring(rng, label),
            json!({"name": format!("T{number}"), "stereotype": "task", "priority": priority, "instances": instances}),
        );
        if timed {
            class["states"][0]["duration"] = json!([2, 2 * rng.u8(1..3)]);
        }
        class
    };
    let mut classes = vec![task(0, rng), task(1, rng)];
    for number in 0..rng.u8(..3) {
        let mut handler = json!({"name": format!("I{number}"), "stereotype": "interrupt", "initial": "Idle", "states": [{"name": "Idle"}], "fair": rng.bool(),
            "attributes": [{"name": "e", "type": "ER"}], "transitions": [{"source": "Idle", "target": "Idle", "effect": pick(rng, &FROM_HANDLER)}]});
        if timed {
            handler["period"] = json!(2 * rng.u8(2..4));
        }
        classes.push(handler);
    }
    let order = pick(rng, &["fifo", "priority"]);
    json!({"name": format!("tasks-{seed}"), "shared": shared_variables(), "classes": classes, "kernel": [
        {"name": "S", "kind": "semaphore", "count": rng.u8(..2), "max": 2, "wait_order": order},
        {"name": "Q", "kind": "dataqueue", "capacity": rng.u8(..3), "wait_order": order},
        {"name": "M", "kind": "mailbox", "capacity": 2, "message_order": "priority"},
        {"name": "F", "kind": "eventflag", "multiple": rng.bool(), "clear": rng.bool()},
        {"name": "X", "kind": "mutex", "protocol": pick(rng, &["none", "inherit"])},
        {"name": "Y", "kind": "mutex", "protocol": "ceiling", "ceiling": 1}]})
}

/// Processes that send each other signals, and share little.
pub fn processes(seed: u64, timed: bool) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let (count, shares) = (rng.usize(2..4), rng.bool());
    let class = |number: usize| {
        let label = |rng: &mut Rng| {
            let trigger = pick(
                rng,
                &[
                    "",
                    "",
                    "Ping(v)",
                    "Pong",
                    "Pong",
                    "Outside",
                    if timed { "after(2)" } else { "" },
                    if timed { "after(4)" } else { "Pong" },
                ],
            );
            let send = format!("send {} to T{}[0]", pick(rng, &["Ping(x)", "Pong"]), rng.usize(..count));
            let effect = match rng.u8(..6) {
                0 | 1 if !trigger.is_empty() || rng.u8(..3) == 0 => &send,
                2 if shares => pick(rng, &SHARED),
                3 if trigger == "Ping(v)" => "x = v",
                _ => pick(rng, &LOCAL),
            };
            json!({"trigger": Some(trigger).filter(|text| !text.is_empty()), "guard": pick(rng, &["true", "true", "true", "x != 1"]), "effect": effect})
        };
        let (queue, instances) = (rng.u8(1..4), if number == 1 { rng.u8(1..3) } else { 1 });
        let mut class =
            with(ring(rng, label), json!({"name": format!("T{number}"), "queue": queue, "instances": instances}));
        class["states"][1]["defer"] = if rng.u8(..4) == 0 { json!(["Pong"]) } else { json!([]) };
        class["attributes"] = json!([{"name": "x", "type": "0..2"}, {"name": "y", "type": "int"}]);
        class
    };
    json!({"name": format!("processes-{seed}"), "shared": shared_variables(), "classes": (0..count).map(class).collect::<Vec<_>>(),
           "signals": [{"name": "Ping", "parameters": [{"name": "v", "type": "0..2"}]}]})
}

/// One of each kind of item, for the models of `tasks` and `processes`.
pub const ITEMS: &str = "split = true\nitem = [{ check = 'assertions' }, { check = 'deadlock' }, { check = 'stuck' }, { check = 'progress' },
    { invariant = '!(g == 2 && T0@S1)' }, { reachable = 'T0.x == 2 && a[1]' }, { ltl = '[] (T0@S0 -> <> T0@S1)' }]";

/// Untimed and timed tasks and processes, in turn.
pub fn any(seed: u64) -> Value {
    if seed.is_multiple_of(2) { tasks(seed, seed % 8 == 6) } else { processes(seed, seed % 8 == 7) }
}
