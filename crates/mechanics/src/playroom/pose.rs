//! Where a body is and how it is turned: three angles, and the two matrices made from them.

use sameframe_math::{Angle, Matrix, ONE, Vector, libgte};

use super::arithmetic::{len, mul_div};

/// A body's angles. Heading is about the world's vertical whatever the other two are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Orientation {
    /// 0 faces +z and 1024 faces +x.
    pub heading: Angle,
    /// Positive lifts the nose.
    pub pitch: Angle,
    /// About the body's own z.
    pub roll: Angle,
}

impl Orientation {
    /// From heading, pitch and roll in 4096ths of a turn.
    pub const fn new(heading: i32, pitch: i32, roll: i32) -> Self {
        Self { heading: Angle(heading), pitch: Angle(pitch), roll: Angle(roll) }
    }

    /// Recovers the angles of a body-to-world matrix, to within a step or two.
    pub fn from_matrix(outward: &Matrix) -> Self {
        let [across, upright, ahead] = outward.transposed().rows.map(|row| row.map(i32::from));
        let level = len(Vector::new(ahead[0], 0, ahead[2]));
        let pitch = Angle::atan2(-ahead[1], level);
        // Chosen: pointing straight up or down, heading and roll are one turn, given as heading.
        let (heading, roll) = if level < 8 {
            (Angle::atan2(-across[2], across[0]), Angle::ZERO)
        } else {
            (Angle::atan2(ahead[0], ahead[2]), Angle::atan2(across[1], upright[1]))
        };
        Self { heading, pitch, roll }
    }

    /// The angles of a body-to-world quaternion `[x, y, z, w]` that is 4096 long.
    pub fn from_quaternion(quaternion: [i16; 4]) -> Self {
        let [x, y, z, w] = quaternion.map(i32::from);
        let twice = |a, b| mul_div(a, b, ONE / 2);
        Self::from_matrix(&Matrix::truncating([
            [ONE - twice(y, y) - twice(z, z), twice(x, y) - twice(z, w), twice(x, z) + twice(y, w)],
            [twice(x, y) + twice(z, w), ONE - twice(x, x) - twice(z, z), twice(y, z) - twice(x, w)],
            [twice(x, z) - twice(y, w), twice(y, z) + twice(x, w), ONE - twice(x, x) - twice(y, y)],
        ]))
    }

    /// The world-to-body matrix, before it is normalised.
    fn euler(self) -> Matrix {
        let [(sa, ca), (sb, cb), (sc, cc)] =
            [self.heading, self.pitch, self.roll].map(|angle| (angle.sin(), angle.cos()));
        let mul = |a: i32, b: i32| a * b / ONE;
        let tipped = |a, b| mul(mul(a, b), sb);
        Matrix::truncating([
            [mul(cc, ca) + tipped(sc, sa), mul(sc, cb), tipped(sc, ca) - mul(cc, sa)],
            [tipped(cc, sa) - mul(sc, ca), mul(cc, cb), mul(sc, sa) + tipped(cc, ca)],
            [mul(cb, sa), -sb, mul(cb, ca)],
        ])
    }
}

/// The three ways in which a level can turn an object. Each ends up as an [`Orientation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "level-files", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Rotation {
    /// Heading, pitch and roll.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    Angles([i32; 3]),
    /// `[x, y, z, w]`, 4096 long.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    Quaternion([i16; 4]),
    /// Body to world, row by row.
    #[cfg_attr(feature = "level-files", serde(with = "super::level_file::array"))]
    Matrix([i16; 9]),
}

impl Default for Rotation {
    fn default() -> Self {
        Self::Angles([0; 3])
    }
}

impl From<Rotation> for Orientation {
    fn from(rotation: Rotation) -> Self {
        match rotation {
            Rotation::Angles([heading, pitch, roll]) => Self::new(heading, pitch, roll),
            Rotation::Quaternion(quaternion) => Self::from_quaternion(quaternion),
            Rotation::Matrix(elements) => Self::from_matrix(&elements.into()),
        }
    }
}

/// A position and an orientation, with the matrices that carry vectors into the body and back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pose {
    /// The body's origin.
    pub position: Vector,
    orientation: Orientation,
    inward: Matrix,
    outward: Matrix,
}

impl Pose {
    /// A body at `position`.
    pub fn new(position: Vector, orientation: Orientation) -> Self {
        // A rotation's rows are about 4096 long, far from where `MatrixNormal` overflows.
        let tidy = |matrix| libgte::matrix_normal(&matrix).unwrap_or(matrix);
        let euler = orientation.euler();
        Self { position, orientation, inward: tidy(euler), outward: tidy(euler.transposed()) }
    }

    /// An upright body at the origin.
    pub fn facing(heading: Angle) -> Self {
        Self::new(Vector::ZERO, Orientation { heading, ..Orientation::default() })
    }

    /// Its angles.
    pub fn orientation(&self) -> Orientation {
        self.orientation
    }

    /// Its body-to-world matrix.
    pub fn matrix(&self) -> &Matrix {
        &self.outward
    }

    /// A direction in the world, in the body's axes.
    pub fn inward(&self, direction: Vector) -> Vector {
        libgte::apply_matrix_lv(&self.inward, direction)
    }

    /// A direction in the body's axes, in the world.
    pub fn outward(&self, direction: Vector) -> Vector {
        libgte::apply_matrix_lv(&self.outward, direction)
    }

    /// A point of the world, in the body's axes.
    pub fn to_body(&self, point: Vector) -> Vector {
        self.inward(point - self.position)
    }

    /// A point of the body, in the world.
    pub fn to_world(&self, point: Vector) -> Vector {
        self.position + self.outward(point)
    }

    /// Straight ahead. It is a little off 4096 long at most headings.
    pub fn way(&self) -> Vector {
        self.outward(Vector::new(0, 0, ONE))
    }

    pub(super) fn moved_to(self, position: Vector) -> Self {
        Self { position, ..self }
    }

    pub(super) fn with_heading(self, heading: Angle) -> Self {
        Self::new(self.position, Orientation { heading, ..self.orientation })
    }
}
