//! Where a value came from.

use std::fmt;

const TRACE_LINES: usize = 30;

/// The last write of a field, its call stack, and the trace of its inputs. It displays as
/// `sameframe why` prints it.
#[derive(Clone, Debug)]
pub struct Explanation(pub(crate) sameframe_why::Explanation);

/// The instruction, transfer or poke that wrote a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Writer {
    /// For DMA the instruction that started it, and for the BIOS its caller.
    pub pc: u32,
    /// 0 is before the first tick.
    pub tick: u64,
    /// The disassembly, or words for a writer that is no instruction.
    pub instruction: String,
    /// `name` or `name+0x10`.
    pub symbol: Option<String>,
}

impl Explanation {
    /// `None` if nothing has written the field since the game was loaded, or if the write is
    /// older than the history that is kept. The text says which.
    pub fn writer(&self) -> Option<Writer> {
        let site = self.0.writer.clone()?;
        Some(Writer {
            pc: site.pc.0,
            tick: site.tick,
            instruction: site.instruction,
            symbol: site.symbol,
        })
    }

    /// All of it, with the keys of `sameframe why --json`.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.0)
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.lines(TRACE_LINES).join("\n"))
    }
}
