//! Finds how far a block goes: on through branches that may not be taken, up to a jump.

use sameframe_mips::word::Word;

/// Longer blocks repeat more of each other's code.
const MAX_WORDS: usize = 96;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// May or may not be taken.
    Branch,
    Jump,
    /// Goes to the system, or changes the processor's mode.
    Final,
    /// A branch on a coprocessor's condition, which is left to the stepper.
    Foreign,
}

pub(super) fn kind(word: Word) -> Kind {
    match (word.opcode(), word.function()) {
        (0x00, 0x08 | 0x09) | (0x02 | 0x03, _) => Kind::Jump,
        (0x04, _) if word.rs() == word.rt() => Kind::Jump,
        (0x01, _) if word.rs() == 0 && word.rt() & 1 != 0 => Kind::Jump,
        (0x01 | 0x04..=0x07, _) => Kind::Branch,
        (0x10 | 0x12, _) if word.rs() == 8 => Kind::Foreign,
        (0x10, _) if word.rs() == 0 => Kind::Plain,
        (0x00, 0x0c | 0x0d) | (0x10 | 0x14..=0x1f | 0x3c.., _) => Kind::Final,
        _ => Kind::Plain,
    }
}

/// The words of the block at `pc`, at most `room` of them. A branch always comes with its delay
/// slot. `fetch` gives `None` for an instruction that must stay outside.
pub(super) fn block(
    pc: u32,
    room: usize,
    mut fetch: impl FnMut(u32) -> Option<u32>,
) -> Option<Vec<Word>> {
    let mut word_at = |index: usize| {
        let is_inside = pc.is_multiple_of(4) && index < room;
        is_inside.then(|| fetch(pc + 4 * index as u32)).flatten().map(Word)
    };
    let mut words = Vec::new();
    while let Some(word) = word_at(words.len()).filter(|_| words.len() < MAX_WORDS) {
        match kind(word) {
            Kind::Plain | Kind::Final => words.push(word),
            Kind::Foreign => break,
            Kind::Branch | Kind::Jump => match word_at(words.len() + 1) {
                Some(slot) if matches!(kind(slot), Kind::Plain | Kind::Final) => {
                    words.extend([word, slot])
                }
                _ => break,
            },
        }
        if matches!(kind(word), Kind::Jump | Kind::Final) {
            break;
        }
    }
    Some(words).filter(|words| !words.is_empty())
}

pub(super) fn has_slot(word: Word) -> bool {
    matches!(kind(word), Kind::Branch | Kind::Jump)
}
