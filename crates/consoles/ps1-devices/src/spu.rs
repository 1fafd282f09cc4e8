//! The sound chip's registers and transfers: all of it that a game can observe, and no sound.
//!
//! From psx-spx, "Sound Processing Unit". Writes take effect at once, where the chip takes up to a
//! sample, and transfers are never busy. Nothing is mixed for the speakers.

mod capture;
mod clock;
mod envelope;
mod interpolation;
mod reverb;
mod voice;

use serde::{Deserialize, Serialize};

use crate::halfwords::{Halfwords, ROW, Saved};
use crate::{Cdrom, hash_state};
use capture::CdInput;
use clock::Shortcuts;
use envelope::Volume;
use reverb::Reverb;
use voice::{Noise, Voice};

const VOICES: usize = 24;
/// Sound RAM is addressed in halfwords here; registers count in fours of them.
const RAM_HALFWORDS: usize = 256 * ROW;
/// The size of sound RAM.
pub const SOUND_RAM_BYTES: usize = 2 * RAM_HALFWORDS;
const CYCLES_PER_SAMPLE: u64 = 768;

type Ram = Halfwords<256>;

// Register offsets.
const MAIN_VOLUME: usize = 0x180;
const KEY_ON: usize = 0x188;
const KEY_OFF: usize = 0x18C;
const PITCH_MODULATION: usize = 0x190;
const NOISE_MODE: usize = 0x194;
const REVERB_MODE: usize = 0x198;
const ENDED: usize = 0x19C;
const REVERB_BASE: usize = 0x1A2;
const IRQ_ADDRESS: usize = 0x1A4;
const TRANSFER_ADDRESS: usize = 0x1A6;
const TRANSFER_FIFO: usize = 0x1A8;
const CONTROL: usize = 0x1AA;
const TRANSFER_CONTROL: usize = 0x1AC;
const STATUS: usize = 0x1AE;
const CD_VOLUME: usize = 0x1B0;
const CURRENT_MAIN_VOLUME: usize = 0x1B8;
const REVERB_SETTINGS: usize = 0x1C0;
const CURRENT_VOLUMES: usize = 0x200;
const SCRATCH: usize = 0x260;
const UNUSED: usize = 0x280;

// Bits of the control register.
const CD_ENABLE: u16 = 1;
const CD_REVERB: u16 = 1 << 2;
const IRQ_ENABLE: u16 = 1 << 6;
const REVERB_ENABLE: u16 = 1 << 7;
const UNMUTED: u16 = 1 << 14;
const ENABLE: u16 = 1 << 15;

const FIFO_HALFWORDS: usize = 32;

/// Everything but sound RAM.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Chip {
    /// Samples since power-on.
    clock: u64,
    voices: [Voice; VOICES],
    /// The last values written from `MAIN_VOLUME` on.
    settings: [[u16; 32]; 4],
    main_volume: [Volume; 2],
    noise: Noise,
    reverb: Reverb,
    cd: CdInput,
    transfer_address: u32,
    fifo: Vec<u16>,
    irq_flag: bool,
    irq_raised: bool,
}

impl Chip {
    fn setting(&self, offset: usize) -> u16 {
        self.settings.as_flattened()[(offset - MAIN_VOLUME) / 2]
    }

    /// A pair of registers with a bit for each voice.
    fn voice_flags(&self, offset: usize) -> u32 {
        u32::from(self.setting(offset)) | u32::from(self.setting(offset + 2) & 0xFF) << 16
    }

    fn controls(&self, bits: u16) -> bool {
        self.setting(CONTROL) & bits == bits
    }

    /// The address whose use would raise the interrupt.
    fn watched(&self) -> Option<u32> {
        (self.controls(IRQ_ENABLE) && !self.irq_flag)
            .then(|| u32::from(self.setting(IRQ_ADDRESS)) * 4)
    }

    fn raise_irq(&mut self) {
        (self.irq_flag, self.irq_raised) = (true, true);
    }

