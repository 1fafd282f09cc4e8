//! The program and the library, as users meet them.

mod lint;
mod playroom;
mod program;
