//! Where each of one build's variables and functions lies in another, by their names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use sameframe_formats::{Content, Symbol, SymbolKind};
use sameframe_machine::{Address, Region, RegionKind};
use sameframe_oracle::Tooling;
use sameframe_scenario::Session;

/// A symbol with no size reaches to the next, or this far.
const MAX_UNSIZED_BYTES: u32 = 0x1_0000;
/// This much of an unnamed constant is looked for in the other build.
const MAX_TEXT_BYTES: usize = 256;
/// A cartridge starts at 0, and the small numbers that would point into its header are only numbers.
const LOWEST_CONSTANT: Address = 0x200;

/// A symbol that both builds have.
#[derive(Clone, Debug)]
pub(super) struct Shared {
    pub name: String,
    pub kind: SymbolKind,
    /// Canonical.
    pub own: Range<Address>,
    pub other: Range<Address>,
}

/// What a game's file loads.
#[derive(Clone, Default)]
struct Image(Vec<(Range<Address>, Arc<[u8]>)>);

impl Image {
    fn of(session: &Session) -> Self {
        let at = |start: Address, length: u32| {
            let start = session.oracle().machine().canonical(start);
            start..start.saturating_add(length)
        };
        Self(match &session.original().game.content {
            Content::Elf(elf) => elf
                .segments
                .iter()
                .map(|own| (at(own.address, own.memory_size), own.data.clone()))
                .collect(),
            Content::PsExe(exe) => {
                vec![(at(exe.load_address, exe.text.len() as u32), exe.text.clone())]
            }
            _ => Vec::new(),
        })
    }

    /// The file's bytes from there on. They are none where memory is only cleared.
    fn from(&self, at: Address) -> Option<&[u8]> {
        let (range, bytes) = self.0.iter().find(|(range, _)| range.contains(&at))?;
        Some(bytes.get((at - range.start) as usize..).unwrap_or_default())
    }

    /// With its terminator.
    fn text(&self, at: Address) -> Option<&[u8]> {
        let bytes = self.from(at)?;
        let length = bytes.iter().take(MAX_TEXT_BYTES).position(|&byte| byte == 0);
        bytes.get(..length.map_or(MAX_TEXT_BYTES, |length| length + 1))
    }

    fn find(&self, text: &[u8]) -> Option<Address> {
        self.0.iter().find_map(|(range, bytes)| {
            Some(range.start + bytes.windows(text.len()).position(|own| own == text)? as u32)
        })
    }
}

pub(super) struct Mapping {
    /// By their own addresses.
    pub shared: Vec<Shared>,
    /// Nothing has moved.
    is_identity: bool,
    images: [Image; 2],
    regions: Vec<Region>,
    /// Of its own symbols' addresses, as they are written.
    upper_halves: HashSet<u32>,
}

/// Each name's extents, in order. Source files may have statics of one name.
fn extents(session: &Session) -> BTreeMap<String, Vec<(SymbolKind, Range<Address>)>> {
    let machine = session.oracle().machine();
    let start = |symbol: &Symbol| machine.canonical(symbol.address);
    let symbols = || {
        session
            .original()
            .symbols
            .iter()
            .filter(|own| own.kind != SymbolKind::Constant && own.overlay.is_none())
    };
    let size = |symbol: &Symbol| symbol.size.filter(|&size| size > 0);
    let sized: BTreeMap<_, _> =
        symbols().filter_map(|own| Some((start(own), size(own)?))).collect();
    let mut starts: Vec<_> = symbols().map(start).collect();
    starts.sort_unstable();
    let mut extents = BTreeMap::<_, Vec<_>>::new();
    for symbol in symbols() {
        let at = start(symbol);
        let is_inside = sized.range(..=at).next_back().is_some_and(|(own, size)| at - own < *size);
        // The linker's own marks, such as `_end`, name no variable.
        let is_mark =
            !sized.is_empty() && symbol.name.starts_with('_') && symbol.kind == SymbolKind::Label;
        let next = starts.get(starts.partition_point(|&own| own <= at));
        let length = match size(symbol) {
            Some(size) => size,
            None if is_inside || is_mark => continue,
            None => next.map_or(4, |next| (next - at).min(MAX_UNSIZED_BYTES)),
        };
        // A compiler numbers a function's statics, each time in its own way.
        let name = match symbol.name.rsplit_once('.') {
            Some((name, number))
                if symbol.kind == SymbolKind::Data && number.parse::<u32>().is_ok() =>
            {
                name
            }
            _ => &symbol.name,
        };
        let known = extents.entry(name.into()).or_default();
        let extent = (symbol.kind, at..at.saturating_add(length));
        if known.iter().all(|(_, own): &(_, Range<_>)| own.start != at) {
            known.push(extent);
        }
    }
    extents
}

