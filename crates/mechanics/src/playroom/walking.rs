//! The player on the ground: steering, stepping, sliding, meeting things head-on, climbing and slipping.

use sameframe_math::Angle;

use super::arithmetic::{at_height, down, flat, scale, turned_towards};
use super::game::Frame;
use super::probe::{Outlook, Probe, SMALL_STEP, face_depth};
use super::solid::Slope;
use super::world::World;
use super::{Action, CELL, DT, Event, Player, Pose, hint, sound};

const CLIMB_LIMIT: i32 = 1033;
const CLIMB_LIMIT_CARRYING: i32 = 521;
const HINT_LIMIT: i32 = 3071;
const SLIP_DAMAGE: i32 = 5;

// Chosen: the animations' lengths, and how far onto a ledge a climb ends.
const CLIMB_UP_FRAMES: i32 = 8;
const CLIMB_OVER_FRAMES: i32 = 4;
const CLIMB_INSET: i32 = 128;
const SLIP_FRAMES: i32 = 20;

impl Player {
    /// A frame of standing, walking or running.
    pub(super) fn walk(&mut self, frame: &mut Frame) {
        let target = self.steer(frame);
        self.way = Pose::facing(self.heading).way();
        if self.speed == 0 {
            (self.action, self.pushing) = (Action::Standing, false);
        } else {
            self.advance(frame);
        }
        if frame.pressed_jump && matches!(self.action, Action::Standing | Action::Moving) {
            self.jump();
        } else if frame.pressed_act && self.action == Action::Standing {
            self.reach_out(frame);
        }
        if let Some(target) = target {
            let character = &self.character;
            let rate = if self.speed == 0 { character.turn_on_the_spot } else { character.turn };
            self.heading = turned_towards(self.heading, target, rate);
        }
    }

    /// Sets the speed, and gives the heading that the stick asks for.
    fn steer(&mut self, frame: &Frame) -> Option<Angle> {
        self.speed = 0;
        let (angle, magnitude) = frame.input.lean()?;
        let target = (angle + frame.camera.heading).wrapped();
        if (target - self.heading).folded().0.abs() <= Angle::QUARTER_TURN.0 {
            let factor = if frame.input.walk { self.character.walk } else { self.character.run };
            self.speed = (magnitude * factor) >> 12;
        }
        Some(target)
    }

    fn advance(&mut self, frame: &mut Frame) {
        match self.find_way(frame) {
            Outlook::Clear => self.pushing = false,
            obstacle => return self.meet_head_on(obstacle, frame),
        }
        if self.action == Action::Standing {
            self.action = Action::Moving;
            return;
        }
        let had_grip = !self.is_on_slippery_floor(frame.world);
        self.take_step(frame.world);
        let runs_on = self.action == Action::Moving && self.is_running();
        if runs_on && had_grip && self.is_on_slippery_floor(frame.world) {
            frame.events.extend([Event::Hint(hint::SLIPPERY), Event::Sound(sound::SLIP)]);
            self.begin(Action::Slipping, SLIP_FRAMES);
        }
    }

    /// Probes ahead, and turns the way along a wall that is met at a slant.
    fn find_way(&mut self, frame: &Frame) -> Outlook {
        match self.survey(frame.world) {
            Outlook::Deflected { slant, tangent, .. }
                if (self.character.head_on_slant..1024).contains(&slant) =>
            {
                self.way = frame.rules.slide(tangent, self.way);
                match self.survey(frame.world) {
                    Outlook::Deflected { slant: 512..=1024, .. } => Outlook::Clear,
                    outlook => outlook,
                }
            }
            outlook => outlook,
        }
    }

    /// Moves along the way. A fourth probe, one step long, finds the floor and the thing stood on.
    fn take_step(&mut self, world: &World) {
        let step = flat(scale(self.way, self.speed * DT));
        let Probe { mut delta, mut solid, blocked, .. } = self.probe(step, world);
        if (blocked && delta <= -SMALL_STEP) || !self.try_move(self.position + step, world) {
            return;
        }
        // Chosen: a box that lies below the feet, where no level segment meets it, is stepped down to.
        if delta > 0
            && let Some((lower, y)) =
                world.box_below(self.position, at_height(self.position, self.floor + delta))
        {
            (solid, delta) = (Some(lower), y - self.floor);
        }
        let follows = delta < SMALL_STEP || self.drop_is_a_slope(delta, world);
        if !follows && delta > self.character.step_down {
            return self.fall(self.speed);
        }
        let settled = self.feet().y == self.floor;
        self.stand_on(solid, self.floor + delta, world);
        if follows && settled {
            self.drop_to_floor(world);
        }
    }

