//! The variables and tables of two builds, compared with their pointers moved.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use sameframe_formats::SymbolKind;
use sameframe_harness::Run;
use sameframe_machine::Address;
use sameframe_oracle::Oracle;

use super::mapping::{Mapping, Shared};
use super::pair::{word_of, words_over};

fn variables(mapping: &Mapping) -> impl Iterator<Item = &Shared> {
    mapping
        .shared
        .iter()
        .filter(|own| own.kind != SymbolKind::Function && mapping.is_ram(own.own.start))
}

/// The addresses at which two copies of a variable differ, outside the words that `is_same` excuses.
fn differing_bytes<'a>(
    oracle: &'a Oracle,
    start: Address,
    [a, b]: &'a [Vec<u8>; 2],
    is_same: impl Fn(u32, u32) -> bool + 'a,
) -> impl Iterator<Item = Address> + 'a {
    let word = move |bytes: &[u8], at: Address| {
        Some(word_of(oracle, *bytes.get(at.checked_sub(start)? as usize..)?.first_chunk()?))
    };
    let offsets = (0..if a == b { 0 } else { a.len() }).filter(|&offset| a[offset] != b[offset]);
    offsets.map(move |offset| start + offset as u32).filter(move |&at| {
        !words_over(oracle, at)
            .any(|at| word(a, at).zip(word(b, at)).is_some_and(|(a, b)| is_same(a, b)))
    })
}

/// Adds the variables that differ now to `known`, and gives the first that was not there.
pub(super) fn newly_differing(
    mapping: &Mapping,
    ours: &Oracle,
    theirs: &Oracle,
    known: &mut HashSet<Address>,
) -> Option<String> {
    let (mut first, mut bytes) = (None, [Vec::new(), Vec::new()]);
    for symbol in variables(mapping) {
        let (start, length) = (symbol.own.start, symbol.own.len().min(symbol.other.len()));
        if known.contains(&start) {
            continue;
        }
        bytes.iter_mut().for_each(|own| own.resize(length, 0));
        let read = ours
            .read_bytes(start, &mut bytes[0])
            .and(theirs.read_bytes(symbol.other.start, &mut bytes[1]));
        if read.is_ok()
            && differing_bytes(ours, start, &bytes, |a, b| mapping.is_same(a, b)).next().is_some()
        {
            known.insert(start);
            first.get_or_insert_with(|| symbol.name.clone());
        }
    }
    first
}

/// Where the two files load different values. Each call is given the original's data, so no call shows this.
#[derive(Default)]
pub(super) struct FileData {
    /// Each such byte, with the original's value and the index of its variable's name.
    bytes: BTreeMap<Address, (u8, usize)>,
    names: Vec<String>,
    read: BTreeSet<usize>,
}

impl FileData {
    pub fn compare(mapping: &Mapping, oracle: &Oracle) -> Self {
        let mut data = Self::default();
        let is_same = |a, b| mapping.is_same(a, b) || mapping.are_unnamed_addresses(a, b);
        for symbol in variables(mapping) {
            let Some(bytes) = mapping.initial_bytes(symbol) else { continue };
            let (start, index) = (symbol.own.start, data.names.len());
            let differing = differing_bytes(oracle, start, &bytes, is_same);
            data.bytes.extend(differing.map(|at| (at, (bytes[0][(at - start) as usize], index))));
            data.names.push(symbol.name.clone());
        }
        data
    }

    /// To be shown what each of the original's calls reads.
    pub fn note_reads(&mut self, reads: &[Run]) {
        for (start, bytes) in reads {
            let inside = self.bytes.range(*start..start.saturating_add(bytes.len() as u32));
            let unchanged =
                inside.filter(|&(at, &(value, _))| bytes[(at - start) as usize] == value);
            self.read.extend(unchanged.map(|(_, &(_, index))| index));
        }
    }

    /// The variables in which a call has read such a byte.
    pub fn read_names(&self) -> Vec<String> {
        self.read.iter().map(|&index| self.names[index].clone()).collect()
    }
}
