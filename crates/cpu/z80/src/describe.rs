//! Disassembly, and what each instruction reads and writes.
//!
//! Addresses are the Z80's own. F counts as one place, which lists itself as a source wherever some
//! flag is kept. A conditional call is described as taken. The refresh counter's counting, MEMPTR and
//! the interrupt flip-flops are left out, and a value read from a port has no source but its address.

use sameframe_machine::Address;
use sameframe_machine::isa::{
    Architecture, Effect, EffectiveAddress, Flags, Flow, Instruction, Isa, IsaKind, MemoryOperand,
    Op, Operand, RegisterId, RegisterInfo, RegisterPart, Span, Target,
};

use crate::decode::{Argument, Decoded, decode, high, low};
use crate::{Register, Z80};

const fn pair(name: &'static str) -> RegisterInfo {
    RegisterInfo { name, bits: 16 }
}

#[rustfmt::skip]
static REGISTERS: [RegisterInfo; 13] = [
    pair("af"), pair("bc"), pair("de"), pair("hl"), pair("af'"), pair("bc'"), pair("de'"), pair("hl'"),
    pair("ix"), pair("iy"), pair("sp"), RegisterInfo { name: "i", bits: 8 }, RegisterInfo { name: "r", bits: 8 },
];

pub const AF: RegisterPart = RegisterPart::low(0, 16);
pub const BC: RegisterPart = RegisterPart::low(1, 16);
pub const DE: RegisterPart = RegisterPart::low(2, 16);
pub const HL: RegisterPart = RegisterPart::low(3, 16);
pub const AF2: RegisterPart = RegisterPart::low(4, 16);
pub const IX: RegisterPart = RegisterPart::low(8, 16);
pub const IY: RegisterPart = RegisterPart::low(9, 16);
pub const SP: RegisterPart = RegisterPart::low(10, 16);
pub const I: RegisterPart = RegisterPart::low(11, 8);
pub const R: RegisterPart = RegisterPart::low(12, 8);
pub const A: RegisterPart = high(AF);

const ACCUMULATOR: Operand = Operand::Register(A);
const FLAGS: Operand = Operand::Register(low(AF));
const CARRY: Operand = flag(0);
const COUNTER: Operand = Operand::Register(high(BC));

const fn flag(low_bit: u8) -> Operand {
    Operand::Register(RegisterPart { id: AF.id, low_bit, bits: 1 })
}

/// It has no calling convention to speak of: results are usually left in `a`.
static ARCHITECTURE: Architecture = Architecture {
    is_big_endian: false,
    alignment: 1,
    address_mask: 0xFFFF,
    physical_mask: 0xFFFF,
    has_delay_slots: false,
    has_load_delay: false,
    splits_addresses: false,
    is_usually_compiled: false,
    general_registers: SP.id + 1,
    has_numbered_registers: false,
    address_registers: BC.id..SP.id + 1,
    stack_pointer: SP.id,
    return_address: None,
    global_pointer: None,
    result: AF.id,
    callee_saved: 0,
    flags: Some(Flags { register: AF.id, letters: "CNPXHYZS" }),
    hex: |value| format!("${value:X}"),
    size_suffixes: &[],
    gdb: None,
};

/// The Z80's instruction set. Its registers are the pairs, their alternates, `sp`, `i` and `r`.
#[derive(Clone, Copy, Debug)]
pub struct Z80Isa;

impl Z80 {
    /// The value of one of [`Z80Isa`]'s registers.
    #[inline]
    pub fn register(&self, id: RegisterId) -> u16 {
        use Register::{Af2, Bc2, De2, Hl2, Ix, Iy, Sp};
        match usize::from(id) {
            0 => self.af(),
            id @ 1..4 => self.pair((id - 1) * 2),
            id => [Af2, Bc2, De2, Hl2, Ix, Iy, Sp, Register::I, Register::R]
                .get(id - 4)
                .map_or(0, |&register| self.get(register)),
        }
    }
}

impl Isa for Z80Isa {
    fn kind(&self) -> IsaKind {
        IsaKind::Z80
    }

