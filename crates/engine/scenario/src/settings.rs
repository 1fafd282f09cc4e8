//! What a command line or a test says in place of a scenario's own choices.

use std::path::PathBuf;

/// Choices that override a scenario's own.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// How many ticks to run.
    pub ticks: Option<u64>,
    /// A pad script or movie.
    pub input: Option<PathBuf>,
    /// The game file, wherever the scenario says that it is.
    pub game: Option<PathBuf>,
    /// More symbol files.
    pub symbols: Vec<PathBuf>,
    /// A saved state to start from.
    pub state: Option<PathBuf>,
    /// A PlayStation BIOS to run in place of the replacement.
    pub bios: Option<PathBuf>,
    /// The one of `[versions]` to run; otherwise all.
    pub version: Option<String>,
    /// Values for `[parameters]`. Several make a sweep.
    pub parameters: Vec<(String, Vec<i64>)>,
    /// Patterns of fields and of their parts to leave out, such as `objects[*].render`.
    pub ignore: Vec<String>,
    /// If there are any, the patterns of all that is compared.
    pub only: Vec<String>,
    /// The cycles after which any call is given up.
    pub budget: Option<u64>,
    /// Uses the plain interpreter: no recompiling, idle skipping or cached start.
    pub plain: bool,
    /// Plays the start again, even if its state is cached.
    pub no_cache: bool,
}
