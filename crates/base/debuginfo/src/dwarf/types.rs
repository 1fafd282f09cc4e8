//! DWARF's types and static variables. Variables on the stack and virtual base classes are left out.

use std::collections::HashMap;

use gimli::{AttributeValue, DwAt, Operation, Reader as _, Section, UnitType, constants as dw};
use sameframe_formats::Result;

use super::{Reader, Unit, damaged, each_unit, place, text};
use crate::catalogue::{Catalogue, Field, Global, Id, Node, NumberKind, Position, type_key};

/// Entries within one another.
const MAX_NESTING: usize = 256;
/// Past this, a scope's name is not made longer.
const MAX_SCOPE_BYTES: usize = 1024;

type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

pub(crate) fn read_types(elf: &[u8]) -> Catalogue {
    let mut found = Found {
        catalogue: Catalogue::new(place),
        variables: Vec::new(),
        declarations: HashMap::new(),
    };
    let outcome = each_unit(elf, |unit, start| {
        UnitReader {
            unit,
            start,
            found: &mut found,
            parents: Vec::new(),
            declared_in: HashMap::new(),
        }
        .read()
    });
    found.catalogue.damage = outcome.err();
    found.with_globals()
}

struct Found {
    catalogue: Catalogue,
    variables: Vec<Variable>,
    /// The `extern` variables and static members, which a definition may refer to.
    declarations: HashMap<Id, Variable>,
}

#[derive(Clone, Default)]
struct Variable {
    name: Option<String>,
    linkage_name: Option<String>,
    ty: Option<Id>,
    address: Option<u32>,
    declaration: Option<Id>,
}

impl Found {
    fn with_globals(mut self) -> Catalogue {
        for own in self.variables {
            let declared = own.declaration.and_then(|id| self.declarations.get(&id));
            let declared = declared.cloned().unwrap_or_default();
            if let (Some(name), Some(ty)) = (declared.name.or(own.name), own.ty.or(declared.ty)) {
                let linkage_name = own.linkage_name.or(declared.linkage_name);
                self.catalogue.add_global(Global { name, linkage_name, address: own.address, ty });
            }
        }
        self.catalogue
    }
}

/// An entry whose children are being read.
struct Parent {
    id: Id,
    /// `game::Toy::`.
    scope: String,
    is_in_function: bool,
}

struct UnitReader<'a, 'f> {
    unit: Unit<'a>,
    /// The id of the unit's first byte.
    start: Id,
    found: &'f mut Found,
    parents: Vec<Parent>,
    /// The scopes of the types that were only declared.
    declared_in: HashMap<Id, String>,
}

