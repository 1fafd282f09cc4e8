//! Oddities that do not end a run, but that a porter should hear of.

use crate::{Address, Moment};

/// A guest in a tight bad loop must not grow the list for ever.
const MAX_NOTICES: usize = 256;

/// The sort of thing that a [`Notice`] tells of.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum NoticeKind {
    /// A misaligned access, which raised the CPU's exception.
    AddressError,
    /// An access where nothing answers.
    Unmapped,
    /// The game read through a null pointer.
    NullRead,
    /// An instruction that the CPU refuses.
    IllegalInstruction,
    /// The game used hardware that sameframe does not model.
    NotModelled,
}

/// An oddity, counted once per kind and instruction.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// What sort it is.
    pub kind: NoticeKind,
    /// The instruction responsible.
    pub pc: Address,
    /// The address concerned, the first time.
    pub address: Address,
    /// When it first happened.
    pub moment: Moment,
    /// How often it happened.
    pub count: u64,
    /// What happened, naming the hardware.
    pub message: String,
}

/// A bounded collection of notices.
#[derive(Clone, Debug, Default)]
pub struct Notices(Vec<Notice>);

impl Notices {
    /// Counts an oddity. `message` is called only the first time.
    #[cold]
    pub fn note(
        &mut self,
        kind: NoticeKind,
        pc: Address,
        address: Address,
        moment: Moment,
        message: impl FnOnce() -> String,
    ) {
        if let Some(known) = self.0.iter_mut().find(|n| n.pc == pc && n.kind == kind) {
            known.count += 1;
        } else if self.0.len() < MAX_NOTICES {
            self.0.push(Notice { kind, pc, address, moment, count: 1, message: message() });
        }
    }

    pub fn take(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.0)
    }
}
