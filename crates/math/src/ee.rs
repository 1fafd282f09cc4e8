//! The arithmetic of the PlayStation 2.
