//! Files are built here byte by byte from the formats' descriptions; `tests/outside` tries other people's.

mod discs;
mod files;
mod fixtures;
mod games;
mod input;
mod mutations;
mod saved_text;
mod symbols;
mod traces;

/// Asserts that `result` is an error whose message holds every one of `parts`.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: sameframe_formats::Result<T>, parts: &[&str]) {
    let message = result.expect_err("it should be refused").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
