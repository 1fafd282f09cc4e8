//! What a scenario says in another version's terms: addresses, ranges of code, and structs' offsets.

use std::collections::HashMap;
use std::ops::Range;

use sameframe_carry::{Carry, Offsets};
use sameframe_debuginfo::DebugInfo;
use sameframe_formats::{Game, Symbols};
use sameframe_machine::Address;
use sameframe_oracle::Result;
use sameframe_types::{Form, Member, Type};

use crate::spec::SymbolFile;

/// One version, matched with the scenario's game.
pub(crate) struct Carried {
    pub carry: Carry,
    /// Of the old version.
    debug_info: DebugInfo,
    structs: HashMap<String, Offsets>,
}

impl Carried {
    /// `symbols` are `old`'s.
    pub fn new(file: &SymbolFile, old: &Game, symbols: &Symbols, new: &Game) -> Result<Self> {
        let (carry, console) = (crate::carry_between(old, symbols, new)?, old.console());
        let mut structs = HashMap::new();
        for own in &file.structs {
            let (name, pointers) = &own.value;
            structs.insert(
                name.clone(),
                carry.offsets(pointers).map_err(|error| own.place.error(error))?,
            );
        }
        let debug_info =
            DebugInfo::new(symbols, console.is_big_endian(), console.description().max_alignment);
        Ok(Self { carry, debug_info, structs })
    }

    pub fn has_struct(&self, name: &str) -> bool {
        self.structs.contains_key(name)
    }

    /// A carried struct as the old version's debug information has it, less the members that cannot be placed.
    pub fn declared_type(&self, name: &str) -> Result<Option<Type>> {
        let (Some(offsets), Some(ty)) = (self.structs.get(name), self.debug_info.type_named(name)?)
        else {
            return Ok(None);
        };
        let Form::Struct(members) = ty.form() else { return Ok(None) };
        let offsets = offsets.clone().of_one_item(ty.size());
        let placed = members.iter().filter_map(|own| {
            Some(Member { offset: offsets.member(own.offset, own.ty.size())?, ..own.clone() })
        });
        Ok(Type::of_members(placed.collect()).ok().filter(|ty| ty.numbers() > 0))
    }

    /// The new size of a carried struct. With no `old_size`, the old version's debug information gives that.
    pub fn size(&self, name: &str, old_size: Option<u32>) -> Option<u32> {
        let declared = || Some(self.debug_info.type_named(name).ok()??.size());
        self.structs.get(name)?.size(old_size.or_else(declared)?)
    }

    /// Moves the members of a carried struct, which had this size, to where they now are.
    pub fn move_members(
        &self,
        name: &str,
        size: u32,
        members: &mut [Member],
    ) -> Result<(), String> {
        let Some(offsets) = self.structs.get(name) else { return Ok(()) };
        let offsets = offsets.clone().of_one_item(size);
        for member in members {
            member.offset = offsets.member(member.offset, member.ty.size()).ok_or_else(|| {
                format!(
                    "`{name}.{}`, at {:#x}, cannot be carried: no paired code shows where it went. \
                     `sameframe carry --offsets` lists the evidence; name more pointers, or give this version its own struct",
                    member.name, member.offset
                )
            })?;
        }
        Ok(())
    }

    /// Each member of the old debug information's carried structs that cannot be placed, as `Menu.title`.
    pub fn unplaced_members(&self) -> Vec<String> {
        let members = |ty: Option<Type>| match ty.as_ref().map(Type::form) {
            Some(Form::Struct(members)) => members.iter().map(|own| own.name.clone()).collect(),
            _ => Vec::new(),
        };
        let mut unplaced = Vec::new();
        for name in self.structs.keys() {
            let placed = members(self.declared_type(name).ok().flatten());
            let all = members(self.debug_info.type_named(name).ok().flatten());
            unplaced.extend(
                all.iter().filter(|own| !placed.contains(own)).map(|own| format!("{name}.{own}")),
            );
        }
        unplaced.sort();
        unplaced
    }

    pub fn old_symbol(&self, name: &str) -> Option<Address> {
        self.carry.old_symbols().lookup(name).ok().map(|symbol| symbol.address)
    }

    pub fn address(&self, old: Address) -> Result<Address, String> {
        let answer = self.carry.address(old);
        answer.new.ok_or_else(|| {
            format!("{old:#x} cannot be carried: it is {}, {}", answer.status, answer.evidence)
        })
    }

    /// `None` unless it is a block of one routine, and is found.
    pub fn range(&self, old: Range<Address>) -> Option<Range<Address>> {
        let answer = self.carry.range(old);
        answer.new.zip(answer.size).map(|(start, size)| start..start.wrapping_add(size))
    }
}
