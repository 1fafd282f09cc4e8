//! How a port's functions compared with the original's.

use std::fmt;

use serde_json::Value as Json;

use crate::Status;

/// The outcome of [`Scenario::check`](crate::Scenario::check). It displays as `sameframe check` prints it.
#[derive(Clone, Debug)]
pub struct Check(pub(crate) sameframe_calls::Report);

impl Check {
    /// Whether every case passed.
    pub fn status(&self) -> Status {
        self.0.status
    }

    /// The functions and sequences that failed.
    pub fn failed(&self) -> Vec<&str> {
        let failed = self.0.functions.iter().filter(|function| function.failed > 0);
        failed.map(|function| function.name.as_str()).collect()
    }

    /// What was not compared, such as writes to devices that the port did not report. The status is still
    /// [`Status::Same`] if all that was compared agrees.
    pub fn gaps(&self) -> &[String] {
        &self.0.gaps
    }

    /// Doubts about the calls, such as that the program's start-up had not run.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// All of it, as `sameframe check --json` gives it.
    pub fn to_json(&self) -> Json {
        serde_json::json!(self.0)
    }

    /// Panics with the report, unless something was checked and all of that passed.
    #[track_caller]
    pub fn assert_same(&self) {
        assert!(self.status() == Status::Same, "{self}");
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)?;
        self.warnings().iter().try_for_each(|warning| write!(f, "\nwarning: {warning}"))
    }
}
