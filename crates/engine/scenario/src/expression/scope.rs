//! The names that expressions can use.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Error, Result, suggestion};

use super::parse::{Role, parse};
use super::{Expr, Operator, Search, Signature};
use crate::document::{Content, Node};
use crate::{Original, Type};

const MAX_SIZE: u64 = 2000;
const MAX_COST: u64 = 2_000_000;

/// Parameters, objects, fields, symbols and registers.
#[derive(Clone, Default)]
pub struct Scope {
    /// Without a game, a scenario is only checked for form, and every unknown name passes.
    original: Option<Arc<Original>>,
    /// Parameters and objects.
    named: Vec<(String, Expr)>,
    fields: Vec<(String, Expr)>,
}

impl Scope {
    pub(crate) fn new(original: Option<Arc<Original>>, parameters: &[(String, i64)]) -> Self {
        let named =
            parameters.iter().map(|(name, value)| (name.clone(), Expr::Constant(*value))).collect();
        Self { original, named, fields: Vec::new() }
    }

    pub fn original(&self) -> Option<&Original> {
        self.original.as_deref()
    }

    pub(crate) fn canonical(&self, at: Address) -> Address {
        self.original().map_or(at, |original| original.canonical(at))
    }

    /// An expression in which a symbol wins over a field of the same name.
    pub fn address(&self, node: &Node) -> Result<Expr> {
        self.read(node, Role::Address)
    }

    /// An expression in which a field wins over a symbol of the same name.
    pub fn value(&self, node: &Node) -> Result<Expr> {
        self.read(node, Role::Value)
    }

    /// An address that does not depend on the running game, and the expression that says whether
    /// its overlay is resident.
    pub fn fixed_address(&self, node: &Node) -> Result<(Address, Expr)> {
        let expr = self.address(node)?;
        match expr.fixed() {
            Some(value) => Ok((value as Address, expr)),
            None if self.original.is_none() => Ok((0, expr)),
            None => Err(node.error(format_args!(
                "`{}` must be a fixed address: numbers and symbols only",
                node.key
            ))),
        }
    }

    /// The register that a value names.
    pub fn register(&self, node: &Node) -> Result<RegisterId> {
        let name = node.text()?;
        let Some(isa) = self.original().map(Original::isa) else { return Ok(0) };
        isa.register_named(name).ok_or_else(|| {
            let hint = suggestion(name, isa.registers().iter().map(|register| register.name));
            node.error(format_args!("unknown register `{name}`; {hint}"))
        })
    }

    /// An expression from the command line.
    pub fn parse(&self, text: &str) -> Result<Expr> {
        parse(text, self, Role::Address).and_then(within_limits).map_err(Error::bad_input)
    }

    /// Adds an entry of `[objects]`: an address, or a search for a record.
    pub(crate) fn add_object(&mut self, node: &Node) -> Result<()> {
        let expr = if node.is_table() { self.search(node)? } else { self.address(node)? };
        self.named
            .push((node.key.clone(), within_limits(expr).map_err(|cause| node.error(cause))?));
        Ok(())
    }

    pub(crate) fn add_field(&mut self, name: &str, value: Expr) {
        self.fields.push((name.into(), value));
    }

    fn search(&mut self, node: &Node) -> Result<Expr> {
        node.expect_keys(&["first", "stride", "next", "count", "where"])?;
        let first = self.address(node.require("first")?)?;
        let count = node.require("count")?.integer(1..=65_536)?;
        let mut inner = self.clone();
        inner.named.push(("it".into(), Expr::It));
        let next = match node.get("next") {
            Some(next) => inner.address(next)?,
            None => Expr::binary(Operator::Add, Expr::It, inner.address(node.require("stride")?)?),
        };
        let condition = inner.value(node.require("where")?)?;
        Ok(Expr::Search(Arc::new(Search { first, next, count, condition })))
    }

    fn read(&self, node: &Node, role: Role) -> Result<Expr> {
        match &node.content {
            Content::Integer(value) => Ok(Expr::Constant(*value)),
            Content::Flag(flag) => Ok(Expr::Constant((*flag).into())),
            Content::Text(text) => {
                parse(text, self, role).and_then(within_limits).map_err(|cause| node.error(cause))
            }
            _ => Err(node.error(format_args!(
                "`{}` must be a whole number, or an expression in quotes",
                node.key
            ))),
        }
    }

    pub(super) fn overlay(&self, name: &str) -> Result<Arc<Signature>, String> {
        match &self.original {
            Some(original) => original.overlay(name),
            None => Ok(Arc::new(Signature { at: 0, bytes: Vec::new() })),
        }
    }

    pub(super) fn resolve(&self, name: &str, role: Role) -> Result<Expr, String> {
        let find = |list: &[(String, Expr)]| {
            list.iter().rev().find(|(known, _)| known == name).map(|(_, e)| e.clone())
        };
        let counter = match name {
            "tick" => Some(Expr::Tick),
            "vsyncs" => Some(Expr::VSyncs),
            _ => None,
        };
        let state = find(&self.fields).or(counter);
        if let Some(expr) = find(&self.named).or(state.clone().filter(|_| role == Role::Value)) {
            return Ok(expr);
        }
        let Some(original) = &self.original else { return Ok(Expr::VSyncs) };
        let register = original.isa().register_named(name).map(Expr::Register).or_else(|| {
            let (whole, size) = name.rsplit_once('.')?;
            let kind = [("b", Type::U8), ("w", Type::U16), ("l", Type::U32)]
                .into_iter()
                .find(|&(s, _)| s == size)?
                .1;
            Some(Expr::Cast(kind, Arc::new(Expr::Register(original.isa().register_named(whole)?))))
        });
        if let Some(register) = register.clone().filter(|_| role == Role::Value) {
            return Ok(register);
        }
        original
            .symbol(name)
            .or_else(|cause| state.or(register).ok_or_else(|| self.unknown(name, cause)))
    }

    fn unknown(&self, name: &str, cause: String) -> String {
        let own = self.named.iter().chain(&self.fields).map(|(known, _)| known.as_str());
        if name.len() >= 3 && name.chars().all(|c| c.is_ascii_hexdigit()) {
            format!("`{name}` is neither a number nor a known name; for hexadecimal write 0x{name}")
        } else if sameframe_formats::nearest_name(name, own.clone()).is_some()
            && !cause.contains("did you mean")
        {
            format!("unknown name `{name}`; {}", suggestion(name, own))
        } else {
            cause
        }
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
