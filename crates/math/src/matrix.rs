//! The rotation part of Sony's `MATRIX`.

use core::array::from_fn;

use crate::ShortVector;

/// Three rows of three 16-bit numbers, where 4096 is 1. It multiplies column vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MATRIX")]
pub struct Matrix {
    /// `rows[i][j]` is Sony's `m[i][j]`.
    pub rows: [[i16; 3]; 3],
}

impl Matrix {
    /// The matrix that changes nothing.
    pub const IDENTITY: Self = Self { rows: [[4096, 0, 0], [0, 4096, 0], [0, 0, 4096]] };

    /// From its rows, top first.
    pub fn from_rows(rows: [ShortVector; 3]) -> Self {
        Self { rows: rows.map(ShortVector::to_array) }
    }

    /// From 32-bit results, keeping the low 16 bits of each as a halfword store does.
    pub fn truncating(rows: [[i32; 3]; 3]) -> Self {
        Self { rows: rows.map(|row| row.map(|element| element as i16)) }
    }

    /// Rows for columns; for a rotation, its inverse.
    #[doc(alias = "TransposeMatrix")]
    pub fn transposed(&self) -> Self {
        Self { rows: from_fn(|i| from_fn(|j| self.rows[j][i])) }
    }
}

impl Default for Matrix {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// Row by row.
impl From<[i16; 9]> for Matrix {
    fn from(elements: [i16; 9]) -> Self {
        Self { rows: from_fn(|i| from_fn(|j| elements[3 * i + j])) }
    }
}

/// Row by row.
impl From<Matrix> for [i16; 9] {
    fn from(matrix: Matrix) -> Self {
        from_fn(|i| matrix.rows[i / 3][i % 3])
    }
}
