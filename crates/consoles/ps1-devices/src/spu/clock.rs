//! Running the SPU at 44.1 kHz, and predicting its interrupt.
//!
//! Each part of the chip runs through a batch of samples in turn, which equals running sample by
//! sample because voices do not see what capture and reverb write. Silence is not written over
//! silence.

use super::capture;
use super::reverb::Reverb;
use super::voice::Source;
use super::{
    CD_ENABLE, CD_REVERB, CD_VOLUME, CONTROL, CYCLES_PER_SAMPLE, Chip, MAIN_VOLUME, NOISE_MODE,
    PITCH_MODULATION, RAM_HALFWORDS, REVERB_ENABLE, REVERB_MODE, REVERB_SETTINGS, Ram, Spu,
    UNMUTED, VOICES,
};
use crate::NEVER;

/// The most samples run at once while any sound is being recorded.
pub(super) const BATCH: usize = 256;
/// The most run at once otherwise, which keeps a voice's position within 32 bits.
const SILENT_BATCH: u64 = 1 << 16;

/// What is known about sound RAM. Forgetting it only costs time.
#[derive(Clone, Copy, Default)]
pub(super) struct Shortcuts {
    /// How many samples of silence the capture buffers have just recorded.
    capture_zeros: u32,
    /// How many steps in a row the reverb unit has written only zeros.
    pub reverb_zeros: u32,
}

impl Shortcuts {
    /// Takes note of a transfer that changed `address`.
    pub fn forget(&mut self, address: usize, reverb: &Reverb) {
        if address < capture::END as usize {
            self.capture_zeros = 0;
        }
        if address >= reverb.start() as usize {
            self.reverb_zeros = 0;
        }
    }
}

/// What has to be done for the next batch. The masks have a bit for each voice.
struct Plan {
    modulated: u32,
    echoing: u32,
    /// The voices whose sound is needed.
    playing: u32,
    captures: bool,
    reverberates: bool,
}

/// A batch of the sound that reaches sound RAM.
struct Sound {
    /// CD left and right, then the two voices.
    captured: [[i16; BATCH]; 4],
    echoed: [[i32; BATCH]; 2],
}

impl Chip {
    fn reverb_settings(&self) -> &[u16; 32] {
        &self.settings[(REVERB_SETTINGS - MAIN_VOLUME) / 64]
    }

    /// How many samples it takes for capture or reverb to write the interrupt's address.
    fn samples_to_watched_write(&self) -> Option<u32> {
        let address = self.watched()?;
        let capture =
            capture::samples_to_write(self.clock, address).filter(|_| self.captures_are_watched());
        let reverb = self.reverb.samples_to_write(self.reverb_settings(), self.clock, address);
        capture.into_iter().chain(reverb.filter(|_| self.controls(REVERB_ENABLE))).min()
    }

    fn source<'a>(&self, ram: &'a Ram) -> Source<'a> {
        let end =
            if self.controls(REVERB_ENABLE) { self.reverb.start() } else { RAM_HALFWORDS as u32 };
        Source {
            ram: ram.cells(),
            samples: capture::END..end,
            irq_address: self.watched(),
            met_irq: false,
        }
    }
}

impl Spu {
    /// Runs up to `now`.
    #[inline]
    pub fn catch_up(&mut self, now: u64) {
        while self.chip.clock < now / CYCLES_PER_SAMPLE {
            self.run_some(now / CYCLES_PER_SAMPLE - self.chip.clock);
        }
    }

    /// A time no later than the next interrupt, at which to catch up and ask again.
    pub fn next_event(&self) -> u64 {
        let chip = &self.chip;
        if chip.watched().is_none() {
            return NEVER;
        }
        let modulated = chip.voice_flags(PITCH_MODULATION) & !1;
        let voices = chip.voices.iter().enumerate();
        let reads = voices.map(|(at, voice)| {
            voice.samples_to_irq(chip.source(&self.ram), modulated >> at & 1 != 0)
        });
        match reads.chain(chip.samples_to_watched_write()).min() {
            None | Some(u32::MAX) => NEVER,
            Some(samples) => (chip.clock + u64::from(samples)) * CYCLES_PER_SAMPLE,
        }
    }

    fn plan(&self) -> Plan {
        let chip = &self.chip;
        let sounding = chip
            .voices
            .iter()
            .rev()
            .fold(0, |bits, voice| bits << 1 | u32::from(!voice.adsr.is_off()));
        let modulated = chip.voice_flags(PITCH_MODULATION) & sounding << 1;
        let echoing = if chip.controls(REVERB_ENABLE | UNMUTED) {
            chip.voice_flags(REVERB_MODE) & sounding
        } else {
            0
        };
        let recorded = sounding & (1 << capture::VOICES[0] | 1 << capture::VOICES[1]);
        let has_cd = !chip.cd.is_empty();
        // An area that holds the capture buffers can be disturbed by them.
        let reverb_is_quiet = self.shortcuts.reverb_zeros >= chip.reverb.length()
            && chip.reverb.start() >= capture::END
            && chip.reverb.has_no_input()
            && echoing == 0
            && !(has_cd && chip.controls(CD_ENABLE | CD_REVERB));
        let reverberates = chip.controls(REVERB_ENABLE) && !(self.batched && reverb_is_quiet);
        let capture_is_quiet = self.shortcuts.capture_zeros >= capture::LENGTH
            && recorded == 0
            && !has_cd
            && !(reverberates && chip.reverb.start() < capture::END);
        // A voice with its modulation flag set always plays, so that it makes no difference to its
        // samples exactly when the voice before it falls silent.
        let flagged = chip.voice_flags(PITCH_MODULATION) & !1;
        let playing = recorded | echoing | modulated | (flagged | flagged >> 1) & sounding;
        Plan {
            modulated,
            echoing,
            playing,
            captures: !(self.batched && capture_is_quiet),
            reverberates,
        }
    }

