//! One of the SPU's 24 voices, and the noise generator that they share.
//!
//! From psx-spx, "SPU ADPCM Samples" and "SPU ADPCM Pitch". Every voice always walks through its
//! blocks, as on the chip, but it decodes them only while its sound reaches sound RAM or another
//! voice. One that is connected in the middle of a note is silent until its next block.
//! The capture buffers and a running reverb's work area, which hold no ADPCM, read as zeros.

use serde::{Deserialize, Serialize};

use super::RAM_HALFWORDS;
use super::envelope::{Adsr, Volume};
use super::interpolation::interpolate;
use crate::adpcm::{self, BLOCK_SAMPLES};

const BLOCK_HALFWORDS: u32 = 8;
/// The pitch counter has 12 fraction bits.
const BLOCK_LENGTH: u32 = (BLOCK_SAMPLES as u32) << 12;
const FASTEST: u32 = 0x4000;

const LOOP_END: u8 = 1;
const LOOP_REPEAT: u8 = 2;
const LOOP_START: u8 = 4;

/// Sound RAM as the voices see it.
#[derive(Clone)]
pub(super) struct Source<'a> {
    pub ram: &'a [u16],
    /// What lies between the capture buffers and the reverb's work area.
    pub samples: std::ops::Range<u32>,
    pub irq_address: Option<u32>,
    pub met_irq: bool,
}

