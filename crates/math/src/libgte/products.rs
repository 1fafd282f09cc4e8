//! Sony's products of vectors and matrices. The GTE sums them in 44 bits and keeps 32.

use crate::{Matrix, ShortVector, Vector};

/// `ApplyMatrix`: a matrix times a short vector, rounded down.
#[doc(alias = "ApplyMatrix")]
#[inline]
pub fn apply_matrix(matrix: &Matrix, vector: ShortVector) -> Vector {
    transform(matrix, vector, 12)
}

/// `ApplyMatrixLV`: a matrix times a long vector, rounded down.
///
/// The vector goes through the GTE in two pieces of 15 bits, so components of 2³⁰ or more wrap.
#[doc(alias = "ApplyMatrixLV")]
#[inline]
pub fn apply_matrix_lv(matrix: &Matrix, vector: Vector) -> Vector {
    let high = vector.map(|component| component / 0x8000).truncated();
    let low = vector.map(|component| component % 0x8000).truncated();
    transform(matrix, high, 0) * 8 + transform(matrix, low, 12)
}

/// `MulMatrix0`: `left` times `right`, each element rounded down and saturated.
#[doc(alias = "MulMatrix0")]
pub fn mul_matrix0(left: &Matrix, right: &Matrix) -> Matrix {
    let columns = right.transposed().rows;
    Matrix::from_rows(columns.map(|column| apply_matrix(left, column.into()).saturated()))
        .transposed()
}

/// `OuterProduct0`: the cross product of the low 16 bits of each component.
#[doc(alias = "OuterProduct0")]
pub fn outer_product0(a: Vector, b: Vector) -> Vector {
    cross(a, b, 0)
}

/// `OuterProduct12`: as [`outer_product0`], shifted right by 12.
#[doc(alias = "OuterProduct12")]
pub fn outer_product12(a: Vector, b: Vector) -> Vector {
    cross(a, b, 12)
}

#[inline]
fn transform(matrix: &Matrix, vector: ShortVector, shift: u32) -> Vector {
    let row = |i: usize| {
        let [a, b, c] = matrix.rows[i];
        ((wide(a, vector.x) + wide(b, vector.y) + wide(c, vector.z)) >> shift) as i32
    };
    Vector::new(row(0), row(1), row(2))
}

fn cross(a: Vector, b: Vector, shift: u32) -> Vector {
    let (a, b) = (a.truncated().to_array(), b.truncated().to_array());
    let minor = |i: usize, j: usize| ((wide(a[i], b[j]) - wide(a[j], b[i])) >> shift) as i32;
    Vector::new(minor(1, 2), minor(2, 0), minor(0, 1))
}

#[inline]
fn wide(a: i16, b: i16) -> i64 {
    i64::from(a) * i64::from(b)
}
