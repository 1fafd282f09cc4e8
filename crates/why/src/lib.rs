//! Who wrote a value, and from what.
