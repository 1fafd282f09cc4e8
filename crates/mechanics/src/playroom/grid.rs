//! Level geometry: square cells, each with stacked open spans between a floor and a ceiling.
//!
//! Chosen: all rounding here. A cell owns its low edges, and a span its floor and ceiling.

use sameframe_math::{ONE, Vector};

use super::arithmetic::{down, mul_div, unit};
use super::solid::Hit;

/// The side of a cell.
pub const CELL: i32 = 1024;

/// How much of its cell a span covers. North is +z and east is +x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Part {
    /// The square.
    #[default]
    Whole,
    /// The triangle with this corner.
    NorthWest,
    /// The triangle with this corner.
    SouthEast,
    /// The triangle with this corner.
    SouthWest,
    /// The triangle with this corner.
    NorthEast,
}

impl Part {
    pub(super) fn diagonal(self) -> Option<Diagonal> {
        match self {
            Self::Whole => None,
            Self::NorthWest | Self::SouthEast => Some(Diagonal { z_sign: -1 }),
            Self::SouthWest | Self::NorthEast => Some(Diagonal { z_sign: 1 }),
        }
    }

    pub(super) fn covers(self, east: bool) -> bool {
        self == Self::Whole || east == matches!(self, Self::SouthEast | Self::NorthEast)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Diagonal {
    z_sign: i32,
}

impl Diagonal {
    /// Zero or more on the eastern side, for a point measured from the cell's corner.
    fn eastness(self, point: Vector) -> i32 {
        point.x + self.z_sign * (point.z - CELL / 2) - CELL / 2
    }
}

/// Open space in a cell, from a floor up to a ceiling.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Span {
    /// The name of its [`Room`](super::Room).
    pub room: String,
    /// The floor's y at the cell's south-west corner.
    pub floor: i32,
    /// The ceiling's y.
    pub ceiling: i32,
    /// What the floor's y gains across the cell, eastwards and northwards.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    pub slope: [i32; 2],
    /// The whole cell, or half of it.
    pub part: Part,
    /// The game's floor flag 2.
    pub slippery: bool,
    /// The floor's red, green and blue.
    pub colour: [u8; 3],
    #[cfg_attr(feature = "level-files", serde(skip))]
    pub(super) room_index: usize,
}

impl Default for Span {
    fn default() -> Self {
        Self {
            room: String::new(),
            floor: 0,
            ceiling: -16384,
            slope: [0; 2],
            part: Part::Whole,
            slippery: false,
            colour: [180; 3],
            room_index: 0,
        }
    }
}

impl Span {
    /// The floor's y at `x` and `z` from the cell's south-west corner.
    pub fn floor_at(&self, x: i32, z: i32) -> i32 {
        self.floor + ((self.slope[0] * x + self.slope[1] * z) >> 10)
    }

    pub(super) fn floor_under(&self, point: Vector) -> i32 {
        self.floor_at(point.x & (CELL - 1), point.z & (CELL - 1))
    }

    fn holds(&self, point: Vector) -> bool {
        (self.ceiling..=self.floor_under(point)).contains(&point.y)
    }
}

/// A level's cells. Cell (0, 0) has its south-west corner at the origin, and all outside is solid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) columns: i32,
    pub(super) rows: i32,
    /// An index into `tiles` for each cell, southern row first.
    pub(super) cells: Vec<Option<u32>>,
    pub(super) tiles: Vec<Vec<Span>>,
}

/// A segment's way out of the cell or half cell that it is in.
#[derive(Clone, Copy)]
struct Exit {
    fraction: i32,
    /// The move to the next cell's corner; zero for the diagonal.
    step: Vector,
    normal: Vector,
}

impl Grid {
    /// How many cells there are along x and along z.
    pub fn size(&self) -> (i32, i32) {
        (self.columns, self.rows)
    }

    /// A cell's spans; none where it is solid.
    pub fn spans(&self, column: i32, row: i32) -> &[Span] {
        if !(0..self.columns).contains(&column) || !(0..self.rows).contains(&row) {
            return &[];
        }
        self.cells[(row * self.columns + column) as usize]
            .map_or(&[], |tile| &self.tiles[tile as usize])
    }

    /// The span that a point is in.
    pub fn span_at(&self, point: Vector) -> Option<&Span> {
        self.spans_over(point, self.is_east(point)).find(|span| span.holds(point))
    }

