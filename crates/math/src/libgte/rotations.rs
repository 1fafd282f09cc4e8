//! Sony's rotation matrices.
//!
//! Every product rounds down, so the order of factors and the place of each minus sign decide the
//! last bit. The forms below were found by searching for those that give the recorded results.

use crate::{Angle, Angles, Matrix, SineTable};

/// `RotMatrix`: Rx·Ry·Rz.
#[doc(alias = "RotMatrix")]
pub fn rot_matrix(angles: Angles, table: SineTable) -> Matrix {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines_and_cosines(angles, table);
    let (a, b) = (mul(-sy, cz), mul(-sy, sz));
    Matrix::truncating([
        [mul(cy, cz), mul(-cy, sz), sy],
        [mul(cx, sz) - mul(a, sx), mul(cx, cz) + mul(b, sx), mul(-cy, sx)],
        [mul(sx, sz) + mul(a, cx), mul(sx, cz) - mul(b, cx), mul(cx, cy)],
    ])
}

/// `RotMatrix_gte`: Rx·Ry·Rz, rounded differently from [`rot_matrix`].
#[doc(alias = "RotMatrix_gte")]
pub fn rot_matrix_gte(angles: Angles, table: SineTable) -> Matrix {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines_and_cosines(angles, table);
    let (a, b) = (mul(sx, sy), mul(cx, sy));
    Matrix::truncating([
        [mul(cy, cz), -mul(cy, sz), sy],
        [mul(cx, sz) + mul(a, cz), mul(cx, cz) - mul(a, sz), -mul(cy, sx)],
        [mul(sx, sz) - mul(b, cz), mul(sx, cz) + mul(b, sz), mul(cx, cy)],
    ])
}

/// `RotMatrixYXZ`: Ry·Rx·Rz.
#[doc(alias = "RotMatrixYXZ")]
pub fn rot_matrix_yxz(angles: Angles, table: SineTable) -> Matrix {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines_and_cosines(angles, table);
    let (a, b) = (mul(sx, sy), mul(sx, cy));
    Matrix::truncating([
        [mul(cy, cz) + mul(a, sz), mul(a, cz) - mul(cy, sz), mul(cx, sy)],
        [mul(cx, sz), mul(cx, cz), -sx],
        [mul(b, sz) - mul(sy, cz), mul(sy, sz) + mul(b, cz), mul(cx, cy)],
    ])
}

/// `RotMatrixZYX`: Rz·Ry·Rx.
#[doc(alias = "RotMatrixZYX")]
pub fn rot_matrix_zyx(angles: Angles, table: SineTable) -> Matrix {
    let [(sx, cx), (sy, cy), (sz, cz)] = sines_and_cosines(angles, table);
    let (a, b) = (mul(sx, sy), mul(cx, sy));
    Matrix::truncating([
        [mul(cy, cz), mul(a, cz) - mul(cx, sz), mul(sx, sz) + mul(b, cz)],
        [mul(cy, sz), mul(cx, cz) + mul(a, sz), mul(b, sz) - mul(sx, cz)],
        [-sy, mul(cy, sx), mul(cx, cy)],
    ])
}

/// `RotMatrixX`: Rx·`matrix`.
#[doc(alias = "RotMatrixX")]
pub fn rot_matrix_x(angle: Angle, matrix: &Matrix, table: SineTable) -> Matrix {
    turn_rows(matrix, 1, 2, table.sin_cos(angle))
}

/// `RotMatrixY`: Ry·`matrix`.
#[doc(alias = "RotMatrixY")]
pub fn rot_matrix_y(angle: Angle, matrix: &Matrix, table: SineTable) -> Matrix {
    turn_rows(matrix, 2, 0, table.sin_cos(angle))
}

/// `RotMatrixZ`: Rz·`matrix`.
#[doc(alias = "RotMatrixZ")]
pub fn rot_matrix_z(angle: Angle, matrix: &Matrix, table: SineTable) -> Matrix {
    turn_rows(matrix, 0, 1, table.sin_cos(angle))
}

fn turn_rows(matrix: &Matrix, from: usize, to: usize, (sine, cosine): (i32, i32)) -> Matrix {
    let mut turned = *matrix;
    for column in 0..3 {
        let [a, b] = [from, to].map(|row| i32::from(matrix.rows[row][column]));
        turned.rows[from][column] = ((cosine * a - sine * b) >> 12) as i16;
        turned.rows[to][column] = ((sine * a + cosine * b) >> 12) as i16;
    }
    turned
}

fn sines_and_cosines(angles: Angles, table: SineTable) -> [(i32, i32); 3] {
    [angles.x, angles.y, angles.z].map(|angle| table.sin_cos(angle))
}

fn mul(a: i32, b: i32) -> i32 {
    (a * b) >> 12
}
