//! What each field holds and which of its parts are compared, with no word of where it lies.
//!
//! Both sides of a comparison go by one schema. It comes from the game, or else from a trace.

mod block;
mod layout;
mod objects;
mod sample;
mod selection;

use std::sync::Arc;

use sameframe_oracle::Result;
use sameframe_types::{Number, Primitive};

pub use block::Block;
pub(crate) use layout::Extent;
pub use layout::Layout;
pub use objects::{Objects, ObjectsView};
pub use sample::{Bytes, Sample, Screen};

use crate::Scenario;
use crate::expression::Scope;
use crate::spec::{BlockSpec, FieldSpec, Holds, TypedSpec};

#[derive(Clone, Debug)]
pub struct Schema {
    /// In the scenario's order.
    pub fields: Vec<Field>,
    /// The patterns of `ignore`, `--ignore` and `--only`, as a report lists them.
    pub selections: Vec<String>,
    pub ignores_events: bool,
    /// What a trace must hold for this schema to be made again with no game.
    pub layout: Layout,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub role: Role,
    /// The order of its bytes.
    pub is_big_endian: bool,
}

impl Field {
    /// `objects[33].x`, `ram[0xd008]`, or the field's own name if it has only one part.
    pub fn part_name(&self, part: usize) -> String {
        self.name.clone() + &self.shape.path(part)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Compared,
    /// All of it is left out.
    Ignored,
    /// It is sent to the port.
    Given,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Number(Arc<Number>),
    /// A struct, an array or a list.
    Objects(Box<Objects>),
    Block(Block),
    Picture(PictureRule),
}

/// How alike two pictures must be.
#[derive(Clone, Copy, Debug, Default)]
pub struct PictureRule {
    /// How far apart a pixel's red, green or blue may be, out of 255.
    pub tolerance: u8,
    /// How many pixels may be further apart than that.
    pub pixels: u64,
    /// How many ticks after the port the original shows a picture.
    pub delay: usize,
}

impl Schema {
    /// For when the game is not run. The layout is a trace's, if it has one.
    pub fn without_game(scenario: &Scenario, layout: Layout) -> Result<Self> {
        let scope = Scope::new(None, &[layout.symbols.clone(), scenario.parameters()].concat());
        Self::new(scenario, layout, &scope)
    }

    pub(crate) fn new(scenario: &Scenario, layout: Layout, scope: &Scope) -> Result<Self> {
        let field = |spec: &FieldSpec| {
            let role = if spec.is_given { Role::Given } else { Role::Compared };
            Ok(Field {
                name: spec.name.clone(),
                shape: Shape::new(spec, &layout, scope)?,
                role,
                is_big_endian: layout.is_big_endian,
            })
        };
        let fields = scenario.fields().iter().map(field).collect::<Result<_>>()?;
        let mut schema = Self { fields, selections: Vec::new(), ignores_events: false, layout };
        selection::apply(&mut schema, scenario).map_err(|error| {
            let unplaced = scope.original().and_then(crate::Original::unplaced_members);
            unplaced.into_iter().fold(error, |error, note| error.note(format_args!("  {note}")))
        })?;
        Ok(schema)
    }

    pub fn has_picture(&self) -> bool {
        self.fields.iter().any(|field| matches!(field.shape, Shape::Picture(_)))
    }
}

impl Shape {
    fn new(spec: &FieldSpec, layout: &Layout, scope: &Scope) -> Result<Self> {
        Ok(match (&spec.holds, layout.fields.get(&spec.name)) {
            (Holds::Number(number), _) => Self::Number(Arc::new(number.clone())),
            (Holds::Picture(rule), _) => Self::Picture(*rule),
            (Holds::Typed(_), Some(Extent::Number(number))) => {
                Self::Number(Arc::new(number.clone()))
            }
            (Holds::Typed(typed), Some(Extent::Objects(ty))) => {
                Self::Objects(Box::new(Objects::new(spec, typed, ty, layout.is_big_endian, scope)?))
            }
            (Holds::Block(block), Some(&Extent::Block { start, length })) => {
                Self::Block(Block::new(block, start, length, layout.address_mask, scope)?)
            }
            _ => {
                return Err(spec.place.error(format_args!(
                    "the trace does not say how `{}` is laid out; record it again with `run --trace`",
                    spec.name
                )));
            }
        })
    }

    /// What a scenario would say of a trace's column that is laid out like this.
    pub(crate) fn holds(extent: Option<&Extent>) -> Holds {
        match extent {
            None => Holds::Number(Number::undeclared()),
            Some(Extent::Number(_) | Extent::Objects(_)) => {
                Holds::Typed(Box::<TypedSpec>::default())
            }
            Some(Extent::Block { .. }) => Holds::Block(BlockSpec::default()),
            Some(Extent::Picture) => Holds::Picture(PictureRule::default()),
        }
    }

    /// How many parts it has. A part is a number, a byte of a block, or a whole picture.
    pub fn parts(&self) -> usize {
        match self {
            Self::Number(_) | Self::Picture(_) => 1,
            Self::Objects(objects) => objects.capacity * objects.leaves.len(),
            Self::Block(block) => block.length as usize,
        }
    }

    /// Whether a part is among those that are not left out.
    pub fn is_compared(&self, part: usize) -> bool {
        match self {
            Self::Number(_) | Self::Picture(_) => true,
            Self::Objects(objects) => !objects.ignored[part],
            Self::Block(block) => block.compared(part..part + 1).next().is_some(),
        }
    }

    /// What follows the field's name in a part's: `[33].x`, `[0xd008]`, or nothing.
    pub fn path(&self, part: usize) -> String {
        match self {
            Self::Number(_) | Self::Picture(_) => String::new(),
            Self::Objects(objects) => objects.path(part),
            Self::Block(_) => format!("[{part:#x}]"),
        }
    }

    /// How a part is matched and shown. A picture's is its count of pixels that differ.
    pub fn number(&self, part: usize) -> Arc<Number> {
        match self {
            Self::Number(number) => number.clone(),
            Self::Objects(objects) => objects.leaves[part % objects.leaves.len()].number.clone(),
            Self::Block(_) => Arc::new(Number { hex: true, ..Number::new(Primitive::U8) }),
            Self::Picture(_) => Arc::new(Number::undeclared()),
        }
    }
}
