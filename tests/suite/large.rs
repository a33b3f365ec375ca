//! Designs that are too large for the explicit search.

use serde_json::{Value, json};

use crate::support::{check, outcomes};

/// Three slow timers that drift apart, and a watchdog that is kicked in time if `KICK` is at most
/// 49.
const DRIFT: &str = "@startuml classes
class Config <<constants>> {
  KICK = 40
}
class Key <<interrupt>>
class Dog <<alarm>>
class Kicker <<task>>
class Slow <<task>> {
  priority = 2
  instances = 3
  n : 0..999
}
@enduml
@startuml Key
[*] --> Idle
Idle --> Idle : / iwup_tsk(Slow[0])
Idle --> Idle : / iwup_tsk(Slow[1])
Idle --> Idle : / iwup_tsk(Slow[2])
@enduml
@startuml Dog
[*] --> Idle
Idle --> Idle : / assert(false)
@enduml
@startuml Kicker
[*] --> Kick
Kick : entry / sta_alm(Dog, 50)
Kick --> Sleep
Sleep : entry / dly_tsk(KICK)
Sleep --> Kick
@enduml
@startuml Slow
[*] --> Wait
Wait : entry / slp_tsk()
Wait : end
Wait --> Work
Work : entry / dly_tsk(300 + id)
Work --> Wait : [n < 999] / n++
Work --> Wait : [else] / n = 0
@enduml";

/// `Taker` loses the token if it is poked in the last tick of its wait, and never runs again.
const LOST_TOKEN: &str = "@startuml classes
class Globals <<shared>> {
  poked : bool
}
class TOKEN <<semaphore>>
class Poke <<interrupt>>
class Beat <<cyclic>> {
  period = 7
  n : 0..999
}
class Taker <<task>>
@enduml
@startuml Poke
[*] --> Idle
Idle --> Idle : [!poked] / poked = true
@enduml
@startuml Beat
[*] --> Idle
Idle --> Idle : / n = (n + 1) % 1000; assert(n < 1000)
@enduml
@startuml Taker
[*] --> Take
Take : entry / wai_sem(TOKEN)
Take --> Wait : / poked = false
Wait : entry / dly_tsk(499)
Wait --> Give : [poked]
Wait --> Last : [else]
Last : entry / dly_tsk(1)
Last --> Take : [poked]
Last --> Give : [else]
Give : entry / sig_sem(TOKEN)
Give : progress
Give --> Take
@enduml";

/// Every word of 12 keys can be queued.
const KEYS: &str = "@startuml classes
class Q <<dataqueue>> {
  capacity = 12
  type = 0..7
}
class Key <<interrupt>>
@enduml
@startuml Key
[*] --> Idle
Idle --> Idle : / ipsnd_dtq(Q, 0)
Idle --> Idle : / ipsnd_dtq(Q, 1)
Idle --> Idle : / ipsnd_dtq(Q, 2)
Idle --> Idle : / ipsnd_dtq(Q, 7)
@enduml";

const ASSERTIONS: &str = "[[item]]\ncheck = 'assertions'";

fn first(report: &Value) -> &Value {
    &report["items"][0]
}

#[test]
fn the_symbolic_search_counts_every_queue() {
    let items = "[[item]]\nreachable = 'count(Q) > 12'";
    let report = check(KEYS, items, &["--engine", "symbolic", "--no-reduction"]);
    assert_eq!(outcomes(&report), ["unreachable"]);
    assert_eq!(
        first(&report)["states"],
        (0..=12).map(|length| 4_u64.pow(length)).sum::<u64>()
    );
    assert_eq!(first(&report)["methods"], json!(["symbolic search"]));
}

#[test]
fn an_abstraction_proves_a_watchdog_up_to_its_last_tick() {
    let verdict = |kick: &str| {
        let report = check(
            DRIFT,
            ASSERTIONS,
            &["--engine", "abstraction", "--set", kick, "--timeout", "20s"],
        );
        (
            outcomes(&report).concat(),
            first(&report)["extent"]["open"].clone(),
        )
    };
    assert_eq!(verdict("KICK=49"), ("holds".to_owned(), Value::Null));
    let (outcome, open) = verdict("KICK=50");
    assert_eq!(outcome, "inconclusive");
    assert_eq!(open, json!(["`assert(false)` in Dog.Idle -> Idle"]));
}

#[test]
fn walks_find_a_stuck_task_and_an_idle_cycle_behind_a_long_wait() {
    let report = check(
        LOST_TOKEN,
        "[[item]]\ncheck = 'stuck'\n[[item]]\nltl = '[] <> Taker@Give'",
        &["--random"],
    );
    assert_eq!(outcomes(&report), ["stuck", "ltl"]);
    let trace = &first(&report)["trace"];
    assert_eq!(trace["blocked"], json!(["Taker"]));
    // Shortened, it has the one poke that it needs, in the first round.
    let steps = trace["steps"].as_array().unwrap();
    assert_eq!(
        steps.iter().filter(|step| step["object"] == "Poke").count(),
        1
    );
    assert!(steps.last().unwrap()["time"].as_u64().unwrap() < 1000);
}

#[test]
fn the_others_take_over_when_the_explicit_search_is_out_of_memory() {
    let report = check(
        DRIFT,
        ASSERTIONS,
        &["--max-memory", "24MiB", "--timeout", "200s"],
    );
    assert_eq!(outcomes(&report), ["holds"]);
    assert_eq!(first(&report)["methods"], json!(["abstraction"]));
}

#[test]
fn an_item_without_a_verdict_says_how_far_the_methods_came() {
    let report = check(
        DRIFT,
        "[[item]]\ncheck = 'stuck'",
        &["--max-memory", "40MiB", "--timeout", "25s"],
    );
    let item = first(&report);
    assert_eq!(item["verdict"], "inconclusive");
    assert_eq!(item["extent"]["open"], json!(["no object is stuck"]));
    assert!(
        item["extent"]["proved"]
            .as_array()
            .unwrap()
            .contains(&json!("no timelock"))
    );
    assert!(item["extent"]["searched_until"].as_u64().unwrap() > 0);
    assert!(item["extent"]["walked_steps"].as_u64().unwrap() > 0);
    assert!(
        item["advice"]
            .to_string()
            .contains("Key may fire at any tick")
    );
}
