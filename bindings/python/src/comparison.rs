//! Comparing a port that is written in Python.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::port::PythonPort;
use crate::{Target, load, raise};

#[pyclass(unsendable)]
pub struct Comparison(sameframe::Comparison);

#[pymethods]
impl Comparison {
    #[new]
    fn new(target: Target, adapter: Bound<'_, PyAny>) -> PyResult<Self> {
        load(target)?.compare(&mut PythonPort::new(adapter)).map(Self).map_err(raise)
    }

    fn json(&self) -> String {
        self.0.to_json().to_string()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn write_report(&self, path: PathBuf) -> PyResult<()> {
        self.0.write_report(path).map_err(raise)
    }
}
