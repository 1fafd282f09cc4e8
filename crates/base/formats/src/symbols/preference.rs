//! Which of an address's names to show.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Symbol, SymbolKind};

/// Prefixes of names that a tool made up.
const MADE_UP: [&str; 11] =
    ["__", ".", "$", "@", "FUN_", "DAT_", "LAB_", "D_", "func_", "sub_", "loc"];
/// What linker scripts call the edges of sections.
const SECTION_EDGES: [&str; 7] = ["_etext", "_edata", "_end", "_ftext", "_fdata", "_fbss", "_gp"];

impl Symbol {
    /// Less is better. `uses` is how often the source mentions it.
    pub(super) fn rank(&self, uses: u32) -> impl Ord + use<> {
        (
            self.overlay.is_some(),
            self.size.is_none(),
            marks_an_end(&self.name),
            MADE_UP.iter().any(|prefix| self.name.starts_with(prefix)),
            self.kind != SymbolKind::Function,
            self.name.contains('.'),
            Reverse(uses),
            self.kind,
        )
    }

    /// For a label that a converter of PsyQ's libraries left inside their code, such as
    /// `$libgte/cor_01.rel.text@000000ac`: how far it is into its object file.
    pub fn offset_in_library_object(&self) -> Option<u32> {
        let (_, offset) = self.name.strip_prefix('$')?.rsplit_once(".text@")?;
        u32::from_str_radix(offset, 16).ok()
    }
}

/// `buffer_end`, `Buffer_End_Padded` and `TableEnd` name what is before them. `EndSonic` does not.
fn marks_an_end(name: &str) -> bool {
    let has_word = |word: &str| {
        name.match_indices(word).any(|(at, _)| {
            at > 0 && !name[at + word.len()..].starts_with(|c: char| c.is_ascii_lowercase())
        })
    };
    ["_end", "_END", "End"].into_iter().any(has_word) || SECTION_EDGES.contains(&name)
}

/// Masked addresses with the indexes of their symbols: sorted, and the best name for an address last.
pub(super) fn by_address<'a>(
    symbols: &[Symbol],
    address_mask: u32,
    listings: impl Iterator<Item = &'a str>,
) -> Vec<(u32, usize)> {
    let placed = symbols.iter().enumerate().filter(|(_, s)| s.kind != SymbolKind::Constant);
    let mut sorted: Vec<_> = placed.map(|(index, s)| (s.address & address_mask, index)).collect();
    sorted.sort_unstable();
    let rivals = sorted.chunk_by(|a, b| a.0 == b.0).filter(|names| names.len() > 1).flatten();
    let mut uses = rivals.map(|&(_, index)| (symbols[index].name.as_str(), 0)).collect();
    listings.for_each(|listing| count_uses(listing, &mut uses));
    for names in sorted.chunk_by_mut(|a, b| a.0 == b.0).filter(|names| names.len() > 1) {
        names.sort_by_cached_key(|&(_, index)| {
            let symbol = &symbols[index];
            Reverse((symbol.rank(uses[symbol.name.as_str()]), index))
        });
    }
    drop_inner_labels(&mut sorted, symbols);
    sorted
}

fn count_uses(listing: &str, uses: &mut HashMap<&str, u32>) {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for line in listing.lines() {
        let code = line.split(';').next().unwrap_or_default();
        let words = code.split(|c| !is_name(c));
        for word in words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())) {
            if let Some(count) = uses.get_mut(word) {
                *count += 1;
            }
        }
    }
}

/// A library's own label is kept only where nothing before it in its object file has a name.
fn drop_inner_labels(sorted: &mut Vec<(u32, usize)>, symbols: &[Symbol]) {
    let mut last_named = None;
    sorted.retain(|&(address, index)| {
        let object = symbols[index].offset_in_library_object().map(|at| address.saturating_sub(at));
        let is_inner = object.is_some_and(|start| last_named >= Some(start));
        if !is_inner {
            last_named = Some(address);
        }
        !is_inner
    });
}
