//! Tests of both processors that need nothing from outside.

mod agreement;
mod descriptions;
mod vu0;