impl<'a> UnitReader<'a, '_> {
    fn read(&mut self) -> Result<()> {
        let unit = self.unit.unit;
        if let UnitType::Type { type_signature, type_offset } = unit.header.type_() {
            let alias = Node::Alias(self.start.wrapping_add(type_offset.0 as u64));
            self.found.catalogue.nodes.insert(type_signature.0, alias);
        }
        let mut entries = unit.entries();
        loop {
            let next = place_of(self.start, entries.next_offset());
            let read = entries.next_dfs().map_err(|cause| damaged(cause).at(place(next)));
            let Some(entry) = read.inspect_err(|_| self.forget_open_types())? else {
                return Ok(());
            };
            self.read_entry(entry).inspect_err(|_| self.forget_open_types())?;
        }
    }

    /// A struct that lost its last members must not pass for a whole one.
    fn forget_open_types(&mut self) {
        for parent in self.parents.drain(..) {
            self.found.catalogue.nodes.remove(&parent.id);
        }
    }

    fn read_entry(&mut self, entry: &Entry<'a>) -> Result<()> {
        let id = place_of(self.start, entry.offset());
        self.parents.truncate(entry.depth().max(0) as usize);
        if self.parents.len() == MAX_NESTING {
            return Err(damaged(format!("entries nest over {MAX_NESTING} deep")).at(place(id)));
        }
        let is_wanted = self.declare(id, entry).map_err(|cause| damaged(cause).at(place(id)))?;
        if is_wanted {
            self.found.catalogue.count(id)?;
        }
        if entry.has_children() {
            let parent = self.as_parent(id, entry).map_err(|cause| damaged(cause).at(place(id)))?;
            self.parents.push(parent);
        }
        Ok(())
    }

    fn as_parent(&self, id: Id, entry: &Entry<'a>) -> gimli::Result<Parent> {
        let is_function = entry.tag() == dw::DW_TAG_subprogram;
        let is_scope =
            is_function || entry.tag() == dw::DW_TAG_namespace || keyword(entry) == "struct";
        let outer = self.scope_of(entry);
        let scope = match self.text(entry, dw::DW_AT_name)? {
            Some(name) if is_scope && outer.len() < MAX_SCOPE_BYTES => format!("{outer}{name}::"),
            _ => outer.into(),
        };
        Ok(Parent { id, scope, is_in_function: is_function || self.is_in_function() })
    }

    fn scope(&self) -> &str {
        self.parents.last().map_or("", |parent| &parent.scope)
    }

    /// A definition may stand outside the scope in which it was declared.
    fn scope_of(&self, entry: &Entry<'a>) -> &str {
        let declaration = self.reference(entry, dw::DW_AT_specification);
        declaration.and_then(|id| self.declared_in.get(&id)).map_or(self.scope(), String::as_str)
    }

    fn is_in_function(&self) -> bool {
        self.parents.last().is_some_and(|parent| parent.is_in_function)
    }

    /// Returns whether the entry is of a kind that is kept.
    fn declare(&mut self, id: Id, entry: &Entry<'a>) -> gimli::Result<bool> {
        match entry.tag() {
            dw::DW_TAG_variable => return self.variable(id, entry),
            dw::DW_TAG_member if is_declaration(entry) => return self.variable(id, entry),
            dw::DW_TAG_member | dw::DW_TAG_inheritance => {
                let field = self.field(entry)?;
                if let Some(Node::Record { fields, .. }) = self.parent_node() {
                    fields.extend(field);
                }
            }
            dw::DW_TAG_enumerator => {
                let name = self.text(entry, dw::DW_AT_name)?;
                let value = integer(entry, dw::DW_AT_const_value);
                if let Some(Node::Enumeration { names, .. }) = self.parent_node() {
                    names.extend(value.zip(name));
                }
            }
            dw::DW_TAG_subrange_type => {
                if let Some(Node::Array { lengths, .. }) = self.parent_node() {
                    lengths.push(length(entry));
                }
            }
            _ => return self.define_type(id, entry),
        }
        Ok(true)
    }

    fn parent_node(&mut self) -> Option<&mut Node> {
        self.found.catalogue.nodes.get_mut(&self.parents.last()?.id)
    }

    fn define_type(&mut self, id: Id, entry: &Entry<'a>) -> gimli::Result<bool> {
        let Some(mut node) = self.node(entry) else { return Ok(false) };
        if let Some(name) = self.text(entry, dw::DW_AT_name)? {
            let scope = self.scope_of(entry).to_owned();
            if !is_declaration(entry) {
                self.found.catalogue.name_type(keyword(entry), &scope, &name, id);
            } else if !entry.has_attr(dw::DW_AT_signature) {
                node = Node::Declared(type_key(keyword(entry), &scope, &name));
            }
            if is_declaration(entry) {
                self.declared_in.insert(id, scope);
            }
        }
        self.found.catalogue.nodes.insert(id, node);
        Ok(true)
    }

    fn node(&self, entry: &Entry<'a>) -> Option<Node> {
        if let Some(definition) = self.reference(entry, dw::DW_AT_signature) {
            return Some(Node::Alias(definition));
        }
        let size = unsigned(entry, dw::DW_AT_byte_size);
        let (bytes, inner) = (size.unwrap_or(0), self.reference(entry, dw::DW_AT_type));
        Some(match entry.tag() {
            dw::DW_TAG_base_type => Node::Number { bytes, kind: number_kind(entry) },
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type
            | dw::DW_TAG_ptr_to_member_type
            | dw::DW_TAG_unspecified_type => {
                let is_to_method = entry.tag() == dw::DW_TAG_ptr_to_member_type
                    && matches!(
                        inner.and_then(|id| self.tag_of(id)),
                        Some(dw::DW_TAG_subroutine_type)
                    );
                let usual = if is_to_method { 8 } else { 4 };
                Node::Number { bytes: size.unwrap_or(usual), kind: NumberKind::Pointer }
            }
            dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type
            | dw::DW_TAG_atomic_type => inner.map_or(Node::NotData, Node::Alias),
            dw::DW_TAG_array_type => Node::Array { item: inner?, lengths: Vec::new() },
            dw::DW_TAG_enumeration_type => {
                let is_signed =
                    entry.has_attr(dw::DW_AT_encoding) && number_kind(entry) == NumberKind::Signed;
                Node::Enumeration { bytes: size.unwrap_or(4), is_signed, names: Vec::new() }
            }
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                Node::Record { bytes, fields: Vec::new() }
            }
            dw::DW_TAG_subroutine_type => Node::NotData,
            _ => return None,
        })
    }

    fn field(&self, entry: &Entry<'a>) -> gimli::Result<Option<Field>> {
        let (Some(ty), Some(offset)) =
            (self.reference(entry, dw::DW_AT_type), self.member_offset(entry)?)
        else {
            return Ok(None);
        };
        let position = match unsigned(entry, dw::DW_AT_bit_size) {
            Some(count) => Position::Bits { first: self.first_bit(entry, offset, count), count },
            None => Position::Byte(offset),
        };
        // GCC calls a class's pointer to its virtual functions `_vptr.Toy`.
        let name = self.text(entry, dw::DW_AT_name)?;
        let name = name.map(|name| if name.starts_with("_vptr") { "_vptr".into() } else { name });
        Ok(Some(Field { name, ty, position }))
    }

    /// `None` if only the running program can work it out.
    fn member_offset(&self, entry: &Entry<'a>) -> gimli::Result<Option<u64>> {
        let Some(location) = entry.attr(dw::DW_AT_data_member_location) else { return Ok(Some(0)) };
        let Some(expression) = location.exprloc_value() else {
            return Ok(location.udata_value().or(location.offset_value().map(|at| at as u64)));
        };
        let mut operations = expression.operations(self.unit.encoding());
        Ok(match (operations.next()?, operations.next()?) {
            (Some(Operation::PlusConstant { value }), None)
            | (Some(Operation::UnsignedConstant { value }), Some(Operation::Plus)) => Some(value),
            _ => None,
        })
    }

    /// Before DWARF 4, a bit field is placed from the top bit of a word that is at `offset`.
    fn first_bit(&self, entry: &Entry<'a>, offset: u64, count: u64) -> u64 {
        if let Some(first) = unsigned(entry, dw::DW_AT_data_bit_offset) {
            return first;
        }
        let from_top = integer(entry, dw::DW_AT_bit_offset).unwrap_or(0);
        let word_bits = 8 * integer(entry, dw::DW_AT_byte_size).unwrap_or(4);
        let is_big_endian =
            self.unit.dwarf.debug_info.reader().endian() == gimli::RunTimeEndian::Big;
        let within =
            if is_big_endian { from_top } else { word_bits - from_top - i128::from(count) };
        (8 * i128::from(offset) + within).try_into().unwrap_or(u64::MAX)
    }

    fn variable(&mut self, id: Id, entry: &Entry<'a>) -> gimli::Result<bool> {
        let address = self.address(entry)?;
        if address.is_none() && self.is_in_function() && !is_declaration(entry) {
            return Ok(false);
        }
        let scope = if is_declaration(entry) && self.is_in_function() { "" } else { self.scope() };
        let linkage_name = self.text(entry, dw::DW_AT_linkage_name)?;
        let variable = Variable {
            name: self.text(entry, dw::DW_AT_name)?.map(|name| format!("{scope}{name}")),
            linkage_name: linkage_name.or(self.text(entry, dw::DW_AT_MIPS_linkage_name)?),
            ty: self.reference(entry, dw::DW_AT_type),
            address,
            declaration: self.reference(entry, dw::DW_AT_specification),
        };
        if is_declaration(entry) {
            self.found.declarations.insert(id, variable.clone());
        }
        // The linker leaves the variables that it discarded at 0.
        if is_declaration(entry) || address.is_some_and(|address| address != 0) {
            self.found.variables.push(variable);
        }
        Ok(true)
    }

    fn address(&self, entry: &Entry<'a>) -> gimli::Result<Option<u32>> {
        let Some(expression) = entry.attr(dw::DW_AT_location).and_then(|at| at.exprloc_value())
        else {
            return Ok(None);
        };
        // Other locations may use operations that only their own compiler knows.
        let mut operations = expression.operations(self.unit.encoding());
        Ok(match (operations.next(), operations.next()) {
            (Ok(Some(Operation::Address { address })), Ok(None)) => Some(address as u32),
            (Ok(Some(Operation::AddressIndex { index })), Ok(None)) => {
                Some(self.unit.address(index)? as u32)
            }
            _ => None,
        })
    }

    fn reference(&self, entry: &Entry<'a>, name: DwAt) -> Option<Id> {
        match entry.attr_value(name)? {
            AttributeValue::UnitRef(offset) => Some(place_of(self.start, offset)),
            AttributeValue::DebugInfoRef(offset) => Some(offset.0 as u64),
            AttributeValue::DebugTypesRef(signature) => Some(signature.0),
            // It is in another file, so nothing has this id.
            _ => Some(Id::MAX),
        }
    }

    fn tag_of(&self, id: Id) -> Option<gimli::DwTag> {
        let offset = gimli::UnitOffset(id.checked_sub(self.start)?.try_into().ok()?);
        self.unit.entry(offset).ok().map(|entry| entry.tag())
    }

    fn text(&self, entry: &Entry<'a>, name: DwAt) -> gimli::Result<Option<String>> {
        entry.attr_value(name).map(|value| text(self.unit, value)).transpose()
    }
}

