//! `[fields]`: what is compared on each tick.

use std::collections::BTreeMap;
use std::ops::Deref;

use sameframe_oracle::Result;
use sameframe_types::{Number, Pattern, Primitive, suggestion};

use super::types::{NUMBER_KEYS, NumberKeys, TypeSpec};
use crate::document::{Content, Located, Node, Place};
use crate::expression::Formula;
use crate::schema::PictureRule;

const LIST_KEYS: &[&str] = &["live", "label", "key", "ported", "unported", "next", "count"];
const BLOCK_KEYS: &[&str] = &["bytes", "except", "dead_stack"];
const PICTURE_KEYS: &[&str] = &["tolerance", "pixels", "delay"];

#[derive(Clone, Debug)]
pub struct FieldSpec {
    pub name: String,
    /// It is sent to the port, and not compared.
    pub is_given: bool,
    pub(crate) place: Place,
    pub(crate) source: Source,
    pub(crate) holds: Holds,
}

/// Where the original's value comes from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Cpu(Location),
    Computed(Formula),
    /// A memory with this name, from an offset.
    Space(Located<String>, Option<Formula>),
    Screen,
    /// A trace's column that no scenario describes.
    Column,
}

#[derive(Clone, Debug)]
pub(crate) enum Holds {
    Number(Number),
    Typed(Box<TypedSpec>),
    Block(BlockSpec),
    Picture(PictureRule),
}

/// A struct, an array or a list of objects; or a global, whose type only the game can tell.
#[derive(Clone, Debug, Default)]
pub(crate) struct TypedSpec {
    pub ty: Option<TypeSpec>,
    /// With no `type`, they refine the global's.
    pub number_keys: NumberKeys,
    pub live: Option<Formula>,
    pub label: Option<Formula>,
    pub key: Vec<Formula>,
    pub ported: Option<Vec<Formula>>,
    pub unported: Vec<Formula>,
    pub next: Option<Formula>,
    pub count: Option<Formula>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSpec {
    /// By default, all of its space.
    pub length: Option<Formula>,
    pub except: Vec<[Formula; 2]>,
    pub compares_dead_stack: bool,
}

#[derive(Clone, Debug)]
pub enum Location {
    Memory(Formula),
    Register(Located<String>),
}

impl Location {
    /// Reads the keys `register` and `at`.
    pub(super) fn read(node: &Node) -> Result<Self> {
        match node.get("register") {
            Some(register) => register.located_text().map(Self::Register),
            None => Formula::read(node.require("at")?).map(Self::Memory),
        }
    }
}

impl FieldSpec {
    /// A field known only by name.
    pub(crate) fn of_column(name: &str, holds: Holds, trace: Place) -> Self {
        Self { name: name.into(), is_given: false, place: trace, source: Source::Column, holds }
    }

    pub(super) fn read(node: &Node) -> Result<Self> {
        let name = &node.key;
        if !node.is_table() {
            return Err(node.error(format_args!(
                r#"write a field as {name} = {{ at = "0x…", type = "i16" }}"#
            )));
        }
        if ["tick", "events"].iter().any(|taken| taken.eq_ignore_ascii_case(name)) {
            return Err(node.error(format_args!(
                "`{name}` is a column of every trace; give the field another name"
            )));
        }
        let own = ["at", "type", "register", "value", "space", "stride", "give"];
        node.expect_keys(&[&own, NUMBER_KEYS, LIST_KEYS, BLOCK_KEYS, PICTURE_KEYS].concat())?;
        let holds = Holds::read(node)?;
        Ok(Self {
            name: name.clone(),
            is_given: node.optional("give", Node::flag)?.unwrap_or(false),
            place: node.place(),
            source: if matches!(holds, Holds::Picture(_)) {
                Source::Screen
            } else {
                Source::read(node)?
            },
            holds,
        })
    }

    /// Its number, if the scenario itself says that it is just one.
    pub fn number(&self) -> Option<&Number> {
        if let Holds::Number(number) = &self.holds { Some(number) } else { None }
    }

