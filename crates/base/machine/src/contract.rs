//! The test that every console must pass: being observed changes nothing.
//!
//! The reference is the same machine with its fast paths off, run straight through.

use crate::{
    AccessKind, Address, Button, DeviceEvent, Devices, Machine, Moment, Pads, RegionKind, Snapshot,
    Stop, Watch,
};

/// Runs `machine` for `cycles` twice with the same seeded input: once plainly, and once under
/// random traps, watches, device logs, followed pixels, stops, restores, forks, saved states,
/// drawing and fast paths. In the second half both also get the same stalls, loans and held VSyncs.
///
/// Returns the first disagreement. A run in which no trap or no watch fired fails too, since it
/// would prove little.
pub fn check(machine: &mut dyn Machine, cycles: u64, seed: u64) -> Result<(), String> {
    const LEGS: u64 = 8;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut reference = machine.fork();
    reference.set_fast_paths(false);
    let mut observer =
        Observer { machine: machine.fork(), random: random.fork(), traps: 0, accesses: 0 };
    for leg in 0..LEGS {
        let pads = random_pads(&mut random);
        let until = reference.now() + cycles / LEGS;
        if leg >= LEGS / 2 {
            let amounts = [(); 3].map(|()| random.u64(..=cycles / LEGS / 2));
            change_pace(reference.as_mut(), amounts);
            change_pace(observer.machine.as_mut(), amounts);
        }
        check_device_log(reference.as_mut(), until)
            .map_err(|cause| format!("seed {seed}, leg {leg}: {cause}"))?;
        reference.set_pads(&pads);
        let visited = run_plainly(reference.as_mut(), until)?;
        observer.machine.set_pads(&pads);
        observer.run(until, &visited)?;
        let [plain, observed] = [&mut reference, &mut observer.machine].map(|m| {
            (m.now(), m.vsyncs(), m.pc(), m.state_hash(), m.call_stack().clone(), m.tty())
        });
        if plain != observed {
            return Err(format!(
                "seed {seed}, leg {leg}: plain {plain:x?}, observed {observed:x?}"
            ));
        }
        for (name, length) in reference.device_memories() {
            let plain = reference.device_memory(name).filter(|all| all.len() == length as usize);
            if plain.is_none() || plain != observer.machine.device_memory(name) {
                return Err(format!("seed {seed}, leg {leg}: `{name}` differs"));
            }
        }
    }
    match (observer.traps, observer.accesses) {
        (0, _) | (_, 0) => Err(format!("seed {seed}: no trap or no watch ever fired")),
        _ => Ok(()),
    }
}

fn change_pace(machine: &mut dyn Machine, [stall, loan, hold]: [u64; 3]) {
    let now = machine.now();
    if let Some(pace) = machine.pace_mut() {
        pace.stall(now, stall / 2);
        pace.lend(now, loan);
    }
    if hold.is_multiple_of(2) {
        machine.hurry_vsync();
    }
    machine.hold_vsync(hold);
}

/// The devices must be told the same, at the same moments, with fast paths as without.
fn check_device_log(machine: &mut dyn Machine, until: Moment) -> Result<(), String> {
    let mut log = |fast_paths| -> Result<Vec<(Moment, DeviceEvent)>, String> {
        let (mut fork, mut events) = (machine.fork(), Vec::new());
        fork.set_fast_paths(fast_paths);
        fork.set_logged_devices(Devices::ALL);
        while fork.now() < until && !has_ended(&fork.run(until, false))? {
            events.extend(fork.device_events().iter().map(|event| (fork.now(), event.clone())));
        }
        Ok(events)
    };
    let (plain, fast) = (log(false)?, log(true)?);
    match (0..plain.len().max(fast.len())).find(|&index| plain.get(index) != fast.get(index)) {
        Some(index) => Err(format!("plain {:x?}, fast {:x?}", plain.get(index), fast.get(index))),
        None => Ok(()),
    }
}

fn random_pads(random: &mut fastrand::Rng) -> Pads {
    let mut pads = Pads::default();
    for pad in &mut pads {
        pad.buttons = Button::ALL.iter().copied().filter(|_| random.u8(..5) == 0).collect();
    }
    pads
}

