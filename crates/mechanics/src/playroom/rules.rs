//! The decisions that a port may make its own way.

use sameframe_math::Vector;

use super::Orientation;
use super::arithmetic::{len, scale, unit};

/// Decisions that [`Game::step_with`](super::Game::step_with) hands to its caller, to try a guess
/// about the original or to port a game that differs. Each default is the original's rule.
pub trait Rules {
    /// The player's way along a wall, from the wall's tangent and the way so far.
    fn slide(&self, tangent: Vector, way: Vector) -> Vector {
        unit(scale(tangent, len(way)))
    }

    /// Whether a ridden-only mover that the player is on is armed in this frame.
    fn arms_ridden_mover(&self, just_landed: bool) -> bool {
        just_landed
    }

    /// A spinner's angles, from those that it was placed with and how far each has turned since.
    fn spin(&self, placed: Orientation, turned: Orientation) -> Orientation {
        Orientation {
            heading: placed.heading + turned.heading,
            pitch: placed.pitch + turned.pitch,
            roll: placed.roll + turned.roll,
        }
    }
}

/// The original's rules, unchanged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Original;

impl Rules for Original {}
