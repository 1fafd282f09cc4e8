//! The player in the air: launch, the air step with its five segments, and landing.

use sameframe_math::{ONE, Vector};

use super::arithmetic::{at_height, dot, down, flat, len, mul_div, scale};
use super::game::Frame;
use super::probe::deflection;
use super::solid::{Hit, Slope};
use super::world::World;
use super::{Action, DT, Event, Player, Pose, Ray, Solid, TICK, hint};

const GRAVITY: i32 = 14;
const LIFTED_GRAVITY: i32 = 9;
const TERMINAL_VELOCITY: i32 = 4096;
const LIFT_CLOCK: i32 = 1024;
/// At this speed or less, a jump starts with a crouch.
const CROUCH_SPEED: i32 = 8;
const SLOW_MULTIPLIER: i32 = 12;
/// A wall this near the launch does not stop a rising jump.
const NEAR_LAUNCH: i32 = 512;
const HARMFUL_AIR_TIME: i32 = 193;
const FALL_DAMAGE: i32 = 5;

// Chosen: the animations' lengths.
const CROUCH_FRAMES: i32 = 4;
const LANDING_FRAMES: i32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Flight {
    launched_from: Vector,
    lift_clock: i32,
    /// In 300ths of a second, since the lift ran out.
    air_time: i32,
    /// Push and lift are on.
    pub steerable: bool,
}

enum Contact {
    Wall { slant: i32 },
    Overhang { normal: Vector },
}

impl Player {
    pub(super) fn jump(&mut self) {
        if self.speed <= CROUCH_SPEED {
            self.begin(Action::Crouching, CROUCH_FRAMES);
        } else {
            let forward = self.speed * self.character.jump_multiplier;
            self.launch(forward, self.character.jump_rise, LIFT_CLOCK);
        }
    }

    /// The end of a crouch.
    pub(super) fn spring(&mut self) {
        self.launch(self.speed * SLOW_MULTIPLIER, self.character.jump_rise, LIFT_CLOCK);
    }

    /// Chosen: a fall starts with the forward velocity of a slow jump, and no lift.
    pub(super) fn fall(&mut self, speed: i32) {
        self.launch(speed * SLOW_MULTIPLIER, 0, 0);
    }

    fn launch(&mut self, forward: i32, rise: i32, lift_clock: i32) {
        let body = Pose::facing(self.heading);
        self.velocity = body.inward(scale(body.way(), forward)) + down(rise);
        self.flight =
            Flight { launched_from: self.position, lift_clock, air_time: 0, steerable: true };
        self.stood_on = None;
        self.begin(Action::Airborne, 0);
    }

    pub(super) fn fly(&mut self, frame: &mut Frame) {
        let body = Pose::facing(self.heading);
        if self.air_step(&body, frame) && self.action == Action::Airborne {
            self.air_step(&body, frame);
        }
    }

    /// Gives whether something turned the velocity, so that the step is to be repeated.
    fn air_step(&mut self, body: &Pose, frame: &mut Frame) -> bool {
        let displacement = self.displacement(body, frame);
        let (across, rising) = (flat(displacement), displacement.y < 0);
        let mut turned = false;
        match self.look_across(across, rising, frame.world) {
            Some(Contact::Overhang { normal }) if rising => return self.glance_off(normal, body),
            Some(Contact::Wall { slant }) => {
                if !rising || len(flat(self.position - self.flight.launched_from)) >= NEAR_LAUNCH {
                    let glancing = (self.character.head_on_slant..1024).contains(&slant);
                    self.velocity = down(self.velocity.y.max(if glancing { i32::MIN } else { 0 }));
                    (self.flight.steerable, turned) = (false, true);
                }
            }
            _ => _ = self.try_move(self.position + across, frame.world),
        }
        if !rising {
            self.descend(displacement.y, frame);
        } else if let Some(hit) = frame.world.cast(self.position, self.top() + down(displacement.y))
        {
            return self.glance_off(hit.normal, body);
        } else {
            self.try_move(self.position + down(displacement.y), frame.world);
        }
        turned
    }

    /// A frame's movement in the world's axes. The frame in which the lift runs out is split in two.
    fn displacement(&mut self, body: &Pose, frame: &Frame) -> Vector {
        let push = if self.flight.steerable { stick_push(body, frame) } else { Vector::ZERO };
        let Flight { steerable, lift_clock, .. } = self.flight;
        let lifted = steerable && frame.input.jump && self.velocity.y < 0 && lift_clock > 0;
        let clock = lift_clock - TICK;
        self.flight.lift_clock = if lifted { clock.max(0) } else { 0 };
        let (with_lift, without) = match clock {
            _ if !lifted => (0, DT),
            0.. => (DT, 0),
            _ => (lift_clock * 300 / ONE, -clock * 300 / ONE),
        };
        self.flight.air_time = self.flight.air_time.saturating_add(without);
        let first = self.integrate(push + down(LIFTED_GRAVITY), with_lift);
        body.outward(first) + body.outward(self.integrate(push + down(GRAVITY), without))
    }

