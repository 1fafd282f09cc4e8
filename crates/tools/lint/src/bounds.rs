//! Where buffers and tables begin and end, as far as symbols and types say.

use std::collections::BTreeMap;
use std::ops::Range;

use sameframe_debuginfo::DebugInfo;
use sameframe_formats::{Symbol, SymbolKind, Symbols};
use sameframe_machine::Address;

/// How many symbols back to look for a sized one that holds an address.
const LOOK_BACK: usize = 16;
/// The alignment of a type's members changes its size by less than matters here.
const MAX_ALIGNMENT: u32 = 4;

/// A buffer or table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Extent {
    pub span: Range<Address>,
    /// A size, a type or a label such as `buffer_end` gives its end, and not just the next name.
    pub is_declared: bool,
}

pub(crate) struct Bounds<'a> {
    symbols: &'a Symbols,
    types: DebugInfo,
    by_address: BTreeMap<Address, Vec<&'a Symbol>>,
}

impl<'a> Bounds<'a> {
    pub fn new(
        symbols: &'a Symbols,
        is_big_endian: bool,
        canonical: impl Fn(Address) -> Address,
    ) -> Self {
        let mut by_address = BTreeMap::<_, Vec<_>>::new();
        // Overlays share addresses, so theirs bound nothing for sure.
        for symbol in symbols.iter().filter(|it| it.kind != SymbolKind::Constant) {
            if symbol.overlay.is_none() {
                by_address.entry(canonical(symbol.address)).or_default().push(symbol);
            }
        }
        Self { symbols, types: DebugInfo::new(symbols, is_big_endian, MAX_ALIGNMENT), by_address }
    }

    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// Whether a symbol names just this address.
    pub fn is_named(&self, at: Address) -> bool {
        self.by_address.contains_key(&at)
    }

    /// Whether a symbol there says that something ends.
    pub fn is_an_end(&self, at: Address) -> bool {
        let ends = |symbol: &&Symbol| symbol.name.to_ascii_lowercase().ends_with("_end");
        self.by_address.get(&at).is_some_and(|symbols| symbols.iter().any(ends))
    }

    fn declared_size(&self, symbol: &Symbol) -> Option<u32> {
        let by_type = || Some(self.types.type_of(symbol).ok()??.size());
        let by_label = || {
            let end = self.symbols.all_named(&format!("{}_end", symbol.name));
            let size = end.first()?.address.wrapping_sub(symbol.address);
            Some(size & self.symbols.address_mask()).filter(|&size| size < 1 << 22)
        };
        let size = symbol.size.filter(|&size| size > 0).or_else(by_label).or_else(by_type);
        size.filter(|&size| size > 0 && symbol.kind != SymbolKind::Function)
    }

    /// The largest declared thing that holds `at`, or else the data that a symbol starts just there.
    pub fn extent(&self, at: Address) -> Option<Extent> {
        let declared =
            self.by_address.range(..=at).rev().take(LOOK_BACK).flat_map(|(&start, all)| {
                let sizes = all.iter().filter_map(|symbol| self.declared_size(symbol));
                sizes.map(move |size| start..start.saturating_add(size))
            });
        if let Some(span) = declared.filter(|span| span.contains(&at)).max_by_key(|it| it.len()) {
            return Some(Extent { span, is_declared: true });
        }
        self.by_address.get(&at)?.iter().find(|symbol| symbol.kind == SymbolKind::Data)?;
        let (&end, _) = self.by_address.range(at.checked_add(1)?..).next()?;
        Some(Extent { span: at..end, is_declared: false })
    }
}
