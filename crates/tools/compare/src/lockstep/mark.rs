//! Going back to an earlier tick of a comparison, to play on from there with other input.

use sameframe_oracle::Result;
use sameframe_scenario::InputSource;

use super::Lockstep;
use crate::Row;
use crate::account::{Account, Activity, Matching};
use crate::causes::Causes;
use crate::findings::Findings;
use crate::history::History;
use crate::scan::Scanner;

/// All that a [`Lockstep`] knew as a tick ended. The sides keep their own states, in a slot.
pub struct Mark {
    slot: u32,
    tick: u64,
    input: InputSource,
    rows: [Row; 2],
    account: Account,
    matching: Matching,
    activity: Activity,
    scanner: Scanner,
    findings: Findings,
    history: History,
    causes: Causes,
}

impl Lockstep<'_> {
    /// An earlier mark in this slot must not be used again.
    pub fn mark(&mut self, slot: u32) -> Result<Mark> {
        self.sides.iter_mut().try_for_each(|side| side.save(slot))?;
        Ok(Mark {
            slot,
            tick: self.tick,
            input: self.input.clone(),
            rows: self.rows.clone(),
            account: self.account.clone(),
            matching: self.matching.clone(),
            activity: self.activity.clone(),
            scanner: self.scanner.clone(),
            findings: self.findings.clone(),
            history: self.history.clone(),
            causes: self.causes.fork(),
        })
    }

    pub fn go_back(&mut self, mark: &mut Mark) -> Result<()> {
        self.sides.iter_mut().try_for_each(|side| side.restore(mark.slot))?;
        self.tick = mark.tick;
        self.input = mark.input.clone();
        self.rows = mark.rows.clone();
        self.account = mark.account.clone();
        self.matching = mark.matching.clone();
        self.activity = mark.activity.clone();
        self.scanner = mark.scanner.clone();
        self.findings = mark.findings.clone();
        self.history = mark.history.clone();
        self.causes = mark.causes.fork();
        Ok(())
    }
}
