//! Pad scripts as the search handles them: shared, cut, joined and sorted.

use std::cmp::Ordering;
use std::ops::{Deref, Range};
use std::sync::Arc;

use sameframe_formats::PadScript;
use sameframe_machine::Pads;
use sameframe_scenario::random::Control;
use serde::{Deserialize, Serialize};

/// Input from the scenario's start. A script sorts just before those that begin with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<(u64, Pads)>", into = "Vec<(u64, Pads)>")]
pub(crate) struct Script {
    pads: Arc<PadScript>,
    run_count: usize,
}

impl Script {
    /// What is played in a range of ticks, counted from 0.
    pub fn slice(&self, range: Range<u64>) -> impl Iterator<Item = (u64, Pads)> {
        let mut end = 0;
        self.runs().map(move |(ticks, pads)| {
            end += ticks;
            (end.min(range.end).saturating_sub((end - ticks).max(range.start)), pads)
        })
    }

    pub fn first(&self, ticks: u64) -> Self {
        if ticks >= self.ticks() { self.clone() } else { self.slice(0..ticks).collect() }
    }

    pub fn then(&self, runs: impl IntoIterator<Item = (u64, Pads)>) -> Self {
        self.runs().chain(runs).collect()
    }

    /// How many ticks the two begin with in common.
    pub fn shared_ticks(&self, other: &Self) -> u64 {
        let mut shared = 0;
        for (ours, theirs) in
            self.runs().zip(other.runs()).take_while(|(ours, theirs)| ours.1 == theirs.1)
        {
            shared += ours.0.min(theirs.0);
            if ours.0 != theirs.0 {
                break;
            }
        }
        shared
    }

    pub fn begins_with(&self, other: &Self) -> bool {
        self.shared_ticks(other) == other.ticks()
    }

    /// How often a control goes down.
    pub fn presses(&self) -> u64 {
        self.press_groups().map(|group| group.len() as u64).sum()
    }

    /// For each run, the controls that go down as it begins.
    fn press_groups(&self) -> impl Iterator<Item = Vec<Control>> {
        self.runs().scan(Pads::default(), |before, (_, pads)| {
            let before = std::mem::replace(before, pads);
            let is_new = |control: &Control| !Control::held_in(before).any(|own| own == *control);
            Some(Control::held_in(pads).filter(is_new).collect())
        })
    }

    pub fn to_pad_script(&self) -> PadScript {
        PadScript::clone(&self.pads)
    }

    /// What it takes in memory, and as much again while the search is being saved.
    pub fn bytes(&self) -> u64 {
        2 * (self.run_count * size_of::<(u64, Pads)>()) as u64
    }

    pub fn without(&self, controls: &[Control]) -> Self {
        let release = |(ticks, mut pads): (u64, Pads)| {
            controls.iter().for_each(|control| control.release(&mut pads));
            (ticks, pads)
        };
        self.runs().map(release).collect()
    }

    /// The controls that went down last.
    pub fn last_press(&self) -> Vec<Control> {
        self.press_groups().filter(|group| !group.is_empty()).last().unwrap_or_default()
    }
}

impl Deref for Script {
    type Target = PadScript;

    fn deref(&self) -> &PadScript {
        &self.pads
    }
}

impl FromIterator<(u64, Pads)> for Script {
    fn from_iter<I: IntoIterator<Item = (u64, Pads)>>(runs: I) -> Self {
        let mut script = PadScript::default();
        runs.into_iter().for_each(|(ticks, pads)| script.push(ticks, pads));
        // A clone has no spare capacity.
        Self { pads: Arc::new(script.clone()), run_count: script.runs().count() }
    }
}

impl From<Vec<(u64, Pads)>> for Script {
    fn from(runs: Vec<(u64, Pads)>) -> Self {
        runs.into_iter().collect()
    }
}

impl From<Script> for Vec<(u64, Pads)> {
    fn from(script: Script) -> Self {
        script.runs().collect()
    }
}

impl Ord for Script {
    fn cmp(&self, other: &Self) -> Ordering {
        let tick = self.shared_ticks(other) + 1;
        let key = |script: &Self| {
            let bits = |pad: sameframe_machine::Pad| {
                pad.buttons.iter().map(|button| 1 << button as u32).sum::<u32>()
            };
            (tick <= script.ticks())
                .then(|| script.pads_at(tick).map(|pad| (bits(pad), pad.sticks)))
        };
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Script {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
