//! The interrupt controller: I_STAT and I_MASK (psx-spx, "Interrupts").

use serde::{Deserialize, Serialize};

/// A source of interrupts, by its bit in I_STAT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Irq {
    VBlank = 0,
    Gpu = 1,
    Cdrom = 2,
    Dma = 3,
    Timer0 = 4,
    Timer1 = 5,
    Timer2 = 6,
    Controller = 7,
    Spu = 9,
}

impl Irq {
    pub const TIMERS: [Irq; 3] = [Irq::Timer0, Irq::Timer1, Irq::Timer2];

    pub fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Interrupts {
    pub status: u32,
    pub mask: u32,
}

impl Interrupts {
    pub fn set_mask(&mut self, mask: u32) {
        self.mask = mask & 0x7FF;
    }

    /// The requests that reach the processor.
    pub fn pending(&self) -> u32 {
        self.status & self.mask
    }

    pub fn pending_names(&self) -> Option<String> {
        const NAMES: [&str; 11] = [
            "VBlank",
            "GPU",
            "CD-ROM",
            "DMA",
            "timer 0",
            "timer 1",
            "timer 2",
            "controller",
            "serial",
            "SPU",
            "light gun",
        ];
        let pending = (0..).zip(NAMES).filter(|(bit, _)| self.pending() >> bit & 1 != 0);
        let names: Vec<_> =
            pending.map(|(bit, name)| format!("{name}, bit {bit} of I_STAT")).collect();
        (!names.is_empty()).then(|| names.join("; "))
    }
}
