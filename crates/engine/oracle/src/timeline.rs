//! A run's history: keyframes, thinned with age, and a journal of all that came from outside.
//!
//! Clones share their parts, so each snapshot carries its own history at little cost. When the
//! journal outgrows its limit, the history begins at a later keyframe.

use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Machine, Moment, Pace, Pads, Snapshot, Unmapped};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::History;

/// These bound the memory of a run of any length.
const MAX_KEYFRAMES: usize = 64;
const MAX_JOURNAL_BYTES: usize = 64 << 20;

/// The journal is forgotten a span at a time, so a span ends early once it holds this much.
const FULL_SPAN_BYTES: usize = MAX_JOURNAL_BYTES / 16;

/// Something done to the machine from outside.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Pads(Pads),
    Poke(Address, SmallVec<[u8; 16]>),
    Register(RegisterId, u128),
    Jump(Address),
    ReturnNow,
    BeginCall(Address, SmallVec<[u8; 16]>),
    EndCall,
    // Journals in files name these by position, so new ones go last.
    Stall(u64),
    Lend(u64),
    HoldVSync(u64),
    HurryVSync,
}

impl Change {
    #[inline]
    pub(crate) fn apply(&self, machine: &mut dyn Machine) -> Result<(), Unmapped> {
        match self {
            Self::Pads(pads) => machine.set_pads(pads),
            Self::Poke(at, bytes) => machine.poke(*at, bytes)?,
            Self::Register(id, value) => machine.set_register(*id, *value),
            Self::Jump(pc) => machine.set_pc(*pc),
            Self::ReturnNow => machine.return_now(),
            Self::BeginCall(function, stack) => machine.begin_call(*function, stack)?,
            Self::EndCall => machine.end_call(),
            Self::Stall(cycles) => change_pace(machine, Pace::stall, *cycles),
            Self::Lend(cycles) => change_pace(machine, Pace::lend, *cycles),
            Self::HoldVSync(cycles) => machine.hold_vsync(*cycles),
            Self::HurryVSync => machine.hurry_vsync(),
        }
        Ok(())
    }
}

fn change_pace(machine: &mut dyn Machine, change: fn(&mut Pace, Moment, u64), cycles: u64) {
    let now = machine.now();
    if let Some(pace) = machine.pace_mut() {
        change(pace, now, cycles);
    }
}

/// A change, made before the step that starts at `moment`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub moment: Moment,
    pub change: Change,
}

impl Entry {
    /// What it counts for against the journal's limit, the same on every host.
    fn bytes(&self) -> usize {
        const FIXED: usize = 48;
        match &self.change {
            Change::Poke(_, bytes) | Change::BeginCall(_, bytes) if bytes.spilled() => {
                FIXED + bytes.len()
            }
            _ => FIXED,
        }
    }
}

/// A keyframe, and the changes from it to the next.
#[derive(Clone)]
pub(crate) struct Span {
    pub moment: Moment,
    pub start: Snapshot,
    pub entries: Arc<Vec<Entry>>,
    entry_bytes: usize,
}

impl Span {
    fn starting_now(machine: &mut dyn Machine) -> Self {
        Self {
            moment: machine.now(),
            start: machine.snapshot(),
            entries: Arc::default(),
            entry_bytes: 0,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Timeline {
    closed: Arc<History<Span>>,
    open: Span,
    /// Nothing has been forgotten.
    is_whole: bool,
}

impl Timeline {
    pub fn starting_now(machine: &mut dyn Machine) -> Self {
        Self {
            closed: Arc::new(History::new(MAX_KEYFRAMES)),
            open: Span::starting_now(machine),
            is_whole: true,
        }
    }

    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.closed.states().iter().map(|(_, span)| span).chain([&self.open])
    }

    pub fn last_keyframe(&self) -> Moment {
        self.open.moment
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Whether so much has been recorded that a keyframe is due, however recent the last.
    pub fn is_span_full(&self) -> bool {
        self.open.entry_bytes >= FULL_SPAN_BYTES
    }

    pub fn record(&mut self, entry: Entry) {
        self.open.entry_bytes += entry.bytes();
        Arc::make_mut(&mut self.open.entries).push(entry);
    }

    pub fn add_keyframe(&mut self, machine: &mut dyn Machine) {
        let finished = std::mem::replace(&mut self.open, Span::starting_now(machine));
        let closed = Arc::make_mut(&mut self.closed);
        if let Some((dropped, before)) = closed.insert(finished.moment, finished) {
            Arc::make_mut(&mut before.entries).extend_from_slice(&dropped.entries);
            before.entry_bytes += dropped.entry_bytes;
        }
        self.forget_oldest();
    }

    fn forget_oldest(&mut self) {
        let mut bytes: usize = self.spans().map(|span| span.entry_bytes).sum();
        while bytes > MAX_JOURNAL_BYTES
            && let Some((_, oldest)) = Arc::make_mut(&mut self.closed).pop_oldest()
        {
            bytes -= oldest.entry_bytes;
            self.is_whole = false;
        }
    }

    /// Forgets all that came after `moment`.
    pub fn cut_at(&mut self, moment: Moment) {
        while self.open.moment > moment
            && let Some((_, span)) = Arc::make_mut(&mut self.closed).pop()
        {
            self.open = span;
        }
        Arc::make_mut(&mut self.open.entries).retain(|entry| entry.moment <= moment);
        self.open.entry_bytes = self.open.entries.iter().map(Entry::bytes).sum();
    }
}
