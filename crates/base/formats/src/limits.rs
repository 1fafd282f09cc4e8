//! How large each kind of input may be, after unpacking. Each is well above real use.

use crate::Error;

const MIB: u64 = 1 << 20;

/// Bytes in a ROM, an executable or a memory image.
pub const PROGRAM_BYTES: u64 = 256 * MIB;
/// Bytes in a zipped or gzipped game, which is unpacked into memory. An 80-minute CD has 808 MiB.
pub const UNPACKED_GAME_BYTES: u64 = 900 * MIB;
/// Bytes in a cue sheet or `.sbi` file.
pub const CUE_BYTES: u64 = MIB;
/// Sectors on a disc. A dual-layer DVD has 4.2 million.
pub const DISC_SECTORS: u32 = 8_000_000;
/// Files and folders on a disc.
pub const DISC_FILES: usize = 200_000;
/// Folders within folders on a disc. ISO 9660 allows 8.
pub const DISC_DEPTH: usize = 32;
/// Bytes in a file on a disc that is read into memory.
pub const DISC_FILE_BYTES: u64 = 1024 * MIB;
/// Bytes in a symbol file. The listing of a 2 MiB cartridge has 22 MB.
pub const SYMBOL_BYTES: u64 = 256 * MIB;
/// Symbols in one file.
pub const SYMBOLS: usize = 2_000_000;
/// Bytes in a symbol's name. Longer ones are left out.
pub const SYMBOL_NAME_BYTES: usize = 4096;
/// Bytes in a pad script or a movie's input log.
pub const INPUT_BYTES: u64 = 128 * MIB;
/// Bytes in a trace.
pub const TRACE_BYTES: u64 = 1024 * MIB;
/// Columns in a trace.
pub const TRACE_COLUMNS: usize = 16_384;
/// Values read from a trace: rows times the columns that are asked for.
pub const TRACE_CELLS: usize = 200_000_000;
/// Bytes in a line of a trace. All of a PS2's memory takes 43 MiB.
pub const TRACE_LINE_BYTES: usize = 64 << 20;

pub(crate) fn too_large(limit: u64) -> Error {
    let size = if limit >= MIB { format!("{} MiB", limit / MIB) } else { format!("{limit} bytes") };
    Error::new(format!("larger than the limit of {size} for this kind of file"))
        .with_hint("check that it is the file you meant")
}
