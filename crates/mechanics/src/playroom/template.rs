//! What the objects of one kind share: boxes, flags and behaviour.

use sameframe_math::Vector;

use super::arithmetic::len;
use super::{Hinged, ModelBox, Mover, Sliding, Spinner, Walker};

/// A kind of object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Template {
    /// Its shape. A segment meets the first box that it hits, in this order.
    pub boxes: Vec<ModelBox>,
    /// Red, green and blue.
    pub colour: [u8; 3],
    /// The game's flag 8: probes skip it, and nothing blocks it.
    pub ghost: bool,
    /// The game's flag 64: it can be climbed.
    pub climbable: bool,
    /// It can be picked up.
    pub pickable: bool,
    /// It is somebody: it is near from further off, and blocks doors and movers.
    pub character: bool,
    /// The health that running into it costs.
    pub damage: i32,
    /// The film that using it plays, in place of anything else.
    pub cinematic: Option<u16>,
    /// What it does each frame.
    pub behaviour: Behaviour,
}

impl Default for Template {
    fn default() -> Self {
        Self {
            boxes: Vec::new(),
            colour: [200; 3],
            ghost: false,
            climbable: false,
            pickable: false,
            character: false,
            damage: 0,
            cinematic: None,
            behaviour: Behaviour::Still,
        }
    }
}

impl Template {
    /// The box around all its boxes.
    pub fn bounds(&self) -> ModelBox {
        let join = |a: ModelBox, b: ModelBox| {
            ModelBox::new(a.low.zip(b.low, i32::min), a.high.zip(b.high, i32::max))
        };
        self.boxes.iter().copied().reduce(join).unwrap_or_default()
    }

    /// The radius by which the nearby list judges it.
    pub fn size(&self) -> i32 {
        let bounds = self.bounds();
        if self.character { 8192 } else { len(bounds.low).max(len(bounds.high)) }
    }

    pub(super) fn is_usable(&self) -> bool {
        let door = matches!(self.behaviour, Behaviour::Hinged(_) | Behaviour::Sliding(_));
        door || self.pickable || self.cinematic.is_some()
    }
}

/// What an object does each frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Behaviour {
    /// Nothing.
    #[default]
    Still,
    /// Travels out and back.
    Mover(Mover),
    /// Turns.
    Spinner(Spinner),
    /// Swings when used.
    Hinged(Hinged),
    /// Slides when used.
    Sliding(Sliding),
    /// Patrols its placement's path.
    Walker(Walker),
}

impl Behaviour {
    /// The behaviour of the game's template with this number, where its description gives one.
    pub fn of_template(number: u32) -> Option<Self> {
        let hinged = |speed, open_angle| Hinged { speed, open_angle, ..Hinged::default() };
        Some(match number {
            213 => Self::Hinged(hinged(512, 1024)),
            214 => Self::Hinged(hinged(512, -1024)),
            218 => Self::Hinged(Hinged { either_way: true, ..hinged(512, -896) }),
            1194 => Self::Hinged(Hinged { either_way: true, ..hinged(512, 896) }),
            226 => Self::Hinged(hinged(1024, 1024)),
            227 => Self::Hinged(Hinged { silent: true, ..hinged(1024, -1024) }),
            431 => Self::Hinged(Hinged { silent: true, ..hinged(32, 1250) }),
            337 => Self::Sliding(Sliding::default()),
            843 => Self::Mover(Mover {
                step: Vector::new(0, -512, 0),
                range: Vector::new(0, -5120, 0),
                trigger: 5000,
                once: true,
                ..Mover::default()
            }),
            _ => return None,
        })
    }
}
