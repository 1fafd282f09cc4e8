//! Where each CPU's programs lie, and what their bytes look like.

use std::ops::Range;

use sameframe_codemap::Program;
use sameframe_machine::Address;
use sameframe_machine::isa::IsaKind;

pub(crate) struct Idioms {
    /// The addresses that a linker chooses among.
    pub linked: &'static [Range<Address>],
    /// A program may also be linked for a mirror of those.
    pub may_link_at_mirrors: bool,
    /// Whether a stored pointer could have this upper half.
    pub is_pointer_upper_half: fn(u32) -> bool,
    /// Stored pointers often go through a mirror. Where they do not, such a word is likelier a float.
    pub points_through_mirrors: bool,
    /// Where in an instruction the half that says what it does lies.
    pub opcode_offset: u32,
    /// How far before a routine the last jump or return of the one before may start.
    pub end_distances: &'static [u32],
}

const M68000: Idioms = Idioms {
    linked: &[0x100..0x40_0000, 0xE0_0000..0x100_0000],
    may_link_at_mirrors: false,
    is_pointer_upper_half: |half| matches!(half, 0..0x40 | 0xFF | 0xE0FF | 0xFFFF),
    points_through_mirrors: true,
    opcode_offset: 0,
    end_distances: &[2, 4, 6],
};

const R3000: Idioms = Idioms {
    linked: std::slice::from_ref(&(0x8000_0100..0x8080_0000)),
    may_link_at_mirrors: true,
    is_pointer_upper_half: |_| true,
    points_through_mirrors: false,
    opcode_offset: 2,
    end_distances: &[8, 12],
};

const R5900: Idioms = Idioms { linked: std::slice::from_ref(&(0x8_0000..0x200_0000)), ..R3000 };

pub(crate) fn of(program: &Program) -> &'static Idioms {
    match program.isa().kind() {
        // The Z80 is no console's main CPU, so no game's program is for it.
        IsaKind::M68000 | IsaKind::Z80 => &M68000,
        IsaKind::R3000 => &R3000,
        IsaKind::R5900 => &R5900,
    }
}
