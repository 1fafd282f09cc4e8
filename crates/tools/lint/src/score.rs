//! Scoring a finding: each fact for or against it is worth some points.

/// The scores from which a finding is likely, and possible.
pub(crate) const LIKELY: i32 = 8;
pub(crate) const POSSIBLE: i32 = 5;

/// Points, each with the fact that earns them.
pub(crate) type Evidence = Vec<(i32, &'static str)>;

/// The facts that hold.
pub(crate) fn facts<const N: usize>(all: [(bool, i32, &'static str); N]) -> Evidence {
    all.into_iter().filter(|fact| fact.0).map(|(_, points, text)| (points, text)).collect()
}

pub(crate) fn total(evidence: &Evidence) -> i32 {
    evidence.iter().map(|(points, _)| points).sum()
}
