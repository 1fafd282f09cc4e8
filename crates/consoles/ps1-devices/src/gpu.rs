//! The GPU (the 208-pin version, with 1 MiB of VRAM): its four ports, GP1 commands and GPUSTAT.
//!
//! From psx-spx, "Graphics Processing Unit". Commands take effect on VRAM in order and at once as
//! far as the guest can tell; their time only holds the ready flags low. The FIFO never overflows,
//! and the texture cache is left out (the CLUT cache is modelled).

mod area;
mod beam;
mod canvas;
mod command;
mod cost;
mod display;
mod gp0;
mod log;
mod paint;
mod plain;
mod tap;
mod transfer;
mod vector;

use sameframe_machine::Picture;
use serde::{Deserialize, Serialize};

pub use beam::{Beam, Blank, VideoClock};
use canvas::SavedCanvas;
use command::DrawState;
use display::Display;
use gp0::Input;
use log::{Batch, Log};
use tap::Tap;
pub use tap::TappedCommand;
use transfer::Download;

use crate::{NEVER, hash_state};

/// Everything but the pixels.
#[derive(Clone, Serialize, Deserialize)]
struct Registers {
    draw: DrawState,
    display: Display,
    beam: Beam,
    input: Input,
    download: Option<Download>,
    gpuread: u32,
    dma_direction: u8,
    irq_flag: bool,
    irq_raised: bool,
    busy_until: u64,
}

/// A snapshot of the GPU, which shares VRAM and undrawn commands with its neighbours.
#[derive(Clone, Serialize, Deserialize)]
pub struct GpuState {
    registers: Registers,
    canvas: SavedCanvas,
    batches: Vec<Batch>,
}

/// The graphics chip. It draws only when someone looks, unless [`Gpu::set_lazy`] says otherwise.
pub struct Gpu {
    registers: Registers,
    log: Log,
    tap: Tap,
}

impl Gpu {
    /// A GPU just after reset, in the video mode that a PAL or NTSC console boots in.
    pub fn new(pal_console: bool) -> Self {
        let display = Display::new(pal_console);
        let registers = Registers {
            draw: DrawState::default(),
            beam: Beam::new(display.timing()),
            display,
            input: Input::default(),
            download: None,
            gpuread: 0,
            dma_direction: 0,
            irq_flag: false,
            irq_raised: false,
            busy_until: 0,
        };
        Self { registers, log: Log::new(), tap: Tap::default() }
    }

    /// Chooses between lazy, vectorised drawing (the default) and the eager, plain reference.
    pub fn set_lazy(&mut self, lazy: bool) {
        self.log.set_lazy(lazy);
    }

    /// Writes a display control command. This may change [`Gpu::beam`] from the next field on.
    pub fn write_gp1(&mut self, now: u64, word: u32) {
        let command = word >> 24 & 0x3F;
        if command <= 1 {
            self.abort_command(now);
        }
        let registers = &mut self.registers;
        match command {
            0x00 => {
                registers.draw.reset();
                registers.display = Display::new(false);
                registers.irq_flag = false;
                registers.dma_direction = 0;
            }
            0x02 => registers.irq_flag = false,
            0x03 => registers.display.disabled = word & 1 != 0,
            0x04 => registers.dma_direction = word as u8 & 3,
            0x05 => registers.display.start = word & 0x7_FFFF,
            0x06 => registers.display.horizontal = word & 0xFF_FFFF,
            0x07 => registers.display.vertical = word & 0xF_FFFF,
            0x08 => registers.display.mode = word as u8,
            0x09 => registers.draw.upper_vram_allowed = word & 1 != 0,
            0x10..=0x1F => {
                registers.gpuread = match word & 0xF {
                    2 => registers.draw.window,
                    3 => registers.draw.top_left,
                    4 => registers.draw.bottom_right,
                    5 => registers.draw.offset,
                    7 => 2,
                    8 => 0,
                    _ => registers.gpuread,
                }
            }
            _ => {}
        }
        registers.beam.set_timing(now, registers.display.timing());
    }

