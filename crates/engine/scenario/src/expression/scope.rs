//! The names that expressions can use.

use std::collections::HashMap;
use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Error, Result};
use sameframe_types::{Primitive, Type, nearest_name, suggestion};

use super::parse::{Step, Syntax, parse};
use super::{Expr, Formula, Links, Operator, Part, Root, Search};
use crate::Original;
use crate::carried::Carried;
use crate::document::Located;
use crate::spec::{ObjectSpec, SearchSpec, Stepping};

const MAX_SIZE: u64 = 2000;
const MAX_COST: u64 = 2_000_000;

/// What a name is looked up as first: a field and a symbol may share one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Address,
    Value,
}

impl Role {
    fn of(self, part: Part) -> Expr {
        if self == Self::Value { part.value() } else { part.at }
    }
}

/// Parameters, objects, fields, symbols and registers. The default knows only numbers.
#[derive(Clone, Default)]
pub struct Scope {
    original: Option<Arc<Original>>,
    /// Parameters and objects.
    named: HashMap<String, Expr>,
    fields: HashMap<String, Expr>,
    /// The fields that lie in memory, with their types.
    roots: HashMap<String, Root>,
}

impl Scope {
    pub(crate) fn new(original: Option<Arc<Original>>, constants: &[(String, i64)]) -> Self {
        let constant = |(name, value): &(String, i64)| (name.clone(), Expr::Constant(*value));
        let named = constants.iter().map(constant).collect();
        Self { original, named, ..Self::default() }
    }

    pub fn original(&self) -> Option<&Original> {
        self.original.as_deref()
    }

    pub(crate) fn canonical(&self, at: Address) -> Address {
        self.original().map_or(at, |original| original.canonical(at))
    }

    /// An expression in which a symbol wins over a field of the same name.
    pub fn address(&self, formula: &Formula) -> Result<Expr> {
        self.bind(&formula.syntax, Role::Address).map_err(|cause| formula.place.error(cause))
    }

    /// An expression in which a field wins over a symbol of the same name.
    pub fn value(&self, formula: &Formula) -> Result<Expr> {
        self.bind(&formula.syntax, Role::Value).map_err(|cause| formula.place.error(cause))
    }

    pub fn optional_value(&self, formula: &Option<Formula>) -> Result<Option<Expr>> {
        formula.as_ref().map(|formula| self.value(formula)).transpose()
    }

    /// A number that does not depend on the running game.
    pub fn constant(&self, formula: &Formula) -> Result<i64> {
        self.address(formula)?.fixed().ok_or_else(|| {
            let key = &formula.key;
            formula.place.error(format_args!("`{key}` must be fixed: numbers and symbols only"))
        })
    }

    pub(super) fn fixed(&self, syntax: &Syntax) -> Result<Option<i64>, String> {
        Ok(self.bind(syntax, Role::Address)?.fixed())
    }

    /// A block of code whose ends are given by the symbols of the version that they are carried from.
    pub(crate) fn carried_range(&self, ends: [&Formula; 2]) -> Option<std::ops::Range<Address>> {
        // A bare number is this version's own.
        let is_old =
            |end: &&Formula| !end.names().is_empty() || matches!(end.syntax, Syntax::Carried(_));
        self.original().filter(|_| ends.iter().all(is_old))?.carried.iter().find_map(|from| {
            let [start, end] =
                ends.map(|end| old_address(&end.syntax, from).map(|at| at as Address));
            from.range(start?..end?).map(|new| self.canonical(new.start)..self.canonical(new.end))
        })
    }

    /// The value of a name, if that does not depend on the running game.
    pub(crate) fn fixed_name(&self, name: &str) -> Option<i64> {
        self.look_up(name, Role::Address).ok()?.fixed()
    }

    /// A field, a global with a known type, or a part of either.
    pub(crate) fn part(&self, formula: &Formula) -> Result<Part> {
        self.whole_path(&formula.syntax).map_err(|cause| formula.place.error(cause))
    }

    /// The same, from the command line.
    pub fn parse_part(&self, text: &str) -> Result<Part> {
        parse(text).and_then(|syntax| self.whole_path(&syntax)).map_err(Error::bad_input)
    }

    fn whole_path(&self, syntax: &Syntax) -> Result<Part, String> {
        let (name, steps) = match syntax {
            Syntax::Name(name) => (name, &[][..]),
            Syntax::Indexed(name, steps) => (name, &steps[..]),
            _ => return Err("an address has no type of its own; give a `type`".into()),
        };
        self.path(name, steps).unwrap_or_else(|| Err(self.untyped(name)))
    }

    fn untyped(&self, name: &str) -> String {
        match self.look_up(name, Role::Address) {
            Ok(_) => format!(
                "the type of `{name}` is not known; give a `type`, or symbols with debug information"
            ),
            Err(cause) => cause,
        }
    }

