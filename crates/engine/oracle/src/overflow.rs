//! Telling when a call went wrong because its stack overflowed.
//!
//! These consoles do not guard their stacks. One that overflows runs over the program or off the end
//! of memory, and what then fails says nothing of the cause.

use sameframe_formats::Content;
use sameframe_machine::Address;

use crate::{Error, ErrorKind, Oracle, main_ram};

/// A stack pointer that is further off than this has been moved to another stack.
const MAX_DESCENT: u32 = 64 << 20;
/// An access this near the stack pointer is to the stack.
const NEAR: u32 = 0x1_0000;
/// With fewer frames and fewer bytes than these, the stack pointer was only moved.
const MIN_FRAMES: usize = 16;
const MIN_BYTES: u32 = 0x8000;

impl Oracle {
    /// Says so before `error`, if the stack has overflowed since it began at `top`.
    pub(crate) fn blame_overflow(&self, top: Address, error: Error) -> Error {
        let (now, frames) = (self.machine.stack_pointer(), self.machine.call_stack().frames());
        let used = top.wrapping_sub(now);
        let is_deep = used <= MAX_DESCENT && (frames.len() >= MIN_FRAMES || used >= MIN_BYTES);
        if error.kind() != ErrorKind::GuestFault || !is_deep {
            return error;
        }
        let [top, now] = [top, now].map(|at| self.machine.canonical(at));
        let ends = frames.iter().map(|frame| frame.entry).chain(self.program_end());
        let is_over_program =
            ends.map(|at| self.machine.canonical(at)).any(|end| (now..top).contains(&end));
        let is_off_memory = main_ram(self.machine.as_ref()).is_some_and(|ram| used >= ram.length)
            || error
                .bad_address()
                .is_some_and(|at| at.abs_diff(now) < NEAR && at < top - top.min(MIN_BYTES));
        if !is_over_program && !is_off_memory {
            return error;
        }
        let times = |entry| frames.iter().filter(|frame| frame.entry == entry).count();
        let recursing = frames.iter().map(|frame| frame.entry).max_by_key(|&entry| times(entry));
        let how = match recursing.filter(|&entry| times(entry) > 2) {
            Some(entry) => format!("{entry:#x} keeps calling itself, and took"),
            None => "the call took".into(),
        };
        error.context(format_args!("the stack overflowed: {how} {used} bytes of it. After that"))
    }

    /// The end of what the game's file loads.
    fn program_end(&self) -> Option<Address> {
        match &self.game.content {
            Content::Elf(elf) => {
                elf.segments.iter().map(|own| own.address.wrapping_add(own.memory_size)).max()
            }
            Content::PsExe(exe) => Some(exe.load_address.wrapping_add(exe.text.len() as u32)),
            _ => None,
        }
    }
}
