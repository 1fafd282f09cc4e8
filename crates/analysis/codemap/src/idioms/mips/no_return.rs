//! MIPS functions that never return, such as `abort` and the throwing of an exception.
//!
//! A compiler puts nothing after a call of one, so the call can be the last thing in a function.
//! Following it would run one function into the next.

use std::collections::{HashMap, HashSet};

use sameframe_machine::Address;

use crate::Program;

const JAL: u32 = 3;
const RETURN: u32 = 0x03E0_0008;
/// `addiu sp, sp` with a negative constant, without the constant's low 15 bits.
const PROLOGUE: u32 = 0x27BD_8000 >> 15;
const MAX_PADDING_WORDS: usize = 3;
const MAX_FUNCTION_WORDS: usize = 4096;
/// Calls at the end of a function that settle it, whatever the callee holds.
const CONVINCING_CALLS: u32 = 3;

pub(super) fn find(program: &Program) -> HashSet<Address> {
    let words_from = |at: Address| {
        program.bytes(at).as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes))
    };
    let mut last_calls: HashMap<Address, u32> = HashMap::new();
    for span in program.code_spans() {
        for (at, word) in span
            .clone()
            .step_by(4)
            .zip(words_from(span.start))
            .filter(|(_, word)| word >> 26 == JAL)
        {
            let next = words_from(at).skip(2).take(MAX_PADDING_WORDS + 1).find(|&word| word != 0);
            if next.is_some_and(|word| word >> 15 == PROLOGUE) {
                *last_calls
                    .entry(program.canonical(at & 0xF000_0000 | (word & 0x03FF_FFFF) << 2))
                    .or_default() += 1;
            }
        }
    }
    let has_return = |entry: Address| {
        let body = words_from(entry)
            .take(MAX_FUNCTION_WORDS)
            .skip_while(|word| word >> 15 != PROLOGUE && *word != RETURN);
        body.enumerate()
            .take_while(|&(index, word)| index == 0 || word >> 15 != PROLOGUE)
            .any(|(_, word)| word == RETURN)
    };
    last_calls
        .into_iter()
        .filter(|&(callee, calls)| calls >= CONVINCING_CALLS || !has_return(callee))
        .map(|it| it.0)
        .collect()
}
