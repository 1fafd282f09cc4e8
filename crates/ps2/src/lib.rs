//! The PlayStation 2's Emotion Engine and a kernel stand-in.
