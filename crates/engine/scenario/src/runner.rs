//! What runs a scenario's game: our own oracle, or a core that shows only its memory between frames.

use sameframe_machine::{Address, Devices, FrameStepper, Moment, Notice, Pads, Picture};
use sameframe_oracle::{Error, ErrorKind, Observer, Oracle, Outcome, Result, Tooling};

use crate::Session;
use crate::expression::Context;

/// All that a [`Session`] needs for fields, input, pokes, and starts and ticks that go by VSync.
pub trait Runner: Sized {
    fn context(&self, tick: u64) -> Context<'_>;

    /// For all that needs the CPU. A core gives an error that says so.
    fn as_oracle(&mut self) -> Result<&mut Oracle>;

    /// The session as one that can be asked why, if it is.
    fn debuggable(session: &mut Session<Self>) -> Option<&mut Session>;

    /// VSyncs, or with no video, sixtieths of a second.
    fn frames(&self) -> u64;

    fn now(&self) -> Moment;

    fn set_pads(&mut self, pads: &Pads);

    fn write_bytes(&mut self, at: Address, bytes: &[u8]) -> Result<()>;

    /// Runs until either bound is met, or `observer` stops it.
    fn run_for(&mut self, observer: &mut dyn Observer, frames: u64, cycles: u64)
    -> Result<Outcome>;

    fn picture(&mut self) -> Option<Picture>;

    /// Draws every frame, as a run must if it takes the picture on every tick.
    fn draw_always(&mut self);

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>>;

    fn state_hash(&mut self) -> u64;

    fn take_notices(&mut self) -> Vec<Notice>;
}

impl Runner for Oracle {
    #[inline]
    fn context(&self, tick: u64) -> Context<'_> {
        Context::new(self, tick)
    }

    fn as_oracle(&mut self) -> Result<&mut Oracle> {
        Ok(self)
    }

    fn debuggable(session: &mut Session) -> Option<&mut Session> {
        Some(session)
    }

    fn frames(&self) -> u64 {
        Tooling::frames(self)
    }

    fn now(&self) -> Moment {
        self.cycles()
    }

    fn set_pads(&mut self, pads: &Pads) {
        self.set_pads(pads);
    }

    fn write_bytes(&mut self, at: Address, bytes: &[u8]) -> Result<()> {
        self.write_bytes(at, bytes)
    }

    fn run_for(
        &mut self,
        observer: &mut dyn Observer,
        frames: u64,
        cycles: u64,
    ) -> Result<Outcome> {
        self.observe_within(observer, frames, cycles)
    }

    fn picture(&mut self) -> Option<Picture> {
        self.picture()
    }

    fn draw_always(&mut self) {
        self.set_drawing(true);
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        Tooling::device_memory(self, name)
    }

    fn state_hash(&mut self) -> u64 {
        self.state_hash()
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.take_notices()
    }
}

/// Another emulator. Its moments are its frames.
pub struct Core(pub(crate) Box<dyn FrameStepper>);

impl Runner for Core {
    fn context(&self, tick: u64) -> Context<'_> {
        Context::without_cpu(self.0.as_ref(), tick)
    }

    fn as_oracle(&mut self) -> Result<&mut Oracle> {
        Err(needs_oracle())
    }

    fn debuggable(_: &mut Session<Self>) -> Option<&mut Session> {
        None
    }

    fn frames(&self) -> u64 {
        self.0.vsyncs()
    }

    fn now(&self) -> Moment {
        self.0.vsyncs()
    }

    fn set_pads(&mut self, pads: &Pads) {
        self.0.set_pads(pads);
    }

    fn write_bytes(&mut self, at: Address, bytes: &[u8]) -> Result<()> {
        Ok(self.0.poke(at, bytes)?)
    }

    fn run_for(
        &mut self,
        observer: &mut dyn Observer,
        frames: u64,
        cycles: u64,
    ) -> Result<Outcome> {
        let mut has_breakpoints = false;
        observer.breakpoints(&mut |own| {
            has_breakpoints |=
                !own.traps.is_empty() || !own.watches.is_empty() || own.devices != Devices::NONE
        });
        if has_breakpoints {
            return Err(needs_oracle());
        }
        for _ in 0..frames.min(cycles) {
            self.0.run_frame().map_err(|cause| Error::new(ErrorKind::GuestFault, cause))?;
        }
        Ok(Outcome::Limit)
    }

    fn picture(&mut self) -> Option<Picture> {
        self.0.picture()
    }

    fn draw_always(&mut self) {
        self.0.set_drawing(true);
    }

    fn device_memory(&mut self, name: &str) -> Option<Vec<u8>> {
        self.0.device_memory(name)
    }

    fn state_hash(&mut self) -> u64 {
        self.0.state_hash()
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        self.0.take_notices()
    }
}

pub(crate) fn needs_oracle() -> Error {
    Error::bad_input(
        "a libretro core shows only its memory between frames, so a tick at an address, registers, saved \
         states, events, stubs, hooks and calls need sameframe's own oracle; count ticks in VSyncs, or leave the core out",
    )
}
