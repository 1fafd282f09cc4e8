//! Two versions of a routine, an instruction to a row.

use std::collections::HashSet;

use sameframe_formats::Symbols;
use sameframe_machine::Address;

use crate::Carry;
use crate::body::Line;
use crate::build::Build;

/// How a row's two sides differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Only in where the same things are.
    Same,
    /// In a register, a constant or a target.
    Edited,
    /// The new build lacks the instruction.
    Removed,
    /// The old build lacks it.
    Added,
}

/// An instruction and its counterpart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// How they differ.
    pub change: Change,
    /// The old address and disassembly.
    pub old: Option<(Address, String)>,
    /// The new, with the names that were carried.
    pub new: Option<(Address, String)>,
}

impl Carry {
    /// The routine that holds `old` beside its new version; `None` if it has none.
    pub fn side_by_side(&self, old: Address) -> Option<Vec<Row>> {
        let at = self.old.program.canonical(old);
        let mut holders =
            self.old.entered_at(at).into_iter().chain(self.old.holding(at).map(|(index, _)| index));
        let (index, pair) =
            holders.find_map(|index| Some((index, self.findings.pairs[index].as_ref()?)))?;
        let (a, b) = (&self.old.bodies[index].lines, &self.new.bodies[pair.new].lines);
        let new_symbols = self.new_symbols();
        let old_cell = |i: usize| Some(cell(&self.old, &self.symbols, &a[i]));
        let new_cell = |j: usize| Some(cell(&self.new, &new_symbols, &b[j]));
        let unchanged: HashSet<_> = self.unchanged_lines(index, pair).collect();

        let mut rows = Vec::new();
        let mut next = (0, 0);
        for &(i, j) in pair.alignment.iter().chain([&(a.len(), b.len())]) {
            rows.extend((next.0..i).map(|i| Row {
                change: Change::Removed,
                old: old_cell(i),
                new: None,
            }));
            rows.extend((next.1..j).map(|j| Row {
                change: Change::Added,
                old: None,
                new: new_cell(j),
            }));
            if i < a.len() {
                let change =
                    if unchanged.contains(&(i, j)) { Change::Same } else { Change::Edited };
                rows.push(Row { change, old: old_cell(i), new: new_cell(j) });
            }
            next = (i + 1, j + 1);
        }
        Some(rows)
    }
}

fn cell(build: &Build, symbols: &Symbols, line: &Line) -> (Address, String) {
    let mut text = build.program.text(line.address, &|at| symbols.describe(at));
    // MIPS makes an address in halves, which its disassembly cannot name.
    let unnamed =
        line.uses.iter().filter_map(|it| symbols.describe(it.to)).find(|name| !text.contains(name));
    if let Some(name) = unnamed {
        text += &format!("  ; {name}");
    }
    (line.address, text)
}
