//! Types, members' names and lines, read from each format.

mod as_listing;
mod damage;
mod dwarf;
mod psyq;

use sameframe_debuginfo::DebugInfo;
use sameframe_formats::Symbols;
use sameframe_types::Type;

struct Opened {
    symbols: Symbols,
    info: DebugInfo,
}

impl Opened {
    fn new(file: &[u8], is_big_endian: bool) -> sameframe_formats::Result<Self> {
        let symbols = Symbols::from_bytes("game.dbg", file)?;
        let info = DebugInfo::new(&symbols, is_big_endian, if is_big_endian { 2 } else { 8 });
        Ok(Self { symbols, info })
    }

    #[track_caller]
    fn named(&self, name: &str) -> Type {
        self.info.type_named(name).unwrap().unwrap()
    }

    /// The name of `length` bytes that are `offset` past a symbol.
    #[track_caller]
    fn member(&self, symbol: &str, offset: u32, length: u32) -> String {
        let address = self.symbols.lookup(symbol).unwrap().address + offset;
        let (symbol, offset) = self.symbols.locate(address).unwrap();
        self.info.member_name(symbol, offset, length).unwrap_or_default()
    }

    fn line(&self, address: u32) -> String {
        self.info.source_line(address, None).map(|line| line.to_string()).unwrap_or_default()
    }
}

/// Each number as `path:type@offset`.
fn layout(ty: &Type) -> String {
    let leaves = ty.leaves().into_iter().enumerate();
    let leaves = leaves.map(|(index, leaf)| {
        format!("{}:{}@{}", ty.path_of(index), leaf.number.primitive.name(), leaf.offset)
    });
    leaves.collect::<Vec<_>>().join(" ")
}

/// Each number of a value as `path=value`.
fn values(ty: &Type, bytes: &[u8], is_big_endian: bool) -> String {
    let leaves = ty.leaves().into_iter().enumerate().map(|(index, leaf)| {
        let word = leaf.number.primitive.read(&bytes[leaf.offset as usize..], is_big_endian);
        format!("{}={}", ty.path_of(index), leaf.number.show(leaf.number.value(word)))
    });
    leaves.collect::<Vec<_>>().join(" ")
}
