//! What an instruction reads, writes and does next, in terms that fit every CPU.
//!
//! `why`, `lint` and `carry` see code only through this. Every operand of an instruction is read
//! before any of its effects is applied.

mod architecture;

use smallvec::SmallVec;

use crate::Address;
pub use architecture::{Architecture, Flags, GdbFeature, GdbTarget};

/// The longest instruction of any CPU, in bytes.
pub const MAX_LENGTH: usize = 10;

/// The instruction sets. Ask [`Isa::architecture`] first; a match on this must be exhaustive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IsaKind {
    M68000,
    Z80,
    R3000,
    R5900,
}

/// An index into [`Isa::registers`].
///
/// 68000: `d0`-`d7` are 0-7, `a0`-`a7` 8-15, `sr` 16. MIPS: the general registers are 0-31 under
/// their o32 names, `hi` 32, `lo` 33. The rest are each CPU's own. The PC is not among them.
pub type RegisterId = u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegisterInfo {
    /// In lower case, without `$`.
    pub name: &'static str,
    pub bits: u8,
}

/// A CPU's decoder, as the tools see it.
pub trait Isa: Send + Sync {
    fn kind(&self) -> IsaKind;

    fn registers(&self) -> &'static [RegisterInfo];

    fn architecture(&self) -> &'static Architecture;

    fn stack_pointer(&self) -> RegisterId {
        self.architecture().stack_pointer
    }

    /// Describes the instruction at the start of `bytes`. Rubbish, or too few bytes, gives
    /// [`Flow::Illegal`].
    fn describe(&self, address: Address, bytes: &[u8]) -> Instruction;

    /// Disassembles it, showing an address by its name where `name` gives one.
    fn text(
        &self,
        address: Address,
        bytes: &[u8],
        name: &dyn Fn(Address) -> Option<String>,
    ) -> String;

    /// The register called `name`, in any letter case, with or without `$`. `sp` is always known,
    /// and so are `r0`-`r31` on MIPS.
    fn register_named(&self, name: &str) -> Option<RegisterId> {
        let name = name.trim_start_matches('$').to_ascii_lowercase();
        let cpu = self.architecture();
        let is_numbered = |&n: &RegisterId| cpu.has_numbered_registers && n < cpu.general_registers;
        let numbered = name.strip_prefix('r').and_then(|n| n.parse().ok()).filter(is_numbered);
        (self.registers().iter().position(|register| register.name == name))
            .map(|index| index as RegisterId)
            .or(numbered)
            .or((name == "sp").then(|| self.stack_pointer()))
    }
}

/// Some bits of a register. Flags are parts too: on the 68000, NZVC are bits 0-3 of `sr`, X bit 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterPart {
    pub id: RegisterId,
    pub low_bit: u8,
    /// 1 to 128.
    pub bits: u8,
}

impl RegisterPart {
    /// The low `bits` bits of a register.
    pub const fn low(id: RegisterId, bits: u8) -> Self {
        Self { id, low_bit: 0, bits }
    }

    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits) << self.low_bit
    }

    /// This part of the whole register's `value`.
    pub const fn extract(self, value: u128) -> u128 {
        (value & self.mask()) >> self.low_bit
    }
}

/// `base + index + offset`, wrapping at 32 bits. PC-relative modes have the PC folded into
/// `offset`; `-(a0)` has a negative one; short absolute addresses are sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EffectiveAddress {
    pub base: Option<RegisterPart>,
    /// Sign-extended from its width.
    pub index: Option<RegisterPart>,
    pub offset: u32,
}

impl EffectiveAddress {
    pub const fn absolute(address: Address) -> Self {
        Self { base: None, index: None, offset: address }
    }

    /// The registers that it is made from.
    pub fn registers(&self) -> impl Iterator<Item = RegisterPart> + use<> {
        self.base.into_iter().chain(self.index)
    }

    /// Works it out from the registers' values before the instruction.
    pub fn resolve(&self, register: impl Fn(RegisterId) -> u128) -> Address {
        let read = |part: RegisterPart| part.extract(register(part.id)) as u32;
        let index = self.index.map_or(0, |part| {
            let unused = 32 - u32::from(part.bits.min(32));
            (read(part) << unused) as i32 >> unused
        });
        self.base.map_or(0, read).wrapping_add(self.offset).wrapping_add_signed(index)
    }
}