    /// The next address of a transfer.
    fn transfer_step(&mut self) -> usize {
        if self.watched() == Some(self.transfer_address) {
            self.raise_irq();
        }
        let address = self.transfer_address as usize % RAM_HALFWORDS;
        self.transfer_address = ((address + 1) % RAM_HALFWORDS) as u32;
        address
    }

    fn status(&self) -> u16 {
        let control = self.setting(CONTROL);
        let requests = [0, 0, 0x180, 0x280][usize::from(control >> 4 & 3)];
        let second_half = self.captures_are_watched() && self.clock & 0x100 != 0;
        control & 0x3F | u16::from(self.irq_flag) << 6 | requests | u16::from(second_half) << 11
    }

    fn captures_are_watched(&self) -> bool {
        self.setting(TRANSFER_CONTROL) & 0xC != 0
    }
}

/// A snapshot of the SPU, which shares sound RAM with its neighbours.
#[derive(Clone, Serialize, Deserialize)]
pub struct SpuState {
    chip: Box<Chip>,
    ram: Saved<256>,
    #[serde(skip)]
    shortcuts: Shortcuts,
}

/// The sound chip.
pub struct Spu {
    chip: Chip,
    ram: Ram,
    shortcuts: Shortcuts,
    batched: bool,
}

impl Default for Spu {
    fn default() -> Self {
        Self::new()
    }
}

impl Spu {
    /// A silent SPU, set for normal transfers and with the reverb out of the way.
    pub fn new() -> Self {
        let mut spu = Self {
            chip: Chip::default(),
            ram: Ram::new(),
            shortcuts: Shortcuts::default(),
            batched: true,
        };
        spu.write(0, TRANSFER_CONTROL as u32, 4);
        spu.write(0, REVERB_BASE as u32, 0xFFFE);
        spu
    }

    /// Chooses between running many samples at once (the default) and the reference, which runs
    /// every part of the chip for each sample.
    pub fn set_batched(&mut self, batched: bool) {
        self.batched = batched;
    }

    /// Reads the register at `offset` from 1F801C00h.
    pub fn read(&mut self, now: u64, offset: u32) -> u16 {
        self.catch_up(now);
        self.peek(offset)
    }

    /// A register as of the last catching up.
    pub fn peek(&self, offset: u32) -> u16 {
        let (chip, offset) = (&self.chip, offset as usize & 0x3FE);
        let side = offset / 2 % 2;
        match offset {
            ..MAIN_VOLUME => chip.voices[offset / 16].read(offset % 16),
            _ if offset & !2 == ENDED => {
                let voices = chip.voices.iter().skip(side * 16).take(16);
                voices.rev().fold(0, |bits, voice| bits << 1 | u16::from(voice.ended))
            }
            STATUS => chip.status(),
            _ if offset & !2 == CURRENT_MAIN_VOLUME => chip.main_volume[side].level() as u16,
            CURRENT_VOLUMES..SCRATCH => {
                chip.voices[(offset - CURRENT_VOLUMES) / 4].volume[side].level() as u16
            }
            UNUSED.. => 0xFFFF,
            _ => chip.setting(offset),
        }
    }

