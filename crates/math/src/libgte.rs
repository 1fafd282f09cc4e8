//! The routines of Sony's PlayStation maths library, bit for bit.
//!
//! Each is written from recorded inputs and outputs of Sony's machine code, and can be found in
//! these pages by its Sony name. Results are returned rather than stored through a pointer, and the
//! GTE registers that the originals leave changed are not modelled.

mod normals;
mod products;
mod rotations;
mod scalars;

pub use normals::{
    Normalised, Overflow, matrix_normal, vector_normal, vector_normal_s, vector_normal_ss,
};
pub use products::{apply_matrix, apply_matrix_lv, mul_matrix0, outer_product0, outer_product12};
pub use rotations::{
    rot_matrix, rot_matrix_gte, rot_matrix_x, rot_matrix_y, rot_matrix_yxz, rot_matrix_z,
    rot_matrix_zyx,
};
pub use scalars::{Rand, ccos, csin, ratan2, rcos, rsin, square_root0, square_root12};