/// Which bytes around its address a memory operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Span {
    /// `width` bytes from the address.
    Whole,
    /// `width` bytes from the address rounded down to a multiple of `width` (LQ, SQ).
    Aligned,
    /// From that rounded address up to and including the address (LWL, SWL, LDL, SDL).
    UpToAddress,
    /// From the address to the end of that aligned unit (LWR, SWR, LDR, SDR).
    FromAddress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOperand {
    pub address: EffectiveAddress,
    /// In bytes.
    pub width: u8,
    pub span: Span,
}

impl MemoryOperand {
    /// The first byte and the number of bytes that it covers.
    pub fn resolve(&self, register: impl Fn(RegisterId) -> u128) -> (Address, u8) {
        let at = self.address.resolve(register);
        let within = (at % u32::from(self.width.max(1))) as u8;
        match self.span {
            Span::Whole => (at, self.width),
            Span::Aligned => (at - u32::from(within), self.width),
            Span::UpToAddress => (at - u32::from(within), within + 1),
            Span::FromAddress => (at, self.width - within),
        }
    }
}

/// A value that an instruction reads, or (a register or memory only) a place that it writes.
///
/// MIPS' `zero` is `Constant(0)` when read, and writes to it have no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Already extended as the instruction extends it.
    Constant(u32),
    Register(RegisterPart),
    Memory(MemoryOperand),
    /// The address itself (LEA, PEA, the target of a computed jump).
    AddressOf(EffectiveAddress),
}

/// How an effect's sources make its result, as far as static analysis needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The one source, zero-extended or cut to the target's width. Idioms count: `move` made of
    /// `addu` with `zero`, `clr`, `lui`, and `sub d0,d0` (a copy of constant 0).
    Copy,
    /// The one source, sign-extended.
    SignExtend,
    Add,
    Subtract,
    And,
    Or,
    ShiftLeft,
    /// Anything else, flags included.
    Other,
}

/// One place that an instruction writes, and just the sources that decide its new value.
///
/// So MOVEM has one effect per register, SWAP one per half, `(a0)+` one for `a0`, and flags their
/// own. A place that may keep its old value (MOVZ, ADDX's Z) lists itself as a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub target: Operand,
    pub op: Op,
    pub sources: SmallVec<[Operand; 2]>,
}

/// Where control goes: an address, or wherever an operand's value says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Direct(Address),
    Computed(Operand),
}

/// What runs next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Jump(Target),
    /// Goes to `target` or on, depending on `tests`.
    Branch {
        target: Address,
        tests: SmallVec<[Operand; 2]>,
    },
    /// The pushing or linking is among the effects.
    Call(Target),
    /// RTS, RTR, `jr ra`.
    Return,
    /// RTE, ERET.
    ReturnFromException,
    /// Enters the system and comes back (TRAP, SYSCALL, BREAK).
    Trap,
    Illegal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub address: Address,
    /// In bytes; never 0.
    pub length: u8,
    /// In lower case, without a size suffix. Pseudo-instructions keep their real name.
    pub mnemonic: &'static str,
    pub flow: Flow,
    pub effects: SmallVec<[Effect; 2]>,
    /// The next instruction runs before `flow` takes effect (MIPS).
    pub has_delay_slot: bool,
    /// The delay slot is skipped when the branch is not taken (the R5900's "likely" branches).
    pub annuls_delay_slot: bool,
    /// The next instruction still reads the old value of the register written (R3000A loads).
    pub has_load_delay: bool,
}

impl Instruction {
    /// An instruction with no effects, that goes on to the next.
    pub fn plain(address: Address, length: u8, mnemonic: &'static str) -> Self {
        Self {
            address,
            length,
            mnemonic,
            flow: Flow::Next,
            effects: SmallVec::new(),
            has_delay_slot: false,
            annuls_delay_slot: false,
            has_load_delay: false,
        }
    }

    /// The address just after it.
    pub fn end(&self) -> Address {
        self.address.wrapping_add(u32::from(self.length))
    }

    /// The address after it and its delay slot, if it has one: where a branch that is not taken goes on.
    pub fn fall_through(&self) -> Address {
        self.end().wrapping_add(if self.has_delay_slot { self.length.into() } else { 0 })
    }
}
