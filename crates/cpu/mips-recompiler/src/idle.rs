//! Skips the rounds of a loop that only waits or counts, after proving what they would do.
//!
//! Each register and each word that the loop stores to is given a stride: how much it is assumed
//! to grow per round. One real round is then run while the strides are followed through it. If
//! every value has grown by its stride and still has it, the next round is the same again, and by
//! induction so are all, until a comparison would flip, a port could change or an event is due.

use sameframe_machine::CallFrame;
use sameframe_mips::r3000::{Cop0, Cpu, Slot, timing};
use sameframe_mips::word::Word;

use crate::dispatch::step;
use crate::instruction::{access_size, reads};
use crate::{Bank, Host, RAM_BYTES, coherent_code};

const MAX_INSTRUCTIONS: usize = 400;
const MAX_CELLS: usize = 32;
/// The first round measures the strides, and a temporary may take another to settle.
const MAX_ROUNDS: u64 = 3;
/// A round that is watched costs about as much as this many compiled ones.
const COST_IN_ROUNDS: u64 = 16;

/// A value that the loop changes.
#[derive(Clone, Copy, Default)]
struct Tracked {
    at_start: u32,
    assumed: i32,
    /// The stride of what it holds at this point of the round.
    stride: i32,
}

impl Tracked {
    /// Says whether the round bore the assumption out, and assumes what it showed.
    fn finish_round(&mut self, value: u32) -> bool {
        let growth = value.wrapping_sub(self.at_start) as i32;
        let held = growth == self.assumed && self.stride == self.assumed;
        *self = Self { at_start: value, assumed: growth, stride: growth };
        held
    }

    fn after(&self, rounds: u64) -> u32 {
        self.at_start.wrapping_add((self.assumed as u32).wrapping_mul(rounds as u32))
    }
}

/// An aligned word of memory.
type Place = (Bank, usize);

fn place<H: Host>(address: u32) -> Option<Place> {
    H::locate(address & !3)
}

fn word_at<H: Host>(host: &mut H, (bank, offset): Place) -> u32 {
    u32::from_le_bytes(host.memory(bank).read(offset))
}

#[derive(Default)]
pub(crate) struct Prover {
    pub(crate) skipped_cycles: u64,
    registers: [Tracked; 32],
    cells: Vec<(Place, Tracked)>,
    frames: Vec<CallFrame>,
    /// How many more rounds every comparison so far comes out the same.
    rounds: u64,
    /// When the multiplier and the GTE would be ready, and the cache's tags, as the round began.
    ready_times: [u64; 2],
    tags: Vec<u32>,
    /// When the first of the ports read could change.
    stable_until: u64,
}

impl Prover {
    /// Runs a few rounds of the loop at `pc`, and skips all the further ones that it can.
    /// Returns whether that was worth the trouble.
    pub(crate) fn skip<H: Host>(
        &mut self,
        cpu: &mut Cpu,
        host: &mut H,
        may_go_on: &impl Fn(&Cpu, &H) -> bool,
    ) -> bool {
        // A load in the loop's delay slot is still in flight, so rounds start just after it lands.
        if cpu.load_reg != 0 && may_go_on(cpu, host) {
            step(cpu, host);
        }
        if !is_at_rest(cpu) || cpu.cop0.sr & Cop0::ISOLATE_CACHE != 0 {
            return false;
        }
        self.cells.clear();
        self.registers = cpu.regs.map(|at_start| Tracked { at_start, ..Tracked::default() });
        for watched in 1..=MAX_ROUNDS {
            let start = host.clock();
            match self.run_round(cpu, host, may_go_on) {
                None => break,
                Some(false) => {}
                Some(true) => {
                    return self.advance(cpu, host, host.clock() - start)
                        >= watched * COST_IN_ROUNDS;
                }
            }
        }
        false
    }

    /// Whether the round proved the strides; `None` if this is no loop to skip.
    fn run_round<H: Host>(
        &mut self,
        cpu: &mut Cpu,
        host: &mut H,
        may_go_on: &impl Fn(&Cpu, &H) -> bool,
    ) -> Option<bool> {
        let (head, product) = (cpu.pc, (cpu.hi, cpu.lo));
        (self.rounds, self.stable_until) = (u64::MAX, u64::MAX);
        let start = host.clock();
        self.ready_times = ready_times(cpu);
        self.tags.clear();
        self.tags.extend_from_slice(&host.cache().tags);
        self.frames.clear();
        self.frames.extend_from_slice(host.call_stack().frames());
        for _ in 0..MAX_INSTRUCTIONS {
            may_go_on(cpu, host).then_some(())?;
            self.follow(cpu, host)?;
            step(cpu, host);
            if cpu.pc == head && is_at_rest(cpu) {
                let mut held =
                    product == (cpu.hi, cpu.lo) && self.frames == host.call_stack().frames();
                held &= self.takes_as_long_again(cpu, host, start);
                for (register, &value) in self.registers.iter_mut().zip(&cpu.regs) {
                    held &= register.finish_round(value);
                }
                for (place, cell) in &mut self.cells {
                    held &= cell.finish_round(word_at(host, *place));
                }
                return Some(held);
            }
        }
        None
    }

