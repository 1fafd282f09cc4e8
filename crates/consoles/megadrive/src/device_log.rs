//! Logging writes to the VDP's registers and the sound chips, and reads of the first pad.

use sameframe_machine::{Address, Device, Sender, Source};

use crate::board::Board;
use crate::watches::RUNNING_PC;

const DAC_SAMPLE: u16 = 0x2A;

impl Board {
    /// The 68000's running instruction gets the blame, unless the Z80 takes it afterwards.
    #[inline]
    pub fn log_device(&mut self, device: Device, port: Address, args: &[i32]) {
        if self.log.devices.contains(device) {
            self.steady_until = 0;
            let sender = Sender { pc: RUNNING_PC, source: Source::Cpu, port, packet: None };
            self.log.push(device, args, sender);
        }
    }

    /// Bit 8 of `register` is set for the second part.
    #[inline]
    pub fn log_ym2612(&mut self, port: Address, register: u16, value: u8) {
        if register == DAC_SAMPLE {
            self.log_device(Device::Dac, port, &[value.into()]);
        } else {
            let [part, register] = register.to_be_bytes();
            self.log_device(Device::Ym2612, port, &[part, register, value].map(i32::from));
        }
    }
}
