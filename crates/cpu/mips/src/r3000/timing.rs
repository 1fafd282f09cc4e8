//! What instructions cost: one cycle, and the waits here.
//!
//! The figures are from psx-spx ("CPU Specifications", "GTE") and from consoles' results for
//! PCSX-Redux's load-timings and ps1-tests' cpu/access-time. How much of a load hides behind the
//! instructions after it is worked out from their words when the load runs, so the pipeline has no
//! state, and a block's cost is known when it is compiled.

use super::{Word, cache};

/// The least that a read of RAM adds to its instruction.
pub const RAM_WAIT: u32 = 4;
/// What each byte read from the ROM's narrow bus adds.
pub const ROM_WAIT_PER_BYTE: u32 = 6;
/// How many instructions after a load or store can change its cost.
pub const LOOK_AHEAD: usize = 4;

/// From the start of a division until its result can be read.
pub const DIVIDE: u32 = 37;
/// The same for a multiplication: if the magnitude of `rs` is below neither limit, the last.
pub const MULTIPLY: [u32; 3] = [7, 10, 14];
pub const MULTIPLY_LIMITS: [u32; 2] = [1 << 11, 1 << 20];
/// The time of the slowest GTE command.
pub const MAX_GTE_COMMAND: u32 = 44;

/// The cost of the instruction at `address`, if it is not a miss in the cache and waits for nothing else.
#[inline(always)]
pub fn cycles(address: u32) -> u32 {
    if cache::is_cached(address) {
        1
    } else if address & 0x1000_0000 == 0 {
        1 + RAM_WAIT
    } else {
        1 + 4 * ROM_WAIT_PER_BYTE
    }
}

#[inline(always)]
pub(super) fn multiply(magnitude: u32) -> u32 {
    MULTIPLY[MULTIPLY_LIMITS.iter().filter(|&&limit| magnitude >= limit).count()]
}

/// What an instruction adds if it reaches something that has `wait` wait states.
///
/// `next` gives the words after it, and none if it is in a delay slot: nothing beyond a branch's slot
/// is looked at.
#[inline]
pub fn access_cycles(word: u32, wait: u32, next: impl Iterator<Item = u32>) -> u32 {
    let word = Word(word);
    let mut next = next.map(Word);
    match wait {
        0 => 0,
        _ if word.is_load() => wait + unhidden(word, next),
        // The write queue has four places. That it empties at half the CPU's pace is an estimate.
        _ if word.is_store() => {
            u32::from((0..LOOK_AHEAD).all(|_| next.next().is_some_and(Word::is_store)))
        }
        _ => 0,
    }
}

/// The words after the instruction at `address`. They end where a memory might.
#[inline]
pub fn words_after(
    address: u32,
    peek: impl FnMut(u32) -> Option<u32>,
) -> impl Iterator<Item = u32> {
    let addresses = (1..).map(move |index| address.wrapping_add(4 * index));
    addresses.take_while(|at| at & 0xFFFF != 0).map_while(peek)
}

/// Two more cycles of a load overlap the instructions after it, unless those need its register or the bus.
#[inline]
fn unhidden(load: Word, mut next: impl Iterator<Item = Word>) -> u32 {
    let (mut cycles, mut is_slot) = (0, false);
    for distance in 1..=LOOK_AHEAD {
        let Some(next) = next.next() else { break };
        let needs_value = match load.opcode() {
            LOAD_GTE => matches!(next.opcode(), COP2 | STORE_GTE),
            _ => load.rt() != 0 && next.names(load.rt()),
        };
        if needs_value {
            return if distance < LOOK_AHEAD { 2 } else { 1 };
        }
        cycles |= u32::from(next.is_load());
        if std::mem::replace(&mut is_slot, next.is_branch()) {
            break;
        }
    }
    cycles
}

const COP2: u32 = 0x12;
const LOAD_GTE: u32 = 0x32;
const STORE_GTE: u32 = 0x3A;

impl Word {
    #[inline(always)]
    pub(super) fn is_load(self) -> bool {
        matches!(self.opcode(), 0x20..=0x26 | LOAD_GTE)
    }

    #[inline(always)]
    pub(super) fn is_store(self) -> bool {
        matches!(self.opcode(), 0x28..=0x2B | 0x2E | STORE_GTE)
    }

    #[inline(always)]
    fn is_branch(self) -> bool {
        matches!((self.opcode(), self.function()), (0, 0x08 | 0x09) | (0x01..=0x07, _))
    }

    /// Whether it reads or writes a general register.
    #[inline(always)]
    fn names(self, register: usize) -> bool {
        match self.opcode() {
            0x00 => [self.rs(), self.rt(), self.rd()].contains(&register),
            0x02 | 0x03 => false,
            0x01 | 0x30.. => self.rs() == register,
            0x10..=0x13 => self.rs() < 8 && self.rt() == register,
            _ => self.rs() == register || self.rt() == register,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A console's results for PCSX-Redux's load-timings, as cycles beyond one an instruction.
    #[test]
    fn a_load_from_a_port_hides_behind_four_instructions_that_do_not_need_it() {
        const LOAD_V0: u32 = 0x8C82_0000;
        const INCREMENT_V0: u32 = 0x2442_0001;
        for follower in [LOAD_V0, INCREMENT_V0] {
            let cost =
                |nops| access_cycles(LOAD_V0, 2, std::iter::repeat_n(0, nops).chain([follower]));
            assert_eq!([1, 2, 3, 4, 5].map(cost), [4, 4, 3, 2, 2]);
        }
    }
}
