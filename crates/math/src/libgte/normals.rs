//! Sony's normalising routines. Their table has 192 entries, so a "unit" vector can be 0.8% too long.

use core::fmt;

use super::outer_product12;
use super::scalars::table_position;
use crate::tables::INVERSE_ROOT;
use crate::{Matrix, ShortVector, Vector};

/// A vector's squares sum to 2³¹ or more. On the console this is a CPU exception, and the game stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Overflow;

impl fmt::Display for Overflow {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the vector's squares sum to 2^31 or more, which stops the console")
    }
}

impl core::error::Error for Overflow {}

/// What a normalising routine gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Normalised<V> {
    /// The vector, about 4096 long. Zero stays zero.
    pub unit: V,
    /// The sum of the input's squares, which is the return value of Sony's routine.
    pub squared_length: i32,
}

/// `VectorNormal`: scales the low 16 bits of each component to a length of about 4096.
#[doc(alias = "VectorNormal")]
#[inline]
pub fn vector_normal(vector: Vector) -> Result<Normalised<Vector>, Overflow> {
    let vector = Vector::from(vector.truncated());
    let Vector { x, y, z } = vector.map(|component| component * component);
    let squared_length = x.checked_add(y).and_then(|sum| sum.checked_add(z)).ok_or(Overflow)?;
    let unit = table_position(squared_length)
        .map_or(vector, |(index, exponent)| (vector * INVERSE_ROOT[index].into()) >> exponent);
    Ok(Normalised { unit, squared_length })
}

/// `VectorNormalS`: [`vector_normal`] with a short result.
#[doc(alias = "VectorNormalS")]
pub fn vector_normal_s(vector: Vector) -> Result<Normalised<ShortVector>, Overflow> {
    let Normalised { unit, squared_length } = vector_normal(vector)?;
    Ok(Normalised { unit: unit.truncated(), squared_length })
}

/// `VectorNormalSS`: [`vector_normal`] with a short argument and result.
#[doc(alias = "VectorNormalSS")]
pub fn vector_normal_ss(vector: ShortVector) -> Result<Normalised<ShortVector>, Overflow> {
    vector_normal_s(vector.into())
}

/// `MatrixNormal`: makes the rows perpendicular and about 4096 long. The middle row keeps its
/// direction, and the last row is not read.
#[doc(alias = "MatrixNormal")]
pub fn matrix_normal(matrix: &Matrix) -> Result<Matrix, Overflow> {
    let [first, second, _] = matrix.rows.map(|row| Vector::from(ShortVector::from(row)));
    let third = outer_product12(first, second);
    // The second product sees the first saturated; normalising sees its low bits.
    let first = outer_product12(second, third.saturated().into());
    let unit = |row| vector_normal_s(row).map(|normalised| normalised.unit);
    Ok(Matrix::from_rows([unit(first)?, unit(second)?, unit(third)?]))
}
