//! What each instruction costs.
//!
//! The cost depends on the instruction word alone, so every engine agrees on the time and a block's cost
//! is known before it runs. The figures come from psx-spx ("CPU Specifications" and "GTE"). There is no
//! instruction cache and nothing overlaps, so a game's lag frames can differ from a console's.

use super::Word;
use sameframe_math::gte;

/// A load from RAM takes 7 cycles, about 2 of which hide behind the instructions that follow.
///
/// It must not be much lower: Sony's `VSync` gives up after 32,768 rounds of a loop with three loads,
/// and those rounds have to outlast a PAL frame.
const LOAD: u8 = 5;
/// The middle of the multiplier's three speeds.
const MULTIPLY: u8 = 9;
const DIVIDE: u8 = 36;

/// The CPU cycles that the instruction `word` takes.
///
/// | Instruction | Cycles |
/// |---|---|
/// | a load from memory | 5 |
/// | MULT, MULTU | 9 |
/// | DIV, DIVU | 36 |
/// | a GTE command | its own, 5 to 44 |
/// | any other | 1 |
#[inline(always)]
pub fn cycles(word: u32) -> u32 {
    let word = Word(word);
    let row = if word.opcode() == 0 { 64 + word.function() } else { word.opcode() };
    let row = if word.is_gte_command() { 128 + word.function() } else { row };
    u32::from(COSTS[row as usize])
}

/// By primary opcode, then by SPECIAL function, then by GTE command.
static COSTS: [u8; 192] = {
    let mut costs = [1; 192];
    let mut field = 0;
    while field < 64 {
        if matches!(field, 0x20..=0x26 | 0x30..=0x33) {
            costs[field] = LOAD;
        }
        costs[64 + field] = match field {
            0x18 | 0x19 => MULTIPLY,
            0x1A | 0x1B => DIVIDE,
            _ => 1,
        };
        let command = gte::cycles(field as u32);
        costs[128 + field] = if command == 0 { 1 } else { command as u8 };
        field += 1;
    }
    costs
};
