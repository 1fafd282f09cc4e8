//! The I/O chip at `$A10000` and the pads behind it (Sega's manual; Plutiedev for the six-button pad).
//!
//! The serial registers only keep what is written. Multi-taps, mice and light guns are left out.

use sameframe_machine::{Button, Buttons};
use serde::{Deserialize, Serialize};

use crate::clock::Master;
use crate::{Controller, Region};

/// The select line, which the console drives.
const TH: u8 = 0x40;
/// A six-button pad starts its sequence again after about 1.5 ms without a pulse.
const SEQUENCE_TIMEOUT: Master = 80_500;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Port {
    controller: Controller,
    held: Buttons,
    data: u8,
    /// A set bit makes its pin an output.
    direction: u8,
    transmit: u8,
    serial_control: u8,
    /// Rising edges of TH in this sequence, and the time of the last.
    pulses: u8,
    last_pulse: Master,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Io {
    version: u8,
    ports: [Port; 3],
}

impl Io {
    pub fn new(region: Region, controllers: [Controller; 2], tmss: bool) -> Self {
        const NO_DISK_DRIVE: u8 = 0x20;
        let market = match region {
            Region::Japan => 0x00,
            Region::Americas => 0x80,
            Region::Europe => 0xC0,
        };
        let ports = [controllers[0], controllers[1], Controller::None].map(|controller| Port {
            controller,
            transmit: 0xFF,
            ..Port::default()
        });
        Self { version: market | NO_DISK_DRIVE | u8::from(tmss), ports }
    }

    pub fn hold(&mut self, port: usize, buttons: Buttons) {
        self.ports[port].held = buttons;
    }

    pub fn read(&self, address: u32, now: Master) -> u8 {
        match address as usize >> 1 & 15 {
            0 => self.version,
            register @ 1..=3 => self.ports[register - 1].read(now),
            register @ 4..=6 => self.ports[register - 4].direction,
            register => {
                let port = &self.ports[(register - 7) / 3];
                [port.transmit, 0, port.serial_control][(register - 7) % 3]
            }
        }
    }

    pub fn write(&mut self, address: u32, value: u8, now: Master) {
        match address as usize >> 1 & 15 {
            register @ 1..=3 => self.ports[register - 1].drive(now, |port| port.data = value),
            register @ 4..=6 => self.ports[register - 4].drive(now, |port| port.direction = value),
            register @ (7 | 10 | 13) => self.ports[(register - 7) / 3].transmit = value,
            register @ (9 | 12 | 15) => {
                self.ports[(register - 7) / 3].serial_control = value & 0xF8
            }
            _ => {}
        }
    }
}

impl Port {
    /// An input is pulled high.
    fn select(&self) -> bool {
        (self.data | !self.direction) & TH != 0
    }

    fn pulses_at(&self, now: Master) -> u8 {
        let counting = self.controller == Controller::SixButton
            && now.saturating_sub(self.last_pulse) < SEQUENCE_TIMEOUT;
        if counting { self.pulses } else { 0 }
    }

    fn drive(&mut self, now: Master, change: impl FnOnce(&mut Self)) {
        let was_selected = self.select();
        change(self);
        if self.select() && !was_selected {
            self.pulses = self.pulses_at(now).wrapping_add(1) % 4;
            self.last_pulse = now;
        }
    }

    fn read(&self, now: Master) -> u8 {
        let outputs = self.direction | 0x80;
        self.data & outputs | !self.grounded_pins(now) & !outputs
    }

    fn grounded_pins(&self, now: Master) -> u8 {
        use Button::*;
        let pins = |buttons: &[Button]| {
            buttons.iter().fold(0, |pins, &button| pins << 1 | u8::from(self.held.contains(button)))
        };
        match (self.select(), self.pulses_at(now)) {
            _ if self.controller == Controller::None => 0,
            (true, 3) => pins(&[C, B, Mode, X, Y, Z]),
            (true, _) => pins(&[C, B, Right, Left, Down, Up]),
            (false, 2) => pins(&[Start, A]) << 4 | 0x0F,
            (false, 3) => pins(&[Start, A]) << 4,
            (false, _) => pins(&[Start, A]) << 4 | 0x0C | pins(&[Down, Up]),
        }
    }
}
