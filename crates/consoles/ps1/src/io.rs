//! The I/O ports: which device answers where, and at what width (psx-spx, "I/O Map" and "Unpredictable
//! Things").
//!
//! The memory-control ports hold their values and change no timing. Nothing is plugged into the
//! expansion ports or the serial link, but what a program sends to a debug terminal there joins its TTY.

use crate::board::Board;
use crate::memory::is_in_program;
use crate::scheduler::Event;
use crate::timers::Timer;
use sameframe_machine::{Device, NoticeKind};
use serde::{Deserialize, Serialize};

pub(crate) const I_STAT: u32 = 0x1F80_1070;
pub(crate) const I_MASK: u32 = 0x1F80_1074;
pub(crate) const DMA: u32 = 0x1F80_1080;
pub(crate) const DPCR: u32 = 0x1F80_10F0;
pub(crate) const DICR: u32 = 0x1F80_10F4;
pub(crate) const TIMERS: u32 = 0x1F80_1100;
pub(crate) const CDROM: u32 = 0x1F80_1800;
pub(crate) const GP0: u32 = 0x1F80_1810;
pub(crate) const GP1: u32 = 0x1F80_1814;
pub(crate) const SPU: u32 = 0x1F80_1C00;

const CACHE_CONTROL: usize = 10;

/// Ports that only hold what was written: memory control, RAM_SIZE, cache control and SIO1's settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Latches([u32; 13]);

impl Default for Latches {
    /// As the BIOS leaves them.
    fn default() -> Self {
        Latches([
            0x1F00_0000,
            0x1F80_2000,
            0x0013_243F,
            0x0000_3022,
            0x0013_243F,
            0x2009_31E1,
            0x0002_0843,
            0x0007_0777,
            0x0003_1125,
            0x0000_0B88,
            0x0001_E988,
            0,
            0,
        ])
    }
}

impl Latches {
    /// psx-spx, "D-cache mode".
    #[inline(always)]
    pub fn loads_fill_scratchpad(&self) -> bool {
        self.0[CACHE_CONTROL] & 0x88 == 0x80
    }
}

#[derive(Clone, Copy)]
enum Port {
    Latch(usize),
    Sio(u32),
    InterruptStatus,
    InterruptMask,
    Dma(u32),
    Timer {
        number: usize,
        register: u32,
    },
    Cdrom(u32),
    Gp0,
    Gp1,
    MdecData,
    MdecControl,
    Spu(u32),
    /// The transmit register of a debug terminal.
    Terminal,
    /// A terminal's status, or an empty expansion port.
    Fixed(u32),
    /// Nothing is here, but a fault would be too harsh: emulators let these pass, so homebrew does it.
    Gap,
}

#[inline(always)]
fn decode(address: u32) -> Option<Port> {
    Some(match address {
        0x1F80_1000..0x1F80_1024 => Port::Latch((address as usize & 0x3F) / 4),
        0x1F80_1060..0x1F80_1064 => Port::Latch(9),
        0xFFFE_0130..0xFFFE_0134 => Port::Latch(CACHE_CONTROL),
        0x1F80_1058..0x1F80_1060 => Port::Latch(11 + (address as usize & 4) / 4),
        0x1F80_1040..0x1F80_1050 => Port::Sio(address & 0xF),
        I_STAT..I_MASK => Port::InterruptStatus,
        I_MASK..0x1F80_1078 => Port::InterruptMask,
        DMA..TIMERS => Port::Dma(address & 0x7C),
        TIMERS..0x1F80_1130 => {
            Port::Timer { number: address as usize >> 4 & 3, register: address >> 2 & 3 }
        }
        CDROM..0x1F80_1804 => Port::Cdrom(address & 3),
        GP0..GP1 => Port::Gp0,
        GP1..0x1F80_1818 => Port::Gp1,
        0x1F80_1820..0x1F80_1824 => Port::MdecData,
        0x1F80_1824..0x1F80_1828 => Port::MdecControl,
        SPU..0x1F80_2000 => Port::Spu(address & 0x3FE),
        // SIO1, the DUART's first channel, and the port that PCSX-Redux offers to homebrew.
        0x1F80_1050 | 0x1F80_2023 | 0x1F80_2080 => Port::Terminal,
        0x1F80_1054..0x1F80_1058 => Port::Fixed(0x5),
        0x1F80_2021 => Port::Fixed(0x0C00),
        0x1F00_0000..0x1F80_0000 | 0x1F80_2000..0x1F80_4000 | 0x1FA0_0000..0x1FC0_0000 => {
            Port::Fixed(u32::MAX)
        }
        0x1F80_1000..0x1F80_2000 | 0xFFFE_0000..0xFFFE_0140 => Port::Gap,
        _ => return None,
    })
}

