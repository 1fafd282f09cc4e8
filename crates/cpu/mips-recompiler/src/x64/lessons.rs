//! What running the code has shown, for the next time that it is compiled.

use std::collections::HashMap;

use super::guards::Window;

/// A guard is compiled again when it has failed this often.
const MAX_FAILURES: u8 = 4;

#[derive(Default)]
struct Guard {
    failures: u8,
    /// The window to expect, or `Some(None)` if there is none.
    lesson: Option<Option<Window>>,
}

#[derive(Default)]
pub(super) struct Lessons {
    /// Whether the host has ever watched reads. Until then, guarded loads test no flags.
    pub(super) watches_reads: bool,
    guards: HashMap<u32, Guard>,
}

impl Lessons {
    pub(super) fn window(&self, pc: u32) -> Option<Option<Window>> {
        self.guards.get(&pc)?.lesson
    }

    /// Notes that the guard at `pc` failed for an address. Says whether to compile it again.
    pub(super) fn guard_failed(&mut self, pc: u32, expected: Window, address: u32) -> bool {
        let guard = self.guards.entry(pc).or_default();
        guard.failures += 1;
        if guard.failures < MAX_FAILURES {
            return false;
        }
        let is_first = guard.lesson.is_none();
        let window = Window::around(address).filter(|&window| is_first && window != expected);
        *guard = Guard { failures: 0, lesson: Some(window) };
        true
    }

    pub(super) fn forget_guards(&mut self) {
        self.guards.clear();
    }
}
