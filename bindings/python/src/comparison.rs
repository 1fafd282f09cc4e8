//! Comparing a port that is written in Python.

use std::collections::HashMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use sameframe::{Button, Error, Event, Input, Port, Scenario, Value};

use crate::raise;

#[derive(FromPyObject)]
enum Number {
    Integer(i128),
    Real(f64),
}

fn value(number: &Option<Number>) -> Value {
    match *number {
        Some(Number::Integer(integer)) => Value::Integer(integer),
        Some(Number::Real(real)) => Value::from_f64(real),
        None => Value::Absent,
    }
}

type Answer = (HashMap<String, Option<Number>>, Vec<(String, Vec<Option<Number>>)>);

struct PythonPort<'py> {
    step: Bound<'py, PyAny>,
    last: Answer,
}

impl Port for PythonPort<'_> {
    fn step(&mut self, input: &Input) -> sameframe::Result<()> {
        let pad = |pad: sameframe::Pad| {
            (pad.buttons.iter().map(Button::name).collect::<Vec<_>>(), pad.sticks.map(u32::from))
        };
        let answer = self.step.call1((input.tick, input.pads.map(pad)));
        self.last = answer.and_then(|answer| answer.extract()).map_err(Error::other)?;
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.last.0.get(name).map(value)
    }

    fn events(&self) -> Vec<Event> {
        self.last
            .1
            .iter()
            .map(|(name, arguments)| Event::new(name, arguments.iter().map(value)))
            .collect()
    }
}

#[pyclass(unsendable)]
pub struct Comparison(sameframe::Comparison);

#[pymethods]
impl Comparison {
    #[new]
    fn new(scenario: PathBuf, step: Bound<'_, PyAny>) -> PyResult<Self> {
        let mut port = PythonPort { step, last: Answer::default() };
        Scenario::load(scenario)
            .and_then(|scenario| scenario.compare(&mut port))
            .map(Self)
            .map_err(raise)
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
