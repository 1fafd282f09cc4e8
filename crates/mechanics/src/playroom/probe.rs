//! The three ground probes, and how their findings deflect or stop a step.

use sameframe_math::{Angle, ONE, Vector};

use super::arithmetic::{at_height, dot, flat, heading_of, mul_div, unit};
use super::solid::{Hit, Slope};
use super::world::World;
use super::{DT, Player, Pose, Ray, Solid};

const NO_FLOOR: i32 = -65536;
/// Changes of height below this are followed without ceremony.
pub(super) const SMALL_STEP: i32 = 64;

/// What lies at the end of one offset from the player.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    /// The floor there less the player's floor; negative is higher.
    pub delta: i32,
    /// The box that gives that floor.
    pub solid: Option<Solid>,
    /// What a rise shows to the player.
    pub face: Option<Hit>,
    pub blocked: bool,
}

/// What the three probes make of a step.
#[derive(Clone, Copy, Debug)]
pub(super) enum Outlook {
    Clear,
    Deflected {
        by: Probe,
        slant: i32,
        tangent: Vector,
    },
    /// With no one face to slide along or climb.
    DeadStop {
        solid: Option<Solid>,
    },
}

/// The angle between a wall's normal and the reverse of `offset`, and the direction along the wall.
/// With `rebound`, the direction is the reflection instead.
pub(super) fn deflection(offset: Vector, normal: Vector, rebound: bool) -> (i32, Vector) {
    let (back, normal) = (unit(flat(-offset)), unit(flat(normal)));
    let cosine = dot(back, normal);
    let away = (normal * if rebound { 2 } else { 1 }).map(|n| mul_div(cosine, n, ONE));
    (Angle::acos(cosine).0, unit(away - back))
}

/// How far below a floor to look for the face of a change in height.
pub(super) fn face_depth(delta: i32) -> i32 {
    if delta.abs() < SMALL_STEP { delta.abs() / 2 } else { SMALL_STEP }
}

impl Player {
    /// The centre, left and right offsets for a move in `direction`.
    pub(super) fn fan(&self, direction: Vector, step: i32) -> [Vector; 3] {
        let body = Pose::facing(heading_of(direction));
        let (width, reach) = (self.character.half_width, self.character.depth + step);
        [0, -width, width].map(|x| body.outward(Vector::new(x, 0, reach)))
    }

    pub(super) fn survey(&mut self, world: &World) -> Outlook {
        let offsets = self.fan(self.way, self.speed * DT);
        let [centre, left, right] = offsets.map(|offset| {
            let probe = self.probe(offset, world);
            let (from, blocked) = (self.position, probe.blocked);
            self.probes.push(Ray { from, to: from + offset, blocked });
            probe
        });
        let outranks_centre = |side: Probe| side.blocked && side.delta < centre.delta;
        let by = match (centre.blocked, left.blocked, right.blocked) {
            (false, false, false) => return Outlook::Clear,
            (false, true, false) => left,
            (false, false, true) => right,
            (false, true, true) => return Outlook::DeadStop { solid: left.solid.or(right.solid) },
            _ if outranks_centre(left) || outranks_centre(right) => {
                return Outlook::DeadStop { solid: centre.solid };
            }
            _ => centre,
        };
        let Some(face) = by.face else { return Outlook::DeadStop { solid: by.solid } };
        let (slant, tangent) =
            deflection(offsets[0], face.normal, self.is_on_slippery_floor(world));
        Outlook::Deflected { by, slant, tangent }
    }

    pub(super) fn probe(&self, offset: Vector, world: &World) -> Probe {
        let end = self.top() + offset;
        let mut struck = self.strike(offset, world);
        let mut solid = struck.map(|(solid, _)| solid);
        let mut floor = match solid.map(|solid| world.shape(solid)) {
            Some((shape, pose)) => Some(shape.height_range(pose).0),
            None => world.grid.span_near(end).map(|span| span.floor_under(end)),
        };
        if let Some(surface) = self.stood_on.and_then(|stood_on| world.surface(stood_on, end))
            && floor.is_none_or(|floor| surface <= floor)
        {
            (floor, solid, struck) = (Some(surface), self.stood_on, None);
        }
        let delta = floor.map_or(NO_FLOOR, |floor| floor - self.floor);
        let face = match struck {
            _ if delta >= 0 => None,
            Some((_, hit)) => Some(hit),
            None => {
                let height = (self.floor + delta + face_depth(delta)).max(end.y);
                world.grid.cast(at_height(self.position, height), at_height(end, height))
            }
        };
        let blocked = floor.is_none() || face.is_some_and(|face| face.slope() != Slope::Floor);
        Probe { delta, solid, face, blocked }
    }

    pub(super) fn is_on_slippery_floor(&self, world: &World) -> bool {
        self.stood_on.is_none()
            && world.grid.span_at(self.position).is_some_and(|span| span.slippery)
    }

    /// The first box met by a level segment at that box's unrotated mid-height, so a tipped object
    /// can be missed.
    fn strike(&self, offset: Vector, world: &World) -> Option<(Solid, Hit)> {
        let mut others = world.solids().filter(|&solid| Some(solid) != self.stood_on);
        let (solid, hit, from) = others.find_map(|solid| {
            let (shape, pose) = world.shape(solid);
            let height = (pose.position.y + shape.centre().y).clamp(self.top().y, self.feet().y);
            let from = at_height(self.position, height);
            Some((solid, shape.cast(pose, from, from + offset)?, from))
        })?;
        let wall = world.grid.cast(from, from + offset);
        wall.is_none_or(|wall| wall.fraction > hit.fraction).then_some((solid, hit))
    }
}
