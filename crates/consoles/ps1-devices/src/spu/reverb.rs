//! The reverb unit's writes to its work area at the end of sound RAM.
//!
//! From psx-spx, "SPU Reverb Formula". The chip's rounding is unknown; products are rounded towards
//! zero here, so that an echo dies away completely. Both sides are worked out on the odd samples,
//! and only the unit's writes raise the interrupt (a guess).

use serde::{Deserialize, Serialize};

use super::clock::BATCH;
use super::{RAM_HALFWORDS, Ram};
use crate::saturate;

// Indices into the 32 settings. The right side's follows the left's.
const APF_OFFSET: usize = 0x00;
const IIR: usize = 0x02;
const COMB_VOLUMES: usize = 0x03;
const WALL: usize = 0x07;
const APF_VOLUME: usize = 0x08;
const SAME: usize = 0x0A;
const SAME_SOURCE: usize = 0x10;
const DIFFERENT: usize = 0x12;
const DIFFERENT_SOURCE: usize = 0x18;
const COMBS: [usize; 4] = [0x0C, 0x0E, 0x14, 0x16];
const APF: [usize; 2] = [0x1A, 0x1C];
const INPUT_VOLUME: usize = 0x1E;

/// Samples of history in the 39-tap filter that halves the input's rate.
const HISTORY: usize = 38;
/// Every other tap of that filter's first half; the middle one is a half, and the rest are zero.
const TAPS: [i32; 10] = [-0x1, 0x2, -0xA, 0x23, -0x67, 0x10A, -0x268, 0x534, -0xB90, 0x2806];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Reverb {
    base: u16,
    /// The current address, from the base.
    position: u32,
    /// For each side, the last inputs, in two halves.
    history: [[[i16; HISTORY / 2]; 2]; 2],
}

#[inline(always)]
fn scale(sample: i16, volume: u16) -> i32 {
    i32::from(sample) * i32::from(volume as i16) / 0x8000
}

/// How many odd sample numbers there are among `samples` from `clock` on.
fn steps(clock: u64, samples: u32) -> u32 {
    (samples + (clock & 1) as u32) / 2
}

impl Reverb {
    pub fn set_base(&mut self, base: u16) {
        (self.base, self.position) = (base, 0);
    }

    /// The first address of the work area.
    pub fn start(&self) -> u32 {
        u32::from(self.base) * 4
    }

    pub fn length(&self) -> u32 {
        RAM_HALFWORDS as u32 - self.start()
    }

    pub fn has_no_input(&self) -> bool {
        self.history == [[[0; HISTORY / 2]; 2]; 2]
    }

    /// Moves on without touching sound RAM.
    pub fn skip(&mut self, clock: u64, samples: u32) {
        self.position = (self.position + steps(clock, samples)) % self.length();
    }

    /// How many samples from `clock` on it takes to write `address`.
    pub fn samples_to_write(&self, settings: &[u16; 32], clock: u64, address: u32) -> Option<u32> {
        let (offset, length) = (address.checked_sub(self.start())?, self.length());
        let writes =
            [SAME, DIFFERENT, APF[0], APF[1]].into_iter().flat_map(|left| [left, left + 1]);
        let now_at = writes.map(|index| (self.position + u32::from(settings[index]) * 4) % length);
        let steps = now_at.map(|at| (offset + length - at) % length).min()?;
        Some(2 * steps + 2 - (clock & 1) as u32)
    }

    /// Runs for as many samples as each side of `input` has. `zeros` counts the steps since the
    /// last one that wrote anything but zeros.
    pub fn run(
        &mut self,
        ram: &mut Ram,
        settings: &[u16; 32],
        clock: u64,
        input: [&[i32]; 2],
        zeros: &mut u32,
    ) {
        let samples = input[0].len();
        let mut signals = [[0; HISTORY + BATCH]; 2];
        for ((signal, history), input) in signals.iter_mut().zip(&mut self.history).zip(input) {
            signal[..HISTORY].copy_from_slice(history.as_flattened());
            signal[HISTORY..].iter_mut().zip(input).for_each(|(slot, &sum)| *slot = saturate(sum));
            history.as_flattened_mut().copy_from_slice(&signal[samples..][..HISTORY]);
        }
        let (start, length) = (self.start(), self.length());
        let mut area = WorkArea { ram, start, length, position: self.position % length, wrote: 0 };
        let offsets = settings.map(|setting| u32::from(setting) * 4 % length);
        for sample in (usize::from(clock & 1 == 0)..samples).step_by(2) {
            area.wrote = 0;
            for (side, signal) in signals.iter().enumerate() {
                let window = &signal[sample..=sample + HISTORY];
                let pairs = TAPS.iter().enumerate().map(|(tap, weight)| {
                    weight * (i32::from(window[2 * tap]) + i32::from(window[HISTORY - 2 * tap]))
                });
                let filtered =
                    (pairs.sum::<i32>() + 0x4000 * i32::from(window[HISTORY / 2])) / 0x8000;
                area.step(settings, &offsets, side, saturate(filtered));
            }
            *zeros = if area.wrote == 0 { zeros.saturating_add(1) } else { 0 };
            area.position = area.wrap(area.position + 1);
        }
        self.position = area.position;
    }
}

struct WorkArea<'a> {
    ram: &'a mut Ram,
    start: u32,
    length: u32,
    position: u32,
    /// Every bit written in this step.
    wrote: i16,
}

impl WorkArea<'_> {
    /// Wraps an offset that is less than twice the length.
    #[inline(always)]
    fn wrap(&self, offset: u32) -> u32 {
        offset.min(offset.wrapping_sub(self.length))
    }

    #[inline(always)]
    fn address(&self, offset: u32) -> usize {
        (self.start + self.wrap(self.position + offset)) as usize % RAM_HALFWORDS
    }

    #[inline(always)]
    fn read(&self, offset: u32, back: u32) -> i16 {
        self.ram.cells()[self.address(self.wrap(offset + self.length - back))] as i16
    }

    #[inline(always)]
    fn write(&mut self, offset: u32, value: i32) -> i16 {
        let value = saturate(value);
        self.ram.set(self.address(offset), value as u16);
        self.wrote |= value;
        value
    }

    #[inline(always)]
    fn step(&mut self, settings: &[u16; 32], offsets: &[u32; 32], side: usize, input: i16) {
        let input = scale(input, settings[INPUT_VOLUME + side]);
        let iir = i32::from(settings[IIR] as i16);
        for (to, from) in
            [(SAME + side, SAME_SOURCE + side), (DIFFERENT + side, DIFFERENT_SOURCE + 1 - side)]
        {
            let echo = saturate(input + scale(self.read(offsets[from], 0), settings[WALL]));
            let before = i32::from(self.read(offsets[to], 1));
            let mixed = i32::from(echo) * iir / 0x8000 + before * (0x8000 - iir) / 0x8000;
            self.write(offsets[to], if iir == -0x8000 { -mixed } else { mixed });
        }
        let combs = COMBS.iter().zip(&settings[COMB_VOLUMES..]);
        let mut out: i32 =
            combs.map(|(comb, &volume)| scale(self.read(offsets[comb + side], 0), volume)).sum();
        for (stage, filter) in APF.into_iter().enumerate() {
            let (offset, volume) = (offsets[filter + side], settings[APF_VOLUME + stage]);
            let delayed = self.read(offset, offsets[APF_OFFSET + stage]);
            let stored = self.write(offset, out - scale(delayed, volume));
            out = scale(stored, volume) + i32::from(delayed);
        }
    }
}