    fn registers(&self) -> &'static [RegisterInfo] {
        &REGISTERS
    }

    fn architecture(&self) -> &'static Architecture {
        &ARCHITECTURE
    }

    fn describe(&self, address: Address, bytes: &[u8]) -> Instruction {
        let Some(decoded) = decode(address as u16, bytes) else {
            return Instruction { flow: Flow::Illegal, ..Instruction::plain(address, 1, "db") };
        };
        let mut description =
            Description(Instruction::plain(address, decoded.length, decoded.mnemonic));
        description.fill_in(&decoded);
        description.0
    }

    fn text(
        &self,
        address: Address,
        bytes: &[u8],
        name: &dyn Fn(Address) -> Option<String>,
    ) -> String {
        let Some(Decoded { mnemonic, arguments, .. }) = decode(address as u16, bytes) else {
            return bytes.first().map_or("db".into(), |byte| format!("db ${byte:02x}"));
        };
        let place = |at: u16| name(at.into()).unwrap_or_else(|| format!("${at:04x}"));
        let arguments = arguments.iter().map(|argument| match *argument {
            Argument::Register(part) => register_name(part),
            Argument::Indirect(base, None) => format!("({})", register_name(base)),
            Argument::Indirect(base, Some(offset)) => format!(
                "({}{}${:02x})",
                register_name(base),
                if offset < 0 { '-' } else { '+' },
                offset.unsigned_abs()
            ),
            Argument::Absolute(at) => format!("({})", place(at)),
            Argument::Byte(value) => format!("${value:02x}"),
            Argument::Word(value) => format!("${value:04x}"),
            Argument::Target(at) => place(at),
            Argument::Number(number) => number.to_string(),
            Argument::Condition(code) => {
                ["nz", "z", "nc", "c", "po", "pe", "p", "m"][usize::from(code)].into()
            }
            Argument::Port(None) => "(c)".into(),
            Argument::Port(Some(port)) => format!("(${port:02x})"),
        });
        format!("{mnemonic} {}", arguments.collect::<Vec<_>>().join(",")).trim_end().into()
    }
}

fn register_name(part: RegisterPart) -> String {
    let RegisterInfo { name, bits } = REGISTERS[usize::from(part.id)];
    let half = usize::from(part.low_bit == 0);
    match part.id {
        _ if part.bits == bits => name.into(),
        id if id >= IX.id => format!("{name}{}", ["h", "l"][half]),
        _ => name[half..=half].into(),
    }
}

fn memory(base: Option<RegisterPart>, offset: i32, width: u8) -> Operand {
    Operand::Memory(MemoryOperand {
        address: EffectiveAddress { base, index: None, offset: offset as u32 },
        width,
        span: Span::Whole,
    })
}

fn operand(argument: Argument, width: u8) -> Operand {
    match argument {
        Argument::Register(part) => Operand::Register(part),
        Argument::Indirect(base, offset) => memory(Some(base), offset.unwrap_or(0).into(), width),
        Argument::Absolute(at) => memory(None, at.into(), width),
        Argument::Byte(value) | Argument::Number(value) | Argument::Port(Some(value)) => {
            Operand::Constant(value.into())
        }
        Argument::Word(value) | Argument::Target(value) => Operand::Constant(value.into()),
        Argument::Condition(code) => flag([6, 0, 2, 7][usize::from(code / 2)]),
        Argument::Port(None) => Operand::Register(BC),
    }
}

struct Description(Instruction);

impl Description {
    fn set(&mut self, target: Operand, op: Op, sources: &[Operand]) {
        self.0.effects.push(Effect { target, op, sources: sources.into() });
    }

    /// An operation that also sets flags from the same sources, and may keep some.
    fn compute(&mut self, target: Option<Operand>, op: Op, sources: &[Operand], keeps_flags: bool) {
        if let Some(target) = target {
            self.set(target, op, sources);
        }
        let kept = (keeps_flags && !sources.contains(&FLAGS)).then_some(FLAGS);
        self.set(FLAGS, Op::Other, &sources.iter().copied().chain(kept).collect::<Vec<_>>());
    }

    fn swap(&mut self, one: Operand, other: Operand) {
        self.set(one, Op::Copy, &[other]);
        self.set(other, Op::Copy, &[one]);
    }

