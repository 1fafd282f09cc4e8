//! The lists that questions answer with: their ticks, their length, and the error for an empty one.

use std::ops::RangeInclusive;

use sameframe_oracle::{Error, Result};

/// The ticks of a list, from `--from` to `--tick`.
pub(crate) fn ticks(first: u64, last: u64) -> Result<RangeInclusive<u64>> {
    let first = first.max(1);
    Some(first..=last).filter(|ticks| !ticks.is_empty()).ok_or_else(|| {
        Error::bad_input(format!(
            "there is no tick from {first} to {last}; ticks count from 1, and --tick is the last"
        ))
    })
}

/// The first `limit` lines, and a count of the rest.
pub(crate) fn first_lines(
    lines: impl ExactSizeIterator<Item = String>,
    limit: usize,
) -> Vec<String> {
    let rest = rest(lines.len().saturating_sub(limit));
    lines.take(limit).chain(rest).collect()
}

/// The line that stands for those that were cut, if any were.
pub(crate) fn rest(more: usize) -> Option<String> {
    (more > 0).then(|| format!("and {more} more; raise --limit, or use --json"))
}

/// The error of a search that found nothing, whose `cause` says what to try.
pub(crate) fn nothing_found(cause: impl Into<String>) -> Error {
    Error::new(sameframe_oracle::ErrorKind::NothingChecked, cause.into())
}
