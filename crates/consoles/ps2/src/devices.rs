//! The few device registers that start-up code touches: four timers that count but raise no
//! interrupt, the serial port's output, and the status of DMA that never has anything to do.
//!
//! Addresses and fields are those of the EE User's Manual. Every other device has only a name.

use std::sync::Arc;

use sameframe_machine::{Address, Moment};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

const MAX_PRINTED_BYTES: usize = 16 << 20;

const TIMERS: std::ops::Range<Address> = 0x1000_0000..0x1000_2000;
const SIF0_CHANNEL: Address = 0x1000_c000;
const DMA_STATUS: Address = 0x1000_e010;
const SERIAL_STATUS: Address = 0x1000_f130;
const SERIAL_OUTPUT: Address = 0x1000_f180;

const COUNTING: u32 = 1 << 7;
/// CPU cycles per count: the bus clock, a 16th and a 256th of it, and NTSC's lines.
const PERIODS: [u64; 4] = [2, 32, 512, 18_743];

pub(crate) fn name(register: Address) -> Option<&'static str> {
    Some(match register {
        0x1000_0000..0x1000_2000 => "a timer",
        0x1000_2000..0x1000_3000 | 0x1000_7000..0x1000_8000 => "the IPU",
        0x1000_3000..0x1000_3800 | 0x1000_6000..0x1000_7000 => "the GIF",
        0x1000_3800..0x1000_6000 => "a VIF",
        0x1000_8000..0x1000_f000 | 0x1000_f500..0x1000_f600 => "the DMA controller",
        0x1000_f000..0x1000_f100 => "the interrupt controller",
        0x1000_f100..0x1000_f200 => "the serial port",
        0x1000_f200..0x1000_f500 => "the link to the IOP",
        0x1200_0000..0x1200_2000 => "the GS",
        0x1c00_0000..0x1fc0_0000 => "the IOP",
        0x1fc0_0000..0x2000_0000 => "the BIOS ROM",
        _ => return None,
    })
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Timer {
    /// The count at `since`.
    count: u16,
    since: Moment,
    mode: u32,
    compare: u16,
}

impl Timer {
    fn count_at(&self, now: Moment) -> u16 {
        let elapsed = if self.mode & COUNTING == 0 { 0 } else { now.wrapping_sub(self.since) };
        self.count.wrapping_add((elapsed / PERIODS[self.mode as usize & 3]) as u16)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Devices {
    timers: [Timer; 4],
    pub(crate) printed: Arc<ByteBuf>,
}

impl Devices {
    pub(crate) fn print(&mut self, bytes: &[u8]) {
        let room = MAX_PRINTED_BYTES.saturating_sub(self.printed.len());
        Arc::make_mut(&mut self.printed).extend(bytes.iter().take(room));
    }

    /// `None` if the register is not modelled.
    pub(crate) fn read(&self, register: Address, now: Moment) -> Option<u32> {
        let timer = &self.timers[register as usize >> 11 & 3];
        match (TIMERS.contains(&register), register & 0x7ff) {
            (true, 0x00) => Some(timer.count_at(now).into()),
            (true, 0x10) => Some(timer.mode),
            (true, 0x20) => Some(timer.compare.into()),
            _ => matches!(register, SIF0_CHANNEL | DMA_STATUS | SERIAL_STATUS).then_some(0),
        }
    }

    /// Returns whether the register is modelled.
    pub(crate) fn write(&mut self, register: Address, value: u32, now: Moment) -> bool {
        let timer = &mut self.timers[register as usize >> 11 & 3];
        match (TIMERS.contains(&register), register & 0x7ff) {
            (true, 0x00) => (timer.count, timer.since) = (value as u16, now),
            (true, 0x10) => {
                (timer.count, timer.since, timer.mode) = (timer.count_at(now), now, value & 0x3ff);
            }
            (true, 0x20) => timer.compare = value as u16,
            _ if register == SERIAL_OUTPUT => self.print(&[value as u8]),
            _ => return register == DMA_STATUS,
        }
        true
    }
}
