//! Guesses about a program's bytes and numbers: which are addresses, and which are text.

use std::ops::Range;

use sameframe_codemap::Program;
use sameframe_machine::Address;

use crate::idioms;

const MIN_TEXT_BYTES: usize = 3;
const MAX_TEXT_BYTES: usize = 1024;
/// Files do not all say how much zeroed data follows them, so this much is assumed.
const ZEROED_BYTES: u32 = 1 << 20;

/// Whether a linker could have chosen this address. Hardware's are the same in every build.
pub(crate) fn may_move(program: &Program, at: Address) -> bool {
    let idioms = idioms::of(program);
    idioms.linked.iter().any(|range| range.contains(&at))
        || idioms.may_link_at_mirrors && is_loaded(program, at)
}

fn is_loaded(program: &Program, at: Address) -> bool {
    at >= 0x1_0000 && !program.bytes(at).is_empty()
}

/// The upper halves of the addresses in and just after either program.
pub(crate) fn upper_halves(programs: [&Program; 2]) -> Range<u32> {
    let segments = || programs.iter().flat_map(|program| program.segments());
    // The scratchpad and the like lie far from the rest.
    let Some((start, _)) = segments().max_by_key(|(_, bytes)| bytes.len()) else { return 0..0 };
    let near = || segments().filter(|(at, _)| at.abs_diff(start) < 32 << 20);
    let low = near().map(|(at, _)| at).min().unwrap_or(start);
    let high = near().map(|(at, bytes)| at + bytes.len() as u32).max().unwrap_or(start);
    (low >> 16).max(1)..(high.saturating_add(ZEROED_BYTES) >> 16) + 1
}

/// The text at `at`, if some starts there. Shift JIS and other high bytes count as text.
pub(crate) fn text_at(program: &Program, at: Address) -> Option<&[u8]> {
    let bytes = program.bytes(at);
    let is_text =
        |byte: &u8| matches!(byte, b'\t' | b'\n' | b'\r' | 0x1B | b' '..=b'~' | 0x81..=0xFC);
    let length = bytes.iter().take(MAX_TEXT_BYTES).take_while(|byte| is_text(byte)).count();
    let text = &bytes[..length];
    let is_ended = length == MAX_TEXT_BYTES || bytes.get(length) == Some(&0);
    // A pointer or a float can pass for three or four high bytes.
    (is_ended && length >= if text.is_ascii() { MIN_TEXT_BYTES } else { 8 }).then_some(text)
}

/// The address stored at `at`, if the word there could be one.
pub(crate) fn pointer_at(program: &Program, at: Address) -> Option<Address> {
    let value = program.read(at, 4).filter(|_| at.is_multiple_of(program.alignment()))?;
    let idioms = idioms::of(program);
    let is_bare = (idioms.is_pointer_upper_half)(value >> 16);
    let to = if idioms.points_through_mirrors { program.canonical(value) } else { value };
    (is_bare && program.canonical(value) == to && may_move(program, to)).then_some(to)
}
