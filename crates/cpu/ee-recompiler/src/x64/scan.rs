//! Finds a block's instructions, and tells the branches among them.

use sameframe_mips::r5900::Slot;
use sameframe_mips::word::Word;

const MAX_INSTRUCTIONS: usize = 96;

#[derive(Clone, Copy)]
pub(super) struct Instruction {
    pub pc: u32,
    pub word: Word,
    /// Its delay slot is the block's next instruction. A branch in a delay slot has `None`.
    pub branch: Option<Branch>,
}

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub condition: Condition,
    /// `None` if it is in `rs`.
    pub target: Option<u32>,
    /// The register that gets the return address, or 0.
    pub link: usize,
    pub is_likely: bool,
    /// What its delay slot is when it is taken.
    pub slot: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Always,
    Equal,
    NotEqual,
    NotPositive,
    Positive,
    Negative,
    NotNegative,
    Fpu(bool),
}

impl Branch {
    fn of(word: Word, pc: u32) -> Option<Self> {
        use Condition::*;
        let relative = |condition, is_likely, links: bool| Self {
            condition,
            target: Some(word.branch_target(pc)),
            link: if links { 31 } else { 0 },
            is_likely,
            slot: if links { Slot::Call } else { Slot::Branch },
        };
        let (opcode, rt) = (word.opcode(), word.rt());
        Some(match opcode {
            0x00 if matches!(word.function(), 0x08 | 0x09) => {
                let link = if word.function() == 0x09 { word.rd() } else { 0 };
                let slot = if link == 0 { Slot::RegisterJump } else { Slot::Call };
                Self { condition: Always, target: None, link, is_likely: false, slot }
            }
            0x01 if rt & 0x0c == 0 => {
                relative([Negative, NotNegative][rt & 1], rt & 2 != 0, rt & 0x10 != 0)
            }
            0x02 | 0x03 => Self {
                target: Some(word.jump_target(pc)),
                ..relative(Always, false, opcode == 0x03)
            },
            0x04 if word.rs() == rt => relative(Always, false, false),
            0x04..=0x07 | 0x14..=0x17 => {
                let condition = [Equal, NotEqual, NotPositive, Positive][opcode as usize & 3];
                relative(condition, opcode >= 0x14, false)
            }
            0x11 if word.rs() == 8 && rt < 4 => relative(Fpu(rt & 1 != 0), rt & 2 != 0, false),
            _ => return None,
        })
    }
}

/// The instructions from `start` on, through untaken branches, as far as `code` gives them. It goes
/// on past a jump only if an earlier branch leads just there, as to an `else`.
pub(super) fn block(start: u32, mut code: impl FnMut(u32) -> Option<u32>) -> Vec<Instruction> {
    let mut block: Vec<Instruction> = Vec::new();
    while block.len() < MAX_INSTRUCTIONS {
        let pc = start + 4 * block.len() as u32;
        let Some(word) = code(pc).map(Word) else { break };
        let Some(branch) = Branch::of(word, pc) else {
            block.push(Instruction { pc, word, branch: None });
            continue;
        };
        let Some(slot) = code(pc + 4).map(Word) else { break };
        block.push(Instruction { pc, word, branch: Some(branch) });
        block.push(Instruction { pc: pc + 4, word: slot, branch: None });
        if branch.condition == Condition::Always && !is_target(&block, pc + 8) {
            break;
        }
    }
    block
}

/// Whether one of a block's branches, other than a call, goes to `pc`.
pub(super) fn is_target(block: &[Instruction], pc: u32) -> bool {
    let mut branches = block.iter().filter_map(|it| it.branch);
    branches.any(|branch| branch.slot == Slot::Branch && branch.target == Some(pc))
}
