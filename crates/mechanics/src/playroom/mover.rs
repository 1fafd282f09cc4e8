//! Movers: platforms, elevators and automatic doors, which travel out and back along each axis.

use sameframe_math::Vector;

use super::arithmetic::len;
use super::game::Frame;
use super::{Object, Player};

/// An object that travels out and back. Each of the world's axes runs on its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Mover {
    /// An outbound frame's movement.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub step: Vector,
    /// How far it goes. The last step may overshoot.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub range: Vector,
    /// It is armed when the player comes within this distance of its origin.
    pub trigger: i32,
    /// The game's flag 0x40000000: it is armed by the player's landing on it instead.
    pub ridden_only: bool,
    /// The game's flag 0x10000000: it turns round at each end.
    pub looping: bool,
    /// The frames for which a looping mover rests at each end, as the golf course's door does.
    pub pause: i32,
    /// It goes out and is never armed again, as level 5's doors are not.
    pub once: bool,
    /// With nobody on or over it, it moves only in the far half of its range, as level 5's
    /// elevator is reported to.
    pub waits_for_rider: bool,
}

/// A mover's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Journey {
    /// It is under way.
    pub armed: bool,
    /// How far it is from home.
    pub travelled: Vector,
    /// Which axes lead away from home.
    pub outbound: [bool; 3],
    resting: i32,
    player_inside: bool,
}

impl Journey {
    fn reverse(&mut self, axes: [bool; 3]) {
        self.outbound = std::array::from_fn(|axis| self.outbound[axis] != axes[axis]);
    }
}

impl Mover {
    pub(super) fn think(
        &self,
        journey: &mut Journey,
        index: usize,
        player: &Player,
        frame: &mut Frame,
    ) {
        let object = &frame.world.objects[index];
        let ridden = player.rides(index);
        let inside = len(player.position - object.pose.position) <= self.trigger;
        let arms = if self.ridden_only {
            ridden && frame.rules.arms_ridden_mover(player.just_landed)
        } else {
            inside && !journey.player_inside
        };
        journey.player_inside = inside;
        // Chosen: arming does nothing to a mover that is under way.
        if arms && !journey.armed && !(self.once && journey.travelled != Vector::ZERO) {
            journey.armed = true;
            journey.reverse(self.finished(journey));
        }
        if journey.resting > 0 {
            journey.resting -= 1;
        } else if journey.armed {
            self.travel(journey, index, player, frame);
        }
    }

    fn travel(&self, journey: &mut Journey, index: usize, player: &Player, frame: &mut Frame) {
        let object = &frame.world.objects[index];
        let ridden = player.rides(index);
        let attended = ridden || is_under(object, player);
        if self.waits_for_rider && !attended && 2 * len(journey.travelled) < len(self.range) {
            return;
        }
        let finished = self.finished(journey);
        let mut travelled = journey.travelled;
        for axis in (0..3).filter(|&axis| !finished[axis]) {
            travelled[axis] += if journey.outbound[axis] { 1 } else { -1 } * self.step[axis];
        }
        let pose = object.home.moved_to(object.home.position + travelled);
        if !ridden && frame.world.is_blocked(index, &pose, player) {
            return;
        }
        frame.world.relocate(index, pose);
        journey.travelled = travelled;
        let arrived = finished == [true; 3];
        if self.looping && (attended || !self.ridden_only) {
            journey.reverse(finished);
            if arrived {
                // The frame of turning round is the first of the pause.
                journey.resting = (self.pause - 1).max(0);
            }
        } else if arrived {
            journey.armed = false;
        }
    }

    fn finished(&self, journey: &Journey) -> [bool; 3] {
        std::array::from_fn(|axis| {
            let (travelled, range) = (journey.travelled[axis].abs(), self.range[axis].abs());
            if journey.outbound[axis] { travelled >= range } else { travelled == 0 }
        })
    }
}

fn is_under(object: &Object, player: &Player) -> bool {
    let mut surfaces =
        object.template.boxes.iter().filter_map(|part| part.surface(&object.pose, player.position));
    surfaces.any(|surface| surface > player.position.y)
}
