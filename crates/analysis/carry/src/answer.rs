//! What is said of a symbol, an address or a range.

use std::fmt;

use sameframe_formats::Symbol;
use sameframe_machine::Address;

/// How something of the old build fares in the new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// Found, and equal but for addresses.
    Same,
    /// Found, with differences.
    Changed,
    /// There are candidates, and too little evidence to choose.
    Ambiguous,
    /// Nothing like it was found.
    Missing,
}

impl Status {
    /// All four, best first.
    pub const ALL: [Self; 4] = [Self::Same, Self::Changed, Self::Ambiguous, Self::Missing];

    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Changed => "changed",
            Self::Ambiguous => "ambiguous",
            Self::Missing => "missing",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Whether a symbol names code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A routine, or a label inside one.
    Function,
    /// Anything else.
    Data,
}

impl Kind {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Data => "data",
        }
    }
}

/// Where something is in the new build, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The verdict.
    pub status: Status,
    /// The address, unless it is ambiguous or missing.
    pub new: Option<Address>,
    /// Its size in the new build, where that is known.
    pub size: Option<u32>,
    /// The evidence, in words.
    pub evidence: String,
    /// If it is ambiguous, some places where it may be.
    pub candidates: Vec<Address>,
}

impl Answer {
    const MAX_CANDIDATES: usize = 8;

    pub(crate) fn found(new: Address, is_same: bool, evidence: String) -> Self {
        let status = if is_same { Status::Same } else { Status::Changed };
        Self { status, new: Some(new), size: None, evidence, candidates: Vec::new() }
    }

    /// Ambiguous if there are candidates, and otherwise missing.
    pub(crate) fn not_found(mut candidates: Vec<Address>, evidence: impl Into<String>) -> Self {
        candidates.sort_unstable();
        candidates.dedup();
        candidates.truncate(Self::MAX_CANDIDATES);
        let status = if candidates.is_empty() { Status::Missing } else { Status::Ambiguous };
        Self { status, new: None, size: None, evidence: evidence.into(), candidates }
    }
}

/// A symbol of the old build, and its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CarriedSymbol {
    /// As the old build has it.
    pub old: Symbol,
    /// Whether it names code.
    pub kind: Kind,
    /// Where it is now.
    pub answer: Answer,
}
