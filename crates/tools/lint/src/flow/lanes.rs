//! The pieces of registers that the static pass follows, as bits of one word.
//!
//! On the 68000 a lane is a byte of `d0`-`a6`, and two more stand for the flags. On MIPS, where
//! every write is whole, a lane is a general register, `hi`, `lo`, or one of `f20`-`f31`.

use sameframe_machine::isa::{Architecture, Isa, IsaKind, RegisterId, RegisterPart};

pub(crate) type Lane = u8;
pub(crate) type Lanes = u64;

pub(crate) const LANES: usize = 64;
const FLAGS: Lane = 60;
const EXTEND_FLAG: Lane = 61;
const MIPS_INTEGER_REGISTERS: u8 = 34;
const MIPS_SAVED_FLOATS: u8 = 12;

/// The numbers of the set bits, lowest first.
pub(crate) fn each(mut lanes: Lanes) -> impl Iterator<Item = Lane> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as Lane);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub cpu: &'static Architecture,
    /// A lane is a byte of a register, and not all of it.
    pub has_byte_lanes: bool,
    pub stack_pointer: RegisterId,
    f20: Option<RegisterId>,
    habits: &'static Habits,
}

/// What a CPU's programmers expect of a call.
struct Habits {
    reportable: Lanes,
    preserved_by_convention: Lanes,
    lost_to_unknown_code: Lanes,
}

/// There is no convention, but compilers and most programmers give up `d0`, `d1` and `a1`.
const M68000_HABITS: Habits = Habits {
    reportable: (1 << FLAGS) - 1,
    preserved_by_convention: 0,
    lost_to_unknown_code: 1 << FLAGS | 1 << EXTEND_FLAG | 0xF0_0000_00FF,
};

const MIPS_HABITS: Habits = Habits {
    // Not `v0`, `v1`, the kernel's registers or `ra`.
    reportable: 0x3FFF_53FF_FFF2,
    // `s0`-`s8`, `gp`, and the even ones of `f20`-`f31`, which are all that every ABI agrees on.
    preserved_by_convention: 0x1554_50FF_0000,
    lost_to_unknown_code: 0x3_8300_FFFE,
};

impl Layout {
    pub fn new(isa: &dyn Isa) -> Self {
        let (has_byte_lanes, habits) = match isa.kind() {
            // The Z80 is no console's main CPU, so no game's program is for it.
            IsaKind::M68000 | IsaKind::Z80 => (true, &M68000_HABITS),
            IsaKind::R3000 | IsaKind::R5900 => (false, &MIPS_HABITS),
        };
        Self {
            cpu: isa.architecture(),
            has_byte_lanes,
            stack_pointer: isa.stack_pointer(),
            f20: isa.register_named("f20"),
            habits,
        }
    }

    /// Whether a call pushes its return address.
    pub fn returns_by_stack(self) -> bool {
        self.cpu.return_address.is_none()
    }

    /// The lane that holds byte number `byte` of `part`, if it is followed.
    pub fn lane(self, part: RegisterPart, byte: u8) -> Option<Lane> {
        match part.id {
            id if id == self.stack_pointer => None,
            id @ ..MIPS_INTEGER_REGISTERS if !self.has_byte_lanes => {
                (part.low_bit < 32).then_some(id)
            }
            id if !self.has_byte_lanes => id
                .checked_sub(self.f20?)
                .filter(|&n| n < MIPS_SAVED_FLOATS)
                .map(|n| MIPS_INTEGER_REGISTERS + n),
            id if self.cpu.is_flags(id) && byte == 0 => {
                Some(if part.low_bit == 4 { EXTEND_FLAG } else { FLAGS })
            }
            id if id < self.cpu.general_registers => Some(4 * id + part.low_bit / 8 + byte),
            _ => None,
        }
    }

    /// The lanes that hold the bytes of `part` that are in the mask `bytes`.
    pub fn lanes(self, part: RegisterPart, bytes: u16) -> Lanes {
        let present = each(bytes.into()).take_while(|&byte| byte < part.bits.div_ceil(8));
        present.filter_map(|byte| self.lane(part, byte)).fold(0, |lanes, lane| lanes | 1 << lane)
    }

    pub fn whole(self, id: RegisterId) -> Lanes {
        self.lanes(RegisterPart::low(id, 32), u16::MAX)
    }

    /// The lane that holds a register's lowest byte.
    pub fn lowest(self, id: RegisterId) -> Lanes {
        self.lanes(RegisterPart::low(id, 32), 1)
    }

    pub fn register(self, lane: Lane) -> RegisterId {
        match self.f20 {
            Some(f20) if lane >= MIPS_INTEGER_REGISTERS => f20 + lane - MIPS_INTEGER_REGISTERS,
            _ if !self.has_byte_lanes => lane,
            _ => lane / 4,
        }
    }

    /// Splits lanes by register.
    pub fn by_register(self, mut lanes: Lanes) -> impl Iterator<Item = (RegisterId, Lanes)> {
        std::iter::from_fn(move || {
            let id = self.register(each(lanes).next()?);
            let own = lanes & self.whole(id);
            lanes &= !own;
            Some((id, own))
        })
    }

    /// Which bytes of their register some lanes are.
    pub fn bytes(self, lanes: Lanes) -> u8 {
        if self.has_byte_lanes {
            each(lanes).fold(0, |bytes, lane| bytes | 1 << (lane % 4))
        } else {
            0xF
        }
    }

    pub fn flags(self) -> Lanes {
        self.cpu.flags.map_or(0, |_| 1 << FLAGS | 1 << EXTEND_FLAG)
    }

    /// What a caller might expect a call to leave alone. Flags never are.
    pub fn reportable(self) -> Lanes {
        self.habits.reportable
    }

    /// What the calling convention has a routine preserve.
    pub fn preserved_by_convention(self) -> Lanes {
        self.habits.preserved_by_convention
    }

    /// What a routine that cannot be seen is taken to overwrite.
    pub fn lost_to_unknown_code(self) -> Lanes {
        self.habits.lost_to_unknown_code
    }
}