    /// Writes the register at `offset` from 1F801C00h.
    pub fn write(&mut self, now: u64, offset: u32, value: u16) {
        self.catch_up(now);
        let (chip, offset) = (&mut self.chip, offset as usize & 0x3FE);
        let side = offset / 2 % 2;
        match offset {
            ..MAIN_VOLUME => return chip.voices[offset / 16].write(offset % 16, value),
            UNUSED.. => return,
            _ => {}
        }
        let setting = &mut chip.settings.as_flattened_mut()[(offset - MAIN_VOLUME) / 2];
        let before = std::mem::replace(setting, value);
        let voices = chip.voices.iter_mut().skip(side * 16).take(16).enumerate();
        let chosen = voices.filter(|(bit, _)| value >> bit & 1 != 0).map(|(_, voice)| voice);
        match offset {
            _ if offset & !2 == MAIN_VOLUME => chip.main_volume[side].set(value),
            _ if offset & !2 == KEY_ON => chosen.for_each(Voice::key_on),
            _ if offset & !2 == KEY_OFF => chosen.for_each(|voice| voice.adsr.release()),
            REVERB_BASE => {
                chip.reverb.set_base(value);
                self.shortcuts.reverb_zeros = 0;
            }
            REVERB_SETTINGS..CURRENT_VOLUMES => self.shortcuts.reverb_zeros = 0,
            TRANSFER_ADDRESS => chip.transfer_address = u32::from(value) * 4,
            TRANSFER_FIFO if chip.fifo.len() < FIFO_HALFWORDS => chip.fifo.push(value),
            CONTROL => {
                chip.irq_flag &= value & IRQ_ENABLE != 0;
                if before & !value & ENABLE != 0 {
                    chip.voices.iter_mut().for_each(|voice| voice.adsr.stop());
                }
            }
            _ => {}
        }
        if self.chip.setting(CONTROL) >> 4 & 3 == 1 && !self.chip.fifo.is_empty() {
            let fifo = std::mem::take(&mut self.chip.fifo);
            self.store(&fifo);
        }
    }

    /// Writes little-endian halfwords to sound RAM, as DMA4 does.
    pub fn write_dma(&mut self, now: u64, bytes: &[u8]) {
        self.catch_up(now);
        for chunk in bytes.as_chunks::<2>().0.chunks(FIFO_HALFWORDS) {
            let mut fifo = [0; FIFO_HALFWORDS];
            for (slot, &halfword) in fifo.iter_mut().zip(chunk) {
                *slot = u16::from_le_bytes(halfword);
            }
            self.store(&fifo[..chunk.len()]);
        }
    }

    /// Reads little-endian halfwords from sound RAM, as DMA4 does.
    pub fn read_dma(&mut self, now: u64, out: &mut [u8]) {
        self.catch_up(now);
        for halfword in out.as_chunks_mut().0 {
            *halfword = self.ram.cells()[self.chip.transfer_step()].to_le_bytes();
        }
    }

    /// Empties a FIFO into sound RAM, in the pattern that the transfer type chooses.
    fn store(&mut self, fifo: &[u16]) {
        let last = fifo.len() - 1;
        for index in 0..=last {
            let source = match self.chip.setting(TRANSFER_CONTROL) >> 1 & 7 {
                2 => index,
                3 => index & !1,
                4 => index & !3,
                5 => last.min(index | 7),
                _ => last,
            };
            let address = self.chip.transfer_step();
            if self.ram.cells()[address] != fifo[source] {
                self.ram.set(address, fifo[source]);
                self.shortcuts.forget(address, &self.chip.reverb);
            }
        }
    }

    /// Takes over the audio that the drive has decoded. Call it after each of the drive's events.
    pub fn feed_cd(&mut self, cdrom: &mut Cdrom) {
        for (time, samples) in cdrom.take_audio() {
            self.catch_up(time);
            self.chip.cd.push(time / CYCLES_PER_SAMPLE, samples);
        }
    }

    /// Whether the interrupt has been raised since the last call.
    pub fn take_irq(&mut self) -> bool {
        std::mem::take(&mut self.chip.irq_raised)
    }

    /// Sound RAM, with all that the reverb and the captures have written by `now`.
    pub fn ram(&mut self, now: u64) -> &[u16] {
        self.catch_up(now);
        self.ram.cells()
    }

    /// Saves the state.
    pub fn snapshot(&mut self) -> SpuState {
        SpuState {
            chip: Box::new(self.chip.clone()),
            ram: self.ram.snapshot(),
            shortcuts: self.shortcuts,
        }
    }

    /// Returns to a saved state.
    pub fn restore(&mut self, state: &SpuState) {
        self.chip.clone_from(&state.chip);
        self.ram.restore(&state.ram);
        self.shortcuts = state.shortcuts;
    }

    /// A hash of the state as of the last catching up.
    pub fn hash(&mut self) -> u64 {
        hash_state(&(&self.chip, self.ram.hash()))
    }
}