    /// How far a segment gets before it meets a wall, floor or ceiling, in 4096ths of its length.
    /// `None` if it meets nothing, or starts in the solid.
    pub fn obstruction(&self, from: Vector, to: Vector) -> Option<i32> {
        // Far beyond any level, and near enough for 32 bits.
        let to = to.map(|coordinate| coordinate.clamp(-(1 << 28), 1 << 28));
        self.cast(from, to).map(|hit| hit.fraction)
    }

    /// The span that a point is in, or else the nearest one above it.
    pub(super) fn span_near(&self, point: Vector) -> Option<&Span> {
        let spans = self.spans_over(point, self.is_east(point));
        spans.filter(|span| span.ceiling <= point.y).max_by_key(|span| span.ceiling)
    }

    pub(super) fn cast(&self, from: Vector, to: Vector) -> Option<Hit> {
        let delta = to - from;
        let along = |fraction| from + delta.map(|extent| mul_div(extent, fraction, ONE));
        let hit = |fraction, normal| Some(Hit { fraction, point: along(fraction), normal });
        let mut corner = Vector::new(from.x & -CELL, 0, from.z & -CELL);
        let mut east = self.is_east(from);
        let mut span = self.span_at(from)?;
        let mut entered = 0;
        loop {
            let exit = self.exit(corner, east, from - corner, delta);
            let left = exit.map_or(ONE, |exit| exit.fraction.max(entered));
            let ends = [entered, left].map(|fraction| held_to_cell(along(fraction), corner));
            let crossing = |[before, after]: [i32; 2]| {
                let before = before.min(0);
                (after > 0).then(|| entered + mul_div(left - entered, -before, after - before))
            };
            if let Some(fraction) = crossing(ends.map(|end| end.y - span.floor_under(end))) {
                return hit(fraction, unit(Vector::new(span.slope[0], -CELL, span.slope[1])));
            }
            if let Some(fraction) = crossing(ends.map(|end| span.ceiling - end.y)) {
                return hit(fraction, down(ONE));
            }
            let exit = exit?;
            corner += exit.step;
            let point = held_to_cell(along(left), corner);
            east = if exit.step == Vector::ZERO { !east } else { self.is_east(point) };
            match self.spans_over(point, east).find(|span| span.holds(point)) {
                Some(next) => (span, entered) = (next, left),
                None => return hit(left, exit.normal),
            }
        }
    }

    /// `start` is measured from `corner`. Of exits equally near, x comes first, then z.
    fn exit(&self, corner: Vector, east: bool, start: Vector, delta: Vector) -> Option<Exit> {
        let exit = |gap: i32, extent: i32, step, normal| {
            (extent > 0 && gap <= extent).then(|| Exit {
                fraction: mul_div(gap, ONE, extent),
                step,
                normal,
            })
        };
        let side = |axis: usize| {
            let mut outwards = Vector::ZERO;
            outwards[axis] = delta[axis].signum();
            let gap = if delta[axis] > 0 { CELL - start[axis] } else { start[axis] + 1 };
            exit(gap, delta[axis].abs(), outwards * CELL, outwards * -ONE)
        };
        let across = self.diagonal(corner).and_then(|diagonal| {
            let eastness = diagonal.eastness(start);
            let (gap, sign) = if east { (eastness + 1, -1) } else { (-eastness, 1) };
            let normal = Vector::new(1, 0, diagonal.z_sign) * (-2896 * sign);
            exit(gap, sign * (delta.x + diagonal.z_sign * delta.z), Vector::ZERO, normal)
        });
        [side(0), side(2), across].into_iter().flatten().min_by_key(|exit| exit.fraction)
    }

    fn cell(&self, point: Vector) -> &[Span] {
        self.spans(point.x >> 10, point.z >> 10)
    }

    fn spans_over(&self, point: Vector, east: bool) -> impl Iterator<Item = &Span> {
        self.cell(point).iter().filter(move |span| span.part.covers(east))
    }

    fn diagonal(&self, point: Vector) -> Option<Diagonal> {
        self.cell(point).iter().find_map(|span| span.part.diagonal())
    }

    fn is_east(&self, point: Vector) -> bool {
        let in_cell = point.map(|coordinate| coordinate & (CELL - 1));
        self.diagonal(point).is_some_and(|diagonal| diagonal.eastness(in_cell) >= 0)
    }
}

/// Rounding can leave a crossing point just outside the cell that it belongs to.
fn held_to_cell(point: Vector, corner: Vector) -> Vector {
    let hold = |axis: usize| point[axis].clamp(corner[axis], corner[axis] + CELL - 1);
    Vector::new(hold(0), point.y, hold(2))
}
