//! Says what went wrong, and what to try.

use sameframe_machine::{AccessKind, Address, Fault};
use sameframe_mips::r5900::Exception;

use crate::bus::{BadAccess, Refusal};

/// Why the guest cannot go on. The program counter is added where it is caught.
pub(crate) struct GuestError {
    pub(crate) address: Option<Address>,
    pub(crate) message: String,
}

impl GuestError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { address: None, message: message.into() }
    }

    pub(crate) fn not_modelled(what: &str) -> Self {
        Self::new(format!("{what} is not modelled; stub the function that uses it"))
    }

    pub(crate) fn at(self, pc: Address) -> Box<Fault> {
        Box::new(Fault { pc, address: self.address, message: self.message })
    }
}

impl From<BadAccess> for GuestError {
    fn from(BadAccess { address, kind, refusal }: BadAccess) -> Self {
        let (verb, preposition) = match kind {
            None => ("jump", "to"),
            Some(AccessKind::Read) => ("read", "of"),
            Some(AccessKind::Write) => ("write", "to"),
        };
        let access = format!("{verb} {preposition} {address:#x}");
        let message = match refusal {
            Refusal::Null => format!("{verb} through NULL (address {address:#x})"),
            Refusal::Unseeded => format!(
                "{access}, which nothing loaded or wrote; load its overlay, set it up, or start \
                 from a saved state"
            ),
            Refusal::Unmapped => format!("{access}, where there is no memory"),
            Refusal::Device(name) => {
                format!("{access}: {name} is not modelled; stub the function that uses it")
            }
        };
        Self { address: Some(address), message }
    }
}

impl From<Exception<BadAccess>> for GuestError {
    fn from(exception: Exception<BadAccess>) -> Self {
        match exception {
            Exception::Bus(access) => access.into(),
            Exception::Misaligned(address) => Self {
                address: Some(address),
                message: format!("misaligned access to {address:#x}"),
            },
            Exception::Syscall => Self::new("system call"),
            Exception::Break => Self::new("break instruction, as after a division by zero"),
            Exception::Trap => Self::new("trap instruction, as after a division by zero"),
            Exception::Overflow => Self::new("integer overflow in a trapping add or subtract"),
            Exception::Reserved => Self::new("an instruction that the R5900 does not have"),
            Exception::Unmodelled(what) => Self::not_modelled(what),
        }
    }
}
