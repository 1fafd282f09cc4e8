//! What an instruction is about to write to devices. No watch sees that, so it is worked out from the operands.

use std::ops::Range;

use sameframe_machine::isa::{Operand, Span};
use sameframe_machine::{Address, Machine};

use super::Decoded;
use crate::{DeviceWrite, Footprint};

/// Enough for a call that fills a video memory through its port.
const MAX_DEVICE_WRITES: usize = 1 << 18;

/// The canonical addresses of a machine's memory. All else is a device.
pub(super) struct Memory(Vec<Range<Address>>);

impl Memory {
    pub fn of(machine: &dyn Machine) -> Self {
        Self(
            machine
                .regions()
                .iter()
                .map(|own| own.start..own.start.saturating_add(own.length))
                .collect(),
        )
    }

    /// To be called before the instruction runs. Returns whether it writes to a device.
    #[inline]
    pub fn note_device_writes(
        &self,
        machine: &dyn Machine,
        decoded: &Decoded,
        footprint: &mut Footprint,
    ) -> bool {
        let mut has_written = false;
        for &(target, source) in &decoded.stores {
            let (at, width) = target.resolve(|id| machine.register(id));
            let at = machine.canonical(at);
            if self.0.iter().any(|memory| memory.contains(&at)) {
                continue;
            }
            has_written = true;
            let is_kept = target.span == Span::Whole
                && width <= 8
                && footprint.device_writes.len() < MAX_DEVICE_WRITES;
            match value(machine, source).filter(|_| is_kept) {
                Some(value) => {
                    let value = value & u64::MAX >> (64 - 8 * u32::from(width));
                    footprint.device_writes.push(DeviceWrite { at, width, value });
                }
                None => footprint.has_unknown_device_writes = true,
            }
        }
        has_written
    }
}

fn value(machine: &dyn Machine, source: Operand) -> Option<u64> {
    let register = |id| machine.register(id);
    match source {
        Operand::Constant(value) => Some(value.into()),
        Operand::Register(part) => Some(part.extract(register(part.id)) as u64),
        Operand::AddressOf(address) => Some(address.resolve(register).into()),
        Operand::Memory(memory) => {
            let (at, width) = memory.resolve(register);
            machine.read_unsigned(at, width.min(8).into()).ok()
        }
    }
}