impl Source<'_> {
    #[inline]
    fn block(&mut self, address: u32) -> &[u16; BLOCK_HALFWORDS as usize] {
        let holds =
            |watched: u32| watched.wrapping_sub(address) % (RAM_HALFWORDS as u32) < BLOCK_HALFWORDS;
        self.met_irq |= self.irq_address.is_some_and(holds);
        let readable = self.ram.get(address as usize..self.samples.end as usize);
        let block =
            readable.filter(|_| address >= self.samples.start).and_then(<[u16]>::first_chunk);
        block.unwrap_or(&[0; BLOCK_HALFWORDS as usize])
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Voice {
    pub volume: [Volume; 2],
    pub adsr: Adsr,
    pub ended: bool,
    pitch: u16,
    start: u16,
    repeat: u16,
    /// Whether the game has set `repeat` during this note, so that loop-start flags leave it alone.
    /// A guess: the documents say only that writing it can redirect a sample.
    repeat_is_fixed: bool,
    /// The current block, its flags once it has been read, and the position in it.
    address: u32,
    flags: Option<u8>,
    position: u32,
    /// The last three samples of the block before, then this block's; zeros when not decoding.
    samples: [i16; 3 + BLOCK_SAMPLES],
}

impl Voice {
    pub fn read(&self, offset: usize) -> u16 {
        match offset {
            0 | 2 => self.volume[offset / 2].register(),
            4 => self.pitch,
            6 => self.start,
            8 | 10 => self.adsr.registers[offset / 2 - 4],
            12 => self.adsr.level() as u16,
            _ => self.repeat,
        }
    }

    pub fn write(&mut self, offset: usize, value: u16) {
        match offset {
            0 | 2 => self.volume[offset / 2].set(value),
            4 => self.pitch = value,
            6 => self.start = value,
            8 | 10 => self.adsr.registers[offset / 2 - 4] = value,
            12 => self.adsr.set_level(value as i16),
            _ => (self.repeat, self.repeat_is_fixed) = (value, self.flags.is_some()),
        }
    }

    pub fn key_on(&mut self) {
        self.adsr.attack();
        (self.address, self.flags, self.position) = (u32::from(self.start) * 4, None, 0);
        (self.ended, self.repeat_is_fixed) = (false, false);
        self.samples.fill(0);
    }

    fn step(&self) -> u32 {
        u32::from(self.pitch).min(FASTEST)
    }

    /// Reads the current block.
    #[inline]
    fn fetch(&mut self, source: &mut Source) -> [u16; BLOCK_HALFWORDS as usize] {
        let block = *source.block(self.address);
        let flags = (block[0] >> 8) as u8;
        if flags & LOOP_START != 0 && !self.repeat_is_fixed {
            self.repeat = (self.address / 4) as u16;
        }
        self.flags = Some(flags);
        block
    }

    fn next_block(&self, flags: u8) -> u32 {
        match flags & LOOP_END {
            0 => (self.address + BLOCK_HALFWORDS) % RAM_HALFWORDS as u32,
            _ => u32::from(self.repeat) * 4,
        }
    }

    /// Leaves a block that has been played, and says whether that mutes the voice.
    #[inline]
    fn leave_block(&mut self) -> bool {
        let flags = self.flags.take().unwrap_or(0);
        (self.address, self.position) = (self.next_block(flags), self.position - BLOCK_LENGTH);
        self.ended |= flags & LOOP_END != 0;
        flags & (LOOP_END | LOOP_REPEAT) == LOOP_END
    }

    /// Runs for `samples` at the voice's own pitch without making any sound.
    #[inline]
    pub fn skip(&mut self, source: &mut Source, samples: u32, is_noise: bool) {
        self.samples.fill(0);
        self.volume.iter_mut().for_each(|volume| volume.advance(samples));
        self.adsr.advance(samples);
        // A block is read by the first sample that plays from it, so the last step is apart.
        for distance in [self.step() * (samples - 1), self.step()] {
            if self.flags.is_none() {
                self.fetch(source);
            }
            self.position += distance;
            while self.position >= BLOCK_LENGTH {
                let was_read_now = self.flags.is_none();
                if was_read_now {
                    self.fetch(source);
                }
                let block = self.address;
                if self.leave_block() && !is_noise {
                    self.adsr.stop();
                }
                if was_read_now && self.address == block {
                    self.position %= BLOCK_LENGTH;
                }
            }
        }
    }

    /// Runs for a sample for each of `wave`. That holds the voice before's sound if `modulated`,
    /// and is replaced by this voice's, after its envelope.
    pub fn play(
        &mut self,
        source: &mut Source,
        wave: &mut [i16],
        modulated: bool,
        noise: Option<&[i16]>,
    ) {
        let mut levels = [0; super::clock::BATCH];
        let levels = &mut levels[..wave.len()];
        self.adsr.trace(levels);
        let (mut muted, mut done) = (false, 0);
        while done < wave.len() {
            if self.flags.is_none() {
                self.decode(source);
            }
            let step = if modulated { self.modulated_step(wave[done]) } else { self.step() };
            let in_block = BLOCK_LENGTH.saturating_sub(self.position).div_ceil(step.max(1)).max(1);
            let end = wave.len().min(done + if modulated { 1 } else { in_block as usize });
            let (out, levels) = (&mut wave[done..end], &levels[done..end]);
            let scale =
                |sample: i32, level: i16| crate::saturate((sample * i32::from(level)) >> 15);
            if muted {
                out.fill(0);
            } else if let Some(noise) = noise {
                for ((out, &level), &noise) in out.iter_mut().zip(levels).zip(&noise[done..]) {
                    *out = scale(noise.into(), level);
                }
            } else {
                interpolate(&self.samples, self.position, step, out);
                for (out, &level) in out.iter_mut().zip(levels) {
                    *out = scale((*out).into(), level);
                }
            }
            self.position += step * (end - done) as u32;
            if self.position >= BLOCK_LENGTH {
                muted |= self.leave_block() && noise.is_none();
            }
            done = end;
        }
        if muted {
            self.adsr.stop();
        }
        if self.adsr.is_off() {
            self.samples.fill(0);
        }
    }

    fn modulated_step(&self, modulator: i16) -> u32 {
        let step = (i32::from(self.pitch as i16) * (i32::from(modulator) + 0x8000)) >> 15;
        (step as u32 & 0xFFFF).min(FASTEST)
    }

    fn decode(&mut self, source: &mut Source) {
        let [header, data @ ..] = self.fetch(source);
        self.samples.copy_within(BLOCK_SAMPLES.., 0);
        let residues =
            data.map(|four| [four << 12, four << 8, four << 4, four].map(|bits| bits & 0xF000));
        let residue = |index: usize| residues.as_flattened()[index] as i16;
        let block = adpcm::decode(header as u8, [self.samples[1], self.samples[2]], residue);
        self.samples[3..].copy_from_slice(&block);
    }

    /// A number of samples, at least one, before the last of which the voice cannot read the
    /// interrupt's address.
    pub fn samples_to_irq(&self, mut source: Source, modulated: bool) -> u32 {
        let step = if modulated { FASTEST } else { self.step() };
        let after = |blocks: u32| match step {
            0 => u32::MAX,
            _ => (blocks * BLOCK_LENGTH).saturating_sub(self.position).div_ceil(step) + 1,
        };
        let mut ahead = *self;
        for blocks in 0..LOOK_AHEAD {
            if ahead.flags.is_none() {
                ahead.fetch(&mut source);
                if source.met_irq {
                    return if blocks == 0 { 1 } else { after(blocks) };
                }
                if ahead.flags.is_some_and(|flags| ahead.next_block(flags) == ahead.address) {
                    return u32::MAX;
                }
            }
            ahead.position = BLOCK_LENGTH;
            ahead.leave_block();
        }
        after(LOOK_AHEAD)
    }
}

/// How many blocks a voice is followed for when predicting the interrupt.
const LOOK_AHEAD: u32 = 4;

/// It runs only while a voice selects it, which no game can tell from a different seed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Noise {
    timer: i32,
    level: u16,
}

impl Noise {
    pub fn next(&mut self, control: u16) -> i16 {
        let period = 0x2_0000 >> (control >> 10 & 0xF);
        self.timer = self.timer.saturating_sub(i32::from(4 + (control >> 8 & 3)));
        if self.timer < 0 {
            let parity = (self.level & 0x9C00).count_ones() as u16 & 1;
            self.level = self.level << 1 | parity ^ 1;
            self.timer += if self.timer + period < 0 { 2 * period } else { period };
        }
        self.level as i16
    }
}
