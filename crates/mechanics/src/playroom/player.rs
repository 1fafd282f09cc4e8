//! The player: state, the choice of action each frame, and what every action shares.

use sameframe_math::{Angle, Vector};

use super::air::Flight;
use super::arithmetic::{at_height, down, flat};
use super::game::Frame;
use super::solid::Body;
use super::world::World;
use super::{Character, Pose, Solid};

pub(super) const FULL_HEALTH: i32 = 100;
/// Chosen: how far the body sinks in a frame after a step down.
const EASE: i32 = 64;

/// What the player is doing. The numbers are those that the sample game keeps in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Still, turning on the spot, or pushing against something.
    Standing = 0,
    /// Walking or running.
    Moving = 1,
    /// Reeling from a run into something.
    Bumping = 2,
    /// Going up onto a ledge or an object.
    Climbing = 3,
    /// About to jump from a standstill or a walk.
    Crouching = 4,
    /// Jumping or falling.
    Airborne = 5,
    /// Recovering from a landing.
    Landing = 6,
    /// Reaching out to use something.
    Using = 7,
    /// Skidding over a slippery floor.
    Slipping = 8,
}

/// A probe that was cast in the last frame, for drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ray {
    /// Its start.
    pub from: Vector,
    /// Its end.
    pub to: Vector,
    /// It found something in the way.
    pub blocked: bool,
}

/// The player.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Who they are.
    pub character: Character,
    /// The middle of the body.
    pub position: Vector,
    /// From 0 to 4095.
    pub heading: Angle,
    /// The direction of the last step: the heading before its turn, or a slide along a wall.
    pub way: Vector,
    /// A tenth of a frame's step on the ground.
    pub speed: i32,
    /// In the air, in the body's axes; otherwise zero.
    pub velocity: Vector,
    /// What they are doing.
    pub action: Action,
    /// The frames left of an action that has a length.
    pub timer: i32,
    /// The y of what they stand on, or last stood on.
    pub floor: i32,
    /// The box that they stand on.
    pub stood_on: Option<Solid>,
    /// The object that they carry.
    pub carrying: Option<usize>,
    /// An index into the level's rooms.
    pub room: usize,
    /// From 100 down.
    pub health: i32,
    /// The last frame's probes.
    pub probes: Vec<Ray>,
    pub(super) flight: Flight,
    /// Where the object stood on was when it last carried them.
    pub(super) anchor: Vector,
    pub(super) climb_to: Vector,
    /// They met something head-on and have not let go since, so its hint is not repeated.
    pub(super) pushing: bool,
    pub(super) just_landed: bool,
}

impl Player {
    pub(super) fn new(character: Character, feet: Vector, heading: Angle, room: usize) -> Self {
        Self {
            character,
            position: feet - down(character.half_height),
            heading: heading.wrapped(),
            way: Pose::facing(heading).way(),
            speed: 0,
            velocity: Vector::ZERO,
            action: Action::Standing,
            timer: 0,
            floor: feet.y,
            stood_on: None,
            carrying: None,
            room,
            health: FULL_HEALTH,
            probes: Vec::new(),
            flight: Flight::default(),
            anchor: Vector::ZERO,
            climb_to: Vector::ZERO,
            pushing: false,
            just_landed: false,
        }
    }

    /// The point under the middle of the body, at the height of the soles.
    pub fn feet(&self) -> Vector {
        self.position + down(self.character.half_height)
    }

    /// The point at the top of the body.
    pub fn top(&self) -> Vector {
        self.position - down(self.character.half_height)
    }

    /// Whether the speed is close enough to a full run to bump and to slip.
    pub fn is_running(&self) -> bool {
        self.speed > (self.character.run * 3933) >> 12
    }

    pub(super) fn update(&mut self, frame: &mut Frame) {
        self.probes.clear();
        self.just_landed = false;
        frame.world.gather_nearby(self.position, self.room, &self.character);
        if !matches!(self.action, Action::Airborne | Action::Climbing) {
            self.keep_footing(frame.world);
        }
        self.timer = (self.timer - 1).max(0);
        match self.action {
            Action::Standing | Action::Moving => self.walk(frame),
            Action::Airborne => self.fly(frame),
            Action::Climbing => self.climb(frame.world),
            Action::Slipping => self.slip(frame),
            _ if self.timer > 0 => {}
            Action::Crouching => self.spring(),
            Action::Using => self.use_hands(frame),
            Action::Bumping | Action::Landing => self.action = Action::Standing,
        }
        self.hold_load(frame.world);
    }

    pub(super) fn begin(&mut self, action: Action, frames: i32) {
        (self.action, self.timer) = (action, frames);
    }

    pub(super) fn rides(&self, object: usize) -> bool {
        self.stood_on.is_some_and(|solid| solid.object == object)
    }

    pub(super) fn body(&self) -> Body {
        let Character { depth, half_width, half_height, .. } = self.character;
        // One less, so that a body which the probes stopped just short of a door does not block it.
        Body { centre: self.position, radius: depth.min(half_width) - 1, half_height }
    }

    pub(super) fn stand_on(&mut self, solid: Option<Solid>, floor: i32, world: &World) {
        (self.stood_on, self.floor) = (solid, floor);
        if let Some(solid) = solid {
            self.anchor = world.objects[solid.object].pose.position;
        }
    }

    /// Every move goes through here. The game takes back a step that ends outside the grid's spans.
    /// Chosen: so is one whose path crosses a wall or enters a box, which the probes can miss.
    pub(super) fn try_move(&mut self, to: Vector, world: &World) -> bool {
        if to == self.position {
            return true;
        }
        match world.grid.span_at(to) {
            Some(span) if world.cast(self.position, to).is_none() => {
                (self.position, self.room) = (to, span.room_index);
                true
            }
            _ => false,
        }
    }

    pub(super) fn drop_to_floor(&mut self, world: &World) {
        self.try_move(at_height(self.position, self.floor - self.character.half_height), world);
    }

    /// Follows the thing stood on, and eases down to the floor.
    fn keep_footing(&mut self, world: &World) {
        if let Some(solid) = self.stood_on {
            let moved = world.objects[solid.object].pose.position - self.anchor;
            // Up and across are tried apart, so that a wall does not stop an elevator's rider.
            let lifted = self.try_move(self.position + down(moved.y), world);
            self.try_move(self.position + flat(moved), world);
            let ground =
                world.grid.span_at(self.position).map(|span| span.floor_under(self.position));
            match world.surface(solid, self.position) {
                Some(surface) if lifted && Some(surface) <= ground => {
                    self.stand_on(Some(solid), surface, world);
                }
                _ => return self.fall(0),
            }
        }
        let gap = self.floor - self.feet().y;
        self.try_move(self.position + down(gap.min(EASE)), world);
    }
}