impl Mapping {
    pub fn between(own: &Session, other: &Session) -> Self {
        let (ours, theirs) = (extents(own), extents(other));
        let mut shared = Vec::new();
        for (name, ours) in ours {
            let Some(theirs) = theirs.get(&name) else { continue };
            // Namesakes are paired only where their sizes tell them apart.
            let only = |list: &[(SymbolKind, Range<Address>)], length: usize| {
                let mut alike =
                    list.iter().filter(|(_, own)| list.len() == 1 || own.len() == length);
                alike.next().filter(|_| alike.next().is_none()).map(|(_, range)| range.clone())
            };
            for (kind, own) in &ours {
                // A compiler's clone of a function takes other arguments than its name says.
                let is_clone = *kind == SymbolKind::Function && name.contains('.');
                if let (Some(_), Some(other), false) =
                    (only(&ours, own.len()), only(theirs, own.len()), is_clone)
                {
                    shared.push(Shared {
                        name: name.clone(),
                        kind: *kind,
                        own: own.clone(),
                        other,
                    });
                }
            }
        }
        shared.sort_by_key(|symbol| (symbol.own.start, symbol.kind));
        shared.dedup_by_key(|symbol| symbol.own.start);
        Self {
            is_identity: shared.iter().all(|symbol| symbol.own.start == symbol.other.start),
            shared,
            images: [own, other].map(Image::of),
            regions: own.oracle().machine().regions(),
            upper_halves: own.original().symbols.iter().map(|own| own.address >> 16).collect(),
        }
    }

    /// The symbols at which a call may begin, by their own addresses.
    pub fn entries(&self) -> HashMap<Address, &Shared> {
        let code = self.shared.iter().filter(|symbol| symbol.kind != SymbolKind::Data);
        code.map(|symbol| (symbol.own.start, symbol)).collect()
    }

    pub fn symbol_at(&self, at: Address) -> Option<&Shared> {
        let before = &self.shared[..self.shared.partition_point(|symbol| symbol.own.start <= at)];
        before.last().filter(|symbol| symbol.own.contains(&at))
    }

    pub fn is_ram(&self, at: Address) -> bool {
        self.regions.iter().any(|region| region.kind == RegionKind::Ram && region.contains(at))
    }

    /// Where the other build keeps this byte of the game's state. Code and unnamed constants are each
    /// build's own. The stack and the heap are where they are.
    pub fn place(&self, at: Address) -> Option<Address> {
        match self.symbol_at(at) {
            _ if !self.is_ram(at) => None,
            Some(symbol) if symbol.kind == SymbolKind::Function => None,
            _ if self.is_identity => Some(at),
            Some(symbol) => Some(symbol.other.start + (at - symbol.own.start))
                .filter(|at| symbol.other.contains(at)),
            None => self.images.iter().all(|image| image.from(at).is_none()).then_some(at),
        }
    }

