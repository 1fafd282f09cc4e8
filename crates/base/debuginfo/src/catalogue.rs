//! The declarations of one file, in terms that fit every format. They refer to each other by [`Id`].

use std::collections::HashMap;

use sameframe_formats::{Error, Result, Symbol};

/// Types, members, enumerators and variables in one file.
const MAX_DECLARATIONS: usize = 8_000_000;

const KEYWORDS: [&str; 3] = ["struct", "union", "enum"];

/// Where in its file a declaration is, in the reader's own measure.
pub(crate) type Id = u64;

pub(crate) enum Node {
    Number {
        bytes: u64,
        kind: NumberKind,
    },
    Enumeration {
        bytes: u64,
        is_signed: bool,
        names: Vec<(i128, String)>,
    },
    Alias(Id),
    /// Only a name, such as `struct Toy`, which another part of the file may define.
    Declared(String),
    /// A length is `None` where it was left open, as in `int table[]`.
    Array {
        item: Id,
        lengths: Vec<Option<u64>>,
    },
    /// A struct, class or union.
    Record {
        bytes: u64,
        fields: Vec<Field>,
    },
    /// `void`, or a function.
    NotData,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Signed,
    Unsigned,
    Float,
    Pointer,
}

pub(crate) struct Field {
    /// `None` for a base class or an anonymous union, whose members count as the record's own.
    pub name: Option<String>,
    pub ty: Id,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub(crate) enum Position {
    Byte(u64),
    /// Bits count in the order of memory: from a byte's top one on a big-endian CPU.
    Bits {
        first: u64,
        count: u64,
    },
}

pub(crate) struct Global {
    pub name: String,
    /// Its name in the symbol table, where that is another.
    pub linkage_name: Option<String>,
    /// `None` if it is only declared, as variables that are defined in assembly are.
    pub address: Option<u32>,
    pub ty: Id,
}

pub(crate) struct Catalogue {
    pub nodes: HashMap<Id, Node>,
    /// The first part that could not be read.
    pub damage: Option<Error>,
    /// Tags have their keyword, as in `struct Toy`. Each source file may repeat a definition.
    types: HashMap<String, Vec<Id>>,
    /// The same, for C++ and local types without their scopes.
    unscoped_types: HashMap<String, Vec<Id>>,
    globals: Vec<Global>,
    globals_by_name: HashMap<String, Vec<usize>>,
    globals_by_address: Vec<(u32, usize)>,
    declarations: usize,
    place: fn(Id) -> String,
}

impl Catalogue {
    /// `place` puts an id into words.
    pub fn new(place: fn(Id) -> String) -> Self {
        Self {
            nodes: HashMap::new(),
            damage: None,
            types: HashMap::new(),
            unscoped_types: HashMap::new(),
            globals: Vec::new(),
            globals_by_name: HashMap::new(),
            globals_by_address: Vec::new(),
            declarations: 0,
            place,
        }
    }

    pub fn with_damage(self, damage: Option<Error>) -> Self {
        Self { damage, ..self }
    }

    pub fn error(&self, id: Id, cause: impl Into<String>) -> Error {
        Error::new(cause).at((self.place)(id))
    }

    /// Counts one more declaration towards the limit.
    pub fn count(&mut self, id: Id) -> Result<()> {
        self.declarations += 1;
        if self.declarations > MAX_DECLARATIONS {
            let cause = format!("the file has more than {MAX_DECLARATIONS} declarations");
            return Err(self.error(id, cause));
        }
        Ok(())
    }

    /// `keyword` is `struct`, `union` or `enum`, or empty for a typedef. `scope` is empty or ends in `::`.
    pub fn name_type(&mut self, keyword: &str, scope: &str, name: &str, id: Id) {
        self.types.entry(type_key(keyword, scope, name)).or_default().push(id);
        if !scope.is_empty() {
            self.unscoped_types.entry(type_key(keyword, "", name)).or_default().push(id);
        }
    }

    pub fn add_global(&mut self, global: Global) {
        self.globals.push(global);
    }

    /// Makes the globals ready to be looked up.
    pub fn indexed(mut self, address_mask: u32) -> Self {
        for (index, global) in self.globals.iter().enumerate() {
            for name in global.linkage_name.iter().chain([&global.name]) {
                self.globals_by_name.entry(name.to_ascii_lowercase()).or_default().push(index);
            }
            self.globals_by_address.extend(global.address.map(|at| (at & address_mask, index)));
        }
        self.globals_by_address.sort_unstable();
        self
    }

    /// The definitions of a name. A typedef comes before a tag, and a whole name before a part of one.
    pub fn definitions(&self, name: &str) -> &[Id] {
        let keys = match name.strip_prefix("class ") {
            Some(class) => vec![type_key("struct", "", class)],
            None => [""].iter().chain(&KEYWORDS).map(|word| type_key(word, "", name)).collect(),
        };
        let mut maps = [&self.types, &self.unscoped_types].into_iter();
        maps.find_map(|map| keys.iter().find_map(|key| map.get(key))).map_or(&[], Vec::as_slice)
    }

    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.types.keys().map(|key| match key.split_once(' ') {
            Some((word, tag)) if KEYWORDS.contains(&word) => tag,
            _ => key,
        })
    }

    /// The variable that a symbol names: one of its name and address, or else a declaration of its
    /// name. A compiler renames a function's static variables, so those go by address alone.
    pub fn global_of(&self, symbol: &Symbol, address_mask: u32) -> Option<&Global> {
        let address = symbol.address & address_mask;
        let indexes = self.globals_by_name.get(&symbol.name.to_ascii_lowercase());
        let named = || indexes.into_iter().flatten().map(|&index| &self.globals[index]);
        let renamed = || {
            let (start, global) = self.global_before(address)?;
            let own_name = global.name.rsplit("::").next()?;
            (start == address && symbol.name.contains(own_name)).then_some(global)
        };
        (named().find(|global| global.address.is_some_and(|at| at & address_mask == address)))
            .or_else(|| {
                named().find(|global| global.address.is_none() && global.is_called(&symbol.name))
            })
            .or_else(renamed)
    }

    /// The last variable that starts at or before a masked address, and where.
    pub fn global_before(&self, address: u32) -> Option<(u32, &Global)> {
        let after = self.globals_by_address.partition_point(|&(start, _)| start <= address);
        let (start, index) = self.globals_by_address[after.checked_sub(1)?];
        Some((start, &self.globals[index]))
    }
}

impl Global {
    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.linkage_name.as_deref() == Some(name)
    }
}

pub(crate) fn type_key(keyword: &str, scope: &str, name: &str) -> String {
    let gap = if keyword.is_empty() { "" } else { " " };
    format!("{keyword}{gap}{scope}{name}")
}
