//! The oracle's state, and what can be asked of it while it stands still.

use std::sync::Arc;

use sameframe_formats::Game;
use sameframe_machine::isa::RegisterId;
use sameframe_machine::{
    Address, Console, FrameKind, Machine, Moment, Notice, Pads, Picture, ReturnPoint,
};

use crate::observer::Planted;
use crate::timeline::{Change, Entry, Timeline};
use crate::{Error, Result, Tooling};
use sameframe_types::suggestion;

/// An original game, running under observation.
///
/// Everything done to it from outside is journalled, so its past can be replayed and questioned.
///
/// Public, through `sameframe`.
pub struct Oracle {
    pub(crate) machine: Box<dyn Machine>,
    pub(crate) game: Arc<Game>,
    /// `None` inside [`Oracle::isolated`], whose events are thrown away.
    pub(crate) timeline: Option<Timeline>,
    pub(crate) progress: Progress,
    pub(crate) planted: Planted,
    /// The machine's state, for as long as nothing changes it.
    pub(crate) unchanged: Option<sameframe_machine::Snapshot>,
    pub(crate) stop_requested: bool,
    pub(crate) keyframe_cycles: u64,
    /// For [`Tooling::look_ahead`].
    pub(crate) scratch: Option<Box<dyn Machine>>,
    pub(crate) heap: Option<std::ops::Range<Address>>,
    /// Of calls that have none of their own.
    pub(crate) budget: Option<u64>,
    /// How many more functions the innermost call may have replaced.
    pub(crate) stubs_left: u64,
    /// The calls that are running, one inside another's hook.
    pub(crate) open_calls: u32,
}

/// What a run remembers outside the machine.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// The trap whose hooks have run, and must not run again on resuming.
    pub handled_trap: Option<(Moment, Address)>,
    pub awaited_returns: Vec<(ReturnPoint, u64)>,
    pub pads: Option<Pads>,
}

/// An [`Oracle`]'s state and history, in memory. Clones share their pages.
///
/// Public, through `sameframe`.
#[derive(Clone)]
pub struct Snapshot {
    machine: sameframe_machine::Snapshot,
    timeline: Option<Timeline>,
    progress: Progress,
}

/// A call or interrupt that has not returned.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// The calling instruction, or the one that was interrupted.
    pub site: u32,
    /// The routine or handler that was entered.
    pub entry: u32,
    /// Whether an interrupt or exception made it, and not a call.
    pub is_interrupt: bool,
}

impl StackFrame {
    /// A machine's frames, innermost first.
    #[doc(hidden)]
    pub fn all(machine: &dyn Machine) -> Vec<Self> {
        let frames = machine.call_stack().frames().iter().rev();
        frames
            .map(|f| Self {
                site: f.site,
                entry: f.entry,
                is_interrupt: f.kind == FrameKind::Exception,
            })
            .collect()
    }
}

impl Oracle {
    /// The console that the game is for.
    pub fn console(&self) -> Console {
        self.machine.info().console
    }

    /// The game's SHA-1, in lower-case hex. For a disc, this reads all of it.
    pub fn game_sha1(&self) -> Result<String> {
        Ok(self.game.sha1()?)
    }

    /// Clock cycles since power-on.
    pub fn cycles(&self) -> u64 {
        self.machine.now()
    }

    /// Vertical blanks since power-on.
    pub fn vsyncs(&self) -> u64 {
        self.machine.vsyncs()
    }

    /// The address of the next instruction.
    pub fn pc(&self) -> u32 {
        self.machine.pc()
    }

    /// Goes on from `pc` instead.
    pub fn jump(&mut self, pc: u32) -> Result<()> {
        self.change(Change::Jump(pc))
    }

    /// A register by its usual name: `d0`, `a7`, `v0`, `r2`, `sp`, `f12`. The PS2's are 128 bits wide.
    pub fn register(&self, name: &str) -> Result<u128> {
        Ok(self.machine.register(self.register_id(name)?))
    }

    /// Sets a register by its usual name.
    pub fn set_register(&mut self, name: &str, value: u128) -> Result<()> {
        self.change(Change::Register(self.register_id(name)?, value))
    }

    /// Holds these pads from now on.
    pub fn set_pads(&mut self, pads: &Pads) {
        if self.progress.pads.as_ref() != Some(pads) {
            self.progress.pads = Some(*pads);
            // Only changes to memory can fail.
            _ = self.change(Change::Pads(*pads));
        }
    }

    /// The calls and interrupts in progress, innermost first. Tail jumps keep their caller's frame.
    pub fn call_stack(&self) -> Vec<StackFrame> {
        StackFrame::all(self.machine.as_ref())
    }

    /// A hash of all that the game can observe. Equal starts and inputs give equal hashes.
    pub fn state_hash(&mut self) -> u64 {
        self.machine.state_hash()
    }

    /// What the game has printed.
    pub fn tty(&self) -> String {
        String::from_utf8_lossy(&self.machine.tty()).into_owned()
    }

    /// The oddities met since this was last asked: null reads, hardware that is not modelled.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.machine.take_notices()
    }

    /// The last finished frame, drawn now if it was not at the time. `None` on the PS2.
    pub fn picture(&mut self) -> Option<Picture> {
        self.machine.picture().or_else(|| self.past().picture())
    }

    /// Remembers the present, at a cost in proportion to what changed since the last time.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot {
            machine: self.machine_snapshot(),
            timeline: self.timeline.clone(),
            progress: self.progress.clone(),
        }
    }

    /// Goes back (or forward) to a snapshot of this oracle, history included.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.machine.restore(&snapshot.machine)?;
        self.unchanged = Some(snapshot.machine.clone());
        self.progress.clone_from(&snapshot.progress);
        if self.timeline.is_some() {
            let fresh = || Timeline::starting_now(self.machine.as_mut());
            self.timeline = Some(snapshot.timeline.clone().unwrap_or_else(fresh));
        }
        Ok(())
    }

    /// Runs `work`, then undoes all that it did to the machine.
    pub fn isolated<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.unchanged.take().unwrap_or_else(|| self.machine.snapshot());
        let (timeline, progress) = (self.timeline.take(), self.progress.clone());
        let result = work(self);
        (self.timeline, self.progress) = (timeline, progress);
        self.machine.restore(&before)?;
        self.unchanged = Some(before);
        result
    }

    /// The one door for changes from outside.
    #[inline]
    pub(crate) fn change(&mut self, change: Change) -> Result<()> {
        self.unchanged = None;
        change.apply(self.machine.as_mut())?;
        if let Some(timeline) = &mut self.timeline {
            timeline.record(Entry { moment: self.machine.now(), change });
            if timeline.is_span_full() {
                timeline.add_keyframe(self.machine.as_mut());
            }
        }
        Ok(())
    }

    pub(crate) fn is_at(&self, canonical: Address) -> bool {
        self.machine.canonical(self.machine.pc()) == canonical
    }

    pub(crate) fn register_id(&self, name: &str) -> Result<RegisterId> {
        let isa = self.machine.isa();
        isa.register_named(name).ok_or_else(|| {
            let hint = suggestion(name, isa.registers().iter().map(|register| register.name));
            Error::bad_input(format!(
                "the {} has no register `{name}`; {hint}",
                self.console().name()
            ))
        })
    }
}
