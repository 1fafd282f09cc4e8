//! The bundled ports, each behind the [`Port`](sameframe::Port) trait.

pub mod field;
pub mod glider;
pub mod libgte;
pub mod playroom;
pub mod tube;
