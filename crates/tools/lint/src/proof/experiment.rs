//! Going on twice from one state, with and without a register put back.
//!
//! The two runs may take different times, so they are compared where the same routine returns, and
//! with interrupts held off.

use std::collections::BTreeMap;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{
    Access, AccessKind, Address, Device, DeviceEvent, Devices, FrameKind, Machine, RegionKind,
    Source, Stop, Watch,
};

use super::{Difference, Outcome};

/// How many routines' returns are waited for. A value may be passed up before it is stored.
const MAX_LEVELS: usize = 4;
/// Each run has this part of a second: two frames.
const RUNS_PER_SECOND: u64 = 30;
const DIFFERENCES_SHOWN: usize = 6;
const BYTES_SHOWN: usize = 8;

/// Some bytes of a register, and what they should hold.
#[derive(Clone, Copy)]
pub(super) struct Repair {
    pub register: RegisterId,
    /// Bit 0 is the least significant.
    pub bytes: u8,
    pub value: u32,
}

impl Repair {
    /// What the register holds, and what it would hold if mended. `None` if those are the same.
    pub fn values(self, machine: &dyn Machine) -> Option<(u32, u32)> {
        let mask = u32::from_le_bytes([0, 1, 2, 3].map(|byte| (self.bytes >> byte & 1) * 0xFF));
        let found = machine.register(self.register) as u32;
        Some((found, found & !mask | self.value & mask)).filter(|(found, mended)| found != mended)
    }
}

/// How much of a [`Log`] had been written at some point, and the stack pointer there.
#[derive(Clone, Copy)]
struct Mark {
    writes: usize,
    events: usize,
    stack: Address,
}

#[derive(Default)]
struct Log {
    writes: Vec<Access>,
    events: Vec<DeviceEvent>,
    lowest_stack: Address,
    /// Where each routine returned, innermost first.
    returns: [Option<Mark>; MAX_LEVELS],
    /// Where it ended, if it had long been waiting there.
    rest: Option<Mark>,
}

/// Sets a register as a 32-bit instruction would.
pub(super) fn set_word(machine: &mut dyn Machine, id: RegisterId, value: u32) {
    let widened = machine.info().console.description().convention.widen(value);
    machine.set_register(id, widened);
}

fn stack_pointer(machine: &dyn Machine) -> Address {
    machine.canonical(machine.stack_pointer())
}

/// What the repair changes, if anything. A loop that is in no routine ends its turn at `top`.
/// The machine is left anywhere.
pub(super) fn effect(machine: &mut dyn Machine, repair: Repair, top: Address) -> Option<Outcome> {
    let (_, mended) = repair.values(machine)?;
    let ends = ends(machine, top);
    mask_interrupts(machine)?;
    let start = machine.snapshot();
    let ram = machine.regions().into_iter().filter(|region| region.kind == RegionKind::Ram);
    let watches: Vec<_> = ram
        .map(|it| Watch { start: it.start, length: it.length, kind: AccessKind::Write })
        .collect();
    machine.set_watches(&watches);
    machine.set_logged_devices(Devices::ALL);
    ends.iter().for_each(|&(at, _)| machine.add_trap(at));
    let original = run(machine, &ends);
    let restored = machine.restore(&start);
    set_word(machine, repair.register, mended);
    let mended = run(machine, &ends);
    ends.iter().for_each(|&(at, _)| machine.remove_trap(at));
    machine.set_watches(&[]);
    machine.set_logged_devices(Devices::NONE);
    restored.ok()?;
    compare(&original, &mended, machine.isa().architecture().is_big_endian)
}

/// Where the routines in progress return to, each with the least stack pointer that it has then.
fn ends(machine: &dyn Machine, top: Address) -> Vec<(Address, Address)> {
    let frames = machine.call_stack().frames();
    let handler = frames.iter().rposition(|frame| frame.kind == FrameKind::Exception);
    let frames = frames[handler.unwrap_or(0)..].iter().rev();
    let mut ends: Vec<_> =
        frames.map(|it| (it.return_to, it.stack_pointer)).take(MAX_LEVELS).collect();
    if ends.len() <= 1 {
        ends.push((top, 0));
    }
    ends.into_iter().map(|(at, stack)| (machine.canonical(at), machine.canonical(stack))).collect()
}

/// Beginning a call masks them. All else that it changes is put back.
fn mask_interrupts(machine: &mut dyn Machine) -> Option<()> {
    let cpu = machine.isa().architecture();
    let moved = [Some(cpu.stack_pointer), cpu.return_address];
    let saved: Vec<_> = moved.into_iter().flatten().map(|id| (id, machine.register(id))).collect();
    machine.begin_call(machine.pc(), &[]).ok()?;
    saved.into_iter().for_each(|(id, value)| machine.set_register(id, value));
    machine.hold_vsync(machine.info().cycles_per_second);
    Some(())
}

