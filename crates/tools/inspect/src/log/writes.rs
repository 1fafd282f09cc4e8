//! The writes to some ranges.

use std::sync::Arc;

use sameframe_machine::{Access, AccessKind, Address, Watch};
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result};
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;
use serde_json::json;

use super::{Entry, Logger, MAX_ENTRIES};
use crate::place::Named;

pub(crate) struct WriteLog {
    breakpoints: Arc<Breakpoints>,
    /// How many of a tick's writes are kept.
    capacity: usize,
    writes: Vec<Access>,
    count: usize,
    last_change: Option<Address>,
}

#[derive(Serialize)]
struct Written {
    tick: u64,
    #[serde(flatten)]
    place: Named,
    width: u8,
    old: u64,
    value: u64,
    pc: Hex,
    writer: Named,
}

impl WriteLog {
    pub fn of(ranges: &[(Address, u32)]) -> Self {
        let watches = ranges
            .iter()
            .map(|&(start, length)| Watch { start, length, kind: AccessKind::Write })
            .collect();
        let breakpoints = Arc::new(Breakpoints { watches, ..Breakpoints::default() });
        Self { breakpoints, capacity: MAX_ENTRIES, writes: Vec::new(), count: 0, last_change: None }
    }

    /// One that keeps only what [`WriteLog::take_last_change`] needs.
    pub fn changes_of(ranges: &[(Address, u32)]) -> Self {
        Self { capacity: 0, ..Self::of(ranges) }
    }

    /// The last instruction that changed anything, since this was last asked.
    pub fn take_last_change(&mut self) -> Option<Address> {
        self.last_change.take()
    }
}

impl Observer for WriteLog {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn accessed(&mut self, _: &mut Oracle, access: &Access) -> Result<()> {
        if access.kind == AccessKind::Write
            && self
                .breakpoints
                .watches
                .iter()
                .any(|watch| access.overlaps(watch.start, watch.length))
        {
            self.count += 1;
            self.writes.extend((self.writes.len() < self.capacity).then_some(*access));
            self.last_change = (access.new != access.old).then_some(access.pc).or(self.last_change);
        }
        Ok(())
    }
}

impl Logger for WriteLog {
    fn end_tick(
        &mut self,
        session: &Session,
        tick: u64,
        room: usize,
        entries: &mut Vec<Entry>,
    ) -> usize {
        entries.extend(self.writes.drain(..).take(room).map(
            |Access { address, width, old, new, pc, .. }| {
                let (place, writer) = (Named::new(session, address), Named::new(session, pc));
                let text = format!(
                    "{tick:>6}  {place} = {new:#0digits$x}, was {old:#0digits$x}, by {writer}",
                    digits = 2 + 2 * usize::from(width)
                );
                Entry {
                    json: json!(Written {
                        tick,
                        place,
                        width,
                        old,
                        value: new,
                        pc: Hex(pc),
                        writer
                    }),
                    text,
                }
            },
        ));
        std::mem::take(&mut self.count)
    }
}
