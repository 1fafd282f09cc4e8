//! Fields as Python has them, in both directions.

use std::borrow::Cow;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMapping, PyMemoryView, PyString};
use sameframe::serde_json::{Map, Value as Json, json};
use sameframe::{Data, Event, Picture, Value};

/// As deep as the pipe protocol goes. An object that holds itself ends here.
const MAX_DEPTH: usize = 120;

#[derive(FromPyObject)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

pub fn value(number: Option<Number>) -> Value {
    match number {
        Some(Number::Integer(integer)) => Value::Integer(integer),
        Some(Number::Real(real)) if !real.is_finite() => Value::Float(real as f32),
        Some(Number::Real(real)) => Value::from_f64(real),
        None => Value::Absent,
    }
}

pub fn from_python(object: &Bound<'_, PyAny>) -> PyResult<Data<'static>> {
    if let Some(bytes) = bytes(object)? {
        Ok(Data::Bytes(bytes.into()))
    } else if let Ok(number) = object.extract() {
        Ok(Data::Number(value(number)))
    } else if object.is_instance(&object.py().import("sameframe")?.getattr("Picture")?)? {
        picture(object).map(|picture| Data::Picture(Cow::Owned(picture)))
    } else {
        tree(object, MAX_DEPTH).map(|tree| Data::Tree(Cow::Owned(tree)))
    }
}

pub fn event((name, arguments): (String, Vec<Bound<'_, PyAny>>)) -> PyResult<Event> {
    arguments.iter().try_fold(Event::named(name), |event, argument| {
        Ok(match (argument.cast::<PyString>(), bytes(argument)?) {
            (Ok(text), _) => event.with_text(text.to_cow()?.as_bytes()),
            (_, Some(bytes)) => event.with_bytes(bytes),
            _ => event.with_number(value(argument.extract()?)),
        })
    })
}

fn bytes(object: &Bound<'_, PyAny>) -> PyResult<Option<Vec<u8>>> {
    if let Ok(bytes) = object.cast::<PyBytes>() {
        Ok(Some(bytes.as_bytes().into()))
    } else if let Ok(array) = object.cast::<PyByteArray>() {
        Ok(Some(array.to_vec()))
    } else if object.is_instance_of::<PyMemoryView>() {
        bytes(&object.call_method0("tobytes")?)
    } else {
        Ok(None)
    }
}

fn picture(object: &Bound<'_, PyAny>) -> PyResult<Picture> {
    let (width, height): (u32, u32) =
        (object.getattr("width")?.extract()?, object.getattr("height")?.extract()?);
    let rgb = bytes(&object.getattr("rgb")?)?.unwrap_or_default();
    let (needed, length) = (u128::from(width) * u128::from(height) * 3, rgb.len());
    if needed != length as u128 {
        let message = format!("a picture of {width}x{height} needs {needed} bytes, not {length}");
        return Err(PyValueError::new_err(message));
    }
    let pixel = |&[red, green, blue]: &[u8; 3]| u32::from_be_bytes([0, red, green, blue]);
    Ok(Picture { width, height, pixels: rgb.as_chunks().0.iter().map(pixel).collect() })
}

fn tree(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Json> {
    let depth =
        depth.checked_sub(1).ok_or_else(|| PyValueError::new_err("it is nested too deeply"))?;
    if let Ok(number) = object.extract() {
        return sameframe::serde_json::to_value(value(number))
            .map_err(|_| PyValueError::new_err(format!("{object} does not fit 64 bits")));
    }
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(json!(text.to_cow()?));
    }
    if let Some(members) = members(object)? {
        let member = |(name, member): (String, _)| Ok((name, tree(&member, depth)?));
        return members.into_iter().map(member).collect::<PyResult<Map<_, _>>>().map(Json::Object);
    }
    // Only what has a length, so that an endless iterator is refused.
    match object.len().and_then(|_| object.try_iter()) {
        Ok(items) => items.map(|item| tree(&item?, depth)).collect(),
        Err(_) => Err(PyTypeError::new_err(format!(
            "a `{}` is not a number, a list, a dict, a dataclass, bytes or a Picture",
            object.get_type().name()?
        ))),
    }
}

type Members<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// Of a mapping, a dataclass or a named tuple.
pub fn members<'py>(object: &Bound<'py, PyAny>) -> PyResult<Option<Members<'py>>> {
    if let Ok(mapping) = object.cast::<PyMapping>() {
        return mapping.items()?.extract().map(Some);
    }
    let names = match object.getattr_opt("__dataclass_fields__")? {
        None => object.getattr_opt("_fields")?,
        names => names,
    };
    let member = |name: PyResult<Bound<'py, PyAny>>| {
        let name: String = name?.extract()?;
        object.getattr(&name).map(|member| (name, member))
    };
    names.map(|names| names.try_iter()?.map(member).collect()).transpose()
}

pub fn to_python<'py>(py: Python<'py>, data: &Data) -> PyResult<Bound<'py, PyAny>> {
    match data {
        Data::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        other => tree_to_python(py, &json!(other)),
    }
}

fn tree_to_python<'py>(py: Python<'py>, tree: &Json) -> PyResult<Bound<'py, PyAny>> {
    match (tree, Value::from_json(tree)) {
        (Json::Array(items), _) => {
            let items: PyResult<Vec<_>> =
                items.iter().map(|item| tree_to_python(py, item)).collect();
            items?.into_bound_py_any(py)
        }
        (Json::Object(members), _) => {
            let dict = PyDict::new(py);
            for (name, member) in members {
                dict.set_item(name, tree_to_python(py, member)?)?;
            }
            Ok(dict.into_any())
        }
        (_, Some(Value::Integer(integer))) if !tree.is_f64() => integer.into_bound_py_any(py),
        (_, Some(number)) => number.to_f64().into_bound_py_any(py),
        (_, None) => tree.as_str().into_bound_py_any(py),
    }
}
