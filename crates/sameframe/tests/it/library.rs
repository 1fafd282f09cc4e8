//! The oracle as a library. Expected values follow from the listing in testkit's `counter.rs`, or from a
//! second run of the same game with nothing observed.

use sameframe::{
    Call, Error, ErrorKind, Hooks, Input, Limit, Oracle, Outcome, Port, Result, Scenario, Status,
    Value,
};
use sameframe_samples::{playroom, tube};

use crate::program::{Scratch, counter};

const CLAMP: u32 = 0x300;
const DONE: u32 = 0x22A;

fn open() -> Oracle {
    sameframe::open(counter("", "").path("counter.bin")).unwrap()
}

fn passes(oracle: &mut Oracle, hooks: &mut Hooks, count: usize) -> Result<()> {
    let stop = hooks.before(DONE, |oracle| {
        oracle.stop();
        Ok(())
    });
    for _ in 0..count {
        assert_eq!(oracle.run_with(hooks, Limit::VSyncs(1))?, Outcome::Stopped);
    }
    hooks.remove(stop);
    Ok(())
}

#[test]
fn hooks_borrow_variables_and_see_returns_and_mirrored_writes() -> Result<()> {
    let (mut oracle, mut results, mut writes, mut callers) =
        (open(), Vec::new(), Vec::new(), Vec::new());
    let mut hooks = Hooks::new();
    let returns = hooks.on_return(CLAMP, |oracle| {
        results.push(oracle.result());
        Ok(())
    });
    hooks.before(CLAMP, |oracle| {
        callers.push(oracle.call_stack()[0].site);
        Ok(())
    });
    hooks.on_write(0xFFFF_0005..0xFFFF_0006, |_, access| {
        writes.push((access.pc, access.width, access.old, access.new));
        Ok(())
    });
    hooks.before(0x360, |_| Ok(()));
    passes(&mut oracle, &mut hooks, 7)?;
    assert_eq!((hooks.hits(returns), hooks.never_fired()), (7, vec![0x360]));
    drop(hooks);
    assert_eq!((results, callers), (vec![1, 2, 3, 4, 5, 5, 5], vec![0x210; 7]));
    assert_eq!(writes, [(0x224, 2, 0, 1), (0x224, 2, 1, 2), (0x224, 2, 2, 3)]);
    Ok(())
}

#[test]
fn a_replaced_function_can_call_another_and_waits_for_its_overlay() -> Result<()> {
    let (mut oracle, mut hooks) = (open(), Hooks::new());
    let hook = hooks.replace(CLAMP, |oracle| {
        let rolled = oracle.call(0x320, &[100])?;
        oracle.set_result(rolled)
    });
    hooks.require_code(hook, 0xFF0000, &[0, 2]);
    for clamped in [1, 109, 3] {
        passes(&mut oracle, &mut hooks, 1)?;
        assert_eq!(oracle.read::<u16>(0xFF0002)?, clamped);
    }
    Ok(())
}

#[test]
fn calls_are_isolated_and_have_a_budget() -> Result<()> {
    let mut oracle = open();
    let before = oracle.state_hash();
    let call = Call::new(CLAMP).register("d0", 40);
    assert_eq!(
        oracle.isolated(
            |oracle| oracle.call_with(&call, &mut Hooks::new(), |oracle| oracle.register("d0"))
        )?,
        5
    );
    let error = oracle.call(0x360, &[]).unwrap_err();
    assert!(error.kind() == ErrorKind::GuestFault && error.to_string().contains("did not return"));
    assert_eq!(oracle.state_hash(), before);
    Ok(())
}

#[test]
fn a_hooks_own_error_comes_back() {
    let mut hooks = Hooks::new();
    hooks.before(CLAMP, |_| Err(Error::other(std::fmt::Error)));
    let error = open().run_with(&mut hooks, Limit::VSyncs(1)).unwrap_err();
    assert!(error.into_source().unwrap().is::<std::fmt::Error>());
}

#[test]
fn a_state_file_resumes_exactly_and_refuses_another_game() -> Result<()> {
    let (scratch, mut oracle) = (Scratch::with(&tube::FILES), open());
    let path = scratch.path("counter.state");
    oracle.run(Limit::Cycles(12_345))?;
    oracle.save_state(&path)?;
    let mut other = open();
    other.load_state(&path)?;
    for oracle in [&mut oracle, &mut other] {
        oracle.run(Limit::VSyncs(2))?;
    }
    assert_eq!(oracle.state_hash(), other.state_hash());
    assert!(
        sameframe::open(scratch.path("tube.bin"))?
            .load_state(&path)
            .unwrap_err()
            .to_string()
            .contains("another game")
    );
    let bytes = std::fs::read(&path).unwrap();
    scratch.write("counter.state", &bytes[..bytes.len() - 1]);
    assert!(other.load_state(&path).unwrap_err().to_string().contains("damaged"));
    Ok(())
}

#[test]
fn random_hooks_stops_restores_and_pictures_never_change_the_hash() -> Result<()> {
    for (files, name) in [(&tube::FILES[..], "tube.toml"), (&playroom::FILES[..], "playroom.toml")]
    {
        let scratch = Scratch::with(files);
        let open = || sameframe::open(scratch.path(name));
        let (mut plain, mut observed, mut random) = (open()?, open()?, fastrand::Rng::with_seed(7));
        plain.run(Limit::VSyncs(70))?;
        let (end, mut visited, mut fired) = (plain.cycles(), vec![plain.pc()], 0);
        while observed.cycles() < end {
            let mut hooks = Hooks::new();
            let stack = observed.register("sp")? as u32;
            let stop = |oracle: &mut Oracle| {
                oracle.stop();
                Ok(())
            };
            let ids = [
                hooks.before(*random.choice(&visited).unwrap(), stop),
                hooks.on_write(stack.wrapping_sub(64)..stack, |oracle, _| {
                    oracle.read::<u32>(oracle.pc()).map(drop)
                }),
            ];
            let (snapshot, cycles) =
                (observed.snapshot(), random.u64(1..end / 100).min(end - observed.cycles()));
            observed.run_with(&mut hooks, Limit::Cycles(cycles))?;
            visited.push(observed.pc());
            fired += ids.map(|id| hooks.hits(id)).iter().sum::<u64>();
            match random.u8(..20) {
                0..4 => observed.restore(&snapshot)?,
                4 => drop(observed.picture()),
                _ => {}
            }
        }
        assert!(fired > 100, "{name}");
        assert_eq!(observed.state_hash(), plain.state_hash(), "{name}");
    }
    Ok(())
}

struct Counter {
    count: u16,
    most: u16,
}

impl Port for Counter {
    fn step(&mut self, _: &Input) -> Result<()> {
        self.count += 1;
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        let most = [("count", u16::MAX), ("clamped", self.most), ("early", 3)]
            .into_iter()
            .find(|field| field.0 == name)?
            .1;
        Some(self.count.min(most).into())
    }
}

#[test]
fn a_rust_port_is_compared_in_process() -> Result<()> {
    let scratch = counter("", "");
    let scenario = Scenario::load(scratch.path("s.toml"))?;
    scenario.compare(&mut Counter { count: 0, most: 5 })?.assert_same();
    let first = scenario.compare(&mut Counter { count: 0, most: 4 })?.first().unwrap();
    assert_eq!(
        (first.tick, first.explanation.writer().unwrap().symbol),
        (5, Some("loop+0x10".into()))
    );
    std::fs::remove_file(scratch.path("counter.bin")).unwrap();
    assert_eq!(scenario.compare(&mut Counter { count: 0, most: 5 })?.status(), Status::Skipped);
    Ok(())
}
