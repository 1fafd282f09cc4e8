//! The native half of the Python package. It holds no logic, and `python/sameframe` gives it its manners.

mod comparison;
mod data;
mod inspector;
mod math;
mod oracle;
mod port;
mod tools;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use sameframe::ErrorKind;

pyo3::create_exception!(sameframe, Error, PyException, "A file, name or argument is wrong.");
pyo3::create_exception!(sameframe, GuestFault, Error, "The original cannot go on.");
pyo3::create_exception!(
    sameframe,
    Skipped,
    Error,
    "The game is not here, or the scenario says to skip."
);

/// An exception that a hook or port raised comes back as itself.
fn raise(error: sameframe::Error) -> PyErr {
    let (kind, message) = (error.kind(), error.to_string());
    match (error.into_source().map(|source| source.downcast::<PyErr>()), kind) {
        (Ok(Ok(exception)), _) => *exception,
        (_, ErrorKind::GuestFault) => GuestFault::new_err(message),
        (_, ErrorKind::NothingChecked | ErrorKind::Skipped) => Skipped::new_err(message),
        _ => Error::new_err(message),
    }
}

/// A file, and what overrides it: the version, the ticks and a call's budget.
type Target = (std::path::PathBuf, Option<String>, Option<u64>, Option<u64>);

fn load((path, version, ticks, budget): Target) -> PyResult<sameframe::Scenario> {
    let mut settings = sameframe::Settings::default();
    (settings.version, settings.ticks, settings.budget) = (version, ticks, budget);
    sameframe::Scenario::load_with(path, &settings).map_err(raise)
}

fn parse(json: &str) -> PyResult<sameframe::serde_json::Value> {
    sameframe::serde_json::from_str(json).map_err(|error| Error::new_err(error.to_string()))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("GuestFault", module.py().get_type::<GuestFault>())?;
    module.add("Skipped", module.py().get_type::<Skipped>())?;
    module.add_function(wrap_pyfunction!(port::serve, module)?)?;
    math::add_to(module)?;
    module.add_class::<tools::Carry>()?;
    module.add_class::<tools::Check>()?;
    module.add_class::<tools::Lint>()?;
    module.add_function(wrap_pyfunction!(tools::capture, module)?)?;
    module.add_class::<port::Lender>()?;
    module.add_class::<comparison::Comparison>()?;
    module.add_class::<inspector::Inspector>()?;
    module.add_class::<oracle::Oracle>()?;
    module.add_class::<oracle::Snapshot>()
}
