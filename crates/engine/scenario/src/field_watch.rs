//! Seeing a field's last write during a run, so that `why` need not replay far back for it.

use std::sync::Arc;

use sameframe_machine::{Access, AccessKind, Address, Moment, Watch};
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Write, Writer};

/// A field that is written more often than this in one tick is not worth the stops, so the watch
/// rests for a while.
const MAX_WRITES_PER_TICK: u32 = 200;
const RESTING_TICKS: u32 = 60;

/// What a watch knows of the guest's last write.
#[derive(Clone, Debug)]
pub enum Seen {
    Write(Write),
    /// There has been none after this moment.
    NoneAfter(Moment),
}

/// An observer of one field at a fixed address. It is idle for any other field.
pub struct FieldWatch {
    watch: Option<Watch>,
    /// `None` while it rests.
    awake: Option<(Arc<Breakpoints>, Seen)>,
    writes_this_tick: u32,
    ticks_to_rest: u32,
}

impl FieldWatch {
    pub(crate) fn new(bytes: Option<(Address, u32)>, now: Moment) -> Self {
        let watch = bytes.map(|(start, length)| Watch { start, length, kind: AccessKind::Write });
        let mut own = Self { watch, awake: None, writes_this_tick: 0, ticks_to_rest: 0 };
        own.end_of_tick(now);
        own
    }

    pub fn end_of_tick(&mut self, now: Moment) {
        self.ticks_to_rest = self.ticks_to_rest.saturating_sub(1);
        if std::mem::take(&mut self.writes_this_tick) > MAX_WRITES_PER_TICK {
            (self.awake, self.ticks_to_rest) = (None, RESTING_TICKS);
        } else if let (Some(watch), None, 0) = (self.watch, &self.awake, self.ticks_to_rest) {
            let breakpoints = Breakpoints { watches: vec![watch], ..Breakpoints::default() };
            self.awake = Some((Arc::new(breakpoints), Seen::NoneAfter(now)));
        }
    }

    pub fn seen(&self) -> Option<Seen> {
        self.awake.as_ref().map(|(_, seen)| seen.clone())
    }
}

impl Observer for FieldWatch {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        self.awake.iter().for_each(|(breakpoints, _)| plant(breakpoints));
    }

    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        if let (Some(watch), Some((_, seen))) = (self.watch, &mut self.awake)
            && access.kind == watch.kind
            && access.overlaps(watch.start, watch.length)
        {
            self.writes_this_tick += 1;
            *seen = Seen::Write(Write { moment: oracle.cycles(), writer: Writer::Guest(*access) });
        }
        Ok(())
    }
}
