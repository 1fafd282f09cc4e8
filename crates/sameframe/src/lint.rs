//! The original's own bugs.

use std::fmt;
use std::path::Path;

use serde_json::Value as Json;

use crate::Result;

/// How many causes are shown step by step.
const DETAILED: usize = 3;

/// The outcome of [`Scenario::lint`](crate::Scenario::lint). It displays as `sameframe lint` prints it.
pub struct Lint(pub(crate) sameframe_lint::Report);

impl Lint {
    /// How many findings the scenario does not accept.
    pub fn open_findings(&self) -> usize {
        self.0.open().count()
    }

    /// Doubts about the scenario's files and its run.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// All of it, as `sameframe lint --json` gives it.
    pub fn to_json(&self) -> Json {
        self.0.json()
    }

    /// Writes every finding, step by step, to one HTML page.
    pub fn write_report(&self, path: impl AsRef<Path>) -> Result<()> {
        Ok(sameframe_formats::write_atomically(path.as_ref(), self.0.html())?)
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.text(DETAILED).trim_end())
    }
}
