//! The ADPCM filter that the SPU's voices and the CD-ROM's XA decoder share.
//!
//! From psx-spx, "CDROM XA Audio ADPCM Compression".

use crate::saturate;

/// Samples that share one header.
pub(crate) const BLOCK_SAMPLES: usize = 28;

/// Decodes a block. `residue` gives each sample's bits at the top of a halfword, and `history` is
/// the two samples before, oldest first.
#[inline]
pub(crate) fn decode(
    header: u8,
    history: [i16; 2],
    residue: impl Fn(usize) -> i16,
) -> [i16; BLOCK_SAMPLES] {
    const WEIGHTS: [(i32, i32); 5] = [(0, 0), (60, 0), (115, -52), (98, -55), (122, -60)];
    let shift = if header & 0xF > 12 { 9 } else { header & 0xF };
    let (near, far) = WEIGHTS[usize::from(header >> 4 & 7).min(4)];
    let [mut older, mut old] = history.map(i32::from);
    let mut samples = [0; BLOCK_SAMPLES];
    for (index, sample) in samples.iter_mut().enumerate() {
        let predicted = (old * near + older * far + 32) >> 6;
        let sum = i32::from(residue(index) >> shift) + predicted;
        *sample = i16::try_from(sum).unwrap_or_else(|_| {
            std::hint::cold_path();
            saturate(sum)
        });
        (older, old) = (old, i32::from(*sample));
    }
    samples
}
