//! Finds one version's functions and data in another that has no symbols.
//!
//! Routines are paired by their code with addresses masked, by calls, references, text and order, and
//! data by what uses it, by its bytes and by its neighbours. A wrong answer is far worse than none, so
//! whatever the evidence does not single out is [`Status::Ambiguous`] or [`Status::Missing`].
//!
//! Left out: code that is packed in the file, and builds for different processors.

mod align;
mod answer;
mod body;
mod build;
mod contents;
mod data;
mod entries;
mod idioms;
mod inside;
mod likeness;
mod links;
mod memory;
mod offsets;
mod overlooked;
pub mod report;
mod routines;
mod search;
mod side_by_side;
mod verdict;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_formats::{Error, Result, Symbol, SymbolKind, Symbols};
use sameframe_machine::Address;

pub use answer::{Answer, CarriedSymbol, Kind, Status};
pub use offsets::{CarriedOffset, CarriedStride, Offsets};
pub use side_by_side::{Change, Row};

use build::Build;
use data::Object;
use search::Findings;

/// Data of unknown size is compared up to the next symbol, or this far.
const MAX_UNSIZED_BYTES: u32 = 0x1000;

/// Two builds, matched.
pub struct Carry {
    old: Build,
    new: Build,
    symbols: Symbols,
    objects: Vec<Object>,
    findings: Findings,
    /// Worked out when an offset or a variable is first asked for.
    structs: std::sync::OnceLock<offsets::Structs>,
}

impl Carry {
    /// Matches two programs. `symbols` are `old`'s.
    pub fn new(old: &Program, symbols: &Symbols, new: &Program) -> Result<Self> {
        let (from, to) = (old.isa().kind(), new.isa().kind());
        if from != to {
            return Err(Error::new(format!(
                "the new version is for the {to:?} and the old for the {from:?}"
            ))
            .with_hint("symbols can be carried only between builds for one processor"));
        }
        let mut symbols = symbols.clone();
        symbols.set_address_mask(old.cpu().physical_mask);
        let upper_halves = memory::upper_halves([old, new]);
        let addresses: Symbols =
            symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Constant).cloned().collect();
        let hints = Hints::from_symbols(&addresses);
        let old = Build::new(&CodeMap::recover(old, &hints), &hints.routines, &upper_halves);
        let objects = objects(&old, &addresses);
        let (new, findings) = search::search_program(&old, &objects, new, &upper_halves);
        Ok(Self { old, new, symbols, objects, findings, structs: Default::default() })
    }

    /// The old build's symbols.
    pub fn old_symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// An answer for each symbol but the constants, in their order.
    pub fn symbols(&self) -> Vec<CarriedSymbol> {
        let addresses = self.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Constant);
        addresses.map(|symbol| self.symbol(symbol)).collect()
    }

    fn symbol(&self, symbol: &Symbol) -> CarriedSymbol {
        let at = self.old.program.canonical(symbol.address);
        let is_code = symbol.kind == SymbolKind::Function || names_code(&self.old, symbol);
        let answer =
            if names_code(&self.old, symbol) { self.code_answer(at) } else { self.data_answer(at) };
        CarriedSymbol {
            old: symbol.clone(),
            kind: if is_code { Kind::Function } else { Kind::Data },
            answer: self.in_mirror_of(symbol.address, answer),
        }
    }

    /// The symbols that were found, at their new addresses, and the constants as they are.
    pub fn new_symbols(&self) -> Symbols {
        let carry = |symbol: &Symbol| {
            if symbol.kind == SymbolKind::Constant {
                return Some(symbol.clone());
            }
            let answer = self.symbol(symbol).answer;
            let size = if answer.status == Status::Same {
                symbol.size
            } else {
                symbol.size.and(answer.size)
            };
            Some(Symbol { address: answer.new?, size, rom_offset: None, ..symbol.clone() })
        };
        let mut symbols: Symbols = self.symbols.iter().filter_map(carry).collect();
        symbols.set_address_mask(self.new.program.cpu().physical_mask);
        symbols
    }

    /// Carries any address: of a routine, of an instruction inside one, or in data.
    pub fn address(&self, old: Address) -> Answer {
        let at = self.old.program.canonical(old);
        let answer = if self.old.is_code(at) { self.code_answer(at) } else { self.data_answer(at) };
        self.in_mirror_of(old, answer)
    }

    /// Spells an answer as the question was, such as `0xFFFFB000` for the 68000's `0xFFB000`.
    fn in_mirror_of(&self, old: Address, mut answer: Answer) -> Answer {
        let mirror = old.wrapping_sub(self.old.program.canonical(old));
        for at in answer.new.iter_mut().chain(&mut answer.candidates) {
            *at = at.wrapping_add(mirror);
        }
        answer
    }
}

fn names_code(old: &Build, symbol: &Symbol) -> bool {
    let at = old.program.canonical(symbol.address);
    let starts_a_line = |(body, line): (usize, usize)| old.bodies[body].lines[line].address == at;
    symbol.kind != SymbolKind::Data && old.holding(at).any(starts_a_line)
}

/// What the symbols name besides code, by address.
fn objects(old: &Build, symbols: &Symbols) -> Vec<Object> {
    let at = |symbol: &Symbol| old.program.canonical(symbol.address);
    let mut starts: Vec<_> =
        symbols.iter().map(at).chain(old.bodies.iter().map(|body| body.entry)).collect();
    starts.sort_unstable();
    let object = |symbol: &Symbol| {
        let address = at(symbol);
        let next = starts.get(starts.partition_point(|&start| start <= address));
        let to_next = next.map_or(4, |next| (next - address).min(MAX_UNSIZED_BYTES));
        Object { address, extent: symbol.size.unwrap_or(to_next), is_sized: symbol.size.is_some() }
    };
    let mut objects: Vec<_> =
        symbols.iter().filter(|symbol| !names_code(old, symbol)).map(object).collect();
    objects
        .sort_by_key(|object| (object.address, !object.is_sized, std::cmp::Reverse(object.extent)));
    objects.dedup_by_key(|object| object.address);
    objects
}
