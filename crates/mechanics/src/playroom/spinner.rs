//! Spinners: objects whose angles grow while the player is near and they are in view.

use sameframe_math::Angle;

use super::arithmetic::len;
use super::game::Frame;
use super::{Orientation, Player, Pose};

/// An object that turns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Spinner {
    /// What heading, pitch and roll gain in a VSync.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub rate: [i32; 3],
    /// It runs while the player is within this distance of its origin.
    pub trigger: i32,
}

/// A spinner's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spin {
    /// How far each angle has turned, less whole turns.
    pub turned: Orientation,
    last_run: u32,
    /// How many more frames it counts as lately drawn.
    fresh: u8,
}

impl Spinner {
    pub(super) fn think(&self, spin: &mut Spin, index: usize, player: &Player, frame: &mut Frame) {
        let object = &mut frame.world.objects[index];
        let offset = object.pose.position - player.position;
        // Chosen: it is drawn when at most a portal away and in front of the camera.
        let drawn = frame.world.neighbourhoods[player.room].contains(&object.room)
            && frame.camera.faces(offset, object.size);
        spin.fresh = if drawn { 6 } else { spin.fresh.saturating_sub(1) };
        if spin.fresh == 0 || len(offset) > self.trigger {
            return;
        }
        let vsyncs = (frame.number.wrapping_sub(spin.last_run) % 2048 * 2) as i32;
        spin.last_run = frame.number;
        let Orientation { heading, pitch, roll } = &mut spin.turned;
        for (angle, rate) in [heading, pitch, roll].into_iter().zip(self.rate) {
            *angle = (*angle + Angle(rate * vsyncs)).wrapped();
        }
        let orientation = frame.rules.spin(object.home.orientation(), spin.turned);
        object.pose = Pose::new(object.pose.position, orientation);
    }
}
