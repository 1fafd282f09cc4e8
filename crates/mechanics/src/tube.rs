//! The mesh tube.
