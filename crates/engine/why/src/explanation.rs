//! The answers, as plain data. Their serialised form is the JSON that users see.

use std::collections::HashSet;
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
    /// Its source, where the debug information gives it.
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `cpu`, `exception`, `coprocessor`, `dma`, `bios` or `poke`.
    pub source: &'static str,
    #[serde(skip)]
    pub moment: Moment,
}

impl Site {
    /// The address, with its name and source line if it has them: `0x650 enter+0x20 (tube.c:12)`.
    pub fn place(&self) -> String {
        let mut place = self.pc.to_string();
        if let Some(symbol) = &self.symbol {
            place += &format!(" {symbol}");
        }
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            place += &format!(" ({}:{line})", file.rsplit(['/', '\\']).next().unwrap_or(file));
        }
        place
    }
}

/// A call or interrupt that was in progress.
#[derive(Clone, Debug, Serialize)]
pub struct Caller {
    /// The calling instruction, or the one that was interrupted.
    pub pc: Hex,
    pub symbol: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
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
    /// Read from the disc; its name is the file and the offset.
    Disc,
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
    /// It is memory outside the stack.
    #[serde(skip)]
    pub is_variable: bool,
    /// Its place in the order of importance; a shortened trace keeps the lowest.
    #[serde(skip)]
    pub rank: usize,
}

impl TracedValue {
    /// Whether it is made of nothing but numbers in the code.
    pub(crate) fn is_constant(&self) -> bool {
        let is_by_instruction = self.writer.as_ref().is_some_and(|site| site.source == "cpu");
        self.origin == Origin::Written
            && is_by_instruction
            && self.inputs.iter().all(Self::is_constant)
    }
}

/// A branch without which the write would not have been made, or would not have been the last.
#[derive(Clone, Debug, Serialize)]
pub struct Decision {
    pub branch: Site,
    /// `None` for a jump or call through a table or pointer.
    pub taken: Option<bool>,
    pub went_to: Hex,
    pub went_to_symbol: Option<String>,
    /// For a branch after the write: the store to the same bytes that lay on its other side.
    pub skipped_write: Option<Site>,
    /// What it tested, traced as far as the first variables in memory.
    pub inputs: Vec<TracedValue>,
}

impl Decision {
    /// The values at which its trace ends, the variables first. Constants count only if there is nothing else.
    pub fn tested(&self) -> Vec<&TracedValue> {
        let mut ends = Vec::new();
        self.inputs.iter().for_each(|input| collect_ends(input, &mut ends));
        if !ends.iter().all(|end| end.is_constant()) {
            ends.retain(|end| !end.is_constant());
        }
        ends.sort_by_key(|end| (!end.is_variable, end.rank));
        let mut seen = HashSet::new();
        ends.retain(|end| seen.insert(&end.name));
        ends
    }
}

/// A register that was made only from itself, as a loop's counter is, is shown as it was used.
fn collect_ends<'a>(value: &'a TracedValue, ends: &mut Vec<&'a TracedValue>) {
    fn is_end(value: &TracedValue) -> bool {
        let is_own =
            |input: &TracedValue| input.register == value.register && input.register.is_some();
        value.inputs.iter().all(|input| is_own(input) && is_end(input))
    }
    match is_end(value) {
        true => ends.push(value),
        false => value.inputs.iter().for_each(|input| collect_ends(input, ends)),
    }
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
    /// The branches that passed over a later write, and then those that led to this one, latest first.
    pub decided_by: Vec<Decision>,
    pub why_not: Option<WhyNot>,
    /// With no writer: the tick in which the history begins, if what came before is forgotten.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history_from_tick: Option<u64>,
}
