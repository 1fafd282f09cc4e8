//! Code that is loaded while the game runs: memory that is seen running with one content, and had another before.

use std::fmt;

use sameframe_machine::Address;
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;

use crate::memory::Memory;

/// Code is the same if this much of it is, from a routine's entry.
const MARK_BYTES: u32 = 16;
/// Unchanged stretches shorter than this are inside one overlay.
const MAX_GAP: u32 = 256;

#[derive(Serialize)]
pub(super) struct Overlay {
    start: Hex,
    end: Hex,
    /// By when it had been loaded.
    tick: u64,
}

impl fmt::Display for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Code was loaded or unpacked at {}..{}, by tick {}.",
            self.start, self.end, self.tick
        )
    }
}

#[derive(Default)]
pub(super) struct Watcher {
    last: Option<Memory>,
    /// The stretches that have changed, each with the tick by which it had.
    changed: Vec<(Address, Address, u64)>,
    found: Vec<Overlay>,
}

impl Watcher {
    pub fn look(&mut self, session: &Session) {
        let Ok(now) = Memory::of(session) else { return };
        let differing: Vec<_> = self.last.iter().flat_map(|last| now.differing(last)).collect();
        let stretches = differing
            .chunk_by(|a, b| b - a <= MAX_GAP)
            .filter(|bytes| bytes.len() >= MARK_BYTES as usize);
        self.changed
            .extend(stretches.map(|bytes| (bytes[0], bytes[bytes.len() - 1] + 1, session.ticks())));
        self.last = Some(now);

        let machine = session.oracle().machine();
        let running =
            machine.call_stack().frames().iter().map(|frame| frame.site).chain([machine.pc()]);
        for at in running.map(|at| machine.canonical(at)) {
            if let Some(index) =
                self.changed.iter().rposition(|&(start, end, _)| (start..end).contains(&at))
            {
                let (start, end, tick) = self.changed[index];
                self.changed.retain(|&(start, end, _)| !(start..end).contains(&at));
                self.found.push(Overlay { start: Hex(start), end: Hex(end), tick });
            }
        }
    }

    pub fn finish(self) -> Vec<Overlay> {
        self.found
    }
}
