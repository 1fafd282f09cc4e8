//! The outcome of a comparison, as plain data. Its serialised form is the JSON that users see.

use sameframe_machine::Picture;
use sameframe_port::PortWrite;
use sameframe_scenario::{Cell, ChangedCode, GameWrite};
use sameframe_types::AcceptedUse;
use sameframe_why::{Explanation, Hex};
use serde::Serialize;
use serde_json::Value as Json;

use crate::account::Account;
use crate::history::Track;
use crate::self_test::SelfTestReport;
use crate::timing::Timing;

/// How a check came out.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// All that was compared is the same, or within its accepted bounds.
    Same,
    /// Something differs.
    Differs,
    /// Nothing was compared.
    #[default]
    Skipped,
}

/// A status, told apart by whether all that was asked for was compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Same,
    #[serde(rename = "same in part")]
    SameInPart,
    Differs,
    /// Nothing differs, but a planted value went unnoticed.
    #[serde(rename = "fails the self-test")]
    FailsSelfTest,
    #[default]
    Skipped,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Same | Verdict::SameInPart => Self::Same,
            Verdict::Differs | Verdict::FailsSelfTest => Self::Differs,
            Verdict::Skipped => Self::Skipped,
        }
    }
}

/// A part that began to differ in a way that no other wrong value explains.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Difference {
    pub tick: u64,
    /// A field's name, a part's, or `events`.
    pub field: String,
    /// A number or an event; null where that side has none.
    pub original: Json,
    pub port: Json,
    pub address: Option<Hex>,
    /// For a byte of a block: its symbol, with the member or offset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// For a part of an object: which object it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The part's name on the port's side, if its object has another slot there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port_field: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixels: Option<Pixels>,
    /// A sentence on an accepted difference that grew, or on the likely kind of mistake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub explanation: Explanation,
    pub writes: Writes,
    /// If the original did not write it on this tick: when it next changes it.
    pub next_write: Option<GameWrite>,
    pub port_writer: Option<PortWrite>,
    /// Why the port's writes could not be found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port_writer_reason: Option<String>,
    /// Set if it is down to lag, a timer, the beam or the disc.
    pub timing: Option<Timing>,
    /// Whether timing could be tested at all.
    #[serde(rename = "timing_checked")]
    pub is_timing_known: bool,
    /// Against another build: the instructions that have just run, and differ in that build.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_code: Vec<ChangedCode>,
    /// The same text for the same mistake, in any run of the scenario.
    #[serde(skip)]
    pub cause: String,
    /// The differences before it do not change the original's value, so it cannot be their follower.
    #[serde(skip)]
    pub stands_alone: bool,
    /// How many ticks it differed on. In JSON, all that depends on later ticks is in the tallies.
    #[serde(skip)]
    pub ticks: u64,
    /// The first of the parts that came to differ because of it.
    #[serde(skip)]
    pub followers: Vec<Tally>,
    #[serde(skip)]
    pub follower_count: usize,
    /// Whether the original was in the oracle, so that an explanation was looked for.
    #[serde(skip)]
    pub is_explained: bool,
    /// The original's value and the port's, as people read them.
    #[serde(skip)]
    pub shown: [String; 2],
    #[serde(skip)]
    pub cell: Option<Cell>,
    /// The original's, the port's, and their difference if they have one size.
    #[serde(skip)]
    pub(crate) pictures: Vec<Picture>,
}

/// Both sides' writes to a part on one tick.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Writes {
    pub original: Vec<GameWrite>,
    /// `None` if they are not known.
    pub port: Option<Vec<PortWrite>>,
}

/// How two pictures of one size differ.
#[derive(Clone, Debug, Serialize)]
pub struct Pixels {
    pub count: u64,
    /// Of the first that differs.
    pub x: u32,
    pub y: u32,
    /// What drew it in the original.
    pub drawn_by: Option<Json>,
    #[serde(skip)]
    pub(crate) drawn_by_text: Option<String>,
}

/// How one part, or the events, fared over the whole run.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub field: String,
    pub first_tick: u64,
    /// How many ticks differed.
    pub ticks: u64,
    /// The independent difference that it follows from, unless it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    pub scenario: String,
    /// What stood in for the port.
    pub port: String,
    pub status: Status,
    pub verdict: Verdict,
    /// Why nothing was compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub account: Account,
    pub first: Option<Difference>,
    /// Each independent difference, earliest first.
    pub differences: Vec<Difference>,
    /// From this tick on, parts that began to differ all count as followers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsorted_from_tick: Option<u64>,
    /// The parts that differed, earliest first, up to a limit. `differing_count` counts them all.
    pub differing: Vec<Tally>,
    pub differing_count: usize,
    /// All that differs would match if the port's values came this many ticks later.
    pub shift: Option<i64>,
    pub accepted: Vec<AcceptedUse>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub self_test: Option<SelfTestReport>,
    pub warnings: Vec<String>,
    /// The fields of which no part differed.
    #[serde(skip)]
    pub(crate) same_fields: Vec<String>,
    /// The parts that differed or were accepted, as many as were followed.
    #[serde(skip)]
    pub(crate) tracks: Vec<Track>,
    /// At the first difference, or else at the end.
    #[serde(skip)]
    pub(crate) picture: Option<Picture>,
}

impl Comparison {
    /// The outcome of a scenario that could not be run.
    pub fn skipped(scenario: String, reason: String) -> Self {
        Self { scenario, reason: Some(reason), ..Self::default() }
    }

    /// Replaces the reason why the port's line is not known, wherever there is one. With `None`,
    /// the reports do not mention the port's line.
    pub fn replace_port_writer_reason(&mut self, reason: Option<&str>) {
        for difference in self.first.iter_mut().chain(&mut self.differences) {
            if difference.port_writer_reason.is_some() {
                difference.port_writer_reason = reason.map(String::from);
            }
        }
    }

    /// The first pictures that differ and their difference, side by side.
    pub fn picture_difference(&self) -> Option<Picture> {
        let pictures = self
            .differences
            .iter()
            .map(|difference| &difference.pictures)
            .find(|pictures| !pictures.is_empty());
        pictures.map(|pictures| crate::picture::side_by_side(pictures))
    }
}