    /// Whether a round that began at `start` has left the same waits for the next as it met.
    fn takes_as_long_again<H: Host>(&self, cpu: &Cpu, host: &mut H, start: u64) -> bool {
        let (now, cache) = (host.clock(), host.cache());
        let waits = |times: [u64; 2], from: u64| times.map(|ready| ready.saturating_sub(from));
        // A line that each round fills again would pick up what the round stores beside its code.
        let has_missed = (start + 1..=now).contains(&cache.last_fill.ended);
        let is_beside_code = |&((bank, offset), _): &(Place, Tracked)| {
            bank == Bank::Ram && cache.holds_line(offset, RAM_BYTES)
        };
        waits(self.ready_times, start) == waits(ready_times(cpu), now)
            && self.tags == cache.tags
            && !(has_missed && self.cells.iter().any(is_beside_code))
    }

    /// Skips as many rounds as are proved, and returns how many.
    fn advance<H: Host>(&mut self, cpu: &mut Cpu, host: &mut H, period: u64) -> u64 {
        let time = host.deadline().min(self.stable_until).saturating_sub(host.clock() + 1);
        let rounds = self.rounds.min(time / period);
        self.skipped_cycles += rounds * period;
        host.set_clock(host.clock() + rounds * period);
        if cpu.product_ready != self.ready_times[0] {
            cpu.product_ready += rounds * period;
        }
        cpu.regs = self.registers.map(|register| register.after(rounds));
        for &((bank, offset), cell) in self.cells.iter().filter(|(_, cell)| cell.assumed != 0) {
            let bytes = host.memory(bank).unwatched_mut(offset..offset + 4);
            bytes.copy_from_slice(&cell.after(rounds).to_le_bytes());
        }
        rounds
    }

    /// Follows the strides through the instruction at `pc`, which has yet to run. `None` if it
    /// would do anything else to a value that grows, or could raise an exception.
    fn follow<H: Host>(&mut self, cpu: &Cpu, host: &mut H) -> Option<()> {
        let word = Word(coherent_code(host, cpu.pc & !3)?);
        // The words after a load decide its cost.
        let (bank, offset) = place::<H>(cpu.pc)?;
        let code = offset..=offset + 4 * timing::LOOK_AHEAD;
        let is_modified = self
            .cells
            .iter()
            .any(|((in_bank, at), cell)| *in_bank == bank && code.contains(at) && cell.stride != 0);
        let sees_old_value = cpu.load_reg != 0 && reads(word, cpu.load_reg as usize);
        if !cpu.pc.is_multiple_of(4) || is_modified || sees_old_value {
            return None;
        }
        let [s, t] = [word.rs(), word.rt()].map(|r| (cpu.regs[r], self.registers[r].stride));
        let (immediate, zero) = ((word.signed() as u32, 0), (0, 0));
        let steady = |stride: i32| (stride == 0).then_some(0);
        let (rd, rt) = (word.rd(), word.rt());
        let (target, stride) = match (word.opcode(), word.function()) {
            (0, 0x00) => (rd, t.1 << word.sa()),
            (0, 0x02 | 0x03) => (rd, steady(t.1)?),
            (0, 0x08) | (0, 0x11 | 0x13) => (0, steady(s.1)?),
            (0, 0x09) => (rd, steady(s.1)?),
            (0, 0x10 | 0x12) => (rd, 0),
            (0, 0x18..=0x1b) => (0, steady(s.1 | t.1)?),
            (0, 0x20) => (rd, self.without_overflow(s, t, 1)?),
            (0, 0x21) => (rd, s.1.wrapping_add(t.1)),
            (0, 0x22) => (rd, self.without_overflow(s, t, -1)?),
            (0, 0x23) => (rd, s.1.wrapping_sub(t.1)),
            (0, 0x25) if s == zero || t == zero => (rd, s.1 | t.1),
            (0, 0x04 | 0x06 | 0x07 | 0x24..=0x27) => (rd, steady(s.1 | t.1)?),
            (0, 0x2a | 0x2b) => (rd, self.keep_order(s, t, word.function() == 0x2a)),
            (0x01, _) => (if rt & 0x1e == 0x10 { 31 } else { 0 }, self.keep_order(s, zero, true)),
            (0x02, _) => (0, 0),
            (0x03, _) => (31, 0),
            (0x04 | 0x05, _) => (0, self.keep_equality(s, t)),
            (0x06 | 0x07, _) => (0, self.keep_order(zero, s, true)),
            (0x08, _) => (rt, self.without_overflow(s, immediate, 1)?),
            (0x09, _) => (rt, s.1),
            (0x0a | 0x0b, _) => (rt, self.keep_order(s, immediate, word.opcode() == 0x0a)),
            (0x0c..=0x0e, _) => (rt, steady(s.1)?),
            (0x0f, _) => (rt, 0),
            (0x20 | 0x21 | 0x23..=0x25 | 0x28 | 0x29 | 0x2b, _) => {
                let (address, size) = (s.0.wrapping_add(immediate.0), access_size(word));
                (s.1 == 0 && address.is_multiple_of(size)).then_some(())?;
                if word.opcode() < 0x28 {
                    (rt, self.load(host, address, size)?)
                } else {
                    (0, self.store(host, address, size, t.1).map(|()| 0)?)
                }
            }
            _ => return None,
        };
        if target != 0 {
            self.registers[target].stride = stride;
        }
        Some(())
    }

