//! Handing out registers and stack to arguments, as a console's C compilers do.

use sameframe_machine::isa::{Isa, RegisterId};
use sameframe_machine::{ArgumentSlot, Convention};
use sameframe_types::Primitive;

use crate::signature::{Passing, Slot};

pub(crate) struct Allocator {
    convention: &'static Convention,
    isa: &'static dyn Isa,
    words: usize,
    floats: usize,
}

impl Allocator {
    pub fn new(convention: &'static Convention, isa: &'static dyn Isa) -> Self {
        Self { convention, isa, words: 0, floats: 0 }
    }

    /// The slot of the next integer or pointer.
    pub fn word(&mut self) -> Slot {
        self.words += 1;
        match self.convention.slot(self.words - 1) {
            ArgumentSlot::Register(id) => Slot::Register(id),
            ArgumentSlot::Stack(offset) => Slot::StackWord(offset),
        }
    }

    pub fn argument(&mut self, primitive: Primitive) -> Passing {
        if primitive == Primitive::F32
            && let Some(id) = self.float_register()
        {
            return Passing::Slot(Slot::Register(id));
        }
        if primitive.width() < 8 {
            return Passing::Slot(self.word());
        }
        let takes_two = self.takes_two_slots(primitive);
        if takes_two && self.convention.aligns_pairs {
            self.words = self.words.next_multiple_of(2);
        }
        let first = self.word();
        self.words += usize::from(takes_two);
        match first {
            Slot::Register(id) if takes_two => Passing::Slot(self.pair(id)),
            Slot::StackWord(offset) => Passing::Stack(offset),
            slot => Passing::Slot(slot),
        }
    }

    pub fn result(&self, primitive: Primitive) -> Slot {
        let floats =
            self.convention.float_registers.as_ref().filter(|_| primitive == Primitive::F32);
        match floats.and_then(|floats| self.isa.register_named(floats.result)) {
            Some(id) => Slot::Register(id),
            None if self.takes_two_slots(primitive) => self.pair(self.convention.result_register),
            None => Slot::Register(self.convention.result_register),
        }
    }

    fn float_register(&mut self) -> Option<RegisterId> {
        let name = self.convention.float_registers.as_ref()?.arguments.get(self.floats)?;
        self.floats += 1;
        self.isa.register_named(name)
    }

    fn takes_two_slots(&self, primitive: Primitive) -> bool {
        primitive.width() as u32 > self.convention.slot_bytes
    }

    fn pair(&self, first: RegisterId) -> Slot {
        if self.convention.high_word_first {
            Slot::Pair(first, first + 1)
        } else {
            Slot::Pair(first + 1, first)
        }
    }
}