    /// `None` if no start of `name` has a type. A name may have dots of its own, so the longest wins.
    fn path(&self, name: &str, steps: &[Step]) -> Option<Result<Part, String>> {
        let mut ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]).rev();
        let (end, root) = ends.find_map(|end| Some((end, self.root(&name[..end]).transpose()?)))?;
        let members = name[end..].split('.').skip(1).map(|member| Step::Member(member.into()));
        let mut so_far = name[..end].to_owned();
        let reached = members.chain(steps.iter().cloned()).fold(root, |root, step| match step {
            Step::Index(index) => {
                let inner = root?.index(&so_far, self.resolve(&index, Role::Value)?);
                so_far += "[…]";
                inner
            }
            Step::Member(member) => {
                let inner = root?.member(&so_far, &member);
                so_far.extend([".", &member]);
                inner
            }
        });
        Some(reached.and_then(|root| root.into_part(&so_far)))
    }

    fn root(&self, name: &str) -> Result<Option<Root>, String> {
        if let Some(root) = self.roots.get(name) {
            return Ok(Some(root.clone()));
        }
        let Some(original) = self.original() else { return Ok(None) };
        let ty = original.type_of_global(name).map_err(|error| error.to_string())?;
        ty.map(|ty| Ok(Root::Part(Part { at: original.symbol(name)?, ty }))).transpose()
    }

    pub fn register(&self, name: &Located<String>) -> Result<RegisterId> {
        let isa = self.original().and_then(Original::isa);
        let isa = isa.ok_or_else(|| crate::runner::needs_oracle().context(&name.place))?;
        isa.register_named(&name.value).ok_or_else(|| {
            let hint =
                suggestion(&name.value, isa.registers().iter().map(|register| register.name));
            name.place.error(format_args!("unknown register `{}`; {hint}", name.value))
        })
    }

    /// An expression from the command line, in which a field wins over a symbol of the same name.
    pub fn parse_value(&self, text: &str) -> Result<Expr> {
        parse(text).and_then(|syntax| self.bind(&syntax, Role::Value)).map_err(Error::bad_input)
    }

    /// An expression from the command line.
    pub fn parse(&self, text: &str) -> Result<Expr> {
        parse(text).and_then(|syntax| self.bind(&syntax, Role::Address)).map_err(Error::bad_input)
    }

    pub(crate) fn add_object(&mut self, name: &str, object: &ObjectSpec) -> Result<()> {
        let expr = match object {
            ObjectSpec::Address(at) => self.address(at)?,
            ObjectSpec::Search(search) => {
                within_limits(self.search(search)?).map_err(|cause| search.place.error(cause))?
            }
        };
        self.named.insert(name.into(), expr);
        Ok(())
    }

    /// The same names, and one more.
    pub(crate) fn with_name(&self, name: &str, value: Expr) -> Self {
        let mut scope = self.clone();
        scope.named.insert(name.into(), value);
        scope
    }

    pub(crate) fn add_field(&mut self, name: &str, value: Expr) {
        self.fields.insert(name.into(), value);
    }

    pub(crate) fn add_root(&mut self, name: &str, root: Root) {
        self.roots.insert(name.into(), root);
    }

    /// The address of the record after `it`, which has this type. A null pointer ends the list.
    pub(crate) fn link(&mut self, next: &Formula, item: &Type) -> Result<Expr> {
        self.add_root("it", Root::Part(Part { at: Expr::It, ty: item.clone() }));
        let bound = self.with_it(|scope| scope.value(next));
        self.roots.remove("it");
        Ok(match bound? {
            Expr::Read(Primitive::U32 | Primitive::I32, at) => Expr::Pointer(at),
            other => other,
        })
    }

    fn search(&mut self, search: &SearchSpec) -> Result<Expr> {
        let first = self.address(&search.first)?;
        let (next, condition) = self.with_it(|scope| {
            let next = match &search.stepping {
                Stepping::Next(next) => scope.address(next)?,
                Stepping::Stride(stride) => {
                    Expr::binary(Operator::Add, Expr::It, scope.address(stride)?)
                }
            };
            Ok((next, scope.value(&search.condition)?))
        })?;
        Ok(Expr::Search(Arc::new(Search {
            records: Links { first, next, count: search.count },
            condition,
        })))
    }

    /// Binds expressions in which `it` is the record under consideration.
    fn with_it<T>(&mut self, bind: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let hidden = self.named.insert("it".into(), Expr::It);
        let bound = bind(self);
        self.named.remove("it");
        self.named.extend(hidden.map(|object| ("it".into(), object)));
        bound
    }

    fn bind(&self, syntax: &Syntax, role: Role) -> Result<Expr, String> {
        self.resolve(syntax, role).and_then(within_limits)
    }

    fn resolve(&self, syntax: &Syntax, role: Role) -> Result<Expr, String> {
        let inner = |syntax, role| self.resolve(syntax, role).map(Arc::new);
        Ok(match syntax {
            Syntax::Number(value) => Expr::Constant(*value),
            Syntax::Name(name) => self.look_up(name, role).or_else(|cause| {
                self.path(name, &[]).unwrap_or(Err(cause)).map(|part| role.of(part))
            })?,
            Syntax::Indexed(..) => role.of(self.whole_path(syntax)?),
            Syntax::Read(primitive, at) => Expr::Read(*primitive, inner(at, Role::Address)?),
            Syntax::Pointer(at) => Expr::Pointer(inner(at, Role::Address)?),
            Syntax::Cast(primitive, value) => Expr::Cast(*primitive, inner(value, role)?),
            Syntax::Exists(value) => Expr::Exists(inner(value, role)?),
            Syntax::Argument(index) => match self.resolve(index, Role::Value)?.fixed() {
                Some(index @ 0..64) => Expr::Argument(index as usize),
                _ => return Err("`arg` takes a number from 0 to 63".into()),
            },
            Syntax::Carried(old) => {
                match self.original().and_then(|original| original.carried.first()) {
                    Some(from) => {
                        let at = old_address(old, from)
                            .ok_or("`carried` takes numbers and the old version's symbols")?;
                        Expr::Constant(from.address(at as Address)?.into())
                    }
                    None => self.resolve(old, Role::Address)?,
                }
            }
            Syntax::Resident(overlay) => {
                let mark = self.game_names(overlay)?.overlay(overlay)?;
                Expr::Exists(Arc::new(Expr::Resident(mark, Arc::new(Expr::Constant(1)))))
            }
            Syntax::Binary(operator, left, right) => {
                Expr::binary(*operator, self.resolve(left, role)?, self.resolve(right, role)?)
            }
        })
    }

    fn game_names(&self, name: &str) -> Result<&Original, String> {
        self.original().ok_or_else(|| {
            format!("`{name}` is not a number, and there is no game to look it up in")
        })
    }

    fn look_up(&self, name: &str, role: Role) -> Result<Expr, String> {
        if let Some(expr) = self.named.get(name) {
            return Ok(expr.clone());
        }
        let state = || self.state(name).or_else(|| self.register_expression(name));
        if let Some(expr) = state().filter(|_| role == Role::Value) {
            return Ok(expr);
        }
        let symbol = self.game_names(name)?.symbol(name);
        symbol.or_else(|cause| state().ok_or_else(|| self.unknown(name, cause)))
    }

    fn state(&self, name: &str) -> Option<Expr> {
        self.fields.get(name).cloned().or(match name {
            "tick" => Some(Expr::Tick),
            "vsyncs" => Some(Expr::VSyncs),
            _ => None,
        })
    }

    /// `d0`, or `d0.w`.
    fn register_expression(&self, name: &str) -> Option<Expr> {
        let isa = self.original()?.isa()?;
        if let Some(id) = isa.register_named(name) {
            return Some(Expr::Register(id));
        }
        let (whole, size) = name.rsplit_once('.')?;
        let primitive = match size {
            "b" => Primitive::U8,
            "w" => Primitive::U16,
            "l" => Primitive::U32,
            _ => return None,
        };
        Some(Expr::Cast(primitive, Arc::new(Expr::Register(isa.register_named(whole)?))))
    }

    fn unknown(&self, name: &str, cause: String) -> String {
        let mut own: Vec<_> =
            self.named.keys().chain(self.fields.keys()).map(String::as_str).collect();
        // The hint must not depend on the maps' order.
        own.sort_unstable();
        match nearest_name(name, own) {
            _ if name.len() >= 3 && name.chars().all(|c| c.is_ascii_hexdigit()) => {
                format!(
                    "`{name}` is neither a number nor a known name; for hexadecimal write 0x{name}"
                )
            }
            // The scenario's own names are few, so one that is near is likelier meant than a symbol.
            Some(nearest)
                if cause.contains("unknown symbol") || !cause.contains("did you mean") =>
            {
                format!("unknown name `{name}`; did you mean `{nearest}`?")
            }
            _ => cause,
        }
    }
}

fn old_address(syntax: &Syntax, from: &Carried) -> Option<i64> {
    match syntax {
        Syntax::Number(value) => Some(*value),
        Syntax::Name(name) => from.old_symbol(name).map(i64::from),
        Syntax::Carried(inner) => old_address(inner, from),
        Syntax::Binary(operator, a, b) => {
            operator.apply(old_address(a, from)?, old_address(b, from)?)
        }
        _ => None,
    }
}

fn within_limits(expr: Expr) -> Result<Expr, String> {
    match expr.size_and_cost() {
        (..=MAX_SIZE, ..=MAX_COST) => Ok(expr),
        (..=MAX_SIZE, _) => Err(format!(
            "searches inside searches could take over {MAX_COST} steps a tick; lower a `count`"
        )),
        _ => Err(format!("with its names written out, this expression has over {MAX_SIZE} parts")),
    }
}