/// Returns some of the addresses at which the program ran.
fn run_plainly(machine: &mut dyn Machine, until: Moment) -> Result<Vec<Address>, String> {
    let mut sampler = machine.fork();
    let stride = (until - machine.now()) / 64 + 1;
    let mut visited = Vec::new();
    while sampler.now() < until && !has_ended(&sampler.run(sampler.now() + stride, false))? {
        visited.push(sampler.pc());
    }
    while machine.now() < until && !has_ended(&machine.run(until, false))? {}
    Ok(visited)
}

fn has_ended(stop: &Stop) -> Result<bool, String> {
    match stop {
        Stop::Fault(fault) => Err(fault.to_string()),
        Stop::Returned => Err("returned from a call that was never made".into()),
        Stop::Exited(_) => Ok(true),
        Stop::Paused | Stop::Trap => Ok(false),
    }
}

struct Observer {
    machine: Box<dyn Machine>,
    random: fastrand::Rng,
    traps: u64,
    accesses: u64,
}

impl Observer {
    fn run(&mut self, until: Moment, visited: &[Address]) -> Result<(), String> {
        let longest = (until.saturating_sub(self.machine.now())) / 6 + 2;
        let mut earlier = vec![self.machine.snapshot()];
        let mut rewinds = 3;
        while self.machine.now() < until {
            self.disturb(&mut earlier, &mut rewinds)?;
            let traps: Vec<_> =
                (0..3).filter_map(|_| self.random.choice(visited).copied()).collect();
            traps.iter().for_each(|&at| self.machine.add_trap(at));
            let watches = self.random_watches();
            self.machine.set_watches(&watches);
            let length = if self.random.bool() {
                self.random.u64(1..40)
            } else {
                self.random.u64(1..longest)
            };
            let ended = self.run_to(until.min(self.machine.now() + length), &traps)?;
            traps.iter().for_each(|&at| self.machine.remove_trap(at));
            if ended {
                break;
            }
        }
        Ok(())
    }

    fn run_to(&mut self, limit: Moment, traps: &[Address]) -> Result<bool, String> {
        let mut pass_trap = false;
        while self.machine.now() < limit {
            let stop = self.machine.run(limit, pass_trap);
            if has_ended(&stop)? {
                return Ok(true);
            }
            pass_trap = stop == Stop::Trap;
            let canonical = |at| self.machine.canonical(at);
            if pass_trap && !traps.iter().any(|&at| canonical(at) == canonical(self.machine.pc())) {
                return Err(format!("stopped at {:#x}, where no trap is", self.machine.pc()));
            }
            self.traps += u64::from(pass_trap);
            self.accesses += self.machine.accesses().len() as u64;
        }
        Ok(false)
    }

    fn random_watches(&mut self) -> Vec<Watch> {
        let stack = self.machine.stack_pointer();
        let mut starts = vec![stack.wrapping_sub(32)];
        for region in self.machine.regions().iter().filter(|r| r.kind == RegionKind::Ram) {
            starts.push(region.start + self.random.u32(..region.length.max(1)));
        }
        let mut kind = || if self.random.bool() { AccessKind::Read } else { AccessKind::Write };
        starts.into_iter().map(|start| Watch { start, length: 64, kind: kind() }).collect()
    }

    fn disturb(&mut self, earlier: &mut Vec<Snapshot>, rewinds: &mut u32) -> Result<(), String> {
        let machine = &mut self.machine;
        match self.random.u8(..40) {
            0..8 => earlier.push(machine.snapshot()),
            8..14 if *rewinds > 0 => {
                *rewinds -= 1;
                let snapshot = &earlier[self.random.usize(..earlier.len())];
                machine.restore(snapshot).map_err(|error| error.to_string())?;
            }
            14..20 => machine.set_drawing(self.random.bool()),
            20..26 => machine.set_fast_paths(self.random.u8(..4) != 0),
            26 => drop(machine.picture()),
            27 => _ = machine.state_hash(),
            28 => *machine = machine.fork(),
            29 => {
                let state = machine.save_state();
                machine.restore(&earlier[0]).map_err(|error| error.to_string())?;
                machine.load_state(&state).map_err(|error| error.to_string())?;
            }
            30..34 => machine.set_logged_devices(if self.random.bool() {
                Devices::ALL
            } else {
                Devices::NONE
            }),
            34..37 => machine.follow_pixel(Some((self.random.u32(..256), self.random.u32(..224)))),
            37 => {
                for (name, _) in machine.device_memories() {
                    machine.device_memory(name);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