    fn stride_at(&self, place: Place) -> i32 {
        self.cells.iter().find(|cell| cell.0 == place).map_or(0, |cell| cell.1.stride)
    }

    fn load<H: Host>(&mut self, host: &H, address: u32, size: u32) -> Option<i32> {
        let Some(place) = place::<H>(address) else {
            self.stable_until = self.stable_until.min(host.port_stable_until(address)?);
            return Some(0);
        };
        Some(self.stride_at(place)).filter(|&stride| size == 4 || stride == 0)
    }

    fn store<H: Host>(&mut self, host: &mut H, address: u32, size: u32, stride: i32) -> Option<()> {
        let place = place::<H>(address).filter(|place| place.0 != Bank::Rom)?;
        let index = self.cells.iter().position(|cell| cell.0 == place).or_else(|| {
            let cell = Tracked { at_start: word_at(host, place), ..Tracked::default() };
            self.cells.push((place, cell));
            Some(self.cells.len() - 1).filter(|&index| index < MAX_CELLS)
        })?;
        let old = std::mem::replace(&mut self.cells[index].1.stride, stride);
        (size == 4 || old | stride == 0).then_some(())
    }

    /// Allows only the rounds in which a growing value stays within a range that it is in now.
    fn keep_within(&mut self, value: i64, stride: i64, (low, high): (i64, i64)) {
        let room = if stride > 0 { high - value } else { value - low };
        let rounds = (room as u64).checked_div(stride.unsigned_abs());
        self.rounds = self.rounds.min(rounds.unwrap_or(u64::MAX));
    }

    /// A value as a number that does not wrap, with its stride.
    fn unwrapped(&mut self, (value, stride): (u32, i32), signed: bool) -> (i64, i64) {
        let value = if signed { i64::from(value as i32) } else { value.into() };
        self.keep_within(value, stride.into(), if signed { SIGNED } else { (0, u32::MAX.into()) });
        (value, stride.into())
    }

    /// These three return the stride of the instruction's result.
    fn keep_order(&mut self, a: (u32, i32), b: (u32, i32), signed: bool) -> i32 {
        let (a, b) = (self.unwrapped(a, signed), self.unwrapped(b, signed));
        let same_side = if a.0 < b.0 { (-1 << 33, -1) } else { (0, 1 << 33) };
        self.keep_within(a.0 - b.0, a.1 - b.1, same_side);
        0
    }

    fn keep_equality(&mut self, a: (u32, i32), b: (u32, i32)) -> i32 {
        let gap = a.0.wrapping_sub(b.0);
        let range = if gap == 0 { (0, 0) } else { (1, u32::MAX.into()) };
        self.keep_within(gap.into(), a.1.wrapping_sub(b.1).into(), range);
        0
    }

    fn without_overflow(&mut self, a: (u32, i32), b: (u32, i32), sign: i64) -> Option<i32> {
        let (a, b) = (self.unwrapped(a, true), self.unwrapped(b, true));
        let (sum, stride) = (i32::try_from(a.0 + sign * b.0).ok()?, a.1 + sign * b.1);
        self.keep_within(sum.into(), stride, SIGNED);
        Some(stride as i32)
    }
}

const SIGNED: (i64, i64) = (i32::MIN as i64, i32::MAX as i64);

fn ready_times(cpu: &Cpu) -> [u64; 2] {
    [cpu.product_ready, cpu.gte_ready]
}

fn is_at_rest(cpu: &Cpu) -> bool {
    cpu.slot == Slot::None && cpu.load_reg == 0
}
