//! Draws the replacement BIOS's font from GNU Unifont, which is under the SIL Open Font License 1.1.
//! Doing it here keeps the rest of that font out of the program.

#[path = "src/bios/font/codes.rs"]
mod codes;

use std::path::PathBuf;
use unifont::Glyph;

fn rows_of(code: u32) -> [u16; 16] {
    let bytes = (code as u16).to_be_bytes();
    let (text, _) = encoding_rs::SHIFT_JIS.decode_without_bom_handling(&bytes);
    match text.chars().next().and_then(unifont::get_glyph) {
        Some(Glyph::Fullwidth(rows)) => *rows,
        Some(Glyph::Halfwidth(rows)) => rows.map(|row| u16::from(row) << 4),
        None => panic!("Unifont lacks Shift-JIS character {code:#x}"),
    }
}

/// The ROM's characters are a row shorter. An empty row at an edge goes, or else one that repeats the
/// row above it, or else the bottom two become one.
fn shortened(rows: [u16; 16]) -> Vec<u16> {
    let empty = [15, 0].into_iter().find(|&y| rows[y] == 0);
    let dropped = empty.or((1..16).rfind(|&y| rows[y] == rows[y - 1]));
    let mut rows = rows.to_vec();
    let row = rows.remove(dropped.unwrap_or(15));
    if dropped.is_none() {
        rows[14] |= row;
    }
    rows
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let rows = codes::codes().flat_map(|code| shortened(rows_of(code)));
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets it"));
    std::fs::write(folder.join("font.bin"), rows.flat_map(u16::to_be_bytes).collect::<Vec<_>>())
}
