//! The game's vector helpers, on Sony's routines. Their small errors are part of the game.

use sameframe_math::{Angle, ONE, Vector, libgte};

/// `vector` at a length of about 4096, by Sony's `VectorNormal`.
pub fn unit(mut vector: Vector) -> Vector {
    // Chosen: a vector that could overflow the routine is halved until it cannot.
    while vector.to_array().iter().any(|component| component.unsigned_abs() > 26_754) {
        vector = vector >> 1;
    }
    libgte::vector_normal(vector).map_or(Vector::ZERO, |normalised| normalised.unit)
}

/// `vector` at about this length.
pub fn scale(vector: Vector, length: i32) -> Vector {
    unit(vector).map(|component| mul_div(component, length, ONE))
}

/// The exact length, rounded down.
pub(super) fn len(vector: Vector) -> i32 {
    vector.length() as i32
}

/// `a * b / divisor`, truncated towards zero.
pub(super) fn mul_div(a: i32, b: i32, divisor: i32) -> i32 {
    (i64::from(a) * i64::from(b) / i64::from(divisor)) as i32
}

/// The dot product, with each term truncated on its own.
pub(super) fn dot(a: Vector, b: Vector) -> i32 {
    a.zip(b, |a, b| mul_div(a, b, ONE)).to_array().iter().sum()
}

pub(super) fn flat(vector: Vector) -> Vector {
    at_height(vector, 0)
}

pub(super) fn at_height(point: Vector, y: i32) -> Vector {
    Vector { y, ..point }
}

pub(super) fn down(distance: i32) -> Vector {
    Vector::new(0, distance, 0)
}

pub(super) fn heading_of(direction: Vector) -> Angle {
    Angle::atan2(direction.x, direction.z)
}

pub(super) fn turned_towards(heading: Angle, target: Angle, rate: i32) -> Angle {
    (heading + Angle((target - heading).folded().0.clamp(-rate, rate))).wrapped()
}
