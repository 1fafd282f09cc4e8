//! Laying out the types that a scenario writes, for one console and one set of symbols.

use std::collections::HashMap;

use sameframe_oracle::Result;
use sameframe_types::{Domain, Member, Number, Primitive, Type, suggestion};

use crate::Original;
use crate::carried::Carried;
use crate::document::Node;
use crate::expression::Scope;
use crate::spec::{DomainSpec, Spec, StructSpec, TypeSpec};

const MAX_NESTING: usize = 16;

pub struct Types<'a> {
    structs: &'a [StructSpec],
    scope: &'a Scope,
    max_alignment: u32,
    laid_out: HashMap<&'a str, Type>,
    /// Of those, before any was carried.
    old_sizes: HashMap<&'a str, u32>,
    nesting: usize,
}

impl<'a> Types<'a> {
    pub fn new(spec: &'a Spec, scope: &'a Scope, max_alignment: u32) -> Self {
        Self {
            structs: &spec.structs,
            scope,
            max_alignment,
            laid_out: HashMap::new(),
            old_sizes: HashMap::new(),
            nesting: 0,
        }
    }

    /// For a pointer, this is the type of what it points at.
    pub fn lay_out(&mut self, spec: &TypeSpec) -> Result<Type> {
        let mut ty = self.named(spec)?;
        let carried_size = self.carried_size(&spec.name);
        if spec.stride.is_none()
            && !spec.counts.is_empty()
            && self.is_carried(&spec.name)
            && carried_size.is_none()
        {
            let cause = format!(
                "`{}` is carried, and no paired code shows its new size; give the array this version's `stride`",
                spec.name
            );
            return Err(spec.place.error(cause));
        }
        if let Some(stride) = spec.stride.or(carried_size) {
            ty = ty.with_size(stride);
        }
        for count in spec.counts.iter().rev() {
            let length = self.scope.constant(count)?;
            if length <= 0 {
                return Err(count.place.error("write an array as `i16[9]`"));
            }
            let length = length.try_into().unwrap_or(u32::MAX);
            ty = ty.array(length).map_err(|error| spec.place.error(error))?;
        }
        let Some(domain) = &spec.domain else { return Ok(ty) };
        let domain = self.domain(domain)?;
        // A member's own domain wins over that of what holds it.
        Ok(ty.map_numbers(&|number| {
            if matches!(number.domain, Domain::Any) {
                number.domain = domain.clone();
            }
        }))
    }

    /// A type that `--type` gives, such as `i16` or `Toy[4]`.
    pub fn of_option(&mut self, text: &str) -> Result<Type> {
        let spec = TypeSpec::read(&Node::of_option("--type", text), &[])?;
        if spec.is_pointer {
            return Err(spec.place.error(
                "a pointer is a u32; for what it points at, put the address in [brackets]",
            ));
        }
        self.lay_out(&spec)
    }

    fn carried(&self) -> impl Iterator<Item = &'a Carried> + use<'a> {
        self.scope.original().into_iter().flat_map(|original| &original.carried)
    }

    fn is_carried(&self, name: &str) -> bool {
        let is_own = || self.scope.original().is_some_and(|original| original.has_own_type(name));
        self.carried().any(|old| old.has_struct(name))
            && (self.old_sizes.contains_key(name) || !is_own())
    }

    fn carried_size(&self, name: &str) -> Option<u32> {
        let size = self.carried().find_map(|old| old.size(name, self.old_sizes.get(name).copied()));
        size.filter(|_| self.is_carried(name))
    }

    fn named(&mut self, spec: &TypeSpec) -> Result<Type> {
        let name = spec.name.as_str();
        if let Some(primitive) = Primitive::named(name) {
            let mut number = Number::new(primitive);
            spec.number_keys.check(primitive)?;
            spec.number_keys.apply(&mut number);
            return Ok(Type::of_number(number, self.max_alignment));
        }
        if let Some(known) = self.laid_out.get(name) {
            return spec.number_keys.refuse_for_struct(name).map(|()| known.clone());
        }
        let Some(declared) = self.structs.iter().find(|known| known.name == name) else {
            return self.of_debug_information(spec);
        };
        if self.nesting == MAX_NESTING {
            return Err(spec.place.error(format_args!(
                "structs may nest {MAX_NESTING} deep; does `{name}` hold itself?"
            )));
        }
        self.nesting += 1;
        let members = self.members(declared);
        self.nesting -= 1;
        let mut members = members?;
        let old_size =
            Type::of_members(members.clone()).map_err(|error| spec.place.error(error))?.size();
        self.old_sizes.insert(&declared.name, old_size);
        self.carried()
            .try_for_each(|old| old.move_members(name, old_size, &mut members))
            .map_err(|cause| spec.place.error(cause))?;
        let ty = Type::of_members(members).map_err(|error| spec.place.error(error))?;
        self.laid_out.insert(&declared.name, ty);
        self.named(spec)
    }

    /// The keys that refine a number can refine a typedef or an enumeration too.
    fn of_debug_information(&self, spec: &TypeSpec) -> Result<Type> {
        let (name, original) = (spec.name.as_str(), self.scope.original());
        let found = original.map_or(Ok(None), |original| original.type_named(name));
        let Some(ty) = found.map_err(|error| spec.place.error(error))? else {
            let primitives = Primitive::NAMES.map(|(name, _)| name);
            let own = primitives.into_iter().chain(self.structs.iter().map(|s| s.name.as_str()));
            let known = own.chain(original.map(Original::type_names).unwrap_or_default());
            let hint = suggestion(name, known);
            return Err(spec.place.error(format_args!("unknown type `{name}`; {hint}")));
        };
        let Some(number) = ty.as_number() else {
            return spec.number_keys.refuse_for_struct(name).map(|()| ty);
        };
        spec.number_keys.check(number.primitive)?;
        Ok(ty.map_numbers(&|number| spec.number_keys.apply(number)))
    }

    /// Members with no `at` follow the one before, aligned as a C compiler would.
    fn members(&mut self, declared: &StructSpec) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        let (mut next, mut of_unknown_size) = (0u32, None);
        for member in &declared.members {
            let ty = self.lay_out(&member.ty)?;
            let offset = match &member.at {
                Some(at) => self.scope.constant(at)? as u32,
                None if let Some(before) = of_unknown_size => {
                    return Err(member.ty.place.error(format_args!(
                        "`{}` follows a `{before}`, which is carried and may have changed size; give it an `at`",
                        member.name
                    )));
                }
                None => next.checked_next_multiple_of(ty.alignment()).unwrap_or(u32::MAX),
            };
            next = offset.saturating_add(ty.size());
            // A struct that is itself carried is written with the old version's sizes.
            let name = member.ty.name.as_str();
            let is_sized = (member.ty.stride.is_some() || self.carried_size(name).is_some())
                && !self.carried().any(|old| old.has_struct(&declared.name));
            of_unknown_size = (self.is_carried(name) && !is_sized).then_some(name);
            members.push(Member { name: member.name.clone(), offset, ty });
        }
        Ok(members)
    }

    fn domain(&self, domain: &DomainSpec) -> Result<Domain> {
        Ok(match domain {
            DomainSpec::Range(range) => Domain::Range(range.clone()),
            DomainSpec::Values(values) => Domain::Values(
                values.iter().map(|value| self.scope.constant(value)).collect::<Result<_>>()?,
            ),
            DomainSpec::Kept => Domain::Kept,
        })
    }
}
