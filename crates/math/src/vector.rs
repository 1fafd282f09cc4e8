//! Sony's `VECTOR` and `SVECTOR`, without their padding.

use core::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg, Shr, Sub, SubAssign};

/// Three 32-bit integers. Its operators wrap, as the console's do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "VECTOR")]
pub struct Vector {
    /// Rightwards.
    pub x: i32,
    /// Downwards, in most games.
    pub y: i32,
    /// Forwards.
    pub z: i32,
}

/// Three 16-bit integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "SVECTOR")]
pub struct ShortVector {
    /// Rightwards.
    pub x: i16,
    /// Downwards, in most games.
    pub y: i16,
    /// Forwards.
    pub z: i16,
}

macro_rules! three_components {
    ($vector:ident, $component:ty) => {
        impl $vector {
            /// The origin.
            pub const ZERO: Self = Self::new(0, 0, 0);

            /// From its components.
            pub const fn new(x: $component, y: $component, z: $component) -> Self {
                Self { x, y, z }
            }

            /// `[x, y, z]`.
            pub const fn to_array(self) -> [$component; 3] {
                [self.x, self.y, self.z]
            }
        }

        impl From<[$component; 3]> for $vector {
            fn from([x, y, z]: [$component; 3]) -> Self {
                Self { x, y, z }
            }
        }

        impl From<$vector> for [$component; 3] {
            fn from(vector: $vector) -> Self {
                vector.to_array()
            }
        }
    };
}

three_components!(Vector, i32);
three_components!(ShortVector, i16);

impl Vector {
    /// Applies `change` to each component.
    #[inline]
    pub fn map(self, mut change: impl FnMut(i32) -> i32) -> Self {
        Self::new(change(self.x), change(self.y), change(self.z))
    }

    /// Combines the matching components of two vectors.
    #[inline]
    pub fn zip(self, other: Self, mut combine: impl FnMut(i32, i32) -> i32) -> Self {
        Self::new(combine(self.x, other.x), combine(self.y, other.y), combine(self.z, other.z))
    }

    /// The exact length, rounded down. Sony's [`square_root0`](crate::libgte::square_root0) is coarser.
    pub fn length(self) -> u32 {
        let square = |component: i32| u64::from(component.unsigned_abs()).pow(2);
        (square(self.x) + square(self.y) + square(self.z)).isqrt() as u32
    }

    /// The low 16 bits of each component, as the GTE's 16-bit registers take them.
    pub const fn truncated(self) -> ShortVector {
        ShortVector::new(self.x as i16, self.y as i16, self.z as i16)
    }

    /// Each component held to the 16-bit range, as the GTE gives results in IR1 to IR3.
    pub fn saturated(self) -> ShortVector {
        self.map(|component| component.clamp(i16::MIN.into(), i16::MAX.into())).truncated()
    }
}

impl From<ShortVector> for Vector {
    fn from(short: ShortVector) -> Self {
        Self::new(short.x.into(), short.y.into(), short.z.into())
    }
}

/// Axis 0 is x, 1 is y and 2 is z. Larger numbers go round again, so `v[axis + 1]` is the next axis.
impl Index<usize> for Vector {
    type Output = i32;
    #[inline]
    fn index(&self, axis: usize) -> &i32 {
        [&self.x, &self.y, &self.z][axis % 3]
    }
}

impl IndexMut<usize> for Vector {
    #[inline]
    fn index_mut(&mut self, axis: usize) -> &mut i32 {
        match axis % 3 {
            0 => &mut self.x,
            1 => &mut self.y,
            _ => &mut self.z,
        }
    }
}

impl Add for Vector {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, i32::wrapping_add)
    }
}

impl Sub for Vector {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, i32::wrapping_sub)
    }
}

impl Neg for Vector {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        self.map(i32::wrapping_neg)
    }
}

impl Mul<i32> for Vector {
    type Output = Self;
    #[inline]
    fn mul(self, factor: i32) -> Self {
        self.map(|component| component.wrapping_mul(factor))
    }
}

/// An arithmetic shift, which rounds down. Only the low five bits of the count are used.
impl Shr<u32> for Vector {
    type Output = Self;
    #[inline]
    fn shr(self, count: u32) -> Self {
        self.map(|component| component.wrapping_shr(count))
    }
}

impl AddAssign for Vector {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vector {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
