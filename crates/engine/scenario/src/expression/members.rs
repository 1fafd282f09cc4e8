//! Expressions of one object's members. They need no game, so they hold for a port's objects too.

use sameframe_types::{Leaf, Primitive, Type, suggestion};

use super::parse::{Step, Syntax};
use super::{Formula, Operator, Scope};

#[derive(Clone, Debug)]
pub enum MemberRule {
    Constant(i64),
    /// The object's number with this index.
    Member(usize),
    Cast(Primitive, Box<MemberRule>),
    Binary(Operator, Box<MemberRule>, Box<MemberRule>),
}

impl MemberRule {
    /// `it` is an object of the type `item`.
    pub(crate) fn bind(
        formula: &Formula,
        item: &Type,
        scope: &Scope,
    ) -> sameframe_oracle::Result<Self> {
        let binder = Binder { item, leaves: item.leaves(), scope, key: &formula.key };
        binder.bind(&formula.syntax).map_err(|cause| formula.place.error(cause))
    }

    pub fn evaluate(&self, member: &impl Fn(usize) -> Option<i64>) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Member(leaf) => member(*leaf),
            Self::Cast(primitive, value) => Some(primitive.extend(value.evaluate(member)? as u64)),
            Self::Binary(operator @ (Operator::Or | Operator::And), left, right) => operator
                .apply(left.evaluate(member).unwrap_or(0), right.evaluate(member).unwrap_or(0)),
            Self::Binary(operator, left, right) => {
                operator.apply(left.evaluate(member)?, right.evaluate(member)?)
            }
        }
    }

    /// The members that it reads.
    pub fn members(&self) -> Vec<usize> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Member(leaf) => vec![*leaf],
            Self::Cast(_, value) => value.members(),
            Self::Binary(_, left, right) => [left.members(), right.members()].concat(),
        }
    }
}

struct Binder<'a> {
    item: &'a Type,
    leaves: Vec<Leaf>,
    scope: &'a Scope,
    key: &'a str,
}

impl Binder<'_> {
    fn bind(&self, syntax: &Syntax) -> Result<MemberRule, String> {
        let inner = |syntax| self.bind(syntax).map(Box::new);
        Ok(match syntax {
            Syntax::Name(name) if let Some(path) = after_it(name) => self.named(path)?,
            Syntax::Indexed(name, steps) if let Some(path) = after_it(name) => {
                let steps = steps.iter().map(|step| match step {
                    Step::Index(index) => Ok(format!("[{}]", self.constant(index)?)),
                    Step::Member(member) => Ok(format!(".{member}")),
                });
                self.named(&(path.to_owned() + &steps.collect::<Result<String, String>>()?))?
            }
            Syntax::Read(primitive, at) if let Some(offset) = self.offset(at) => {
                self.at(offset, *primitive)?
            }
            Syntax::Cast(primitive, value) => MemberRule::Cast(*primitive, inner(value)?),
            Syntax::Binary(operator, left, right) => {
                MemberRule::Binary(*operator, inner(left)?, inner(right)?)
            }
            _ => MemberRule::Constant(self.constant(syntax)?),
        })
    }

    fn constant(&self, syntax: &Syntax) -> Result<i64, String> {
        self.scope.fixed(syntax)?.ok_or_else(|| {
            format!(
                "`{}` is asked of the port's objects too, so it can use only numbers, symbols and members such as `it.id`",
                self.key
            )
        })
    }

    fn named(&self, path: &str) -> Result<MemberRule, String> {
        let paths: Vec<_> =
            (0..self.leaves.len()).map(|leaf| format!("it{}", self.item.path_of(leaf))).collect();
        let wanted = format!("it{path}");
        paths.iter().position(|known| *known == wanted).map(MemberRule::Member).ok_or_else(|| {
            let hint = suggestion(&wanted, paths.iter().map(String::as_str));
            format!("`{wanted}` is no number of the object; {hint}")
        })
    }

    /// `n` in `it + n`.
    fn offset(&self, at: &Syntax) -> Option<i64> {
        match at {
            Syntax::Name(name) if name == "it" => Some(0),
            Syntax::Binary(Operator::Add, base, more) => {
                self.offset(base)?.checked_add(self.constant(more).ok()?)
            }
            _ => None,
        }
    }

    fn at(&self, offset: i64, primitive: Primitive) -> Result<MemberRule, String> {
        let is_there = |leaf: &Leaf| {
            i64::from(leaf.offset) == offset
                && leaf.number.primitive.width() == primitive.width()
                && !leaf.number.is_partial()
        };
        let leaf = self.leaves.iter().position(is_there).ok_or_else(|| {
            format!(
                "the object has no {} at {offset:#x}; declare one, and name it as `it.NAME`",
                primitive.name()
            )
        })?;
        Ok(MemberRule::Cast(primitive, Box::new(MemberRule::Member(leaf))))
    }
}

/// `.pos.x` of `it.pos.x`.
fn after_it(name: &str) -> Option<&str> {
    name.strip_prefix("it").filter(|rest| rest.is_empty() || rest.starts_with('.'))
}
