//! Hinged and sliding doors: use, stepping, stopping, blocking and sounds.

use sameframe_math::{Angle, ONE, Vector};

use super::game::Frame;
use super::{Behaviour, Event, Player, Pose, State, TICK, hint, sound};

/// A door that turns about its origin. The default is the game's template 213.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Hinged {
    /// 4096ths of a turn in a second.
    pub speed: i32,
    /// Its swing when open. If this is positive and a multiple of the frame's step, the door never
    /// stops, as the game's playpen gate never does.
    pub open_angle: i32,
    /// It opens from both sides, away from the player's facing.
    pub either_way: bool,
    /// It makes no sound on starting to move.
    pub silent: bool,
    /// It clicks when it has closed. The game's templates 672 and 1216 do not.
    pub latch: bool,
}

impl Default for Hinged {
    fn default() -> Self {
        Self { speed: 512, open_angle: 1024, either_way: false, silent: false, latch: true }
    }
}

/// A door that slides. The default is the game's template 337.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Sliding {
    /// Half of what it opens by in a frame, in its own axes.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub step: Vector,
    /// It is shut when its offset's components sum to this or more.
    pub shut_end: i32,
    /// It is open when they sum to this or less.
    pub open_end: i32,
    /// It makes no sound.
    pub silent: bool,
}

impl Default for Sliding {
    fn default() -> Self {
        Self { step: Vector::new(40, 0, 0), shut_end: 0, open_end: -2048, silent: false }
    }
}

/// A door's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Door {
    /// It last came to rest open.
    pub open: bool,
    /// It has been used and has not come to rest.
    pub moving: bool,
    /// Somebody was in its way in the last frame.
    pub blocked: bool,
    /// What a hinged door adds to its placed heading.
    pub swing: i32,
    /// The swing that it is making for.
    pub target: i32,
    /// How far a sliding door's home is from it, in its own axes.
    pub offset: Vector,
}

impl Door {
    /// Takes the next pose, unless somebody is in the way.
    fn advance(&mut self, index: usize, pose: Pose, player: &Player, frame: &mut Frame) -> bool {
        let blocked = frame.world.is_blocked(index, &pose, player);
        if !blocked {
            frame.world.objects[index].pose = pose;
        } else if !self.blocked && frame.level.exceptions.blocked_door_hint {
            frame.events.push(Event::Hint(hint::DOOR_BLOCKED));
        }
        self.blocked = blocked;
        !blocked
    }

    fn come_to_rest(&mut self) {
        self.moving = false;
        self.open = !self.open;
    }
}

/// Uses an object, if it is a door at rest. `way` is the player's.
pub(super) fn operate(index: usize, way: Vector, frame: &mut Frame) {
    let object = &mut frame.world.objects[index];
    let State::Door(door @ Door { moving: false, .. }) = &mut object.state else { return };
    let (silent, sounds) = match object.template.behaviour {
        Behaviour::Hinged(hinged) => {
            let heading = object.pose.orientation().heading;
            let facing = (heading.sin() * way.x + heading.cos() * way.z) >> 12;
            let Some(target) = hinged.target(door, facing) else { return };
            door.target = target;
            (hinged.silent, frame.level.exceptions.door_sounds)
        }
        Behaviour::Sliding(sliding) => (sliding.silent, [sound::SLIDES_OPEN, sound::SLIDES_SHUT]),
        _ => return,
    };
    door.moving = true;
    if !silent {
        frame.events.push(Event::Sound(sounds[usize::from(door.open)]));
    }
}

impl Hinged {
    /// Only the player's facing matters, not which side of the door they are on.
    fn target(&self, door: &Door, facing: i32) -> Option<i32> {
        if door.open {
            (door.swing.signum() * facing.signum() * self.open_angle.signum() < 0).then_some(0)
        } else if self.either_way {
            Some(if facing > 0 { self.open_angle } else { -self.open_angle })
        } else {
            (facing < 0).then_some(self.open_angle)
        }
    }

    pub(super) fn think(&self, door: &mut Door, index: usize, player: &Player, frame: &mut Frame) {
        if !door.moving {
            return;
        }
        let step = self.speed * TICK / ONE;
        let stepped = door.swing + if door.swing < door.target { step } else { -step };
        let stops = match door.target {
            0 => (stepped < 0) != (door.swing < 0),
            1.. => stepped > door.target,
            _ => stepped < door.target,
        };
        let swing = if stops { door.target } else { stepped };
        let home = frame.world.objects[index].home;
        let pose = home.with_heading(home.orientation().heading + Angle(swing));
        if !door.advance(index, pose, player, frame) {
            return;
        }
        door.swing = swing;
        if stops {
            door.come_to_rest();
            if !door.open && self.latch {
                frame.events.push(Event::Sound(sound::LATCH));
            }
        }
    }
}

impl Sliding {
    pub(super) fn think(&self, door: &mut Door, index: usize, player: &Player, frame: &mut Frame) {
        if !door.moving {
            return;
        }
        let offset = door.offset + self.step * if door.open { 2 } else { -2 };
        let home = frame.world.objects[index].home;
        let pose = home.moved_to(home.position - home.outward(offset));
        if !door.advance(index, pose, player, frame) {
            return;
        }
        door.offset = offset;
        let sum = offset.x + offset.y + offset.z;
        if if door.open { sum >= self.shut_end } else { sum <= self.open_end } {
            door.come_to_rest();
        }
    }
}
