//! Runs an old console game beside its port and finds the first difference.
