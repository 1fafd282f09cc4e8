//! The PS2 sample, in two volumes.
