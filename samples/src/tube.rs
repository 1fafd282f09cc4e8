//! The Mega Drive sample.
