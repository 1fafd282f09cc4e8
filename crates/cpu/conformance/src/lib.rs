//! CPU conformance cases: a state, some steps, and the state that must follow.
//!
//! Each CPU crate offers `vectors::run(&Case) -> Result<(), String>`, built from [`Case::load`],
//! [`FlatMemory`] and [`Case::verify`]. `docs/commands.md` gives the file format.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

const MAX_LINE_BYTES: u64 = 1 << 20;
const MAX_STEPS: u32 = 100_000;

#[derive(Clone, Debug, Deserialize)]
pub struct Case {
    pub name: String,
    /// `m68000`, `z80`, `r3000a` or `r5900`.
    pub cpu: String,
    pub before: State,
    pub after: State,
    #[serde(default = "one")]
    pub steps: u32,
    pub cycles: Option<u64>,
    /// Z80 port accesses in order: port, byte, and `'r'` or `'w'`.
    #[serde(default)]
    pub io: Vec<(u16, u8, char)>,
}

fn one() -> u32 {
    1
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct State {
    pub regs: BTreeMap<String, Number>,
    pub mem: Vec<(u32, HexBytes)>,
    pub mask: BTreeMap<String, Number>,
}

impl State {
    /// A register's value; 0 if it is not listed.
    pub fn register(&self, name: &str) -> u128 {
        self.regs.get(name).map_or(0, |number| number.0)
    }

    fn bytes(&self) -> impl Iterator<Item = (u32, u8)> {
        self.mem.iter().flat_map(|(start, bytes)| {
            (0..).zip(&bytes.0).map(|(offset, &byte)| (start.wrapping_add(offset), byte))
        })
    }
}

/// An unsigned integer, or a `"0x…"` string for one too wide for JSON.
#[derive(Clone, Copy, Debug)]
pub struct Number(pub u128);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        let wide = || u128::from_str_radix(value.as_str()?.strip_prefix("0x")?, 16).ok();
        (value.as_u64().map(u128::from).or_else(wide).map(Self))
            .ok_or_else(|| D::Error::custom(format!("{value} is not an unsigned integer")))
    }
}

#[derive(Clone, Debug)]
pub struct HexBytes(pub Vec<u8>);

impl<'de> Deserialize<'de> for HexBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        ((0..text.len()).step_by(2).map(byte).collect::<Option<_>>().map(Self))
            .ok_or_else(|| D::Error::custom(format!("{text:?} is not pairs of hex digits")))
    }
}

/// Sparse RAM with no devices or mirrors. Unlisted bytes are zero.
#[derive(Clone, Debug, Default)]
pub struct FlatMemory(HashMap<u32, u8>);

impl FlatMemory {
    pub fn get(&self, address: u32) -> u8 {
        self.0.get(&address).copied().unwrap_or(0)
    }

    pub fn set(&mut self, address: u32, byte: u8) {
        self.0.insert(address, byte);
    }
}

impl Case {
    /// The memory that the case starts with.
    pub fn load(&self) -> FlatMemory {
        FlatMemory(self.before.bytes().collect())
    }

    /// Compares all that `after` lists, and the cycles if the CPU counts them. `register` gives
    /// `None` for a name that the CPU lacks, which fails the case.
    pub fn verify(
        &self,
        register: impl Fn(&str) -> Option<u128>,
        memory: &FlatMemory,
        cycles: Option<u64>,
    ) -> Result<(), String> {
        let mut wrong = Vec::new();
        for (name, &Number(expected)) in &self.after.regs {
            let mask = self.after.mask.get(name).map_or(u128::MAX, |mask| mask.0);
            match register(name) {
                Some(got) if (got ^ expected) & mask == 0 => {}
                Some(got) => wrong.push(format!("{name} is {got:#x}, not {expected:#x}")),
                None => wrong.push(format!("{} has no register {name}", self.cpu)),
            }
        }
        for (address, expected) in self.after.bytes() {
            let got = memory.get(address);
            if got != expected {
                wrong.push(format!("[{address:#x}] is {got:#04x}, not {expected:#04x}"));
            }
        }
        if let (Some(got), Some(expected)) = (cycles, self.cycles)
            && got != expected
        {
            wrong.push(format!("took {got} cycles, not {expected}"));
        }
        if wrong.is_empty() { Ok(()) } else { Err(wrong.join("; ")) }
    }
}

/// How a file's cases came out.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub cases: usize,
    /// Each failed case's name, and what was wrong.
    pub failed: Vec<(String, String)>,
}

impl Outcome {
    /// For tests: an error that quotes the first failures, unless there were cases and all passed.
    pub fn require_all(&self) -> Result<(), String> {
        if self.cases > 0 && self.failed.is_empty() {
            return Ok(());
        }
        let first = self.failed.iter().take(10).map(|(name, wrong)| format!("\n{name}: {wrong}"));
        Err(format!(
            "{} of {} cases failed{}",
            self.failed.len(),
            self.cases,
            first.collect::<String>()
        ))
    }
}

/// Runs each case of a file, gzip'd or plain. An unreadable file or line is an error that names it.
pub fn run_file(
    path: &Path,
    mut run: impl FnMut(&Case) -> Result<(), String>,
) -> Result<Outcome, String> {
    let mut lines = open(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut outcome = Outcome::default();
    let mut line = String::new();
    for number in 1.. {
        let bad =
            |cause: &dyn std::fmt::Display| format!("{}, line {number}: {cause}", path.display());
        line.clear();
        match lines.by_ref().take(MAX_LINE_BYTES).read_line(&mut line).map_err(|e| bad(&e))? as u64
        {
            0 => break,
            MAX_LINE_BYTES => return Err(bad(&"a case may take at most 1 MiB")),
            _ => {}
        }
        let text = line.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let case: Case =
            serde_json::from_str(text).map_err(|e| bad(&format!("not a CPU case: {e}")))?;
        if case.steps > MAX_STEPS {
            return Err(bad(&format!("a case may take at most {MAX_STEPS} steps")));
        }
        outcome.cases += 1;
        if let Err(wrong) = run(&case) {
            outcome.failed.push((case.name, wrong));
        }
    }
    Ok(outcome)
}

fn open(path: &Path) -> std::io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
        Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    })
}
