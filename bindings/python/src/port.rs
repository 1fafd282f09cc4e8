//! A port that is written in Python, behind the package's `Adapter`.

use std::collections::{HashMap, HashSet};

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use sameframe::serde_json::json;
use sameframe::{
    Ability, Button, Data, Error, Event, Hello, Input, Pad, Port, PortCall, PortReply, Result,
    Value,
};

use crate::{data, parse, raise};

#[pyclass(frozen)]
pub struct Lender(sameframe::Lender);

#[pymethods]
impl Lender {
    /// Takes and gives the protocol's JSON.
    fn call(&self, call: &str) -> PyResult<String> {
        let call = PortCall::from_json(&parse(call)?).map_err(crate::Error::new_err)?;
        Ok(self.0.call_with(&call).map_err(raise)?.result.to_string())
    }
}

pub struct PythonPort<'py> {
    adapter: Bound<'py, PyAny>,
    wanted: HashSet<String>,
    fields: HashMap<String, Data<'static>>,
    events: Vec<Event>,
}

type Events<'py> = Vec<(String, Vec<Bound<'py, PyAny>>)>;

impl<'py> PythonPort<'py> {
    pub fn new(adapter: Bound<'py, PyAny>) -> Self {
        Self { adapter, wanted: HashSet::new(), fields: HashMap::new(), events: Vec::new() }
    }

    fn tell(&self, method: &str, arguments: impl PyCallArgs<'py>) -> Result<()> {
        self.adapter.call_method1(method, arguments).map(drop).map_err(Error::other)
    }

    fn hand_over(&self, method: &str, name: &str, data: &Data) -> Result<()> {
        self.tell(method, (name, data::to_python(self.adapter.py(), data).map_err(Error::other)?))
    }

    fn play(&mut self, input: &Input) -> PyResult<()> {
        let pad = |pad: Pad| {
            (pad.buttons.iter().map(Button::name).collect::<Vec<_>>(), pad.sticks.map(u32::from))
        };
        let answer = self.adapter.call_method1("step", (input.tick, input.pads.map(pad)))?;
        let (fields, events): (Bound<'_, PyAny>, Events) = answer.extract()?;
        let no_fields =
            || PyTypeError::new_err("step must return the fields, as a dict or a dataclass");
        self.fields.clear();
        for (name, object) in data::members(&fields)?.ok_or_else(no_fields)? {
            if self.wanted.contains(&name) {
                let data = data::from_python(&object).map_err(|error| {
                    let message = format!(
                        "the field `{name}` on tick {}: {}",
                        input.tick,
                        error.value(object.py())
                    );
                    PyErr::from_type(error.get_type(object.py()), message)
                })?;
                self.fields.insert(name, data);
            }
        }
        self.events = events.into_iter().map(data::event).collect::<PyResult<_>>()?;
        Ok(())
    }

    /// `None` if the port has no such function.
    fn answer(&self, call: &PortCall) -> PyResult<Option<PortReply>> {
        let answer = self.adapter.call_method1("call", (call.added_to(json!({})).to_string(),))?;
        let Some((result, events)) = answer.extract::<Option<(String, Events)>>()? else {
            return Ok(None);
        };
        let events = events.into_iter().map(data::event).collect::<PyResult<_>>()?;
        Ok(Some(PortReply::new(parse(&result)?).with_events(events)))
    }
}

impl Port for PythonPort<'_> {
    fn start(&mut self, hello: &Hello) -> Result<()> {
        self.wanted = hello.fields.iter().cloned().collect();
        let lender = Lender(hello.lender.clone());
        self.tell("start", (lender, hello.version.clone(), hello.parameters.clone()))
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        let missing = || {
            Error::new(
                sameframe::ErrorKind::Port,
                format!("this port has no function `{}`", call.function),
            )
        };
        self.answer(call).map_err(Error::other)?.ok_or_else(missing)
    }

    fn give(&mut self, name: &str, data: Data) -> Result<()> {
        self.hand_over("give", name, &data)
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        self.play(input).map_err(Error::other)
    }

    fn field(&self, name: &str) -> Option<Value> {
        match self.fields.get(name)? {
            Data::Number(value) => Some(*value),
            _ => None,
        }
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.fields.get(name).map(Data::borrowed)
    }

    fn events(&self) -> Vec<Event> {
        self.events.clone()
    }

    fn can(&self, ability: Ability) -> bool {
        let flag = match ability {
            Ability::Save => "can_save",
            Ability::Set => "can_set",
            _ => return false,
        };
        self.adapter.getattr(flag).and_then(|flag| flag.is_truthy()).unwrap_or(false)
    }

    fn set(&mut self, name: &str, data: Data) -> Result<()> {
        self.hand_over("set", name, &data)
    }

    fn save(&mut self, slot: u32) -> Result<()> {
        self.tell("save", (slot,))
    }

    fn restore(&mut self, slot: u32) -> Result<()> {
        self.tell("restore", (slot,))
    }
}

#[pyfunction]
pub fn serve(adapter: Bound<'_, PyAny>) -> PyResult<()> {
    sameframe::serve(&mut PythonPort::new(adapter)).map_err(raise)
}
