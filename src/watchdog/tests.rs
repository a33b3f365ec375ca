use super::*;

static NEVER: AtomicBool = AtomicBool::new(false);
static PRESSED: AtomicBool = AtomicBool::new(true);
const FREE: Allowance = Allowance {
    deadline: None,
    most_bytes: None,
    interrupted: &NEVER,
    grace: Duration::ZERO,
};
const INTERRUPTED: Allowance = Allowance {
    interrupted: &PRESSED,
    ..FREE
};

fn for_ever() {
    loop {
        poll();
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn each_limit_ends_work_that_would_never_end() {
    let deadline = Some(Deadline::after(Duration::from_millis(30)));
    assert_eq!(
        guard(Allowance { deadline, ..FREE }, for_ever),
        Err(Limit::Time)
    );
    assert_eq!(guard(INTERRUPTED, for_ever), Err(Limit::Interrupt));
    let hoard = || {
        let mut kept = Vec::new();
        while kept.len() < 2000 {
            poll();
            kept.push(vec![1_u8; 1 << 20]);
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    assert_eq!(
        guard(
            Allowance {
                most_bytes: Some(1),
                ..FREE
            },
            hoard
        ),
        Err(Limit::Memory)
    );
}

#[test]
fn work_within_its_grace_is_finished() {
    let grace = Duration::from_secs(600);
    let slow = || {
        std::thread::sleep(3 * BETWEEN_LOOKS);
        poll();
        7
    };
    assert_eq!(
        guard(
            Allowance {
                grace,
                ..INTERRUPTED
            },
            slow
        ),
        Ok(7)
    );
}

#[test]
fn an_alarm_reaches_only_the_work_under_its_guard() {
    let ended = guard(INTERRUPTED, || {
        assert_eq!(catch(for_ever), Err(Limit::Interrupt));
        assert_eq!(std::thread::spawn(raised).join().unwrap(), None);
        assert_eq!(
            std::thread::spawn(inherited(raised)).join().unwrap(),
            Some(Limit::Interrupt)
        );
        assert_eq!(guard(FREE, raised), Ok(None));
        poll();
    });
    assert_eq!(ended, Err(Limit::Interrupt));
    assert_eq!(raised(), None);
}

#[test]
fn work_that_never_polls_is_left_behind() {
    let (_keeps_waiting, wait) = channel::<()>();
    assert_eq!(
        guard(INTERRUPTED, || detached(move || wait.recv())),
        Err(Limit::Interrupt)
    );
}

#[test]
#[should_panic = "a defect"]
fn a_panic_is_not_taken_for_a_limit() {
    let _ = guard(FREE, || detached(|| panic!("a defect")));
}
