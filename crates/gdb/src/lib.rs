//! A GDB server on the oracle.
