//! Pictures of all of VRAM.

use std::io::Cursor;
use std::path::Path;

/// The pixels of a dump, which has no mask bits.
pub fn read(path: &Path) -> Vec<u16> {
    let mut decoder = png::Decoder::new(Cursor::new(std::fs::read(path).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let channels = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    let pixel = |rgb: &[u8]| (0..3).map(|at| u16::from(rgb[at] >> 3) << (5 * at)).sum();
    bytes.chunks(channels).map(pixel).collect()
}