fn place_of(unit_start: Id, offset: gimli::UnitOffset) -> Id {
    unit_start.wrapping_add(offset.0 as u64)
}

fn keyword(entry: &Entry) -> &'static str {
    match entry.tag() {
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type => "struct",
        dw::DW_TAG_union_type => "union",
        dw::DW_TAG_enumeration_type => "enum",
        _ => "",
    }
}

fn is_declaration(entry: &Entry) -> bool {
    entry.attr_value(dw::DW_AT_declaration) == Some(AttributeValue::Flag(true))
}

fn number_kind(entry: &Entry) -> NumberKind {
    match entry.attr_value(dw::DW_AT_encoding) {
        Some(AttributeValue::Encoding(dw::DW_ATE_signed | dw::DW_ATE_signed_char)) => {
            NumberKind::Signed
        }
        Some(AttributeValue::Encoding(dw::DW_ATE_float)) => NumberKind::Float,
        _ => NumberKind::Unsigned,
    }
}

/// Old compilers give an array of no items the upper bound -1, in 32 bits.
fn length(subrange: &Entry) -> Option<u64> {
    let from_bounds = || {
        let upper =
            integer(subrange, dw::DW_AT_upper_bound).filter(|&upper| upper != u32::MAX.into())?;
        (upper + 1 - integer(subrange, dw::DW_AT_lower_bound).unwrap_or(0)).try_into().ok()
    };
    unsigned(subrange, dw::DW_AT_count).or_else(from_bounds)
}

fn unsigned(entry: &Entry, name: DwAt) -> Option<u64> {
    entry.attr(name)?.udata_value()
}

/// Compilers write a negative number in the one form that is signed.
fn integer(entry: &Entry, name: DwAt) -> Option<i128> {
    match entry.attr_value_raw(name)? {
        AttributeValue::Sdata(value) => Some(value.into()),
        value => value.udata_value().map(i128::from),
    }
}