    fn step(&mut self, register: RegisterPart, op: Op, by: u32) {
        self.set(
            Operand::Register(register),
            op,
            &[Operand::Register(register), Operand::Constant(by)],
        );
    }

    fn push(&mut self, value: Operand) {
        self.set(memory(Some(SP), -2, 2), Op::Copy, &[value]);
        self.step(SP, Op::Subtract, 2);
    }

    fn fill_in(&mut self, Decoded { mnemonic, arguments, .. }: &Decoded) {
        let is_wide = arguments
            .iter()
            .any(|argument| matches!(argument, Argument::Register(part) if part.bits == 16));
        let operands: Vec<_> =
            arguments.iter().map(|&argument| operand(argument, 1 + u8::from(is_wide))).collect();
        let at_hl = memory(Some(HL), 0, 1);
        let direction = if matches!(*mnemonic, "dec" | "sub") { Op::Subtract } else { Op::Add };
        match (*mnemonic, operands.as_slice()) {
            ("ld", &[to, from @ Operand::Register(I | R)]) => {
                self.compute(Some(to), Op::Copy, &[from], true)
            }
            ("ld", &[to, from]) => self.set(to, Op::Copy, &[from]),
            ("ex", &[one, other]) => self.swap(one, other),
            ("exx", _) => (BC.id..=HL.id).for_each(|id| {
                self.swap(
                    Operand::Register(RegisterPart::low(id, 16)),
                    Operand::Register(RegisterPart::low(id + AF2.id, 16)),
                )
            }),
            ("push", &[value]) => self.push(value),
            ("pop", &[to]) => {
                self.set(to, Op::Copy, &[memory(Some(SP), 0, 2)]);
                self.step(SP, Op::Add, 2);
            }
            ("inc" | "dec", &[Operand::Register(pair)]) if is_wide => self.step(pair, direction, 1),
            ("inc" | "dec", &[to]) => {
                self.compute(Some(to), direction, &[to, Operand::Constant(1)], true)
            }
            ("add", &[to, from]) => self.compute(Some(to), Op::Add, &[to, from], is_wide),
            ("adc" | "sbc", &[to, from]) => {
                self.compute(Some(to), Op::Other, &[to, from, CARRY], false)
            }
            ("xor" | "sub", &[ACCUMULATOR]) => {
                self.compute(Some(ACCUMULATOR), Op::Copy, &[Operand::Constant(0)], false)
            }
            ("sub" | "and" | "or" | "xor" | "cp", &[from]) => {
                let op = [("sub", Op::Subtract), ("and", Op::And), ("or", Op::Or)]
                    .into_iter()
                    .find(|(name, _)| name == mnemonic);
                self.compute(
                    (*mnemonic != "cp").then_some(ACCUMULATOR),
                    op.map_or(Op::Other, |(_, op)| op),
                    &[ACCUMULATOR, from],
                    false,
                );
            }
            ("neg", _) => self.compute(
                Some(ACCUMULATOR),
                Op::Subtract,
                &[Operand::Constant(0), ACCUMULATOR],
                false,
            ),
            ("rlca" | "rrca" | "cpl", _) => {
                self.compute(Some(ACCUMULATOR), Op::Other, &[ACCUMULATOR], true)
            }
            ("rla" | "rra", _) => {
                self.compute(Some(ACCUMULATOR), Op::Other, &[ACCUMULATOR, CARRY], true)
            }
            ("daa", _) => self.compute(Some(ACCUMULATOR), Op::Other, &[ACCUMULATOR, FLAGS], true),
            ("scf" | "ccf", _) => self.compute(None, Op::Other, &[ACCUMULATOR], true),
            ("rld" | "rrd", _) => {
                self.set(at_hl, Op::Other, &[at_hl, ACCUMULATOR]);
                self.compute(Some(ACCUMULATOR), Op::Other, &[ACCUMULATOR, at_hl], true);
            }
            (
                "rlc" | "rrc" | "rl" | "rr" | "sla" | "sra" | "sll" | "srl",
                &[from, ref copy @ ..],
            ) => {
                let sources = &[from, CARRY][..1 + usize::from(mnemonic.len() == 2)];
                copy.iter().for_each(|&to| self.set(to, Op::Other, sources));
                self.compute(Some(from), Op::Other, sources, false);
            }
            ("bit", &[_, from]) => self.compute(None, Op::Other, &[from], true),
            ("res" | "set", &[Operand::Constant(bit), from, ..]) => {
                let (op, mask) = if *mnemonic == "set" {
                    (Op::Or, 1 << bit)
                } else {
                    (Op::And, 0xFF ^ 1 << bit)
                };
                operands[1..]
                    .iter()
                    .for_each(|&to| self.set(to, op, &[from, Operand::Constant(mask)]));
            }
            ("in", &[to, port @ Operand::Constant(_)]) => self.set(to, Op::Other, &[to, port]),
            ("in", &[ref to @ .., port]) => {
                self.compute(to.first().copied(), Op::Other, &[port], true)
            }
            ("out" | "nop" | "halt" | "di" | "ei" | "im", _) => {}
            ("jp" | "jr" | "djnz" | "call" | "rst" | "ret" | "reti" | "retn", _) => {
                self.control(mnemonic, &operands)
            }
            _ => self.block(mnemonic),
        }
    }

