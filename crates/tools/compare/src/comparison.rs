//! The outcome of a comparison, as plain data. Its serialised form is the JSON that users see.

use sameframe_machine::Picture;
use sameframe_scenario::spec::FieldSpec;
use sameframe_types::{AcceptedUse, Value};
use sameframe_why::{Explanation, Hex};
use serde::Serialize;
use serde_json::Value as Json;

use crate::plot::Plots;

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

/// The first tick and field that differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub tick: u64,
    /// A field's name, or `events`.
    pub field: String,
    /// A number or an event; null where that side has none.
    pub original: Json,
    pub port: Json,
    pub address: Option<Hex>,
    /// A sentence on an accepted difference that grew, or on the likely kind of mistake.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub explanation: Explanation,
    /// Whether the original was in the oracle, so that an explanation was looked for.
    #[serde(skip)]
    pub is_explained: bool,
    /// The original's value and the port's, as people read them.
    #[serde(skip)]
    pub shown: [String; 2],
}

/// How one field, or the events, fared over the whole run.
#[derive(Clone, Debug, Serialize)]
pub struct Tally {
    pub field: String,
    pub first_tick: u64,
    /// How many ticks differed.
    pub ticks: u64,
}

/// Both sides' rows on one tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    pub tick: u64,
    pub original: Vec<Value>,
    pub port: Vec<Value>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    pub scenario: String,
    /// What stood in for the port.
    pub port: String,
    pub status: Status,
    /// Why nothing was compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub ticks_compared: u64,
    /// Ticks for which a trace had no row.
    pub ticks_unmatched: u64,
    /// Rows of a trace that matched no tick.
    pub rows_unmatched: u64,
    pub fields_compared: usize,
    /// Fields, and `events`, that a trace has no column for.
    pub not_compared: Vec<String>,
    pub events_compared: u64,
    pub first: Option<Difference>,
    /// Everything that differed, earliest first.
    pub differing: Vec<Tally>,
    /// All that differs would match if the port's values came this many ticks later.
    pub shift: Option<i64>,
    pub accepted: Vec<AcceptedUse>,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) formats: Vec<FieldSpec>,
    /// The ticks around the first difference.
    #[serde(skip)]
    pub(crate) around: Vec<Rows>,
    #[serde(skip)]
    pub(crate) plots: Option<Plots>,
    /// At the first difference, or else at the end.
    #[serde(skip)]
    pub(crate) picture: Option<Picture>,
}

impl Comparison {
    /// The outcome of a scenario that could not be run.
    pub fn skipped(scenario: String, reason: String) -> Self {
        Self { scenario, reason: Some(reason), ..Self::default() }
    }
}
