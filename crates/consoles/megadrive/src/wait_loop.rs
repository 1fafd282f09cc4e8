//! Finds the 68000's wait loops, and skips whole laps of them exactly.
//!
//! If the 68000 comes back to its present state having changed nothing, it will keep doing so for
//! as long as what it read stays the same.

use sameframe_m68000::{Cpu, Exit, Status};
use sameframe_machine::{Address, Moment};

use crate::MegaDrive;
use crate::clock::{Master, moment};
use crate::vdp::RESTLESS_STATUS;

/// The longest wait loop that is looked for, in instructions, and the cycles between looks.
const MAX_LAP_INSTRUCTIONS: usize = 12;
const LOOK_INTERVAL: u64 = 3000;
/// Within this many bytes of the last wait loop, the 68000 is probably in it again.
const NEAR: Address = 16;

/// When to look for a wait loop next. It affects speed alone, so it is not part of the state.
#[derive(Clone, Copy, Default)]
pub(crate) struct IdleHint {
    pub next_look: Moment,
    last_loop: Address,
}

impl IdleHint {
    #[inline]
    pub fn restart(&mut self, now: Moment) {
        self.next_look = now + LOOK_INTERVAL;
    }

    #[inline]
    pub fn look_soon_if_near_loop(&mut self, pc: Address) {
        if pc.abs_diff(self.last_loop) <= NEAR {
            self.next_look = 0;
        }
    }
}

impl MegaDrive {
    /// Runs a few instructions, and if they close a lap, skips those that fit before `limit`.
    #[inline(never)]
    pub(crate) fn look_for_wait_loop(&mut self, limit: Moment) -> Exit {
        let first = self.cpu;
        self.idle.restart(first.clock.now);
        if !self.board.fast_paths || first.status() != Status::Running {
            return self.interpreter.run(&mut self.cpu, &mut self.board, limit);
        }
        (self.board.steady_until, self.board.read_status) = (Master::MAX, false);
        let mut visited = [0; MAX_LAP_INSTRUCTIONS];
        for step in 0..MAX_LAP_INSTRUCTIONS {
            visited[step] = self.cpu.pc();
            let next = self.cpu.clock.now + 1;
            let exit = self.interpreter.run(&mut self.cpu, &mut self.board, next);
            if exit == Exit::Breakpoint
                || self.board.steady_until == 0
                || self.cpu.clock.now >= limit
            {
                return exit;
            }
            if self.cpu.pc() == first.pc() && self.is_back_at(first) {
                self.skip_laps(&first, &mut visited[..=step], limit);
                break;
            }
        }
        Exit::SliceEnded
    }

    fn is_back_at(&self, mut earlier: Cpu) -> bool {
        (earlier.clock, earlier.instructions) = (self.cpu.clock, self.cpu.instructions);
        self.cpu == earlier
    }

    fn skip_laps(&mut self, first: &Cpu, lap: &mut [Address], limit: Moment) {
        let length = self.cpu.clock.now - first.clock.now;
        let mut steady_until =
            Some(self.board.steady_until).filter(|&time| time != Master::MAX).map(moment);
        let mut real_laps = 0;
        if self.board.read_status
            && self.tested_bits(lap).is_some_and(|bits| bits & RESTLESS_STATUS == 0)
        {
            // The first lap after the skip clears the sprite flags, and the second reads what an unbroken run would.
            (steady_until, real_laps) = (Some(moment(self.board.vdp.state.next_blank_edge())), 2);
        }
        let steady_until = steady_until.map(|time| self.board.state.pace.moment_of(time));
        let room = limit.min(steady_until.unwrap_or(limit)).saturating_sub(self.cpu.clock.now);
        let laps = (room / length).saturating_sub(real_laps);
        self.cpu.clock.now += laps * length;
        self.cpu.instructions += laps * lap.len() as u64;
        self.idle.last_loop = first.pc();
        // A loop that outlasts the value it was reading is worth looking at again at once.
        self.idle.next_look = steady_until
            .map_or(self.idle.next_look, |time| self.idle.next_look.max(limit).min(time + length));
    }

    /// If the lap does nothing but read one value and branch on some of its bits, those bits.
    fn tested_bits(&self, lap: &mut [Address]) -> Option<u16> {
        lap.sort_unstable();
        let words = |at: Address| {
            [at, at.wrapping_add(2)].map(|at| u16::from_be_bytes(self.board.peek_or(at, [0; 2])))
        };
        let (&branch, body) = lap.split_last()?;
        let is_beq_or_bne = words(branch)[0] & 0xFE00 == 0x6600;
        let bits = match *body {
            // btst #n,<ea>
            [test] => Some(words(test))
                .filter(|[opcode, _]| opcode & 0xFFC0 == 0x0800)
                .map(|[_, bit]| 1 << (bit % 8)),
            [load, test] => {
                let ([load, _], [test, operand]) = (words(load), words(test));
                let register = load >> 9 & 7;
                let is_move = load & 0xD1C0 == 0x1000;
                match test ^ register {
                    // move.b or move.w <ea>,dn, then btst #n,dn or andi #mask,dn
                    0x0800 if is_move => Some((1u32 << (operand % 32)) as u16),
                    0x0200 | 0x0240 if is_move => Some(operand),
                    // moveq #mask,dn, then and.b or and.w <ea>,dn
                    _ => (load & 0xF100 == 0x7000 && test & 0xFF80 == 0xC000 | register << 9)
                        .then_some(load as i8 as u16),
                }
            }
            _ => None,
        };
        bits.filter(|_| is_beq_or_bne)
    }
}
