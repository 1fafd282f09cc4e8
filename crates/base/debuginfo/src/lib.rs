//! Types and source lines, from DWARF 1 to 5, stabs, a PsyQ `.SYM` or an AS listing.
//!
//! Each reader turns its format into a [`Catalogue`](catalogue::Catalogue) of declarations and a
//! [`LineTable`](lines::LineTable). Neither is read until it is asked for, and a declaration is laid
//! out as a [`Type`] only when it is named.

mod as_listing;
mod catalogue;
mod dwarf;
mod dwarf1;
mod elf;
mod layout;
mod lines;
mod member;
mod psyq;
mod stabs;

use std::sync::OnceLock;

use sameframe_formats::debug::{Contents, DebugFile};
use sameframe_formats::{Error, Result, Symbol, Symbols};
use sameframe_types::Type;

use catalogue::{Catalogue, Global};
use layout::{Layout, Target};
use lines::LineTable;
pub use lines::SourceLine;

/// What a game's symbol files say besides names.
pub struct DebugInfo {
    files: Vec<File>,
    address_mask: u32,
    target: Target,
}

struct File {
    source: DebugFile,
    types: OnceLock<Layout>,
    lines: OnceLock<LineTable>,
}

impl DebugInfo {
    /// Reads nothing yet. `max_alignment` is that of the console's compilers.
    pub fn new(symbols: &Symbols, is_big_endian: bool, max_alignment: u32) -> Self {
        let unread = |source: &DebugFile| File {
            source: source.clone(),
            types: OnceLock::new(),
            lines: OnceLock::new(),
        };
        Self {
            files: symbols.debug_files().iter().map(unread).collect(),
            address_mask: symbols.address_mask(),
            target: Target { is_big_endian, max_alignment },
        }
    }

    /// The type called `Toy`, `struct Toy` or `game::Toy`. It is an error if it cannot be laid out,
    /// or if it may have been in a part of a file that is damaged.
    pub fn type_named(&self, name: &str) -> Result<Option<Type>> {
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        self.first_found(|types| types.named(&name))
    }

    /// Every name that [`Self::type_named`] knows without `struct` and the like, in order.
    pub fn type_names(&self) -> Vec<&str> {
        let mut names: Vec<_> =
            self.files.iter().flat_map(|file| self.types(file).catalogue.type_names()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The type of the variable that a symbol names.
    pub fn type_of(&self, symbol: &Symbol) -> Result<Option<Type>> {
        self.first_found(|types| {
            let global = types.catalogue.global_of(symbol, self.address_mask);
            global.map(|global| types.of_global(global, symbol.size)).transpose()
        })
    }

    /// `toys[3].pos.x`, for `length` bytes that are `offset` past a symbol and in a variable of known
    /// type. It names the smallest part that holds them all.
    pub fn member_name(&self, symbol: &Symbol, offset: u32, length: u32) -> Option<String> {
        let address = symbol.address.wrapping_add(offset) & self.address_mask;
        self.files.iter().filter(|file| file.may_describe(symbol.overlay.as_deref())).find_map(
            |file| {
                let types = self.types(file);
                let path = |global: &Global, size, offset| {
                    let ty = types.of_global(global, size).ok()?;
                    member::path(&ty, offset, length, self.target.is_big_endian)
                };
                let own = types.catalogue.global_of(symbol, self.address_mask);
                if let Some(path) = own.and_then(|global| path(global, symbol.size, offset)) {
                    return Some(symbol.display_name().into_owned() + &path);
                }
                // Overlays share addresses, so only a name can say which variable is there.
                let (start, global) =
                    types.catalogue.global_before(address).filter(|_| symbol.overlay.is_none())?;
                Some(global.name.clone() + &path(global, None, address - start)?)
            },
        )
    }

    /// The line that the code at `address` came from. `overlay` is the one that is there, if known.
    pub fn source_line(&self, address: u32, overlay: Option<&str>) -> Option<SourceLine> {
        let mut files = self.files.iter().filter(|file| file.may_describe(overlay));
        files.find_map(|file| self.lines(file).at(address & self.address_mask, overlay))
    }

    /// The damage in what has been read so far.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for file in &self.files {
            let of_types = file.types.get().and_then(|types| types.catalogue.damage.as_ref());
            let of_lines = file.lines.get().and_then(|lines| lines.damage.as_ref());
            let damage = of_types.into_iter().chain(of_lines);
            warnings.extend(damage.map(|error| file.blame(error.clone()).to_string()));
        }
        warnings.dedup();
        warnings
    }

    fn first_found(&self, find: impl Fn(&Layout) -> Result<Option<Type>>) -> Result<Option<Type>> {
        let mut damage = None;
        for file in &self.files {
            let types = self.types(file);
            if let Some(found) = find(types).map_err(|error| file.blame(error))? {
                return Ok(Some(found));
            }
            damage = damage.or_else(|| Some(file.blame(types.catalogue.damage.clone()?)));
        }
        damage.map_or(Ok(None), Err)
    }

    fn types<'a>(&self, file: &'a File) -> &'a Layout {
        file.types.get_or_init(|| {
            let catalogue = match &*file.source.contents {
                Contents::Elf(bytes) => elf::read_types(bytes),
                Contents::PsyqSym(bytes) => psyq::read_types(bytes),
                Contents::AsListing(text) => as_listing::read_types(text),
                Contents::Asm68kListing(_) => Catalogue::new(as_listing::place),
            };
            Layout::new(catalogue.indexed(self.address_mask), self.target)
        })
    }

    fn lines<'a>(&self, file: &'a File) -> &'a LineTable {
        file.lines.get_or_init(|| {
            let table = match &*file.source.contents {
                Contents::Elf(bytes) => elf::read_lines(bytes),
                Contents::PsyqSym(bytes) => psyq::read_lines(bytes),
                Contents::AsListing(text) => as_listing::read_lines(text),
                Contents::Asm68kListing(_) => LineTable::default(),
            };
            table.indexed(self.address_mask)
        })
    }
}

impl File {
    fn may_describe(&self, overlay: Option<&str>) -> bool {
        self.source.overlay.is_none() || self.source.overlay.as_deref() == overlay
    }

    fn blame(&self, error: Error) -> Error {
        error.in_file(&self.source.path)
    }
}

/// A name from a file, safe to print on a terminal.
fn printable(name: &str) -> String {
    const MAX_CHARS: usize = 1024;
    name.chars().take(MAX_CHARS).map(|c| if c.is_control() { '?' } else { c }).collect()
}