    fn integrate(&mut self, force: Vector, duration: i32) -> Vector {
        let across = flat(self.velocity);
        let gain = (force + scale(across, -(len(across) / 128))) * duration;
        let moved = (self.velocity * duration + (gain * duration).map(|twice| twice / 2)) >> 6;
        self.velocity += gain;
        self.velocity.y = self.velocity.y.min(TERMINAL_VELOCITY);
        moved
    }

    /// What a horizontal move would meet.
    fn look_across(&mut self, across: Vector, rising: bool, world: &World) -> Option<Contact> {
        if across == Vector::ZERO {
            return None;
        }
        let end = self.position + across;
        if world.grid.span_near(end).is_none_or(|span| end.y >= span.floor_under(end)) {
            return Some(Contact::Wall { slant: 0 });
        }
        let offsets = self.fan(across, len(across));
        let hits = offsets.map(|offset| self.five_segments(offset, rising, world));
        let [centre, left, right] = hits.map(|hit| hit.map(|hit| hit.slope()));
        let normal = |probe: usize| hits[probe].map(|hit| hit.normal);
        let wall =
            |probe| Some(Contact::Wall { slant: deflection(offsets[0], normal(probe)?, false).0 });
        let overhang = |probe| Some(Contact::Overhang { normal: normal(probe)? });
        const WALL: Option<Slope> = Some(Slope::Wall);
        const OVERHANG: Option<Slope> = Some(Slope::Overhang);
        const CENTRE: usize = 0;
        const LEFT: usize = 1;
        const RIGHT: usize = 2;
        match (left, centre, right) {
            (WALL, _, WALL) => Some(Contact::Wall { slant: 0 }),
            (_, _, WALL) => wall(RIGHT),
            (WALL, OVERHANG, OVERHANG) => overhang(RIGHT),
            (WALL, _, _) => wall(LEFT),
            (_, WALL, _) => wall(CENTRE),
            (OVERHANG, OVERHANG, OVERHANG) => overhang(CENTRE),
            (_, _, OVERHANG) => overhang(RIGHT),
            (OVERHANG, OVERHANG, _) => overhang(LEFT),
            (_, OVERHANG, _) => overhang(CENTRE),
            _ => None,
        }
    }

    /// The outline of the body swept along `offset`: up, across, down, across, and down the far end.
    fn five_segments(&mut self, offset: Vector, rising: bool, world: &World) -> Option<Hit> {
        let (origin, top, feet) = (self.position, self.top(), self.feet());
        let (far_top, far_feet) = (top + offset, feet + offset);
        let segments =
            [(origin, top), (top, far_top), (origin, feet), (feet, far_feet), (far_top, far_feet)];
        segments.into_iter().enumerate().find_map(|(number, (from, to))| {
            let mut hit = world.cast(from, to);
            if number == 4 {
                let level = |hit: Hit| at_height(origin, hit.point.y + 5);
                hit = hit.map(level).and_then(|from| world.cast(from, from + offset));
            }
            let hit = hit.filter(|hit| !rising || hit.slope() != Slope::Floor);
            self.probes.push(Ray { from, to, blocked: hit.is_some() });
            hit
        })
    }

    /// Turns the velocity along a surface overhead, keeping its length.
    fn glance_off(&mut self, normal: Vector, body: &Pose) -> bool {
        let normal = body.inward(normal);
        let into = dot(self.velocity, normal);
        let tangent = self.velocity - normal.map(|component| mul_div(component, into, ONE));
        self.velocity = scale(tangent, len(self.velocity));
        self.flight.steerable = false;
        true
    }

    /// Chosen: any face of a box that a descent meets is landed on, the highest first.
    fn descend(&mut self, distance: i32, frame: &mut Frame) {
        let span = frame.world.grid.span_at(self.position);
        let ground = span.map_or(self.position.y, |span| span.floor_under(self.position));
        let feet = at_height(self.position, (self.feet().y + distance).min(ground));
        match frame.world.box_below(self.position, feet) {
            Some((solid, surface)) => self.land(Some(solid), surface, frame),
            None if feet.y == ground => self.land(None, ground, frame),
            None => _ = self.try_move(self.position + down(distance), frame.world),
        }
    }

    fn land(&mut self, solid: Option<Solid>, floor: i32, frame: &mut Frame) {
        self.stand_on(solid, floor, frame.world);
        self.drop_to_floor(frame.world);
        (self.velocity, self.just_landed) = (Vector::ZERO, true);
        self.begin(Action::Landing, LANDING_FRAMES);
        let vulnerable = self.character.hurt_by_falls && frame.level.exceptions.fall_damage;
        if vulnerable && self.flight.air_time >= HARMFUL_AIR_TIME {
            self.health -= FALL_DAMAGE;
            frame.events.push(Event::Hint(hint::LONG_FALL));
        }
    }
}

/// The stick's acceleration in the body's axes. It steers half as well sideways.
fn stick_push(body: &Pose, frame: &Frame) -> Vector {
    let Vector { x, z, .. } = frame.input.push().map(|axis| axis * 340 / ONE * 65536 / 1_800_000);
    let (sine, cosine) = (frame.camera.heading.sin(), frame.camera.heading.cos());
    let push = body.inward(Vector::new(x * cosine + z * sine, 0, z * cosine - x * sine) >> 12);
    Vector { x: push.x / 2, ..push }
}
