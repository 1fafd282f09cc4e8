//! The program and the library, as users meet them.

mod carry;
mod field;
mod lint;
mod playroom;
mod cores;
mod info;
mod program;
mod tube;
