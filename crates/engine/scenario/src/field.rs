//! Binding fields to a game: where each lies, and what type it has there.

use std::sync::Arc;

use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Emulator};
use sameframe_oracle::Result;
use sameframe_types::{Form, Number, Primitive, Type, Value, suggestion};

use crate::expression::{Context, Expr, Formula, Links, Part, Root, Scope};
use crate::schema::{Block, Extent, Layout, Schema};
use crate::spec::{BlockSpec, FieldSpec, Holds, Location, Source, TypedSpec};
use crate::{Located, Scenario, Types};

#[derive(Clone, Debug)]
pub(crate) enum Storage {
    Memory(Expr),
    Register(RegisterId),
    Computed(Expr),
    /// The first so many items of an array.
    Counted {
        first: Expr,
        count: Expr,
    },
    Linked(Arc<Links>),
    /// From an offset in a memory that the CPU has no address for.
    Device(&'static str, u32),
    Screen,
}

impl Storage {
    /// Where it begins, if it is in the CPU's memory.
    pub fn start(&self) -> Option<&Expr> {
        match self {
            Self::Memory(first) | Self::Counted { first, .. } => Some(first),
            Self::Linked(links) => Some(&links.first),
            Self::Register(_) | Self::Computed(_) | Self::Device(..) | Self::Screen => None,
        }
    }

    pub fn reads_registers(&self) -> bool {
        match self {
            Self::Register(_) => true,
            Self::Computed(value) => value.reads_registers(),
            _ => self.start().is_some_and(Expr::reads_registers),
        }
    }

    /// Its address, if that does not depend on the running game.
    pub fn fixed_address(&self) -> Option<Address> {
        self.start()?.fixed().map(|at| at as Address)
    }

    #[inline]
    pub fn sample(&self, number: &Number, context: Context) -> Value {
        let word = match self {
            Self::Memory(at) => {
                at.address(context).and_then(|at| context.read(at, number.primitive))
            }
            Self::Register(id) => context.register(*id),
            Self::Computed(value) => value.evaluate(context).map(|value| value as u64),
            _ => None,
        };
        word.map_or(Value::Absent, |word| number.value(word))
    }

    /// A number's value, for expressions that name it.
    fn expression(&self, number: &Number) -> Option<Expr> {
        let word = match self {
            Self::Memory(at) => Expr::Read(number.primitive, Arc::new(at.clone())),
            Self::Register(id) => Expr::Cast(number.primitive, Arc::new(Expr::Register(*id))),
            Self::Computed(value) => Expr::Cast(number.primitive, Arc::new(value.clone())),
            _ => return None,
        };
        Some(Expr::of_word(number, word))
    }
}

/// Binds a scenario's fields, and adds their names to `scope`.
pub(crate) fn bind_fields(
    scenario: &Scenario,
    scope: &mut Scope,
    emulator: &dyn Emulator,
) -> Result<(Schema, Vec<Storage>)> {
    let console = emulator.info().console.description();
    let layout = Layout {
        is_big_endian: console.is_big_endian,
        address_mask: console.address_mask,
        ..Layout::default()
    };
    let mut binder = Binder { scenario, scope, emulator, layout };
    let fields = scenario.fields();
    // A computed field may name any other that is in memory.
    let mut order: Vec<_> = (0..fields.len()).collect();
    order.sort_by_key(|&field| matches!(fields[field].source, Source::Computed(_)));
    let mut storages = vec![Storage::Screen; fields.len()];
    for field in order {
        storages[field] = binder.bind(&fields[field])?;
    }
    let mut layout = binder.layout;
    let names = fields.iter().flat_map(FieldSpec::rules).flat_map(Formula::names);
    layout.symbols =
        names.filter_map(|name| Some((name.to_owned(), scope.fixed_name(name)?))).collect();
    Ok((Schema::new(scenario, layout, scope)?, storages))
}

struct Binder<'a> {
    scenario: &'a Scenario,
    scope: &'a mut Scope,
    emulator: &'a dyn Emulator,
    layout: Layout,
}

