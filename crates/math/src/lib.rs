//! The consoles' exact arithmetic, for ports to ship: `no_std`, with no dependencies.
//!
//! - [`libgte`]: Sony's PlayStation routines, on [`Vector`], [`Matrix`] and [`Angle`].
//! - [`gte`]: the PlayStation's geometry coprocessor itself.
//! - [`ee`]: the PlayStation 2's floats.
//!
//! Nothing here panics, and debug and release builds agree: overflow wraps or saturates as it does
//! on the console.
//!
//! ```
//! use sameframe_math::{Angle, Angles, SineTable, Vector, libgte};
//!
//! let turned = Angles { y: Angle(1430), ..Angles::ZERO };
//! let body = libgte::matrix_normal(&libgte::rot_matrix(turned, SineTable::Standard))?;
//! let way = libgte::apply_matrix_lv(&body, Vector::new(0, 0, 4096));
//! assert_eq!(way, Vector::new(3333, 0, -2394));
//! assert_eq!(way.length(), 4103); // not 4096: a port has to keep the error
//! # Ok::<(), libgte::Overflow>(())
//! ```

#![no_std]
#![warn(missing_docs)]

mod angle;
pub mod ee;
pub mod gte;
pub mod libgte;
mod matrix;
mod tables;
mod vector;

pub use angle::{Angle, Angles, SineTable};
pub use matrix::Matrix;
pub use vector::{ShortVector, Vector};

/// 1.0 in the PlayStation's fixed point, which has 12 fraction bits.
pub const ONE: i32 = 4096;
