//! The program and the library, as users meet them.

mod carry;
mod cores;
mod field;
mod info;
mod lint;
mod playroom;
mod program;
mod tube;
