//! The CD audio input, and the four buffers at the start of sound RAM that record it and two voices.
//!
//! From psx-spx, "SPU Memory layout".

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Ram;

/// Samples in each buffer.
pub(super) const LENGTH: u32 = 512;
/// The end of the buffers.
pub(super) const END: u32 = 4 * LENGTH;
/// The voices that the third and fourth buffers record.
pub(super) const VOICES: [usize; 2] = [1, 3];

/// Audio starts this many samples after the drive read it, so that it does not matter exactly when
/// it is handed over.
const LATENCY: u64 = 128;
/// Audio that would have to wait longer is dropped, as when a game plays two XA channels at once.
const MAX_WAIT: u64 = 12_000;

/// Records `samples` in a buffer, from the chip's sample number `clock` on.
pub(super) fn record(ram: &mut Ram, buffer: usize, clock: u64, samples: &[i16]) {
    let (start, length) = (buffer * LENGTH as usize, LENGTH as usize);
    let cells = &mut ram.edit(0..crate::halfwords::ROW, 0..2)[start..][..length];
    let (before, after) = cells.split_at_mut(clock as usize % length);
    let samples: &[u16] = bytemuck::cast_slice(samples);
    let (first, second) = samples.split_at(samples.len().min(after.len()));
    after[..first.len()].copy_from_slice(first);
    before[..second.len()].copy_from_slice(second);
}

/// How many samples from `clock` on it takes to write `address`.
pub(super) fn samples_to_write(clock: u64, address: u32) -> Option<u32> {
    (address < END).then(|| address.wrapping_sub(clock as u32) % LENGTH + 1)
}

/// Stereo audio waiting to be played, each piece with the sample number that it starts at.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct CdInput(VecDeque<(u64, Arc<[[i16; 2]]>)>);

impl CdInput {
    pub fn push(&mut self, clock: u64, samples: Arc<[[i16; 2]]>) {
        let free = self.0.back().map_or(0, |(start, samples)| start + samples.len() as u64);
        if free <= clock + MAX_WAIT {
            self.0.push_back((free.max(clock + LATENCY), samples));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Plays into silent `left` and `right`, from sample number `clock` on.
    pub fn play(&mut self, clock: u64, left: &mut [i16], right: &mut [i16]) {
        let end = clock + left.len() as u64;
        for (start, samples) in &self.0 {
            for time in clock.max(*start)..end.min(start + samples.len() as u64) {
                let at = (time - clock) as usize;
                [left[at], right[at]] = samples[(time - start) as usize];
            }
        }
        self.0.retain(|(start, samples)| start + samples.len() as u64 > end);
    }
}
