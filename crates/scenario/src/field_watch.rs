//! Seeing a field's last write during a run, so that `why` need not replay far back for it.

use std::sync::Arc;

use sameframe_machine::{Access, AccessKind, Address, Watch};
use sameframe_oracle::{Observer, Oracle, Plan, Result, Write, Writer};

/// A field written more often than this in one tick is not worth the stops; its last write is
/// seldom far back.
const MOST_WRITES_PER_TICK: u32 = 200;

/// An observer of one field at a fixed address. It is idle for any other field.
pub struct FieldWatch {
    plan: Option<Arc<Plan>>,
    last: Option<Write>,
    writes_this_tick: u32,
}

impl FieldWatch {
    pub(crate) fn new(bytes: Option<(Address, u32)>) -> Self {
        let watch = |(start, length)| Watch { start, length, kind: AccessKind::Write };
        let plan =
            bytes.map(|bytes| Arc::new(Plan { traps: Vec::new(), watches: vec![watch(bytes)] }));
        Self { plan, last: None, writes_this_tick: 0 }
    }

    pub fn end_of_tick(&mut self) {
        if std::mem::take(&mut self.writes_this_tick) > MOST_WRITES_PER_TICK {
            (self.plan, self.last) = (None, None);
        }
    }

    /// What is known of the guest's last write: that it was this one, or that there has been none
    /// since the watch began.
    pub fn last_write(&self) -> Option<Option<Write>> {
        self.plan.as_ref().map(|_| self.last.clone())
    }
}

impl Observer for FieldWatch {
    fn plans(&self, plant: &mut dyn FnMut(&Arc<Plan>)) {
        self.plan.iter().for_each(plant);
    }

    fn accessed(&mut self, oracle: &mut Oracle, access: &Access) -> Result<()> {
        let is_ours =
            |watch: &Watch| access.kind == watch.kind && access.overlaps(watch.start, watch.length);
        if self.plan.as_ref().is_some_and(|plan| plan.watches.iter().any(is_ours)) {
            self.writes_this_tick += 1;
            self.last = Some(Write { moment: oracle.cycles(), writer: Writer::Guest(*access) });
        }
        Ok(())
    }
}
