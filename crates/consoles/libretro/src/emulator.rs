//! A core as an [`Emulator`], so that a scenario's fields, input, pokes and start work on it.

use std::cell::RefCell;

use sameframe_machine::{
    Address, Console, Emulator, FrameStepper, MachineInfo, Notice, Pads, Picture, Region, Unmapped,
};

use crate::{CoreInfo, CoreProcess, Result};

/// A libretro core that is running a game.
pub struct CoreEmulator {
    /// Once it has failed, why.
    process: RefCell<Result<CoreProcess>>,
    info: CoreInfo,
    console: Console,
    frames: u64,
    pads: Pads,
}

impl CoreEmulator {
    /// Wraps a core that runs a game for `console`.
    pub fn new(process: CoreProcess, console: Console) -> Self {
        let info = process.info().clone();
        let console = match console {
            Console::Other { .. } => Console::Other { big_endian: info.big_endian },
            known => known,
        };
        Self { process: RefCell::new(Ok(process)), info, console, frames: 0, pads: Pads::default() }
    }

    /// A failure is kept, for [`FrameStepper::run_frame`] to report.
    fn ask<T>(&self, request: impl FnOnce(&mut CoreProcess) -> Result<T>) -> Result<T> {
        let mut process = self.process.borrow_mut();
        let answer = process.as_mut().map_err(|error| error.clone()).and_then(request);
        answer.inspect_err(|error| *process = Err(error.clone()))
    }
}

impl Emulator for CoreEmulator {
    fn info(&self) -> MachineInfo {
        let rate = (self.info.frames_per_second.round() as u32).clamp(1, 1000);
        MachineInfo {
            console: self.console,
            cycles_per_second: rate.into(),
            vsyncs_per_second: rate,
            model_version: 0,
        }
    }

    fn vsyncs(&self) -> u64 {
        self.frames
    }

    fn set_pads(&mut self, pads: &Pads) {
        self.pads = *pads;
    }

    fn canonical(&self, at: Address) -> Address {
        self.info.addresses.canonical(at)
    }

    fn regions(&self) -> Vec<Region> {
        self.info.addresses.regions()
    }

    fn peek(&self, at: Address, out: &mut [u8]) -> std::result::Result<(), Unmapped> {
        if self.ask(|core| core.peek(at, out)) == Ok(true) { Ok(()) } else { Err(Unmapped(at)) }
    }

    fn poke(&mut self, at: Address, bytes: &[u8]) -> std::result::Result<(), Unmapped> {
        if self.ask(|core| core.poke(at, bytes)) == Ok(true) { Ok(()) } else { Err(Unmapped(at)) }
    }

    fn picture(&mut self) -> Option<Picture> {
        self.ask(CoreProcess::picture).ok().flatten()
    }

    fn device_memories(&self) -> Vec<(&'static str, u32)> {
        [("vram", self.info.video_ram_bytes)]
            .into_iter()
            .filter(|&(_, length)| length > 0)
            .collect()
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        let is_shown = self.device_memories().iter().any(|&(own, _)| own == name);
        is_shown.then(|| self.ask(CoreProcess::video_ram).ok())?
    }

    /// Of the memory that the core shows, which is all that can be known of its state.
    fn state_hash(&mut self) -> u64 {
        self.ask(CoreProcess::memory_hash).unwrap_or(0)
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        Vec::new()
    }
}

impl FrameStepper for CoreEmulator {
    fn run_frame(&mut self) -> std::result::Result<(), String> {
        self.ask(|core| core.run_frame(&self.pads)).map_err(|error| error.0)?;
        self.frames += 1;
        Ok(())
    }
}
