//! The drive's audio output, which a game can read back from the SPU's capture buffers.
//!
//! From psx-spx, "CDROM XA Audio ADPCM Compression". Emphasis is left out, and 18.9 kHz audio goes
//! through the 37.8 kHz resampler with each sample doubled (a guess).

use std::sync::Arc;

use sameframe_formats::SECTOR_BYTES;
use serde::{Deserialize, Serialize};

use crate::{adpcm, saturate};

/// Stereo audio at 44.1 kHz.
pub(crate) type Samples = Arc<[[i16; 2]]>;

/// Audio that nobody collects is dropped beyond this many sectors.
const MAX_DECODED: usize = 8;

const TAPS: usize = 29;
/// The seven filters that turn six samples into seven, oldest sample first.
#[rustfmt::skip]
const RESAMPLER: [[i16; TAPS]; 7] = [
    [-1, 3, -8, 17, -16, 10, 107, -365, 848, -1571, 3021, -6016, 26516, 9036, -2680, 1024, -266, 9, 52, -84, 65, -34, 10, -2, 0, 0, 0, 0, 0],
    [0, -1, 3, -8, 6, 5, -27, 166, -424, 882, -1471, 2488, -4532, 29883, 3229, -615, -67, 306, -227, 162, -75, 60, -19, 3, 0, -2, 0, 0, 0],
    [0, 0, -1, 3, -2, -5, 31, -74, 179, -402, 689, -926, 1272, -1446, 31033, -1446, 1272, -926, 689, -402, 179, -74, 31, -5, -2, 3, -1, 0, 0],
    [0, 0, 0, -2, 0, 3, -19, 60, -75, 162, -227, 306, -67, -615, 3229, 29883, -4532, 2488, -1471, 882, -424, 166, -27, 5, 6, -8, 3, -1, 0],
    [0, 0, 0, 1, 0, -1, 10, -34, 65, -84, 52, 9, -266, 1024, -2680, 9036, 26516, -6016, 3021, -1571, 848, -365, 107, 10, -16, 17, -8, 3, -1],
    [0, 0, 0, 0, 0, 0, -5, 17, -35, 70, -23, -68, 347, -839, 2062, -4681, 15367, 21472, -5882, 2810, -1352, 635, -235, 26, 43, -35, 16, -8, 2],
    [0, 0, 0, 0, 0, 0, 2, -8, 16, -35, 43, 26, -235, 635, -1352, 2810, -5882, 21472, 15367, -4681, 2062, -839, 347, -68, -23, 70, -35, 17, -5],
];

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Audio {
    pub muted: bool,
    xa_muted: bool,
    /// By output and then input side, with 80h for full volume; and as written but not applied.
    volumes: [[u8; 2]; 2],
    pub next_volumes: [[u8; 2]; 2],
    /// For each side, the last samples decoded and the last samples resampled.
    history: [[i16; 2]; 2],
    resampled: [[i16; TAPS]; 2],
    pub decoded: Vec<(u64, Samples)>,
}

impl Default for Audio {
    fn default() -> Self {
        let stereo = [[0x80, 0], [0, 0x80]];
        Self {
            muted: false,
            xa_muted: false,
            volumes: stereo,
            next_volumes: stereo,
            history: Default::default(),
            resampled: Default::default(),
            decoded: Vec::new(),
        }
    }
}

/// The samples in a CD audio sector.
pub(super) fn cd_samples(sector: &[u8; SECTOR_BYTES]) -> Vec<[i16; 2]> {
    let frames = sector.as_chunks().0.iter();
    frames.map(|&[a, b, c, d]| [i16::from_le_bytes([a, b]), i16::from_le_bytes([c, d])]).collect()
}

/// The loudest sample on one side, with the side in the top bit.
pub(super) fn peak(samples: &[[i16; 2]], side: u8) -> u16 {
    let levels = samples.iter().map(|frame| frame[usize::from(side)].saturating_abs() as u16);
    levels.max().unwrap_or(0) | u16::from(side) << 15
}

impl Audio {
    /// Writes ADPCTL.
    pub fn control(&mut self, value: u8) {
        self.xa_muted = value & 1 != 0;
        if value & 0x20 != 0 {
            self.volumes = self.next_volumes;
        }
    }

    /// Forgets the stream before a seek.
    pub fn restart(&mut self) {
        (self.history, self.resampled) = Default::default();
    }

    pub fn play(&mut self, now: u64, samples: &[[i16; 2]]) {
        if self.muted || self.decoded.len() >= MAX_DECODED {
            return;
        }
        let mix = |[left, right]: [i16; 2], [from_left, from_right]: [u8; 2]| {
            saturate(
                (i32::from(left) * i32::from(from_left) + i32::from(right) * i32::from(from_right))
                    >> 7,
            )
        };
        let mixed = samples.iter().map(|&frame| self.volumes.map(|volumes| mix(frame, volumes)));
        self.decoded.push((now, mixed.collect()));
    }

    pub fn play_xa(&mut self, now: u64, sector: &[u8; SECTOR_BYTES]) {
        let coding = sector[19];
        let (sides, repeats) = (1 + usize::from(coding & 1), 1 + usize::from(coding >> 2 & 1));
        let is_eight_bit = coding & 0x10 != 0;
        let mut signals = self.resampled.map(Vec::from);
        for group in sector[24..].as_chunks::<128>().0 {
            for block in 0..if is_eight_bit { 4 } else { 8 } {
                let residue = |sample: usize| match is_eight_bit {
                    true => i16::from(group[16 + sample * 4 + block]) << 8,
                    false => i16::from(group[16 + sample * 4 + block / 2] >> (block % 2 * 4)) << 12,
                };
                let side = block % sides;
                let samples = adpcm::decode(group[4 + block] & 0x3F, self.history[side], residue);
                self.history[side] = [samples[26], samples[27]];
                signals[side].extend(
                    samples.iter().flat_map(|&sample| std::iter::repeat_n(sample, repeats)),
                );
            }
        }
        let outputs: Vec<_> = signals[..sides].iter().map(|signal| resample(signal)).collect();
        for (kept, signal) in self.resampled.iter_mut().zip(&signals) {
            kept.copy_from_slice(&signal[signal.len() - TAPS..]);
        }
        if !self.xa_muted {
            let frames =
                outputs[0].iter().zip(&outputs[sides - 1]).map(|(&left, &right)| [left, right]);
            self.play(now, &frames.collect::<Vec<_>>());
        }
    }
}

/// Takes 37.8 kHz to 44.1 kHz. The signal starts with `TAPS` samples of history.
fn resample(signal: &[i16]) -> Vec<i16> {
    let windows = signal.array_windows::<TAPS>().skip(6).step_by(6);
    let filter = |window: &[i16; TAPS], weights: &[i16; TAPS]| {
        let products = window
            .iter()
            .zip(weights)
            .map(|(&sample, &weight)| i32::from(sample) * i32::from(weight));
        saturate(products.fold(0, i32::wrapping_add) >> 15)
    };
    windows.flat_map(|window| RESAMPLER.each_ref().map(|weights| filter(window, weights))).collect()
}
