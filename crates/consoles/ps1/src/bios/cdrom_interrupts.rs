//! The CD-ROM driver's two interrupt handlers, which are in place from boot until `_96_remove`.
//!
//! Our driver sends the drive no commands, so they only meet the answers to a program's own.

use super::cdrom::{CLASS, TRANSFERRED};
use super::continuation::Then;
use super::exceptions::{self, Link};
use super::{Flow, Kernel, events};
use crate::interrupts::Irq;
use crate::io::{CDROM, DICR};
use serde::{Deserialize, Serialize};

const LINKS: [Link; 2] = [Link::Cdrom, Link::CdromDma];
const PRIORITY: u32 = 0;

const DATA_END: u8 = 4;
const ERROR: u8 = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Handlers {
    /// Whether the drive's interrupt, and DMA's, are left for later handlers.
    passed_on: [bool; 2],
    /// The status and the code of the drive's last error.
    last_error: [u8; 2],
}

pub fn enqueue(k: &mut Kernel) -> Flow {
    LINKS.into_iter().for_each(|link| link.enqueue(k, PRIORITY));
    Flow::Return(0)
}

pub fn dequeue(k: &mut Kernel) -> Flow {
    LINKS.into_iter().for_each(|link| _ = exceptions::dequeue(k, PRIORITY, link.address()));
    Flow::Return(0)
}

/// The verifier of the drive's interrupt.
pub fn drive(k: &mut Kernel) -> Flow {
    if exceptions::pending(k) & Irq::Cdrom.bit() == 0 {
        return Flow::Return(0);
    }
    let bank = k.byte(CDROM) & 3;
    k.set_byte(CDROM, 1);
    let kind = k.byte(CDROM + 3) & 7;
    let reply = [k.byte(CDROM + 1), if kind == ERROR { k.byte(CDROM + 1) } else { 0 }];
    k.set_byte(CDROM + 3, 0x1F);
    k.set_byte(CDROM, bank);
    let spec = match kind {
        DATA_END => 0x80,
        ERROR => {
            k.state.cdrom_handlers.last_error = reply;
            0x8000
        }
        _ => 0x200,
    };
    events::deliver(k, CLASS, spec, Then::CdromDelivered { is_dma: false })
}

/// The verifier of DMA's interrupt.
pub fn dma(k: &mut Kernel) -> Flow {
    if exceptions::pending(k) & Irq::Dma.bit() == 0 {
        return Flow::Return(0);
    }
    // Only the drive's channel is acknowledged.
    k.update_word(DICR, |word| word & 0xFF_FFFF | 1 << 27);
    events::deliver(k, CLASS, TRANSFERRED, Then::CdromDelivered { is_dma: true })
}

pub fn after_delivery(k: &mut Kernel, is_dma: bool) -> Flow {
    if k.state.cdrom_handlers.passed_on[usize::from(is_dma)] {
        return Flow::Return(0);
    }
    exceptions::acknowledge(k, if is_dma { Irq::Dma } else { Irq::Cdrom }.bit());
    exceptions::return_from_exception(k)
}

/// `SetCdromIrqAutoAbort`.
pub fn set_auto_abort(k: &mut Kernel) -> Flow {
    let [kind, flag] = k.arguments();
    let passed_on = k.state.cdrom_handlers.passed_on.get_mut(kind as usize);
    Flow::truth(passed_on.is_some_and(|passed_on| !std::mem::replace(passed_on, flag == 0)))
}

/// `CdromGetInt5errCode`.
pub fn get_error(k: &mut Kernel) -> Flow {
    for (address, byte) in k.arguments::<2>().into_iter().zip(k.state.cdrom_handlers.last_error) {
        k.set_byte(address, byte);
    }
    Flow::Proceed
}
