//! Rectangular sets of VRAM pixels, and the set arithmetic that lazy drawing needs.

use serde::{Deserialize, Serialize};

pub(super) const WIDTH: i32 = 1024;
pub(super) const HEIGHT: i32 = 512;

/// Which rows an [`Area`] holds: bit 0 for the even ones, bit 1 for the odd ones.
pub(super) type Rows = u8;
pub(super) const ALL_ROWS: Rows = 3;

/// The pixels with `left <= x < right` and `top <= y < bottom` that lie on one of `rows`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
    pub rows: Rows,
}

impl Area {
    pub const VRAM: Self = Self::sized(0, 0, WIDTH, HEIGHT);
    /// The empty area that [`Area::hull`] starts from.
    pub const NOTHING: Self = Self { left: WIDTH, top: HEIGHT, right: 0, bottom: 0, rows: 0 };

    #[inline(always)]
    pub const fn sized(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { left: x, top: y, right: x + width, bottom: y + height, rows: ALL_ROWS }
    }

    #[inline(always)]
    pub fn width(self) -> i32 {
        self.right - self.left
    }

    #[inline(always)]
    pub fn height(self) -> i32 {
        self.bottom - self.top
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.left >= self.right || self.top >= self.bottom || self.rows == 0
    }

    #[inline(always)]
    pub fn has_row(self, y: i32) -> bool {
        self.rows >> (y & 1) & 1 != 0
    }

    pub fn contains(self, x: i32, y: i32) -> bool {
        (self.left..self.right).contains(&x)
            && (self.top..self.bottom).contains(&y)
            && self.has_row(y)
    }

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
            rows: self.rows & other.rows,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    /// The least area that holds both.
    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
            rows: self.rows | other.rows,
        }
    }

    /// An area inside VRAM that holds every pixel of this one once it has wrapped round the edges.
    #[inline(always)]
    pub fn wrapped(mut self) -> Self {
        if self.right > WIDTH {
            (self.left, self.right) = (0, WIDTH);
        }
        if self.bottom > HEIGHT {
            (self.top, self.bottom) = (0, HEIGHT);
        }
        self
    }

    /// Disjoint pieces, some perhaps empty, that make up what lies outside `inner`, a part of this.
    fn around(self, inner: Self) -> [Self; 5] {
        [
            Self { rows: self.rows & !inner.rows, ..self },
            Self { bottom: inner.top, rows: inner.rows, ..self },
            Self { top: inner.bottom, rows: inner.rows, ..self },
            Self { left: self.left, right: inner.left, ..inner },
            Self { left: inner.right, right: self.right, ..inner },
        ]
    }
}

/// Removes every pixel of `hole` from `areas`.
pub(super) fn subtract(areas: &mut Vec<Area>, hole: Area) {
    for index in (0..areas.len()).rev() {
        let inner = areas[index].intersection(hole);
        if !inner.is_empty() {
            let pieces = areas.swap_remove(index).around(inner);
            areas.extend(pieces.into_iter().filter(|piece| !piece.is_empty()));
        }
    }
}
