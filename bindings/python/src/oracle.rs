//! The oracle, which Python can also use from inside its own hooks.

use std::cell::{Cell, RefCell, RefMut};
use std::ptr::NonNull;
use std::rc::Rc;

use pyo3::prelude::*;
use sameframe::serde_json::json;
use sameframe::{
    Access, Button, Error, Functions, HookId, Hooks, Limit, NamedCall, Outcome, Pads, PortCall, Run,
};

use crate::{Target, load, parse, raise};

/// The oracle that a hook was given, for as long as Python's callback runs.
#[derive(Clone, Default)]
struct Loan(Rc<Cell<Option<NonNull<sameframe::Oracle>>>>);

impl Loan {
    fn during(
        &self,
        oracle: &mut sameframe::Oracle,
        callback: impl FnOnce(Python) -> PyResult<Py<PyAny>>,
    ) -> sameframe::Result<()> {
        self.0.set(Some(NonNull::from(oracle)));
        // The pointer must not outlive this call, even if it unwinds.
        struct End<'a>(&'a Loan);
        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.0.set(None);
            }
        }
        let _end = End(self);
        Python::attach(callback).map(drop).map_err(Error::other)
    }
}

#[pyclass(unsendable)]
pub struct Snapshot(sameframe::Snapshot);

#[pyclass(unsendable)]
pub struct Oracle {
    run: RefCell<Run>,
    functions: Functions,
    hooks: RefCell<(Hooks<'static>, Vec<HookId>)>,
    loan: Loan,
}

type PadArguments = [(Vec<String>, [u8; 4]); 2];

fn pads(arguments: PadArguments) -> PyResult<Pads> {
    let mut pads = Pads::default();
    for (pad, (names, sticks)) in pads.iter_mut().zip(arguments) {
        let button = |name: &String| {
            Button::from_name(name)
                .ok_or_else(|| crate::Error::new_err(format!("no button is called `{name}`")))
        };
        (pad.buttons, pad.sticks) = (names.iter().map(button).collect::<PyResult<_>>()?, sticks);
    }
    Ok(pads)
}

fn outside_hooks<T>(cell: &RefCell<T>) -> PyResult<RefMut<'_, T>> {
    cell.try_borrow_mut()
        .map_err(|_| crate::Error::new_err("this cannot be done from inside a hook"))
}

impl Oracle {
    #[allow(unsafe_code)]
    fn with<T>(
        &self,
        act: impl FnOnce(&mut sameframe::Oracle) -> sameframe::Result<T>,
    ) -> PyResult<T> {
        let Some(mut lent) = self.loan.0.take() else {
            return act(outside_hooks(&self.run)?.oracle()).map_err(raise);
        };
        // SAFETY: the pointer is set only while `Loan::during` holds the exclusive reference that it came
        // from and leaves it unused, on this thread, as the class is unsendable. Taking it out of the
        // cell keeps a second reference from being made.
        let result = act(unsafe { lent.as_mut() });
        self.loan.0.set(Some(lent));
        result.map_err(raise)
    }

    fn add(&self, hook: impl FnOnce(&mut Hooks<'static>, Loan) -> HookId) -> PyResult<usize> {
        let (hooks, ids) = &mut *outside_hooks(&self.hooks)?;
        ids.push(hook(hooks, self.loan.clone()));
        Ok(ids.len() - 1)
    }
}

#[pymethods]
impl Oracle {
    #[new]
    fn new(target: Target) -> PyResult<Self> {
        let run = load(target)?.start().map_err(raise)?;
        Ok(Self {
            functions: run.functions(),
            run: run.into(),
            hooks: (Hooks::new(), Vec::new()).into(),
            loan: Loan::default(),
        })
    }

    fn address(&self, expression: &str) -> PyResult<u32> {
        match self.run.try_borrow() {
            Ok(run) => run.address(expression).map_err(raise),
            Err(_) => self.with(|oracle| self.functions.address(oracle, expression)),
        }
    }

    fn is_declared(&self, function: &str) -> bool {
        self.functions.is_declared(function)
    }

    fn returns_float(&self, function: u32) -> PyResult<bool> {
        self.with(|oracle| Ok(self.functions.returns_float(oracle, function)))
    }

    fn events_json(&self) -> PyResult<String> {
        Ok(json!(outside_hooks(&self.run)?.events()).to_string())
    }

    fn take_warnings(&self) -> Vec<String> {
        self.functions.take_warnings()
    }

    fn set_heap(&self, start: u32, end: u32) -> PyResult<()> {
        self.with(|oracle| {
            oracle.set_heap(start..end);
            Ok(())
        })
    }

    fn allocate(&self, bytes: u32) -> PyResult<u32> {
        self.with(|oracle| oracle.allocate(bytes))
    }

    fn read_text(&self, at: u32) -> PyResult<Vec<u8>> {
        self.with(|oracle| oracle.read_text(at))
    }

    fn float_argument(&self, index: usize) -> PyResult<f32> {
        self.with(|oracle| oracle.float_argument(index))
    }

    fn float_result(&self) -> PyResult<f32> {
        self.with(|oracle| Ok(oracle.float_result()))
    }

    fn set_float_result(&self, value: f32) -> PyResult<()> {
        self.with(|oracle| oracle.set_float_result(value))
    }

    fn tick(&self, held: Option<PadArguments>) -> PyResult<bool> {
        let held = held.map(pads).transpose()?;
        outside_hooks(&self.run)?
            .tick_with(held.as_ref(), &mut outside_hooks(&self.hooks)?.0)
            .map_err(raise)
    }

