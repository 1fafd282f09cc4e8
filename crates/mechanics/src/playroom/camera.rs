//! The follow camera, as far as it affects play: it steers the stick and decides what counts as drawn.
//!
//! Chosen: all of it. The game's own camera is not described.

use sameframe_math::{Angle, ONE, Vector};

use super::arithmetic::dot;
use super::{Action, Input, Player};

const TURN: i32 = 48;
const DISTANCE: i32 = 3072;

/// The camera.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Camera {
    /// Where it looks, and so where pushing the stick forward leads.
    pub heading: Angle,
}

impl Camera {
    /// `follow` is the share of the gap to the player's heading that a frame closes, in 4096ths.
    pub(super) fn update(&mut self, player: &Player, input: Input, follow: i32) {
        let gap = (player.heading - self.heading).folded().0;
        // Following a player who runs towards the camera would spin them both.
        if player.action == Action::Moving && gap.abs() <= Angle::QUARTER_TURN.0 {
            self.heading += Angle(gap * follow / ONE);
        }
        let look = i32::from(input.look_right) - i32::from(input.look_left);
        self.heading = (self.heading + Angle(look * TURN)).wrapped();
    }

    /// Whether anything of this size, at this offset from the player, is in front of the camera.
    pub(super) fn faces(&self, offset: Vector, size: i32) -> bool {
        dot(offset, Vector::new(self.heading.sin(), 0, self.heading.cos())) + DISTANCE + size >= 0
    }
}
