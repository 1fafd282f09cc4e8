//! An object's boxes, and segments and bodies against them.

use sameframe_math::{Angle, ONE, Vector};

use super::Pose;
use super::arithmetic::{at_height, flat, len, mul_div};

/// A box in an object's own axes. Both bounds are part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(deny_unknown_fields))]
#[non_exhaustive]
pub struct ModelBox {
    /// The corner with the least x, y and z. Its y is the top.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub low: Vector,
    /// The opposite corner.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub high: Vector,
    /// Red, green and blue, where it is not the template's colour.
    pub colour: Option<[u8; 3]>,
}

/// One box of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Solid {
    /// An index into [`Game::objects`](super::Game::objects).
    pub object: usize,
    /// An index into that object's [`boxes`](super::Template::boxes).
    pub part: usize,
}

/// Where a segment first meets something.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hit {
    /// How far along, in 4096ths.
    pub fraction: i32,
    pub point: Vector,
    pub normal: Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slope {
    Floor,
    Wall,
    Overhang,
}

impl Hit {
    pub fn slope(&self) -> Slope {
        match Angle::asin(self.normal.y).0 {
            dip if dip + 1024 < 796 => Slope::Floor,
            dip if dip > 512 => Slope::Overhang,
            _ => Slope::Wall,
        }
    }
}

/// An upright cylinder that stands for a body when doors and movers look for room.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub centre: Vector,
    pub radius: i32,
    pub half_height: i32,
}

impl ModelBox {
    /// From two opposite corners.
    pub fn new(low: Vector, high: Vector) -> Self {
        Self { low, high, colour: None }
    }

    /// Its eight corners in the world. Bits 0, 1 and 2 of the index choose the high x, y and z.
    pub fn corners(&self, pose: &Pose) -> [Vector; 8] {
        std::array::from_fn(|corner| {
            let bound = |axis: usize| [self.low, self.high][corner >> axis & 1][axis];
            pose.to_world(Vector::new(bound(0), bound(1), bound(2)))
        })
    }

    /// The y of its highest and its lowest point in the world.
    pub fn height_range(&self, pose: &Pose) -> (i32, i32) {
        let row = pose.matrix().rows[1].map(i32::from);
        let extreme = |pick: fn(i32, i32) -> i32| {
            let terms = (0..3).map(|i| pick(row[i] * self.low[i], row[i] * self.high[i]));
            pose.position.y + (terms.sum::<i32>() >> 12)
        };
        (extreme(i32::min), extreme(i32::max))
    }

    pub(super) fn centre(&self) -> Vector {
        (self.low + self.high).map(|sum| sum / 2)
    }

    /// A segment against the box. One that starts inside hits nothing.
    pub(super) fn cast(&self, pose: &Pose, from: Vector, to: Vector) -> Option<Hit> {
        let start = pose.to_body(from);
        let delta = pose.to_body(to) - start;
        (0..3).find_map(|axis| {
            let (gap, span, side) = if start[axis] < self.low[axis] {
                (self.low[axis] - start[axis], delta[axis], -ONE)
            } else {
                (start[axis] - self.high[axis], -delta[axis], ONE)
            };
            if gap <= 0 || gap > span {
                return None;
            }
            let point = start + delta.map(|extent| mul_div(extent, gap, span));
            let mut normal = Vector::ZERO;
            normal[axis] = side;
            (self.nearest(point) == point).then(|| Hit {
                fraction: mul_div(gap, ONE, span),
                point: pose.to_world(point),
                normal: pose.outward(normal),
            })
        })
    }

    /// The y of its upper surface above or below `point`.
    pub(super) fn surface(&self, pose: &Pose, point: Vector) -> Option<i32> {
        // The matrices can stretch the largest box by a little under this.
        const MARGIN: i32 = 512;
        let (top, bottom) = self.height_range(pose);
        let hit =
            self.cast(pose, at_height(point, top - MARGIN), at_height(point, bottom + MARGIN));
        hit.map(|hit| hit.point.y)
    }

    pub(super) fn covers(&self, pose: &Pose, body: Body) -> bool {
        let centre = pose.to_body(body.centre);
        let gap = centre - self.nearest(centre);
        gap.y.abs() < body.half_height && len(flat(gap)) <= body.radius
    }

    fn nearest(&self, point: Vector) -> Vector {
        point.zip(self.low, i32::max).zip(self.high, i32::min)
    }
}
