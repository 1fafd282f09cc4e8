//! The R3000A.
