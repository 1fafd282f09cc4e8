//! `check`, `capture`, `lint` and `carry`.

use std::path::PathBuf;

use pyo3::prelude::*;
use sameframe::CheckOptions;

use crate::port::PythonPort;
use crate::{Target, load, raise};

#[pyclass(unsendable)]
pub struct Check(sameframe::Check);

#[pymethods]
impl Check {
    /// `port` is an adapter, or a command line.
    #[staticmethod]
    fn of_port(
        target: Target,
        port: Bound<'_, PyAny>,
        cases: (Vec<PathBuf>, Vec<String>, u64, u64),
    ) -> PyResult<Self> {
        let (scenario, mut options) = (load(target)?, CheckOptions::default());
        (options.files, options.functions, options.generate, options.seed) = cases;
        let check = match port.extract::<String>() {
            Ok(command) => scenario.check_command(&command, &options),
            Err(_) => scenario.check(&mut PythonPort::new(port), &options),
        };
        check.map(Self).map_err(raise)
    }

    #[staticmethod]
    fn of_game(target: Target, game: PathBuf, symbols: Vec<PathBuf>) -> PyResult<Self> {
        load(target)?.check_game(game, &symbols).map(Self).map_err(raise)
    }

    fn failed(&self) -> Vec<&str> {
        self.0.failed()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().into()
    }

    fn json(&self) -> String {
        self.0.to_json().to_string()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}

#[pyfunction]
pub fn capture(target: Target, functions: Vec<String>, path: PathBuf) -> PyResult<u64> {
    let names: Vec<_> = functions.iter().map(String::as_str).collect();
    load(target)?.capture(&names, path).map_err(raise)
}

#[pyclass(unsendable)]
pub struct Lint(sameframe::Lint);

#[pymethods]
impl Lint {
    #[new]
    fn new(target: Target) -> PyResult<Self> {
        load(target)?.lint().map(Self).map_err(raise)
    }

    fn open_findings(&self) -> usize {
        self.0.open_findings()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().into()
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

#[pyclass(unsendable)]
pub struct Carry(sameframe::Carry);

#[pymethods]
impl Carry {
    #[new]
    fn new(old: PathBuf, symbols: Vec<PathBuf>, new: PathBuf) -> PyResult<Self> {
        sameframe::Carry::between(old, &symbols, new).map(Self).map_err(raise)
    }

    fn address(&self, old: &str) -> PyResult<Option<u32>> {
        self.0.address(old).map_err(raise)
    }

    fn range(&self, start: &str, end: &str) -> PyResult<Option<(u32, u32)>> {
        Ok(self.0.range(start, end).map_err(raise)?.map(|new| (new.start, new.end)))
    }

    fn offsets(&self, pointers: Vec<String>) -> PyResult<Vec<(u32, Option<u32>)>> {
        self.0.offsets(&pointers).map_err(raise)
    }

    fn size(&self, pointers: Vec<String>, old_size: u32) -> PyResult<Option<u32>> {
        self.0.size(&pointers, old_size).map_err(raise)
    }

    fn write_symbols(&self, path: PathBuf) -> PyResult<()> {
        self.0.write_symbols(path).map_err(raise)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings().into()
    }

    fn json(&self) -> String {
        self.0.to_json().to_string()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }
}
