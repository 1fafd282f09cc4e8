//! The instructions that a block is made from.

use std::ops::Range;

use sameframe_z80::internals::Argument::{self, *};
use sameframe_z80::internals::{I, IX, IY, R, SP, decode};

const MAX_BLOCK_INSTRUCTIONS: usize = 64;
const MAX_LAP_INSTRUCTIONS: usize = 24;

/// These are rare in hot code, and are left to the interpreter.
const INTERPRETED: [&str; 23] = [
    "halt", "daa", "scf", "ccf", "im", "reti", "retn", "rrd", "rld", "in", "out", "cpi", "cpd",
    "cpir", "cpdr", "ini", "ind", "inir", "indr", "outi", "outd", "otir", "otdr",
];

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub bytes: &'a [u8],
    pub volatile: &'a [bool],
}

pub(super) struct Instruction {
    pub pc: u16,
    pub next: u16,
    pub mnemonic: &'static str,
    pub arguments: Vec<Argument>,
    /// Opcode fetches, which take four T-states each.
    pub fetches: u32,
}

impl Source<'_> {
    /// `None` if it is not one that is compiled.
    fn instruction(self, pc: u16) -> Option<Instruction> {
        let bytes = self.bytes.get(usize::from(pc)..)?;
        let decoded = decode(pc, bytes)?;
        let fetches = match bytes {
            [0xDD | 0xFD, 0xDD | 0xED | 0xFD, ..] => return None,
            [0xCB | 0xDD | 0xED | 0xFD, ..] => 2,
            _ => 1,
        };
        let is_interpreted = INTERPRETED.contains(&decoded.mnemonic)
            || decoded.arguments.iter().any(|it| matches!(*it, Register(I | R) | Indirect(SP, _)));
        (!is_interpreted).then(|| Instruction {
            pc,
            next: pc + u16::from(decoded.length),
            mnemonic: decoded.mnemonic,
            arguments: decoded.arguments,
            fetches,
        })
    }

    /// The instructions from `pc` on, through untaken branches, as far as any that is compiled already.
    pub fn block(self, pc: u16, is_compiled: impl Fn(u16) -> bool) -> Vec<Instruction> {
        let after = |last: &Instruction| {
            self.instruction(last.next).filter(|_| last.can_go_on() && !is_compiled(last.next))
        };
        std::iter::successors(self.instruction(pc), after).take(MAX_BLOCK_INSTRUCTIONS).collect()
    }

    /// The straight way from `head` to the jump at `last`, if going round it may change nothing.
    pub fn wait_loop(self, head: u16, last: u16) -> Option<Vec<Instruction>> {
        let mut lap = self.block(head, |pc| pc > last);
        lap.truncate(MAX_LAP_INSTRUCTIONS);
        (lap.last()?.pc == last && lap.iter().all(Instruction::may_be_in_wait_loop)).then_some(lap)
    }

    pub fn is_volatile(self, range: Range<u16>) -> bool {
        self.volatile[range.start.into()..range.end.into()].contains(&true)
    }
}

impl Instruction {
    pub fn condition(&self) -> Option<u8> {
        if let Some(&Condition(code)) = self.arguments.first() { Some(code) } else { None }
    }

    pub fn can_go_on(&self) -> bool {
        !matches!(self.mnemonic, "jp" | "jr" | "call" | "rst" | "ret") || self.condition().is_some()
    }

    /// Where its `(IX+d)` has its displacement.
    pub fn displacement(&self) -> Range<u16> {
        let has_one = self.arguments.iter().any(|it| matches!(it, Indirect(_, Some(_))));
        self.pc + 2..self.pc + 2 + u16::from(has_one)
    }

    /// Where it has a byte, a word or an absolute address.
    pub fn immediate(&self) -> Range<u16> {
        let length = self.arguments.iter().map(|argument| match argument {
            Byte(_) => 1,
            Word(_) | Absolute(_) => 2,
            Target(_) if matches!(self.mnemonic, "jp" | "call") => 2,
            _ => 0,
        });
        self.next - length.sum::<u16>()..self.next
    }

    /// Unless it branches, it changes only AF, BC, DE, HL and MEMPTR, or sets something to a
    /// constant. Instructions that count are left out, since their loops never repeat.
    fn may_be_in_wait_loop(&self) -> bool {
        match (self.mnemonic, &self.arguments[..]) {
            ("ld", [Register(target), _]) => ![IX.id, IY.id, SP.id].contains(&target.id),
            ("call" | "ret", _) => self.condition().is_some(),
            ("jp" | "jr" | "nop" | "di" | "ei" | "and" | "or" | "xor" | "cp" | "sub", _) => true,
            ("bit" | "cpl" | "rlca" | "rrca" | "rla" | "rra", _) => true,
            ("add", [Register(target), _]) => target.bits == 8,
            _ => false,
        }
    }
}
