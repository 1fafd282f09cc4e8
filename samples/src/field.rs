//! Static Fields, our PS2 sample, in two volumes.
//!
//! The second is stripped and linked in another order. Its noise block is longer, and its lesson
//! table is null. The source is in `samples/field`.

/// The first volume, with its symbols.
pub const VOLUME_1: &[u8] = include_bytes!("../field/volume1.elf");
/// The second volume, without.
pub const VOLUME_2: &[u8] = include_bytes!("../field/volume2.elf");
/// The second volume's true symbols, from the linker, in splat's format.
pub const VOLUME_2_ANSWERS: &str = include_str!("../field/volume2-answers.sym");

/// A scenario that declares functions of both volumes, and all that it names, by file name.
pub const FILES: [(&str, &[u8]); 3] = [
    ("field.toml", include_bytes!("../field/field.toml")),
    ("volume1.elf", VOLUME_1),
    ("volume2.elf", VOLUME_2),
];
