//! Logging what the GPU and the SPU are told, and following a pixel to the command that drew it.

use sameframe_machine::{Device, Devices, Drawing, Drawn, Packet, Sender};

use crate::board::Board;
use crate::io::GP0;
use crate::memory::canonical;

/// Where DMA took words from, as offsets in RAM.
#[derive(Clone, Copy)]
pub(crate) struct Fetched {
    pub header: Option<usize>,
    pub end: usize,
}

impl Board {
    pub fn set_logged_devices(&mut self, devices: Devices) {
        self.log.devices = devices;
        self.gpu.tap_commands(devices.contains(Device::Gpu));
    }

    pub fn follow_pixel(&mut self, pixel: Option<(u32, u32)>) {
        let is_blank = !self.gpu.follow_pixel(pixel) && pixel.is_some();
        self.drawing = is_blank.then_some(Drawing { drawn: Drawn::Blank, sender: None });
    }

    /// Whether the last step did something that a tool is waiting to hear of.
    #[inline]
    pub fn has_news(&self) -> bool {
        !self.accesses.is_empty() || !self.log.events.is_empty() || self.drawing.is_some()
    }

    #[inline]
    pub fn forget_news(&mut self) {
        self.accesses.clear();
        self.log.events.clear();
        self.drawing = None;
    }

    #[inline]
    pub fn log_device(&mut self, device: Device, port: u32, args: &[i32]) {
        self.log_device_at(self.pc, device, port, args);
    }

    #[inline]
    pub fn log_device_at(&mut self, pc: u32, device: Device, port: u32, args: &[i32]) {
        if self.log.devices.contains(device) {
            self.log.push(device, args, Sender { pc, source: self.source, port, packet: None });
            self.deadline = 0;
        }
    }

    /// To be called after each write to GP0.
    #[inline(always)]
    pub fn log_gpu(&mut self, fetched: Option<Fetched>) {
        if self.gpu.has_tapped() {
            self.log_tapped_commands(fetched);
        }
    }

    #[cold]
    fn log_tapped_commands(&mut self, fetched: Option<Fetched>) {
        let address = |offset: usize| canonical(offset as u32);
        for command in self.gpu.take_tapped() {
            let packet = fetched.zip(command.place).map(|(fetched, (words_left, words))| Packet {
                header: fetched.header.map(address),
                start: address(fetched.end - 4 * words_left),
                length: 4 * words as u32,
            });
            let sender = Sender { pc: self.pc, source: self.source, port: GP0, packet };
            if self.log.devices.contains(Device::Gpu) {
                self.log.push(Device::Gpu, &command.args, sender);
            }
            if let Some(drawn) = command.drawing.map(Drawn::Command) {
                self.drawing = Some(Drawing { drawn, sender: Some(sender) });
            }
        }
        self.deadline = 0;
    }
}