    /// Runs one batch of at most `wanted` samples.
    fn run_some(&mut self, wanted: u64) {
        let plan = &self.plan();
        let is_silent = plan.playing == 0 && !plan.captures && !plan.reverberates;
        let areas_overlap = plan.reverberates && self.chip.reverb.start() < capture::END;
        let samples = match (self.batched && !areas_overlap, is_silent) {
            (false, _) => 1,
            (true, false) => wanted.min(BATCH as u64) as u32,
            (true, true) => wanted.min(SILENT_BATCH) as u32,
        };
        let mut met_irq =
            self.chip.samples_to_watched_write().is_some_and(|needed| needed <= samples);
        if is_silent {
            met_irq |= self.skip_voices(samples);
        } else {
            let mut sound = Sound { captured: [[0; BATCH]; 4], echoed: [[0; BATCH]; 2] };
            met_irq |= self.run_voices(plan, samples as usize, &mut sound);
            self.add_cd(samples as usize, &mut sound);
            self.record(plan, samples as usize, &sound);
        }
        let chip = &mut self.chip;
        if !plan.reverberates {
            chip.reverb.skip(chip.clock, samples);
        }
        if !chip.controls(REVERB_ENABLE) && self.shortcuts.reverb_zeros < chip.reverb.length() {
            self.shortcuts.reverb_zeros = 0;
        }
        chip.main_volume.iter_mut().for_each(|volume| volume.advance(samples));
        chip.clock += u64::from(samples);
        if met_irq {
            chip.raise_irq();
        }
    }

    /// Runs the voices when none is heard, and says whether one read the interrupt's address.
    fn skip_voices(&mut self, samples: u32) -> bool {
        let (mut source, chip) = (self.chip.source(&self.ram), &mut self.chip);
        let (noisy, control) = (chip.voice_flags(NOISE_MODE), chip.setting(CONTROL));
        for (index, voice) in chip.voices.iter_mut().enumerate() {
            voice.skip(&mut source, samples, noisy >> index & 1 != 0);
        }
        if noisy != 0 {
            (0..samples).for_each(|_| _ = chip.noise.next(control));
        }
        source.met_irq
    }

    /// Runs the voices into `sound`, and says whether one read the interrupt's address.
    fn run_voices(&mut self, plan: &Plan, samples: usize, sound: &mut Sound) -> bool {
        let (mut source, chip) = (self.chip.source(&self.ram), &mut self.chip);
        let (noisy, control) = (chip.voice_flags(NOISE_MODE), chip.setting(CONTROL));
        let (mut noise, mut wave) = ([0; BATCH], [0; BATCH]);
        let (noise, wave) = (&mut noise[..samples], &mut wave[..samples]);
        if noisy != 0 {
            noise.fill_with(|| chip.noise.next(control));
        }
        for index in 0..VOICES {
            let (voice, has) = (&mut chip.voices[index], |mask: u32| mask >> index & 1 != 0);
            if !has(plan.playing) {
                voice.skip(&mut source, samples as u32, has(noisy));
                continue;
            }
            voice.play(&mut source, wave, has(plan.modulated), has(noisy).then_some(noise));
            if let Some(buffer) = capture::VOICES.iter().position(|&recorded| recorded == index) {
                sound.captured[2 + buffer][..samples].copy_from_slice(wave);
            }
            for (volume, sums) in voice.volume.iter_mut().zip(&mut sound.echoed) {
                // A sweeping volume has a new level for each sample.
                let stride = if volume.sweeps() { 1 } else { samples };
                for (sums, wave) in sums.chunks_mut(stride).zip(wave.chunks(stride)) {
                    if has(plan.echoing) {
                        mix(sums, wave, volume.level());
                    }
                    volume.advance(stride as u32);
                }
            }
        }
        source.met_irq
    }

    fn add_cd(&mut self, samples: usize, sound: &mut Sound) {
        let (chip, [left, right, ..]) = (&mut self.chip, &mut sound.captured);
        chip.cd.play(chip.clock, &mut left[..samples], &mut right[..samples]);
        if chip.controls(CD_ENABLE | CD_REVERB) {
            for (side, sums) in sound.echoed.iter_mut().enumerate() {
                mix(
                    sums,
                    &sound.captured[side][..samples],
                    chip.setting(CD_VOLUME + 2 * side) as i16,
                );
            }
        }
    }

    fn record(&mut self, plan: &Plan, samples: usize, sound: &Sound) {
        let (chip, known) = (&mut self.chip, &mut self.shortcuts);
        if plan.captures {
            known.capture_zeros = known.capture_zeros.saturating_add(samples as u32);
            for (buffer, wave) in sound.captured.iter().enumerate() {
                capture::record(&mut self.ram, buffer, chip.clock, &wave[..samples]);
                // Without an early exit, this loop vectorises.
                if wave[..samples].iter().fold(0, |all, sample| all | sample) != 0 {
                    known.capture_zeros = 0;
                }
            }
        }
        if plan.reverberates {
            let (settings, [left, right]) = (*chip.reverb_settings(), &sound.echoed);
            let input = [&left[..samples], &right[..samples]];
            chip.reverb.run(&mut self.ram, &settings, chip.clock, input, &mut known.reverb_zeros);
            if chip.reverb.start() < capture::END {
                known.capture_zeros = 0;
            }
        }
    }
}

#[inline]
fn mix(sums: &mut [i32], wave: &[i16], volume: i16) {
    for (sum, &sample) in sums.iter_mut().zip(wave) {
        *sum += (i32::from(sample) * i32::from(volume)) >> 15;
    }
}
