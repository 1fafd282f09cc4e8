//! Native ports of three games' systems.

pub mod field;
pub mod playroom;
pub mod tube;