    /// Looks back at the drop just stepped over, from ahead and a little below.
    fn drop_is_a_slope(&self, delta: i32, world: &World) -> bool {
        let middle = at_height(self.position, self.floor + face_depth(delta));
        let reach = flat(scale(self.way, CELL));
        let face = match self.stood_on {
            Some(solid) => world.cast_at(solid, middle + reach, middle - reach),
            None => world.grid.cast(middle + reach, middle - reach),
        };
        face.is_some_and(|face| face.slope() == Slope::Floor)
    }

    fn meet_head_on(&mut self, obstacle: Outlook, frame: &mut Frame) {
        let (solid, ledge) = match obstacle {
            Outlook::Deflected { by, .. } => (by.solid, Some(by)),
            Outlook::DeadStop { solid } => (solid, None),
            Outlook::Clear => return,
        };
        let template = solid.map(|solid| &frame.world.objects[solid.object].template);
        let rise = ledge.map_or(0, |ledge| -ledge.delta);
        let limit = if self.carrying.is_some() { CLIMB_LIMIT_CARRYING } else { CLIMB_LIMIT };
        let in_reach = (1..=limit).contains(&rise);
        let hint = if !in_reach {
            (1..=HINT_LIMIT).contains(&rise).then_some(hint::TOO_HIGH)
        } else if template.is_some_and(|template| !template.climbable) {
            Some(hint::NOT_CLIMBABLE)
        } else if ledge.is_some_and(|ledge| self.start_climb(ledge, frame.world)) {
            return;
        } else {
            None
        };
        if !std::mem::replace(&mut self.pushing, true) {
            frame.events.extend(hint.map(Event::Hint));
        }
        let exceptions = &frame.level.exceptions;
        let soft = template.is_some_and(|template| template.pickable);
        let bumps = in_reach || (exceptions.bump_without_ledge && !soft);
        if bumps && self.action == Action::Moving && self.is_running() {
            self.begin(Action::Bumping, self.character.bump_frames);
            if exceptions.bump_damage {
                self.health -= template.map_or(0, |template| template.damage);
            }
        } else {
            self.action = Action::Standing;
        }
    }

    /// Chosen: a climb needs headroom, and ends just past the face that the probe met.
    fn start_climb(&mut self, ledge: Probe, world: &World) -> bool {
        let Some(face) = ledge.face else { return false };
        let height = self.floor + ledge.delta - self.character.half_height;
        let to = at_height(face.point - scale(flat(face.normal), CLIMB_INSET), height);
        if world.grid.span_at(to - down(self.character.half_height)).is_none() {
            return false;
        }
        (self.climb_to, self.stood_on) = (to, None);
        self.begin(Action::Climbing, CLIMB_UP_FRAMES + CLIMB_OVER_FRAMES);
        true
    }

    /// Goes up, then over, then lets go, so that a climb ends in a landing on whatever is there by then.
    pub(super) fn climb(&mut self, world: &World) {
        let remaining = self.climb_to - self.position;
        let step = if self.timer >= CLIMB_OVER_FRAMES {
            down(remaining.y / (self.timer - CLIMB_OVER_FRAMES + 1))
        } else {
            flat(remaining).map(|distance| distance / (self.timer + 1))
        };
        self.try_move(self.position + step, world);
        if self.timer == 0 {
            self.fall(0);
            self.flight.steerable = false;
        }
    }

    /// Chosen: a slip carries on along the way at the speed of the run, rebounding from walls.
    pub(super) fn slip(&mut self, frame: &mut Frame) {
        if self.timer == 0 {
            self.health -= SLIP_DAMAGE;
            frame.events.push(Event::Hint(hint::TUMBLE));
            self.action = Action::Standing;
        } else if matches!(self.find_way(frame), Outlook::Clear) {
            self.take_step(frame.world);
        }
    }
}
