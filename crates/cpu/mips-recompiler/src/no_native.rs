//! The code generator of hosts that have none: it never finds a block.

use std::convert::Infallible;
use std::marker::PhantomData;

use sameframe_mips::r3000::Cpu;

use crate::tables::Tables;
use crate::{Exit, Host};

pub(crate) struct Blocks<H>(PhantomData<fn(&mut H)>);

impl<H: Host> Blocks<H> {
    pub(crate) fn new() -> Self {
        Self(PhantomData)
    }

    pub(crate) fn forget(&mut self, _: u32, _: &mut Tables) {}

    pub(crate) fn find(
        &mut self,
        _: &Cpu,
        _: &mut H,
        _: &mut Tables,
        _: Option<&impl Fn(u32) -> bool>,
    ) -> Option<Infallible> {
        None
    }

    pub(crate) fn run(
        &mut self,
        entry: Infallible,
        _: &mut Cpu,
        _: &mut H,
        _: &mut Tables,
    ) -> Exit {
        match entry {}
    }
}
