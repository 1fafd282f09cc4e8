//! One version's symbols, found in another.
