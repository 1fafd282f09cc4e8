//! The arithmetic of the PlayStation 2's Emotion Engine: its floats and newlib's `rand`.
//!
//! ```
//! use sameframe_math::ee::Float;
//!
//! // Sums are cut short, not rounded: IEEE 754 gives 0x40400000 here.
//! let sum = Float::from_bits(0x3fff_ffff) + Float::ONE;
//! assert_eq!(sum.to_bits(), 0x403f_ffff);
//! // There is no infinity and no NaN.
//! assert_eq!(Float::ONE / Float::ZERO, Float::MAX);
//! ```

mod booth;
mod carry_save;
mod float;
mod rand;
mod srt;

pub use float::{Flagged, Float};
pub use rand::Rand;
