//! The recompiler of hosts that have no code generator.

use std::marker::PhantomData;

use sameframe_m68000::{Cpu, Exit, Interpreter};

use crate::{Host, Slice};

/// Leaves everything to the interpreter.
pub struct Recompiler<H>(PhantomData<fn(&mut H)>);

impl<H: Host> Default for Recompiler<H> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<H: Host> Recompiler<H> {
    pub fn forget(&mut self, _address: u32) {}

    pub fn run(
        &mut self,
        interpreter: &Interpreter<H>,
        cpu: &mut Cpu,
        host: &mut H,
        slice: Slice,
    ) -> Exit {
        interpreter.run(cpu, host, slice.until.min(slice.look_at))
    }
}
