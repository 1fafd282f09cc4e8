//! What the player holds in one frame.

use sameframe_math::{Angle, ONE, Vector};

use super::arithmetic::{heading_of, len};

/// One frame's controls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Input {
    /// Rightwards and forwards as the camera sees it, each from -4096 to 4096.
    pub stick: [i16; 2],
    /// Cross: jumps, and lifts the jump while held.
    pub jump: bool,
    /// Square: walks rather than runs.
    pub walk: bool,
    /// Triangle: uses, picks up or puts down.
    pub act: bool,
    /// L1: turns the view left.
    pub look_left: bool,
    /// R1: turns the view right.
    pub look_right: bool,
}

impl Input {
    /// From a PlayStation pad. `held` is asked about buttons by their names in pad scripts, and
    /// `left_stick` is `lx` and `ly`. On each axis the directional buttons outrank the stick.
    pub fn from_pad(held: impl Fn(&str) -> bool, left_stick: [u8; 2]) -> Self {
        let axis = |less, more, stick: u8| match (held(less), held(more)) {
            (false, false) => (i16::from(stick) - 128) * 32,
            (less, more) => (i16::from(more) - i16::from(less)) * 4096,
        };
        Self {
            stick: [axis("left", "right", left_stick[0]), -axis("up", "down", left_stick[1])],
            jump: held("cross"),
            walk: held("square"),
            act: held("triangle"),
            look_left: held("l1"),
            look_right: held("r1"),
        }
    }

    pub(super) fn push(self) -> Vector {
        let [x, z] = self.stick.map(|axis| i32::from(axis).clamp(-ONE, ONE));
        Vector::new(x, 0, z)
    }

    /// The stick's angle and magnitude, outside its dead zone.
    pub(super) fn lean(self) -> Option<(Angle, i32)> {
        let magnitude = len(self.push()).min(ONE);
        (magnitude >= 71).then(|| (heading_of(self.push()), magnitude))
    }
}
