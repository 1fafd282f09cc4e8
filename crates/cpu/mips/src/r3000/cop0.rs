//! The system control coprocessor: status, exceptions and the interrupt line (psx-spx, "COP0").

use super::Slot;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why the processor left the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    /// A device or software interrupt.
    Interrupt,
    /// A load or fetch from this misaligned address.
    LoadAddress(u32),
    /// A store to this misaligned address.
    StoreAddress(u32),
    /// A fetch from where there is no memory.
    FetchBusError,
    /// A load or store at this address, where there is no memory.
    DataBusError(u32),
    /// SYSCALL.
    Syscall,
    /// BREAK.
    Break,
    /// An opcode that the processor does not have.
    ReservedInstruction,
    /// An instruction of a coprocessor that is switched off.
    CoprocessorUnusable,
    /// ADD, ADDI or SUB overflowed.
    Overflow,
}

impl Exception {
    /// The ExcCode field of CAUSE.
    pub fn code(self) -> u32 {
        match self {
            Exception::Interrupt => 0,
            Exception::LoadAddress(_) => 4,
            Exception::StoreAddress(_) => 5,
            Exception::FetchBusError => 6,
            Exception::DataBusError(_) => 7,
            Exception::Syscall => 8,
            Exception::Break => 9,
            Exception::ReservedInstruction => 10,
            Exception::CoprocessorUnusable => 11,
            Exception::Overflow => 12,
        }
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Exception::Interrupt => f.write_str("interrupt"),
            Exception::LoadAddress(address) => write!(f, "misaligned read of {address:#010X}"),
            Exception::StoreAddress(address) => write!(f, "misaligned write to {address:#010X}"),
            Exception::FetchBusError => f.write_str("jump to where there is no code"),
            Exception::DataBusError(address) => {
                write!(f, "access to unmapped address {address:#010X}")
            }
            Exception::Syscall => f.write_str("syscall"),
            Exception::Break => f.write_str("break instruction"),
            Exception::ReservedInstruction => f.write_str("reserved instruction"),
            Exception::CoprocessorUnusable => {
                f.write_str("use of a coprocessor that is switched off")
            }
            Exception::Overflow => f.write_str("arithmetic overflow"),
        }
    }
}

/// The registers of coprocessor 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Cop0 {
    /// The status register.
    pub sr: u32,
    /// The last exception, and the interrupts now pending.
    pub cause: u32,
    /// Where the last exception happened; in a delay slot, the branch.
    pub epc: u32,
    /// The target of that branch.
    pub tar: u32,
    /// The address of the last address error.
    pub bad_vaddr: u32,
    /// BPC, BDA, DCIC, BDAM and BPCM.
    pub debug: [u32; 5],
}

const PROCESSOR_ID: u32 = 2;
const SR_WRITABLE: u32 = 0xF27F_FF3F;
const SR_USER_MODE: u32 = 1 << 1;
const CAUSE_SOFTWARE: u32 = 0x300;
const CAUSE_LINE: u32 = 0x400;
const CAUSE_PENDING: u32 = 0xFF00;
const CAUSE_BRANCH_TAKEN: u32 = 1 << 30;
const CAUSE_BRANCH_DELAY: u32 = 1 << 31;

impl Cop0 {
    /// The bit of SR that sends stores to the cache, so that they never reach memory.
    pub const ISOLATE_CACHE: u32 = 1 << 16;
    /// The bit of SR that puts the exception vector in ROM.
    pub const BOOT_VECTORS: u32 = 1 << 22;
    /// The bit of SR that switches the GTE on.
    pub const GTE_ENABLED: u32 = 1 << 30;

    /// Drives the one hardware interrupt line that the PlayStation connects.
    #[inline]
    pub fn set_interrupt_line(&mut self, raised: bool) {
        self.cause = self.cause & !CAUSE_LINE | if raised { CAUSE_LINE } else { 0 };
    }

    /// Whether an interrupt is pending, unmasked and enabled.
    #[inline]
    pub fn wants_interrupt(&self) -> bool {
        self.sr & 1 != 0 && self.sr & self.cause & CAUSE_PENDING != 0
    }

    #[inline]
    pub(super) fn is_usable(&self, coprocessor: u32) -> bool {
        self.sr >> (28 + coprocessor) & 1 != 0 || coprocessor == 0 && self.sr & SR_USER_MODE == 0
    }

    /// MFC0; `None` for the registers of the absent TLB.
    pub(super) fn read(&self, register: usize) -> Option<u32> {
        Some(match register {
            3 | 5 | 7 | 9 | 11 => self.debug[(register - 3) / 2],
            6 => self.tar,
            8 => self.bad_vaddr,
            12 => self.sr,
            13 => self.cause,
            14 => self.epc,
            15 => PROCESSOR_ID,
            // The chip returns bus leftovers here, most often this value.
            16.. => 0x20,
            _ => return None,
        })
    }

    /// MTC0.
    pub(super) fn write(&mut self, register: usize, value: u32) {
        match register {
            3 | 5 | 7 | 9 | 11 => self.debug[(register - 3) / 2] = value,
            12 => self.sr = value & SR_WRITABLE,
            13 => self.cause = self.cause & !CAUSE_SOFTWARE | value & CAUSE_SOFTWARE,
            _ => {}
        }
    }

    /// Records an exception at `pc` and returns the handler's address.
    pub(super) fn enter(
        &mut self,
        exception: Exception,
        coprocessor: u32,
        pc: u32,
        slot: Slot,
        target: u32,
    ) -> u32 {
        self.sr = self.sr & !0x3F | self.sr << 2 & 0x3F;
        self.cause = self.cause & CAUSE_PENDING | exception.code() << 2 | coprocessor << 28;
        self.epc = pc;
        if slot != Slot::None {
            self.epc = pc.wrapping_sub(4);
            self.cause |= CAUSE_BRANCH_DELAY | if slot.is_taken() { CAUSE_BRANCH_TAKEN } else { 0 };
            self.tar = if slot.is_taken() { target } else { pc.wrapping_add(4) };
        }
        if let Exception::LoadAddress(address) | Exception::StoreAddress(address) = exception {
            self.bad_vaddr = address;
        }
        if self.sr & Cop0::BOOT_VECTORS != 0 { 0xBFC0_0180 } else { 0x8000_0080 }
    }

    /// RFE.
    pub(super) fn leave(&mut self) {
        self.sr = self.sr & !0xF | self.sr >> 2 & 0xF;
    }
}
