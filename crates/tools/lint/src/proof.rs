//! Proving a finding by running it.
//!
//! The machine is brought to where a register has just been spoiled, by a [`recording`] or by an
//! [`isolated`] call. The [`experiment`] then goes on twice, as it is and with the register put back,
//! and compares what the game keeps.

mod experiment;
pub(crate) mod isolated;
pub(crate) mod recording;
mod steering;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;

/// How the machine was brought to a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// By playing a run.
    Run {
        /// The scenario, with its script if it has several.
        name: String,
        /// The tick.
        tick: u64,
    },
    /// By calling a routine. That shows that the path exists, and not that play can lead there.
    Call {
        /// The routine.
        routine: Address,
        /// The registers that were not zero.
        registers: Vec<(RegisterId, u32)>,
        /// What was put in memory first.
        memory: Vec<(Address, Vec<u8>)>,
    },
}

/// Adjacent bytes that come out differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The first of them.
    pub address: Address,
    /// What the game leaves there.
    pub original: Vec<u8>,
    /// What it would leave with the register put back.
    pub mended: Vec<u8>,
}

/// What the spoiled register does to the game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// RAM differs: the first few places, and how many bytes in all.
    Memory(Vec<Difference>, usize),
    /// Only what the graphics or sound chips are told differs.
    Devices,
    /// The routine returns in only one of the two runs; true if that is the original.
    Returns(bool),
}

/// A run of a finding that made a difference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof {
    /// How to get there.
    pub input: Input,
    /// What the register should have held.
    pub expected: u32,
    /// What it held.
    pub found: u32,
    /// What that did.
    pub effect: Outcome,
}
