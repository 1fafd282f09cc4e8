//! The PlayStation and its replacement BIOS.