    /// Reads GPUREAD: the next two pixels of a download, or else the last value latched.
    pub fn read_data(&mut self, _now: u64) -> u32 {
        let registers = &mut self.registers;
        if let Some(download) = &mut registers.download {
            registers.gpuread = download.next_word(self.log.flush().pixels());
            if download.is_finished() {
                registers.download = None;
            }
        }
        registers.gpuread
    }

    /// GPUSTAT. Reading it changes nothing.
    pub fn status(&self, now: u64) -> u32 {
        let Registers { draw, display, beam, input, download, .. } = &self.registers;
        let idle = now >= self.registers.busy_until;
        let wants_command = idle && input.is_empty() && download.is_none();
        let dma_request = match self.registers.dma_direction {
            0 => false,
            1 | 2 => idle,
            _ => download.is_some(),
        };
        let position = beam.position(now);
        let line = if display.is_480_lines() { position.field } else { position.line };
        let odd_line = !position.in_vblank && (line + display.top() as u64) & 1 != 0;
        let flag = |set: bool, bit: u32| u32::from(set) << bit;
        draw.status_bits()
            | display.status_bits()
            | flag(!display.is_interlaced() || position.field & 1 == 0, 13)
            | flag(self.registers.irq_flag, 24)
            | flag(dma_request, 25)
            | flag(wants_command, 26)
            | flag(download.is_some(), 27)
            | flag(idle, 28)
            | u32::from(self.registers.dma_direction) << 29
            | flag(odd_line, 31)
    }

    /// The first cycle after `now` at which [`Gpu::status`] can change by itself.
    pub fn status_stable_until(&self, now: u64) -> u64 {
        let Registers { display, beam, busy_until, .. } = &self.registers;
        let (in_vblank, edge) = beam.blanking(Blank::Vertical, now);
        let scan = if in_vblank || display.is_480_lines() { edge } else { beam.next_line(now) };
        scan.min(if now < *busy_until { *busy_until } else { NEVER })
    }

    /// The cycle at which everything received so far has been drawn.
    pub fn busy_until(&self) -> u64 {
        self.registers.busy_until
    }

    /// Whether GP0(1Fh) has raised IRQ1 since the last call.
    pub fn take_irq(&mut self) -> bool {
        std::mem::take(&mut self.registers.irq_raised)
    }

    /// The video timing, which holds for all times since the last GP1 write.
    pub fn beam(&self) -> &Beam {
        &self.registers.beam
    }

    /// Moves the whole video signal later, so that the beam goes over some of its path again.
    pub fn delay_beam(&mut self, cycles: u64) {
        self.registers.beam.delay(cycles);
    }

    /// Takes the beam to just before the next VBlank. In the first field it may stop short.
    pub fn skip_to_vblank(&mut self, now: u64) {
        self.registers.beam.skip_to_vblank(now);
    }

    /// Whether the display mode is PAL.
    pub fn is_pal(&self) -> bool {
        self.registers.display.timing().pal
    }

    /// The displayed part of VRAM, with both fields when interlaced.
    pub fn picture(&mut self) -> Picture {
        let display = &self.registers.display;
        display.picture(self.log.flush_area(display.area().wrapped()).pixels())
    }

    /// All of VRAM: 512 rows of 1,024 pixels.
    pub fn vram(&mut self) -> &[u16] {
        self.log.flush().pixels()
    }

    /// Draws everything that is waiting. The guest cannot tell.
    pub fn flush(&mut self) {
        self.log.flush();
    }

    /// Saves the state without drawing.
    pub fn snapshot(&mut self) -> GpuState {
        let (canvas, batches) = self.log.snapshot();
        GpuState { registers: self.registers.clone(), canvas, batches }
    }

    /// Returns to a saved state.
    pub fn restore(&mut self, state: &GpuState) {
        self.registers.clone_from(&state.registers);
        self.log.restore(&state.canvas, &state.batches);
    }

    /// A hash of the state that does not depend on when drawing was done.
    pub fn hash(&mut self) -> u64 {
        hash_state(&(&self.registers, self.log.flush().hash()))
    }
}