    /// The expressions that say which of its parts are compared.
    pub(crate) fn rules(&self) -> Vec<&Formula> {
        match &self.holds {
            Holds::Typed(typed) => (typed.live.iter().chain(&typed.label).chain(&typed.key))
                .chain(typed.ported.iter().flatten().chain(&typed.unported))
                .collect(),
            Holds::Block(block) => block.except.iter().flatten().collect(),
            Holds::Number(_) | Holds::Picture(_) => Vec::new(),
        }
    }
}

impl Source {
    fn read(node: &Node) -> Result<Self> {
        let at = node.optional("at", Formula::read)?;
        Ok(match (node.get("value"), node.get("space")) {
            (Some(value), _) => {
                refuse(node, &["at", "register"], "a field with a `value`")?;
                Self::Computed(Formula::read(value)?)
            }
            (_, Some(space)) => Self::Space(space.located_text()?, at),
            _ if node.get("register").is_some() => Self::Cpu(Location::read(node)?),
            _ => Self::Cpu(Location::Memory(at.unwrap_or_else(|| Formula::key_of(node)))),
        })
    }
}

impl Holds {
    fn read(node: &Node) -> Result<Self> {
        let has = |key| node.get(key).is_some();
        let ty = node.optional("type", Node::text)?.map(str::trim);
        let primitive = ty.and_then(Primitive::named);
        if ty.is_some_and(|ty| ty.eq_ignore_ascii_case("picture")) {
            node.expect_keys(&[&["type"], PICTURE_KEYS].concat())?;
            return PictureRule::read(node).map(Self::Picture);
        }
        refuse(node, PICTURE_KEYS, "a field that is no picture")?;
        if has("bytes") || (has("space") && ty.is_none()) {
            let others =
                [&["type", "register", "value", "stride"], NUMBER_KEYS, LIST_KEYS].concat();
            refuse(node, &others, "a block of bytes")?;
            return BlockSpec::read(node).map(Self::Block);
        }
        refuse(node, BLOCK_KEYS, "a field with no `bytes`")?;
        if has("register") || has("value") {
            refuse(node, &[&["space", "stride"], LIST_KEYS].concat(), "a single number")?;
            let primitive = match node.get("type") {
                None if has("value") => Primitive::I64,
                _ => node.require("type")?.choice(&Primitive::NAMES)?,
            };
            return number(node, primitive).map(Self::Number);
        }
        match primitive {
            Some(primitive) if !has("space") && !LIST_KEYS.iter().any(|key| has(key)) => {
                number(node, primitive).map(Self::Number)
            }
            _ => Ok(Self::Typed(Box::new(TypedSpec::read(node)?))),
        }
    }
}

/// Refuses any of these keys, which `what` cannot have.
fn refuse(node: &Node, keys: &[&str], what: &str) -> Result<()> {
    match keys.iter().find_map(|key| node.get(key)) {
        Some(key) => Err(key.error(format_args!("{what} cannot have the key `{}`", key.key))),
        None => Ok(()),
    }
}

fn number(node: &Node, primitive: Primitive) -> Result<Number> {
    let (mut number, keys) = (Number::new(primitive), NumberKeys::read(node)?);
    keys.check(primitive)?;
    keys.apply(&mut number);
    Ok(number)
}

impl TypedSpec {
    fn read(node: &Node) -> Result<Self> {
        let other_keys = [&["at", "space", "give"], LIST_KEYS].concat();
        let ty = node.optional("type", |_| TypeSpec::read(node, &other_keys))?;
        if ty.is_none() {
            refuse(node, &["stride"], "a field with no `type`")?;
        }
        if ty.as_ref().is_some_and(|ty| ty.is_pointer) {
            return Err(node.error(
                r#"to follow a pointer, write at = "[the_pointer]" and a type with no `*`"#,
            ));
        }
        Ok(Self {
            ty,
            number_keys: NumberKeys::read(node)?,
            live: node.optional("live", Formula::read)?,
            label: node.optional("label", Formula::read)?,
            key: node.each("key", Formula::read)?,
            ported: node.optional("ported", |_| node.each("ported", Formula::read))?,
            unported: node.each("unported", Formula::read)?,
            next: node.optional("next", Formula::read)?,
            count: node.optional("count", Formula::read)?,
        })
    }

    pub fn has_list_keys(&self) -> bool {
        let single = [&self.live, &self.label, &self.next, &self.count];
        single.iter().any(|key| key.is_some()) || !self.key.is_empty()
    }
}

impl BlockSpec {
    fn read(node: &Node) -> Result<Self> {
        let range = |range: &Node| match (&range.content, range.items()) {
            (Content::List(_), [start, end]) => Ok([Formula::read(start)?, Formula::read(end)?]),
            _ => {
                Err(range.error(r#"write `except` as [["START", "END"], …]; each END is excluded"#))
            }
        };
        let choices = [("compare", true), ("skip", false)];
        Ok(Self {
            length: node.optional("bytes", Formula::read)?,
            except: node.each("except", range)?,
            compares_dead_stack: node
                .optional("dead_stack", |node| node.choice(&choices))?
                .unwrap_or(false),
        })
    }
}

impl PictureRule {
    fn read(node: &Node) -> Result<Self> {
        Ok(Self {
            tolerance: node.optional("tolerance", |node| node.integer(0..=254))?.unwrap_or(0),
            pixels: node.optional("pixels", Node::count)?.unwrap_or(0),
            delay: node.optional("delay", |node| node.integer(0..=8))?.unwrap_or(0),
        })
    }
}

/// A scenario's fields in order, which can be found by name. A search is recognised by the `Debug` text
/// of its scenario, so that must be the same in every process.
#[derive(Clone, Debug, Default)]
pub struct Fields {
    list: Vec<FieldSpec>,
    by_name: BTreeMap<String, usize>,
    by_lower_case: BTreeMap<String, usize>,
}

impl Fields {
    pub(crate) fn new(list: Vec<FieldSpec>) -> Self {
        let index = |key: fn(&str) -> String| {
            list.iter().enumerate().rev().map(|(index, field)| (key(&field.name), index)).collect()
        };
        Self { by_name: index(str::to_owned), by_lower_case: index(str::to_ascii_lowercase), list }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The end of a message about a name that is no field's.
    pub(crate) fn suggestion(&self, name: &str) -> String {
        suggestion(name, self.list.iter().map(|field| field.name.as_str()))
    }

    /// The position of the field with this name, in any letter case.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.position(name).or_else(|| self.by_lower_case.get(&name.to_ascii_lowercase()).copied())
    }

    /// The position of the field that `node` names.
    pub(super) fn named_by(&self, node: &Node) -> Result<usize> {
        let name = node.text()?;
        self.find(name).ok_or_else(|| {
            node.error(format_args!("unknown field `{name}`; {}", self.suggestion(name)))
        })
    }

    /// The field that `node` names, or the parts that it picks with indices, members and wildcards.
    pub(super) fn pattern(&self, node: &Node) -> Result<Located<Pattern>> {
        let text = node.text()?;
        let value = match self.find(text) {
            None if text == "events" || text.contains(['*', '[', '.']) => Pattern::new(text),
            _ => Pattern::exact(&self[self.named_by(node)?].name),
        };
        Ok(Located { value, place: node.place() })
    }
}

impl Deref for Fields {
    type Target = [FieldSpec];

    fn deref(&self) -> &[FieldSpec] {
        &self.list
    }
}
