//! What `carry --json` prints.

use serde::Serialize;

use crate::{Answer, CarriedSymbol, Change, Offsets, Row};

pub fn hex(address: u32) -> String {
    format!("{address:#x}")
}

#[derive(Serialize)]
pub struct CarryJson {
    symbols: Vec<SymbolJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<AnswerJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub structs: Vec<StructJson>,
}

impl CarryJson {
    pub fn of(symbols: &[CarriedSymbol]) -> Self {
        let symbols = symbols.iter().map(|symbol| SymbolJson {
            answer: AnswerJson::of(&symbol.old.name, symbol.old.address, &symbol.answer),
            kind: symbol.kind.name(),
        });
        Self {
            symbols: symbols.collect(),
            addresses: Vec::new(),
            functions: Vec::new(),
            structs: Vec::new(),
        }
    }
}

#[derive(Serialize)]
struct SymbolJson {
    #[serde(flatten)]
    answer: AnswerJson,
    kind: &'static str,
}

#[derive(Serialize)]
pub struct AnswerJson {
    name: String,
    old: String,
    new: Option<String>,
    status: &'static str,
    size: Option<u32>,
    evidence: String,
    candidates: Vec<String>,
    /// Only a range has them.
    #[serde(flatten)]
    ends: Option<EndsJson>,
}

#[derive(Serialize)]
struct EndsJson {
    old_end: String,
    new_end: Option<String>,
}

impl AnswerJson {
    pub fn of(name: &str, old: u32, answer: &Answer) -> Self {
        Self {
            name: name.into(),
            old: hex(old),
            new: answer.new.map(hex),
            status: answer.status.name(),
            size: answer.size,
            evidence: answer.evidence.clone(),
            candidates: answer.candidates.iter().copied().map(hex).collect(),
            ends: None,
        }
    }

    pub fn with_ends(self, old: u32, new: Option<u32>) -> Self {
        Self { ends: Some(EndsJson { old_end: hex(old), new_end: new.map(hex) }), ..self }
    }

    pub fn new_end(&self) -> Option<&str> {
        self.ends.as_ref()?.new_end.as_deref()
    }
}

#[derive(Serialize)]
pub struct FunctionJson {
    name: String,
    rows: Vec<RowJson>,
}

impl FunctionJson {
    pub fn of(name: &str, rows: &[Row]) -> Self {
        Self { name: name.into(), rows: rows.iter().map(RowJson::of).collect() }
    }
}

#[derive(Serialize)]
struct RowJson {
    change: &'static str,
    old: Option<InstructionJson>,
    new: Option<InstructionJson>,
}

#[derive(Serialize)]
struct InstructionJson {
    address: String,
    text: String,
}

impl RowJson {
    fn of(row: &Row) -> Self {
        let change = match row.change {
            Change::Same => "same",
            Change::Edited => "edited",
            Change::Removed => "removed",
            Change::Added => "added",
        };
        let side = |cell: &Option<(u32, String)>| {
            cell.clone().map(|(at, text)| InstructionJson { address: hex(at), text })
        };
        Self { change, old: side(&row.old), new: side(&row.new) }
    }
}

#[derive(Serialize)]
pub struct StructJson {
    name: String,
    offsets: Vec<OffsetJson>,
    strides: Vec<crate::CarriedStride>,
}

#[derive(Serialize)]
struct OffsetJson {
    old: u32,
    new: Option<u32>,
    width: u8,
    status: &'static str,
    evidence: String,
}

impl StructJson {
    pub fn of(name: &str, offsets: &Offsets) -> Self {
        let used = offsets.used.iter().map(|own| OffsetJson {
            old: own.old,
            new: own.new,
            width: own.width,
            status: own.status.name(),
            evidence: own.evidence.clone(),
        });
        Self { name: name.into(), offsets: used.collect(), strides: offsets.strides.clone() }
    }
}