    fn vsync(&self) -> PyResult<bool> {
        let hooks = &mut outside_hooks(&self.hooks)?.0;
        self.with(|oracle| Ok(oracle.run_with(hooks, Limit::VSyncs(1))? == Outcome::Limit))
    }

    fn stop(&self) -> PyResult<()> {
        self.with(|oracle| {
            oracle.stop();
            Ok(())
        })
    }

    fn field_json(&self, name: &str) -> PyResult<String> {
        Ok(json!(outside_hooks(&self.run)?.field(name).map_err(raise)?).to_string())
    }

    fn why_json(&self, name: &str) -> PyResult<String> {
        Ok(outside_hooks(&self.run)?.why(name).map_err(raise)?.to_json().to_string())
    }

    /// Whether it is big-endian, the PC, and the VSyncs so far.
    fn position(&self) -> PyResult<(bool, u32, u64)> {
        self.with(|oracle| Ok((oracle.console().is_big_endian(), oracle.pc(), oracle.vsyncs())))
    }

    fn read(&self, at: u32, length: u32) -> PyResult<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        self.with(|oracle| oracle.read_bytes(at, &mut bytes)).map(|()| bytes)
    }

    fn write(&self, at: u32, bytes: &[u8]) -> PyResult<()> {
        self.with(|oracle| oracle.write_bytes(at, bytes))
    }

    fn register(&self, name: &str) -> PyResult<u128> {
        self.with(|oracle| oracle.register(name))
    }

    fn set_register(&self, name: &str, value: u128) -> PyResult<()> {
        self.with(|oracle| oracle.set_register(name, value))
    }

    fn argument(&self, index: usize) -> PyResult<u32> {
        self.with(|oracle| oracle.argument(index))
    }

    fn result(&self) -> PyResult<u32> {
        self.with(|oracle| Ok(oracle.result()))
    }

    fn set_result(&self, value: u32) -> PyResult<()> {
        self.with(|oracle| oracle.set_result(value))
    }

    fn set_pads(&self, held: PadArguments) -> PyResult<()> {
        let held = pads(held)?;
        self.with(|oracle| {
            oracle.set_pads(&held);
            Ok(())
        })
    }

    fn tty(&self) -> PyResult<String> {
        self.with(|oracle| Ok(oracle.tty()))
    }

    fn state_hash(&self) -> PyResult<u64> {
        self.with(|oracle| Ok(oracle.state_hash()))
    }

    fn snapshot(&self) -> PyResult<Snapshot> {
        self.with(|oracle| Ok(Snapshot(oracle.snapshot())))
    }

    fn restore(&self, snapshot: &Snapshot) -> PyResult<()> {
        self.with(|oracle| oracle.restore(&snapshot.0))
    }

    /// `call` is the protocol's JSON, with `in` for the arguments in registers. From inside a hook, only
    /// stubs fire.
    fn call(
        &self,
        call: &str,
        result_in: Option<&str>,
        budget: Option<u64>,
        keep: bool,
    ) -> PyResult<String> {
        let json = parse(call)?;
        let mut call = NamedCall::of(PortCall::from_json(&json).map_err(crate::Error::new_err)?);
        for (name, value) in json["in"].as_object().into_iter().flatten() {
            call = call.register(name, value.clone());
        }
        call = result_in.into_iter().fold(call, NamedCall::result_in);
        call = budget.into_iter().fold(call, NamedCall::budget);
        call = if keep { call.keep() } else { call };
        let reply = match (self.run.try_borrow_mut(), self.hooks.try_borrow_mut()) {
            (Ok(mut run), Ok(mut hooks)) => run.call_with(&call, &mut hooks.0).map_err(raise)?,
            _ => self.with(|oracle| self.functions.call_with(oracle, &call, &mut Hooks::new()))?,
        };
        Ok(json!([reply.result, reply.events]).to_string())
    }

    fn hook(&self, kind: &str, at: u32, callback: Py<PyAny>) -> PyResult<usize> {
        self.add(|hooks, loan| {
            let callback =
                move |oracle: &mut sameframe::Oracle| loan.during(oracle, |py| callback.call0(py));
            match kind {
                "before" => hooks.before(at, callback),
                "return" => hooks.on_return(at, callback),
                _ => hooks.replace(at, callback),
            }
        })
    }

    fn watch(&self, writes: bool, start: u32, end: u32, callback: Py<PyAny>) -> PyResult<usize> {
        self.add(|hooks, loan| {
            let callback = move |oracle: &mut sameframe::Oracle, access: &Access| {
                let &Access { address, width, old, new, pc, source, .. } = access;
                loan.during(oracle, |py| {
                    callback.call1(py, (address, width, old, new, pc, source_name(source)))
                })
            };
            if writes {
                hooks.on_write(start..end, callback)
            } else {
                hooks.on_read(start..end, callback)
            }
        })
    }

    fn remove(&self, hook: usize) -> PyResult<()> {
        let (hooks, ids) = &mut *outside_hooks(&self.hooks)?;
        ids.get(hook)
            .map(|&id| hooks.remove(id))
            .ok_or_else(|| crate::Error::new_err("there is no such hook"))
    }
}

fn source_name(source: sameframe::Source) -> String {
    use sameframe::Source::*;
    match source {
        Exception => "exception".into(),
        Coprocessor(name) => name.into(),
        Dma(name) => format!("DMA {name}"),
        Bios(name) => format!("BIOS {name}"),
        _ => "CPU".into(),
    }
}
