//! The program and the library, as users meet them.

mod program;
