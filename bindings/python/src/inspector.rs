//! Questions about one run.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sameframe::{Scenario, serde_json};

use crate::raise;

#[pyclass(unsendable)]
pub struct Inspector(sameframe::Inspector);

#[pymethods]
impl Inspector {
    #[new]
    fn new(target: PathBuf) -> PyResult<Self> {
        Scenario::load(target).and_then(|scenario| scenario.inspect()).map(Self).map_err(raise)
    }

    fn ask(&mut self, command: &str, options: &str) -> PyResult<String> {
        let options = serde_json::from_str(options)
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        self.0.ask(command, &options).map(|answer| answer.to_string()).map_err(raise)
    }
}