/// From the console's log for ps1-tests' cpu/access-time.
#[inline]
pub(crate) fn wait_states(address: u32, size: u32) -> u32 {
    match address {
        0x1F00_0000..0x1F80_0000 => 6 * size,
        CDROM..0x1F80_1804 => 6 * size + 1,
        SPU..0x1F80_2000 => 16 * size.div_ceil(2) + 1,
        0x1F80_2000..0x1F80_4000 => 15 * size - 5,
        0x1FA0_0000..0x1FC0_0000 => 4 * size.div_ceil(2) + 1,
        0xFFFE_0000.. => 0,
        _ => 2,
    }
}

pub(crate) fn port_name(address: u32) -> Option<&'static str> {
    Some(match decode(crate::memory::physical(address))? {
        Port::Sio(_) => "the pad and card port",
        Port::InterruptStatus => "I_STAT",
        Port::InterruptMask => "I_MASK",
        Port::Dma(0x28) => "the GPU's DMA channel",
        Port::Dma(_) => "the DMA controller",
        Port::Timer { .. } => "a timer",
        Port::Cdrom(_) => "the CD-ROM drive",
        Port::Gp0 => "GPUREAD",
        Port::Gp1 => "GPUSTAT",
        Port::MdecData | Port::MdecControl => "the MDEC",
        Port::Spu(_) => "the SPU",
        Port::Latch(_) | Port::Terminal | Port::Fixed(_) | Port::Gap => return None,
    })
}

impl Board {
    /// Reads at a physical address that is not memory. Bits beyond `size` bytes are left for the caller
    /// to clear. `None` is a bus error.
    pub fn read_port(&mut self, address: u32, size: u32) -> Option<u32> {
        let port = decode(address)?;
        self.devices_as_saved = None;
        self.run_due_events();
        let now = self.clock;
        let word = match port {
            Port::Latch(index) => self.chips.latches.0[index],
            Port::Sio(offset) => {
                let word = self.chips.sio.peek(offset & !3);
                if offset == 0 {
                    self.chips.sio.consume_received();
                }
                word
            }
            Port::InterruptStatus => self.chips.interrupts.status,
            Port::InterruptMask => self.chips.interrupts.mask,
            Port::Dma(offset) => self.chips.dma.read(offset),
            Port::Timer { number, register } => self.read_timer(number, register),
            Port::Cdrom(port) => {
                let bytes =
                    (0..size).map(|byte| u32::from(self.cdrom.read(now, port)) << (8 * byte)).sum();
                self.poll_cdrom();
                return Some(bytes);
            }
            Port::Gp0 => self.gpu.read_data(now),
            Port::Gp1 => self.gpu.status(now),
            Port::MdecData => {
                let word = self.mdec.read_data();
                self.feed_mdec();
                word
            }
            Port::MdecControl => self.mdec.status(),
            Port::Spu(offset) => {
                let halves = (offset..offset + size).step_by(2);
                let word = halves
                    .map(|half| u32::from(self.spu.read(now, half)) << (8 * (half & 2)))
                    .sum();
                self.poll_spu();
                word
            }
            Port::Terminal => u32::MAX,
            Port::Fixed(word) => word,
            Port::Gap => {
                self.note_gap(address);
                0
            }
        };
        Some(word >> (8 * (address & 3)))
    }

    fn read_timer(&mut self, number: usize, register: u32) -> u32 {
        let value = self.chips.timers[number].peek(&self.gpu, self.clock, register);
        if register == 1 && Timer::has_reached(value) {
            self.update_timer(number);
            self.chips.timers[number].clear_reached();
        }
        value
    }

