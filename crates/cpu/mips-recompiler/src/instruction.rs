//! The few facts about an R3000A instruction that the compiler and the idle prover both need.

use sameframe_mips::word::Word;

/// Whether the instruction's result, or whether it traps, can depend on a general register.
pub(crate) fn reads(word: Word, register: usize) -> bool {
    let (reads_s, reads_t) = match word.opcode() {
        0x02 | 0x03 | 0x0f => (false, false),
        0x01 | 0x06 | 0x07 | 0x09..=0x0e => (true, false),
        // Loads count `rt` too: a second load of a register cancels the first.
        _ => (true, true),
    };
    reads_s && word.rs() == register || reads_t && word.rt() == register
}

/// The size in bytes of an aligned load or store, the GTE's included.
pub(crate) fn access_size(word: Word) -> u32 {
    [1, 2, 4, 4][word.opcode() as usize & 3]
}
