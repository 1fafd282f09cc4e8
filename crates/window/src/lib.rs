//! The window of sameframe play.