impl Binder<'_> {
    fn bind(&mut self, field: &FieldSpec) -> Result<Storage> {
        let (storage, room) = self.locate(field)?;
        let (storage, extent, length) = match &field.holds {
            Holds::Number(number) => {
                if matches!(storage, Storage::Computed(_)) && number.primitive == Primitive::F32 {
                    return Err(field
                        .place
                        .error("a `value` is worked out in integers, so it cannot be f32"));
                }
                self.name_number(field, &storage, number);
                return self
                    .check_mapped(field, &storage, number.primitive.width() as u32, room)
                    .map(|()| storage);
            }
            Holds::Picture(_) if !self.emulator.info().console.description().has_video => {
                return Err(field
                    .place
                    .error("this console's video is not modelled, so it has no picture"));
            }
            Holds::Picture(_) => (storage, Extent::Picture, 0),
            Holds::Block(block) => self.block(field, block, storage, room)?,
            Holds::Typed(typed) => self.typed(field, typed, storage)?,
        };
        self.check_mapped(field, &storage, length, room)?;
        self.layout.fields.insert(field.name.clone(), extent);
        Ok(storage)
    }

    /// Where a field is, and for one in a named memory, the bytes from there to the end.
    fn locate(&self, field: &FieldSpec) -> Result<(Storage, Option<u32>)> {
        let storage = match &field.source {
            Source::Cpu(Location::Register(name)) => Storage::Register(self.scope.register(name)?),
            Source::Cpu(Location::Memory(at)) => Storage::Memory(self.scope.address(at)?),
            Source::Computed(value) => Storage::Computed(self.scope.value(value)?),
            Source::Space(name, at) => {
                let offset = at.as_ref().map_or(Ok(0), |at| self.scope.constant(at))?;
                return self.space(name, offset as u32);
            }
            Source::Screen => Storage::Screen,
            Source::Column => {
                return Err(field.place.error("a trace cannot be run; give a scenario"));
            }
        };
        Ok((storage, None))
    }

    fn space(&self, name: &Located<String>, offset: u32) -> Result<(Storage, Option<u32>)> {
        let at =
            |start: Address| Storage::Memory(Expr::Constant(start.wrapping_add(offset).into()));
        let regions = self
            .emulator
            .regions()
            .into_iter()
            .map(|region| (region.name, at(region.start), region.length));
        let devices = self.emulator.device_memories().into_iter();
        let spaces: Vec<_> = devices
            .map(|(name, length)| (name, Storage::Device(name, offset), length))
            .chain(regions)
            .collect();
        match spaces.iter().find(|(own, ..)| own.eq_ignore_ascii_case(&name.value)) {
            Some((_, storage, length)) => {
                Ok((storage.clone(), Some(length.saturating_sub(offset))))
            }
            None => {
                let hint = suggestion(&name.value, spaces.iter().map(|&(own, ..)| own));
                Err(name.place.error(format_args!("unknown space `{}`; {hint}", name.value)))
            }
        }
    }

    fn block(
        &mut self,
        field: &FieldSpec,
        block: &BlockSpec,
        storage: Storage,
        room: Option<u32>,
    ) -> Result<(Storage, Extent, u32)> {
        let length = block.length.as_ref().map(|length| self.scope.constant(length)).transpose()?;
        let length = u32::try_from(length.or(room.map(i64::from)).unwrap_or(0)).unwrap_or(0);
        if !(1..=Block::MAX_BYTES).contains(&length) {
            return Err(field
                .place
                .error(format_args!("`bytes` must be from 1 to {:#x}", Block::MAX_BYTES)));
        }
        if let Storage::Memory(at) = &storage {
            let byte = Part { at: at.clone(), ty: Type::of_number(Number::new(Primitive::U8), 1) };
            self.scope.add_field(&field.name, at.clone());
            self.scope.add_root(&field.name, Root::Array(byte, length));
        }
        let start = match storage {
            Storage::Device(_, offset) => offset,
            _ => storage.fixed_address().map_or(0, |at| self.emulator.canonical(at)),
        };
        Ok((storage, Extent::Block { start, length }, length))
    }

    fn typed(
        &mut self,
        field: &FieldSpec,
        spec: &TypedSpec,
        storage: Storage,
    ) -> Result<(Storage, Extent, u32)> {
        let ty = self.type_of(field, spec)?;
        let Storage::Memory(first) = &storage else {
            return match spec.next.as_ref().or(spec.count.as_ref()) {
                Some(key) => {
                    Err(key.place.error("`next` and `count` need memory that the CPU can address"))
                }
                None => Ok((storage, Extent::Objects(ty.clone()), ty.size())),
            };
        };
        if let Some(number) = ty.as_number().filter(|_| !spec.has_list_keys()) {
            self.name_number(field, &storage, number);
            return Ok((storage, Extent::Number(number.clone()), ty.size()));
        }
        self.scope.add_field(&field.name, first.clone());
        let first = first.clone();
        let (storage, root) = match (&spec.next, &spec.count, ty.form()) {
            (None, None, _) => (storage, Root::Part(Part { at: first, ty: ty.clone() })),
            (None, Some(count), Form::Array { .. }) => {
                let counted =
                    Storage::Counted { first: first.clone(), count: self.scope.value(count)? };
                (counted, Root::Part(Part { at: first, ty: ty.clone() }))
            }
            (Some(next), None, Form::Array { count, item }) => {
                let links =
                    Arc::new(Links { first, next: self.scope.link(next, item)?, count: *count });
                self.scope.add_root(&field.name, Root::Linked(links.clone(), Type::clone(item)));
                return Ok((Storage::Linked(links), Extent::Objects(ty.clone()), item.size()));
            }
            _ => {
                let cause = "give either `next` or `count`, and a type with room for the longest list, such as `Thing[500]`";
                return Err(field.place.error(cause));
            }
        };
        self.scope.add_root(&field.name, root);
        Ok((storage, Extent::Objects(ty.clone()), ty.size()))
    }

    fn type_of(&self, field: &FieldSpec, spec: &TypedSpec) -> Result<Type> {
        let max_alignment = self.emulator.info().console.description().max_alignment;
        match (&spec.ty, &field.source) {
            (Some(ty), _) => {
                Types::new(self.scenario.spec(), self.scope, max_alignment).lay_out(ty)
            }
            (None, Source::Cpu(Location::Memory(at))) => {
                let ty = self.scope.part(at)?.ty;
                match ty.as_number() {
                    Some(number) => spec.number_keys.check(number.primitive)?,
                    None => spec.number_keys.refuse_for_struct(&field.name)?,
                }
                Ok(ty.map_numbers(&|number| spec.number_keys.apply(number)))
            }
            (None, _) => Err(field.place.error(format_args!("`{}` needs a `type`", field.name))),
        }
    }

    fn name_number(&mut self, field: &FieldSpec, storage: &Storage, number: &Number) {
        if let Some(value) = storage.expression(number) {
            self.scope.add_field(&field.name, value);
        }
        if let Storage::Memory(at) = storage {
            let part = Part { at: at.clone(), ty: Type::of_number(number.clone(), 1) };
            self.scope.add_root(&field.name, Root::Part(part));
        }
    }

    /// A fixed address with no memory is a mistake, and not a field that is absent for now.
    fn check_mapped(
        &self,
        field: &FieldSpec,
        storage: &Storage,
        length: u32,
        room: Option<u32>,
    ) -> Result<()> {
        let name = &field.name;
        if let Some(room) = room.filter(|&room| room < length) {
            return Err(field.place.error(format_args!(
                "`{name}` does not fit: it has {length} bytes, and its space has {room} from there"
            )));
        }
        let Some(at) = storage.fixed_address() else { return Ok(()) };
        let (regions, start) = (self.emulator.regions(), self.emulator.canonical(at));
        let cause = match regions.iter().find(|region| region.contains(start)) {
            Some(region) if length <= region.length - (start - region.start) => return Ok(()),
            // It may go on in the next region.
            Some(_)
                if self.emulator.peek(at, &mut vec![0; length as usize]).is_ok()
                    && !self.wraps(start, length) =>
            {
                return Ok(());
            }
            Some(region) => format!(
                "`{name}` does not fit: its {length} bytes from {at:#x} run past the end of {}",
                region.name
            ),
            None => format!("`{name}` is at {at:#x}, where there is no memory"),
        };
        let known: Vec<_> = regions
            .iter()
            .map(|r| format!("{} at {:#x} ({:#x} bytes)", r.name, r.start, r.length))
            .collect();
        Err(field.place.error(format_args!("{cause}; there is {}", known.join(", "))))
    }

    fn wraps(&self, start: Address, length: u32) -> bool {
        let last = start.wrapping_add(length - 1);
        self.emulator.canonical(last) != last
    }
}
