//! The answers, as plain data. Their serialised form is the JSON that users see.

use std::fmt;

use sameframe_machine::{Address, Moment};
use serde::{Serialize, Serializer};

/// An address, which JSON shows as a `"0x…"` string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Hex(pub Address);

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{:#x}", self.0))
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Something that happened once: an instruction, a transfer or a poke.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    /// For DMA the instruction that started it, and for the BIOS its caller.
    pub pc: Hex,
    /// 0 is before the first tick.
    pub tick: u64,
    /// The disassembly, or words for a writer that is no instruction.
    pub instruction: String,
    pub symbol: Option<String>,
    /// `cpu`, `exception`, `coprocessor`, `dma`, `bios` or `poke`.
    pub source: &'static str,
    #[serde(skip)]
    pub moment: Moment,
}

impl Site {
    /// The address, with its name if it has one.
    pub fn place(&self) -> String {
        match &self.symbol {
            Some(symbol) => format!("{} {symbol}", self.pc),
            None => self.pc.to_string(),
        }
    }
}

/// A call or interrupt that was in progress.
#[derive(Clone, Debug, Serialize)]
pub struct Caller {
    /// The calling instruction, or the one that was interrupted.
    pub pc: Hex,
    pub symbol: Option<String>,
    /// What it entered.
    pub function: Hex,
    pub function_symbol: Option<String>,
    pub interrupt: bool,
}

/// Where the trace of a value ends, or that it goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// See the input's `writer` and `inputs`.
    Written,
    /// Written by an instruction whose inputs the trace shows elsewhere, on this tick or a later one.
    Repeated,
    Rom,
    /// A device's register: a pad, a counter.
    Device,
    /// Nothing has written it since the game was loaded.
    Initial,
    /// Not written in the history that is kept, whose oldest part has been forgotten.
    Forgotten,
    /// Written longer ago than the trace looks.
    Old,
    /// The trace had grown long enough.
    NotFollowed,
}

/// A value that went into another.
#[derive(Clone, Debug, Serialize)]
pub struct TracedValue {
    /// The register or memory, as the terminal shows it: `d6.b`, `[0xffb010 Player_1+0x10]`.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<Hex>,
    pub bits: u8,
    /// The low 64 bits. `None` for a device's register, which cannot be read back.
    pub value: Option<u64>,
    /// It chose the address that was read, and is not itself the data.
    pub is_pointer: bool,
    pub origin: Origin,
    pub writer: Option<Site>,
    pub inputs: Vec<TracedValue>,
    /// Its place in the order of importance; a shortened trace keeps the lowest.
    #[serde(skip)]
    pub rank: usize,
}

/// The branch that kept the original from a write that it made earlier.
#[derive(Clone, Debug, Serialize)]
pub struct WhyNot {
    /// The write that did not happen this time.
    pub last_write: Site,
    pub branch: Site,
    /// Where the branch went on the way to that write.
    pub went_then: Hex,
    pub went_now: Hex,
    pub stack: Vec<Caller>,
    /// What it tested this time.
    pub inputs: Vec<TracedValue>,
    /// What it tested then; these are not traced.
    pub inputs_then: Vec<TracedValue>,
}

/// Where a value in memory came from.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Explanation {
    /// `None` if nothing has written it since the game was loaded, or since `history_from_tick`.
    pub writer: Option<Site>,
    /// Innermost first.
    pub stack: Vec<Caller>,
    pub inputs: Vec<TracedValue>,
    pub why_not: Option<WhyNot>,
    /// With no writer: the tick in which the history begins, if what came before is forgotten.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_from_tick: Option<u64>,
}
