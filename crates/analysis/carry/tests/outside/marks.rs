//! Marks answers against the new build's true symbols.

use std::collections::HashMap;
use std::fmt;

use sameframe_carry::{Carry, Kind};
use sameframe_formats::{SymbolKind, Symbols};

#[derive(Clone, Copy, Default)]
struct Count {
    /// Names that both builds have.
    shared: usize,
    right: usize,
    /// Shared names that were put elsewhere.
    misplaced: usize,
    /// Names that the new build lacks, and that were placed all the same.
    invented: usize,
}

#[derive(Default)]
pub struct Marks {
    functions: Count,
    data: Count,
    wrong: Vec<String>,
}

/// A disassembler's `loc_1A2B` or a compiler's `table.3` is not the same thing in another build.
fn is_made_up(name: &str, address: u32) -> bool {
    let numbered = |separator, radix| {
        name.rsplit_once(separator).and_then(|(_, it)| u32::from_str_radix(it, radix).ok())
    };
    let is_an_address =
        numbered('_', 16).is_some_and(|it| it >= 0x200 && name.len() > 7 || it == address & 0xFFFF);
    is_an_address || numbered('.', 10).is_some()
}

impl Marks {
    pub fn new(carry: &Carry, truth: &Symbols) -> Self {
        let mut true_places = HashMap::<_, Vec<_>>::new();
        for symbol in truth.iter().filter(|symbol| symbol.kind != SymbolKind::Constant) {
            // GCC names its specialised copies of a function `name.isra.0` and the like.
            let stem = symbol.name.split('.').next().filter(|_| truth.format() == "elf");
            true_places.entry(stem.unwrap_or(&symbol.name)).or_default().push(symbol.address);
        }
        // A linker's table is complete. A disassembly may know a routine under another name.
        let is_complete = truth.format() == "elf";
        let mut marks = Self::default();
        for symbol in carry.symbols() {
            let (name, answer) = (&symbol.old.name, &symbol.answer);
            let is_marked = if is_complete {
                symbol.old.kind != SymbolKind::Label && !name.contains('.')
            } else {
                !is_made_up(name, symbol.old.address)
            };
            if !is_marked {
                continue;
            }
            let count =
                if symbol.kind == Kind::Function { &mut marks.functions } else { &mut marks.data };
            let places = true_places.get(name.as_str());
            count.shared += usize::from(places.is_some());
            let Some(new) = answer.new else { continue };
            match places {
                Some(places) if places.iter().any(|at| (at ^ new) & 0xFF_FFFF == 0) => {
                    count.right += 1;
                    continue;
                }
                Some(_) => count.misplaced += 1,
                None if is_complete => count.invented += 1,
                None => continue,
            }
            let there = truth.describe(new).unwrap_or_default();
            marks.wrong.push(format!(
                "{name} was put at {new:#x} {there}, not {places:x?}: {}",
                answer.evidence
            ));
        }
        marks
    }

    pub fn add(&mut self, other: Self) {
        for (total, count) in [(&mut self.functions, other.functions), (&mut self.data, other.data)]
        {
            total.shared += count.shared;
            total.right += count.right;
            total.misplaced += count.misplaced;
            total.invented += count.invented;
        }
        self.wrong.extend(other.wrong);
    }

    fn share_wrong(&self) -> f64 {
        self.wrong.len() as f64 / (self.wrong.len() + self.functions.right + self.data.right) as f64
    }

    /// The least shares of functions and data placed rightly, and the share of answers to stay under.
    pub fn require(&self, functions: f64, data: f64, wrong: f64) {
        self.wrong.iter().for_each(|answer| println!("wrong: {answer}"));
        assert!(self.functions.placed() >= functions && self.data.placed() >= data, "{self}");
        assert!(self.share_wrong() < wrong, "{self}");
    }
}

impl Count {
    fn placed(self) -> f64 {
        self.right as f64 / self.shared as f64
    }
}

impl fmt::Display for Marks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, count) in [("functions", self.functions), ("data", self.data)] {
            let Count { shared, right, misplaced, invented } = count;
            let percent = 100.0 * count.placed();
            write!(
                f,
                "{name} {right}/{shared} ({percent:.1}%), {misplaced} misplaced, {invented} invented; "
            )?;
        }
        write!(f, "{:.2}% of answers wrong", 100.0 * self.share_wrong())
    }
}