    /// Writes at a physical address that is not memory. `None` is a bus error.
    pub fn write_port(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        let port = decode(address)?;
        self.devices_as_saved = None;
        self.run_due_events();
        let now = self.clock;
        // A narrow store drives the whole register onto the bus, and most ports take all of it.
        let shift = 8 * (address & 3);
        let (word, lanes) = (value << shift, u32::MAX >> (32 - 8 * size) << shift);
        match port {
            Port::Latch(index) => {
                let latch = &mut self.chips.latches.0[index];
                *latch = *latch & !lanes | word & lanes;
                if index == CACHE_CONTROL {
                    self.deadline = 0;
                }
            }
            Port::Sio(offset) => {
                if offset == 0 && self.chips.sio.would_address_first_pad(value as u8) {
                    self.log_device(Device::Pad, address, &[]);
                }
                self.chips.sio.write(now, offset & !1, (value << (shift & 8)) as u16);
                self.schedule(Event::Sio, self.chips.sio.next_event);
            }
            Port::InterruptStatus if shift < 16 => {
                self.chips.interrupts.status &= word;
                self.deadline = 0;
            }
            Port::InterruptMask if shift < 16 => {
                self.chips.interrupts.set_mask(word);
                self.deadline = 0;
            }
            Port::Dma(offset) => self.write_dma(offset, word, lanes),
            Port::Timer { number, register } if shift < 16 => {
                self.update_timer(number);
                self.chips.timers[number].write(register, word as u16);
                self.update_timer(number);
            }
            Port::Cdrom(port) => {
                for &byte in &value.to_le_bytes()[..size as usize] {
                    self.cdrom.write(now, port, byte);
                }
                self.poll_cdrom();
            }
            Port::Gp0 => {
                self.gpu.write_gp0(now, word);
                self.log_gpu(None);
                self.poll_gpu();
            }
            Port::Gp1 => {
                // The command may change the video timing, which two of the timers count.
                (0..2).for_each(|number| self.update_timer(number));
                self.gpu.write_gp1(now, word);
                self.log_device(
                    Device::Display,
                    GP1,
                    &[word >> 24, word & 0xFF_FFFF].map(|part| part as i32),
                );
                self.schedule_video();
            }
            Port::MdecData => {
                self.mdec.write_command(word);
                self.feed_mdec();
            }
            Port::MdecControl => {
                self.mdec.write_control(word);
                self.feed_mdec();
            }
            Port::Spu(offset) if address & 1 == 0 => {
                for half in (0..size).step_by(2) {
                    let (register, value) = (offset + half, (value >> (8 * half)) as u16);
                    self.spu.write(now, register, value);
                    self.log_device(Device::Spu, SPU + register, &[register as i32, value.into()]);
                }
                self.poll_spu();
            }
            // A dump's text has been heard already, on its way into `putchar`.
            Port::Terminal if !self.has_replacement_bios && !is_in_program(self.pc) => {}
            Port::Terminal => self.tty.print(&[value as u8]),
            Port::Gap => self.note_gap(address),
            Port::InterruptStatus
            | Port::InterruptMask
            | Port::Timer { .. }
            | Port::Spu(_)
            | Port::Fixed(_) => {}
        }
        Some(())
    }

    fn note_gap(&mut self, address: u32) {
        self.note(NoticeKind::Unmapped, address, || {
            format!("access to {address:#x}, where there is no I/O port")
        });
    }

    /// The cycle until which reading a port has no side effect and gives the same value, as long as
    /// nothing is written and no event is due. `None` if the read itself does something.
    pub fn port_stable_until(&self, address: u32) -> Option<u64> {
        if self.chips.pace.is_lending(self.clock) {
            return None;
        }
        let now = self.device_time();
        let until = match decode(crate::memory::physical(address))? {
            Port::Gp1 => self.gpu.status_stable_until(now),
            Port::Timer { number, register } => {
                let timer = self.chips.timers[number];
                if register == 1 && Timer::has_reached(timer.peek(&self.gpu, now, register)) {
                    return None;
                }
                timer.stable_until(&self.gpu, now)
            }
            Port::Sio(0)
            | Port::Cdrom(1 | 2)
            | Port::Gp0
            | Port::MdecData
            | Port::Spu(_)
            | Port::Gap => return None,
            _ => u64::MAX,
        };
        Some(self.chips.pace.moment_of(until.min(self.chips.schedule.next())))
    }
}
