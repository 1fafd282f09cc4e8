//! The native half of the Python package. It holds no logic, and `python/sameframe` gives it its manners.

mod comparison;
mod data;
mod inspector;
mod oracle;
mod port;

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

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("Error", module.py().get_type::<Error>())?;
    module.add("GuestFault", module.py().get_type::<GuestFault>())?;
    module.add("Skipped", module.py().get_type::<Skipped>())?;
    module.add_function(wrap_pyfunction!(port::serve, module)?)?;
    module.add_class::<comparison::Comparison>()?;
    module.add_class::<inspector::Inspector>()?;
    module.add_class::<oracle::Oracle>()?;
    module.add_class::<oracle::Snapshot>()
}