fn run(machine: &mut dyn Machine, ends: &[(Address, Address)]) -> Log {
    let budget = machine.info().cycles_per_second / RUNS_PER_SECOND;
    let (until, mut last_change) = (machine.now() + budget, machine.now());
    let mut log = Log { lowest_stack: stack_pointer(machine), ..Log::default() };
    let is_own = |source| matches!(source, Source::Cpu | Source::Bios(_));
    let mut pass_trap = true;
    loop {
        let stop = machine.run(until, pass_trap);
        for access in machine.accesses().iter().filter(|access| is_own(access.source)) {
            last_change = if access.old == access.new { last_change } else { machine.now() };
            log.writes.push(*access);
        }
        let events = machine.device_events().iter();
        log.events.extend(
            events.filter(|it| is_own(it.sender.source) && it.device != Device::Pad).cloned(),
        );
        let stack = stack_pointer(machine);
        log.lowest_stack = log.lowest_stack.min(stack);
        let mark = Some(Mark { writes: log.writes.len(), events: log.events.len(), stack });
        pass_trap = stop == Stop::Trap;
        match stop {
            Stop::Trap => {
                let pc = machine.canonical(machine.pc());
                if let Some(level) = ends.iter().position(|&(at, least)| at == pc && stack >= least)
                {
                    log.returns[level] = log.returns[level].or(mark);
                    if level + 1 == ends.len() {
                        return log;
                    }
                }
            }
            // The isolated call that holds all the others has ended.
            Stop::Returned => {
                log.returns[MAX_LEVELS - 1] = mark;
                return log;
            }
            Stop::Paused if machine.now() < until => {}
            Stop::Paused => {
                return Log { rest: mark.filter(|_| last_change + budget / 2 < until), ..log };
            }
            Stop::Exited(_) | Stop::Fault(_) => return log,
        }
    }
}

/// Each byte written up to the mark, outside the stack that has been released: its first and last value.
fn kept(log: &Log, mark: Mark, is_big_endian: bool) -> BTreeMap<Address, (u8, u8)> {
    let mut bytes = BTreeMap::new();
    for write in &log.writes[..mark.writes] {
        for offset in 0..write.width {
            let shift = 8 * if is_big_endian { write.width - 1 - offset } else { offset };
            let at = write.address.wrapping_add(offset.into());
            bytes.entry(at).or_insert(((write.old >> shift) as u8, 0)).1 =
                (write.new >> shift) as u8;
        }
    }
    bytes.retain(|at, _| !(log.lowest_stack..mark.stack).contains(at));
    bytes
}

fn compare(original: &Log, mended: &Log, is_big_endian: bool) -> Option<Outcome> {
    let both = |(a, b): (&Option<Mark>, &Option<Mark>)| a.zip(*b);
    let shared = original.returns.iter().zip(&mended.returns).rev().find_map(both);
    let Some((at_original, at_mended)) = original.rest.zip(mended.rest).or(shared) else {
        let has_returned = |log: &Log| log.returns.iter().any(Option::is_some);
        let returns = has_returned(original);
        return (returns != has_returned(mended)).then_some(Outcome::Returns(returns));
    };
    let (left, right) =
        (kept(original, at_original, is_big_endian), kept(mended, at_mended, is_big_endian));
    let mut differing = BTreeMap::new();
    for (&at, &(before, _)) in left.iter().chain(&right) {
        let values = [&left, &right].map(|side| side.get(&at).map_or(before, |byte| byte.1));
        differing.extend((values[0] != values[1]).then_some((at, values)));
    }
    let mut differences = Vec::<Difference>::new();
    for (&address, &[original, mended]) in &differing {
        match differences.last_mut() {
            Some(last)
                if last.original.len() < BYTES_SHOWN
                    && last.address + last.original.len() as u32 == address =>
            {
                last.original.push(original);
                last.mended.push(mended);
            }
            _ => differences.push(Difference {
                address,
                original: vec![original],
                mended: vec![mended],
            }),
        }
    }
    differences.truncate(DIFFERENCES_SHOWN);
    if !differences.is_empty() {
        return Some(Outcome::Memory(differences, differing.len()));
    }
    let told = |log: &Log, mark: Mark| -> Vec<_> {
        log.events[..mark.events].iter().map(|event| (event.device, event.args.clone())).collect()
    };
    (told(original, at_original) != told(mended, at_mended)).then_some(Outcome::Devices)
}
