//! The R5900.
