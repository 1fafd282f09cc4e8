//! The Motorola 68000.