    /// Whether a byte that has no place in the other build is still what the file says, so that the
    /// other build may be trusted to have its own.
    pub fn is_constant(&self, at: Address, value: u8) -> bool {
        !self.is_ram(at)
            || self.symbol_at(at).is_some_and(|symbol| symbol.kind == SymbolKind::Function)
            || self.images[0]
                .from(at)
                .is_some_and(|bytes| bytes.first().copied().unwrap_or(0) == value)
    }

    /// What the two files load into a shared variable or table. Memory that they only clear is zeros.
    pub fn initial_bytes(&self, symbol: &Shared) -> Option<[Vec<u8>; 2]> {
        let length = symbol.own.len().min(symbol.other.len());
        let padded =
            |bytes: &[u8]| bytes.iter().copied().chain(std::iter::repeat(0)).take(length).collect();
        let (own, other) =
            (self.images[0].from(symbol.own.start)?, self.images[1].from(symbol.other.start)?);
        (own.len() + other.len() > 0).then(|| [padded(own), padded(other)])
    }

    /// Whether two words are addresses in the two files, of things that no shared symbol names.
    pub fn are_unnamed_addresses(&self, own: u32, other: u32) -> bool {
        let is_unnamed = self
            .symbol_at(own)
            .is_none_or(|symbol| symbol.kind == SymbolKind::Function && own != symbol.own.start);
        is_unnamed
            && own.min(other) >= LOWEST_CONSTANT
            && self.images[0].from(own).is_some()
            && self.images[1].from(other).is_some()
    }

    /// The canonical address that a word would be, were it a pointer.
    pub fn address_in(&self, word: u32) -> Address {
        // The 68000's programs reach RAM through its highest mirror.
        let through_mirror = word & 0xFF_FFFF;
        if matches!(word >> 16, 0xFFFF | 0xE0FF)
            && through_mirror >> 16 == 0xFF
            && self.regions.iter().any(|region| region.start == 0xFF_0000)
        {
            through_mirror
        } else {
            word
        }
    }

    pub fn is_in_unused_mirror(&self, word: u32) -> bool {
        self.address_in(word) != word && !self.upper_halves.contains(&(word >> 16))
    }

    /// The other build's word for one that may be a pointer. With `is_end`, one that is at the start of a
    /// variable is taken for the end of the one before.
    pub fn pointer(&self, word: u32, is_end: bool) -> u32 {
        if self.is_identity {
            return word;
        }
        let at = self.address_in(word);
        let inside = self.symbol_at(at).and_then(|symbol| {
            let offset = at - symbol.own.start;
            (offset == 0 || symbol.kind != SymbolKind::Function)
                .then(|| symbol.other.start + offset)
        });
        let ending = self
            .symbol_at(at.wrapping_sub(1))
            .filter(|own| own.own.end == at && own.kind != SymbolKind::Function);
        let ending = ending.map(|symbol| symbol.other.end);
        let text = || {
            let is_unnamed = at >= LOWEST_CONSTANT && self.symbol_at(at).is_none();
            let text = self.images[0].text(at).filter(|_| is_unnamed)?;
            if self.images[1].text(at) == Some(text) { Some(at) } else { self.images[1].find(text) }
        };
        let moved = if is_end {
            ending.or(inside)
        } else {
            inside.or(ending.filter(|_| self.images[0].text(at).is_none_or(|text| text.len() < 2)))
        };
        moved.or_else(text).map_or(word, |moved| word.wrapping_sub(at).wrapping_add(moved))
    }

    /// Whether two words are one number, or point at one thing.
    pub fn is_same(&self, own: u32, other: u32) -> bool {
        let is_same_text = || {
            let text = self.images[0].text(own).filter(|_| self.symbol_at(own).is_none());
            own.min(other) >= LOWEST_CONSTANT
                && text.is_some()
                && text == self.images[1].text(other)
        };
        own == other
            || !self.is_identity
                && (is_same_text()
                    || [false, true].iter().any(|&is_end| self.pointer(own, is_end) == other))
    }
}
