//! A stand-in for the BIOS's Shift-JIS font: our own Latin capitals, digits and punctuation.
//!
//! Small letters are drawn as capitals, and any other character as an empty box. Each is where Sony's
//! ROM has it, because libgpu asks for the first character of a run and counts on from there.

use super::{Flow, Kernel};
use sameframe_machine::NoticeKind;
use std::ops::RangeInclusive;

/// Where Sony's ROM has its full-width characters.
pub const ADDRESS: u32 = 0xBFC6_6000;
/// A character is 15 rows of 16 pixels, leftmost first.
const GLYPH_BYTES: u32 = 30;

const FIRST_CAPITAL: u32 = 0x8260;
const FIRST_SMALL_LETTER: u32 = 0x8281;

const BOX: u64 = 0x1F_11_11_11_11_11_1F;

/// The codes of JIS X 0208's 524 symbols and letters. Its first 2,965 kanji follow them.
#[rustfmt::skip]
const SYMBOLS: [RangeInclusive<u32>; 19] = [
    0x8140..=0x817E, 0x8180..=0x81AC, 0x81B8..=0x81BF, 0x81C8..=0x81CE, 0x81DA..=0x81E8, 0x81F0..=0x81F7,
    0x81FC..=0x81FC, 0x824F..=0x8258, 0x8260..=0x8279, 0x8281..=0x829A, 0x829F..=0x82F1, 0x8340..=0x837E,
    0x8380..=0x8396, 0x839F..=0x83B6, 0x83BF..=0x83D6, 0x8440..=0x8460, 0x8470..=0x847E, 0x8480..=0x8491,
    0x849F..=0x84BE,
];
const KANJI: RangeInclusive<u32> = 0x889F..=0x9872;

/// A run of consecutive codes, and seven rows of five pixels for each, a byte a row.
#[rustfmt::skip]
const RUNS: [(u32, &[u64]); 10] = [
    // Space.
    (0x8140, &[0]),
    // , . · : ; ? !
    (0x8143, &[
        0x00_00_00_00_04_04_08, 0x00_00_00_00_00_00_04, 0x00_00_00_04_00_00_00, 0x00_04_00_00_00_04_00,
        0x00_04_00_00_04_04_08, 0x0E_11_01_06_04_00_04, 0x04_04_04_04_04_00_04,
    ]),
    // /
    (0x815E, &[0x01_02_02_04_08_08_10]),
    // '
    (0x8166, &[0x04_04_08_00_00_00_00]),
    // ( )
    (0x8169, &[0x02_04_08_08_08_04_02, 0x08_04_02_02_02_04_08]),
    // + -
    (0x817B, &[0x00_04_04_1F_04_04_00, 0x00_00_00_1F_00_00_00]),
    // =
    (0x8181, &[0x00_00_1F_00_1F_00_00]),
    // %
    (0x8193, &[0x19_1A_02_04_08_0B_13]),
    // 0 to 9
    (0x824F, &[
        0x0E_11_11_15_11_11_0E, 0x04_0C_14_04_04_04_1F, 0x0E_11_01_06_08_10_1F, 0x1E_01_01_0E_01_01_1E,
        0x12_12_12_1F_02_02_02, 0x1F_10_10_1E_01_01_1E, 0x0E_10_10_1E_11_11_0E, 0x1F_01_02_04_04_04_04,
        0x0E_11_11_0E_11_11_0E, 0x0E_11_11_0F_01_01_0E,
    ]),
    (FIRST_CAPITAL, &[
        0x04_0A_11_11_1F_11_11, 0x1E_11_11_1E_11_11_1E, 0x0F_10_10_10_10_10_0F, 0x1E_11_11_11_11_11_1E,
        0x1F_10_10_1C_10_10_1F, 0x1F_10_10_1C_10_10_10, 0x0F_10_10_13_11_11_0F, 0x11_11_11_1F_11_11_11,
        0x1F_04_04_04_04_04_1F, 0x01_01_01_01_01_11_0E, 0x11_12_14_1C_12_11_11, 0x10_10_10_10_10_10_1F,
        0x11_1B_15_11_11_11_11, 0x11_19_15_13_11_11_11, 0x0E_11_11_11_11_11_0E, 0x1E_11_11_1E_10_10_10,
        0x0E_11_11_11_11_0E_03, 0x1E_11_11_1E_12_11_11, 0x0F_10_10_0E_01_01_1E, 0x1F_04_04_04_04_04_04,
        0x11_11_11_11_11_11_0E, 0x11_11_11_11_0A_0A_04, 0x11_11_11_11_15_1B_11, 0x11_0A_04_04_04_0A_11,
        0x11_11_0A_04_04_04_04, 0x1F_01_02_04_08_10_1F,
    ]),
];

/// The characters in the order of the ROM.
fn codes() -> impl Iterator<Item = u32> {
    let kanji = KANJI.filter(|code| matches!(code & 0xFF, 0x40..=0x7E | 0x80..=0xFC));
    SYMBOLS.into_iter().flatten().chain(kanji)
}

fn glyph(code: u32) -> Option<u64> {
    let code = match code {
        FIRST_SMALL_LETTER..=0x829A => code - FIRST_SMALL_LETTER + FIRST_CAPITAL,
        _ => code,
    };
    RUNS.iter().find_map(|(first, glyphs)| glyphs.get(code.checked_sub(*first)? as usize).copied())
}

/// The font as the ROM holds it, with every pixel doubled both ways.
pub fn bytes() -> Vec<u8> {
    let widen =
        |row: u8| (0..5).map(|bit| u16::from(row >> bit & 1) * (3 << (2 * bit + 3))).sum::<u16>();
    let draw = |glyph: u64| -> [[u8; 2]; 15] {
        std::array::from_fn(|y| widen(glyph.to_be_bytes()[(1 + y / 2) % 8]).to_be_bytes())
    };
    let empty_box = draw(BOX);
    let glyphs: Vec<_> = codes().map(|code| glyph(code).map_or(empty_box, draw)).collect();
    glyphs.into_flattened().into_flattened()
}

/// `Krom2RawAdd`.
pub fn address_of_character(k: &mut Kernel) -> Flow {
    let code = k.argument(0) & 0xFFFF;
    let Some(index) = codes().position(|known| known == code) else { return Flow::FAILED };
    if glyph(code).is_none() {
        let message =
            || format!("the replacement BIOS draws Shift-JIS character {code:#x} as an empty box");
        k.board.note(NoticeKind::NotModelled, ADDRESS, message);
    }
    Flow::Return(ADDRESS + GLYPH_BYTES * index as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    // Expected addresses: psx-spx, "Character Sets in ROM".
    #[test]
    fn the_kanji_start_and_end_where_sonys_do() {
        let first = codes().position(|code| code == *KANJI.start()).unwrap() as u32;
        assert_eq!(ADDRESS + GLYPH_BYTES * first, 0xBFC6_9D68);
        assert_eq!(ADDRESS + bytes().len() as u32, 0xBFC7_F8DE);
    }
}
