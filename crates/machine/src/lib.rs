//! What every emulated console offers sameframe's tools.
