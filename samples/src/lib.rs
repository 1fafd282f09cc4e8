//! The small originals written for sameframe's demos and tests.

pub mod field;
pub mod glider;
pub mod playroom;
pub mod tube;