    fn control(&mut self, mnemonic: &str, operands: &[Operand]) {
        self.0.flow = match (mnemonic, operands) {
            ("djnz", &[Operand::Constant(target)]) => {
                self.step(high(BC), Op::Subtract, 1);
                Flow::Branch { target, tests: [COUNTER].as_slice().into() }
            }
            ("call" | "rst", &[ref test @ .., Operand::Constant(target)]) => {
                self.push(Operand::Constant(self.0.end() & 0xFFFF));
                if let (&[test], Some(stack_pointer)) = (test, self.0.effects.last_mut()) {
                    stack_pointer.op = Op::Other;
                    stack_pointer.sources.push(test);
                }
                Flow::Call(Target::Direct(target))
            }
            (_, &[test, Operand::Constant(target)]) => {
                Flow::Branch { target, tests: [test].as_slice().into() }
            }
            (_, &[Operand::Constant(target)]) => Flow::Jump(Target::Direct(target)),
            (_, &[Operand::Memory(at)]) => {
                Flow::Jump(Target::Computed(Operand::AddressOf(at.address)))
            }
            // Within its own routine, all that a conditional return can do is go on.
            (_, &[test]) => {
                self.set(Operand::Register(SP), Op::Other, &[Operand::Register(SP), test]);
                Flow::Branch { target: self.0.end(), tests: [test].as_slice().into() }
            }
            _ => {
                self.step(SP, Op::Add, 2);
                if mnemonic == "ret" { Flow::Return } else { Flow::ReturnFromException }
            }
        };
    }

    /// One round of a block instruction. The repeating ones branch to themselves.
    fn block(&mut self, mnemonic: &str) {
        let round = mnemonic.trim_end_matches('r');
        let direction = if round.ends_with('d') { Op::Subtract } else { Op::Add };
        let (at_hl, count) = (memory(Some(HL), 0, 1), Operand::Register(BC));
        self.step(HL, direction, 1);
        self.step(if matches!(&round[..2], "ld" | "cp") { BC } else { high(BC) }, Op::Subtract, 1);
        let tests: &[Operand] = match &round[..2] {
            "ld" => {
                self.set(memory(Some(DE), 0, 1), Op::Copy, &[at_hl]);
                self.step(DE, direction, 1);
                self.compute(None, Op::Other, &[count, ACCUMULATOR, at_hl], true);
                &[count]
            }
            "cp" => {
                self.compute(None, Op::Other, &[count, ACCUMULATOR, at_hl], true);
                &[count, ACCUMULATOR, at_hl]
            }
            "in" => {
                self.compute(Some(at_hl), Op::Other, &[count], false);
                &[COUNTER]
            }
            _ => {
                self.compute(None, Op::Other, &[COUNTER, Operand::Register(low(HL)), at_hl], false);
                &[COUNTER]
            }
        };
        if round != mnemonic {
            self.0.flow =
                Flow::Branch { target: self.0.end().wrapping_sub(2), tests: tests.into() };
        }
    }
}
