//! The BIOS's Shift-JIS font, with GNU Unifont's glyphs.
//!
//! Each is where Sony's ROM has it, because libgpu asks for the first character of a run and counts on
//! from there.

mod codes;

use super::{Flow, Kernel};
use codes::{KANJI, codes};

/// Where Sony's ROM has its full-width characters.
pub const ADDRESS: u32 = 0xBFC6_6000;
/// A character is 15 rows of 16 pixels, leftmost first.
const GLYPH_BYTES: u32 = 30;
pub const GLYPHS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/font.bin"));

fn index_of(code: u32) -> Option<u32> {
    codes().position(|known| known == code).map(|index| index as u32)
}

/// `Krom2RawAdd`.
pub fn address_of_character(k: &mut Kernel) -> Flow {
    let index = index_of(k.argument(0) & 0xFFFF);
    index.map_or(Flow::FAILED, |index| Flow::Return(ADDRESS + GLYPH_BYTES * index))
}

/// `Krom2Offset`: a character's number among the symbols, or among the kanji.
pub fn offset_of_character(k: &mut Kernel) -> Flow {
    let code = k.argument(0) & 0xFFFF;
    let first = if KANJI.contains(&code) { index_of(*KANJI.start()) } else { Some(0) };
    Flow::Return(index_of(code).zip(first).map_or(0, |(index, first)| index - first))
}

#[cfg(test)]
mod tests {
    use super::*;

    // Expected addresses: psx-spx, "Character Sets in ROM".
    #[test]
    fn the_kanji_start_and_end_where_sonys_do() {
        let first = codes().position(|code| code == *KANJI.start()).unwrap() as u32;
        assert_eq!(ADDRESS + GLYPH_BYTES * first, 0xBFC6_9D68);
        assert_eq!(ADDRESS + GLYPHS.len() as u32, 0xBFC7_F8DE);
    }

    /// The kanji for one, two and three are that many level strokes.
    #[test]
    fn kanji_have_their_own_shapes() {
        let strokes = |code| {
            let start = (GLYPH_BYTES * index_of(code).unwrap()) as usize;
            let rows = GLYPHS[start..][..GLYPH_BYTES as usize].as_chunks().0;
            rows.iter().filter(|&&row| u16::from_be_bytes(row).count_ones() > 8).count()
        };
        assert_eq!([0x88EA, 0x93F1, 0x8E4F].map(strokes), [1, 2, 3]);
    }
}
