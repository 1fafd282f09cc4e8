//! Recovery of code and routines from a game's bytes.
