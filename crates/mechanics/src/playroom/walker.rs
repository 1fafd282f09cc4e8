//! Walkers: objects that patrol a path, with boxes that turn with their heading.
//!
//! Chosen: how they steer. A walker turns on the spot until it faces its next point, goes straight
//! there, and waits while the player is in its way.

use super::Player;
use super::arithmetic::{flat, heading_of, len, scale, turned_towards};
use super::game::Frame;

/// An object that patrols its placement's [`path`](super::Placement::path).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct Walker {
    /// How far it goes in a frame.
    pub step: i32,
    /// The most that it turns in a frame.
    pub turn: i32,
}

impl Walker {
    pub(super) fn think(&self, next: &mut usize, index: usize, player: &Player, frame: &mut Frame) {
        let path = &frame.level.objects[index].path;
        let object = &frame.world.objects[index];
        let remaining = path[*next] - object.pose.position;
        let arrives = len(remaining) <= self.step;
        let mut pose = object.pose;
        if arrives {
            pose.position = path[*next];
        } else {
            let target = heading_of(flat(remaining)).wrapped();
            let heading = turned_towards(pose.orientation().heading, target, self.turn);
            pose = pose.with_heading(heading);
            if heading == target {
                pose.position += scale(remaining, self.step);
            }
        }
        if !object.template.ghost && !player.rides(index) && object.covers(&pose, player.body()) {
            return;
        }
        frame.world.relocate(index, pose);
        if arrives {
            *next = (*next + 1) % path.len();
        }
    }
}
