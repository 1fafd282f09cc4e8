//! Holds an instruction's description against the processor that runs it.
//!
//! Nothing may change but its targets; a target must not notice a change to anything but its
//! sources; an operation must give the value written; and control must go where the flow says.

use std::collections::HashMap;
use std::convert::Infallible;

use fastrand::Rng;
use sameframe_machine::isa::{Effect, Flow, Instruction, Isa, Op, Operand, RegisterId, Target};
use sameframe_mips::describe::{R3000, R5900};
use sameframe_mips::{r3000, r5900};

const PC: u32 = 0x0012_3450;
/// VU0's data memory, which descriptions leave out.
const VU0_DATA: std::ops::Range<u32> = 0x1100_4000..0x1100_5000;

/// One instruction followed by NOPs, and data that is noise until it is written.
#[derive(Clone, Default)]
pub struct Memory {
    word: u32,
    noise: u64,
    written: HashMap<u32, u8>,
    raised: Option<Outcome>,
}

impl Memory {
    fn get(&self, address: u32) -> u8 {
        let noise = if VU0_DATA.contains(&address) { 0 } else { self.noise };
        let noise = || Rng::with_seed(noise ^ u64::from(address)).u8(..);
        self.written.get(&address).copied().unwrap_or_else(noise)
    }

    fn read(&self, address: u32, size: u32) -> u128 {
        (0..size).rev().fold(0, |value, offset| value << 8 | u128::from(self.get(address + offset)))
    }

    fn instruction(&self, address: u32) -> u32 {
        if address == PC { self.word } else { 0 }
    }
}

impl r5900::Bus for Memory {
    type Error = Infallible;

    fn fetch(&mut self, address: u32) -> Result<u32, Infallible> {
        Ok(self.instruction(address))
    }

    fn load(&mut self, address: u32, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(&self.read(address, bytes.len() as u32).to_le_bytes()[..bytes.len()]);
        Ok(())
    }

    fn store(&mut self, address: u32, bytes: &[u8]) -> Result<(), Infallible> {
        self.written.extend((address..=u32::MAX).zip(bytes.iter().copied()));
        Ok(())
    }

    fn cycles(&self) -> u64 {
        0
    }
}

impl r3000::Bus for Memory {
    fn fetch(&mut self, address: u32) -> Option<u32> {
        Some(self.instruction(address))
    }

    fn load(&mut self, address: u32, size: u32) -> Option<u32> {
        Some(self.read(address, size) as u32)
    }

    fn store(&mut self, address: u32, size: u32, value: u32) -> Option<()> {
        r5900::Bus::store(self, address, &value.to_le_bytes()[..size as usize]).ok()
    }

    fn entered_exception(&mut self, exception: r3000::Exception, _: r3000::Transfer) {
        let is_reserved = exception == r3000::Exception::ReservedInstruction;
        self.raised = Some(if is_reserved { Outcome::Reserved } else { Outcome::Raised });
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Ran,
    Raised,
    Reserved,
}

pub trait Processor: Clone {
    const ISA: &dyn Isa;
    /// Registers that only show others.
    const MIRRORS: &[&str];

    fn at(pc: u32) -> Self;
    fn pc(&self) -> u32;
    fn get(&self, id: RegisterId) -> u128;
    fn set(&mut self, id: RegisterId, value: u128);
    fn step(&mut self, memory: &mut Memory) -> Outcome;
}

impl Processor for r3000::Cpu {
    const ISA: &dyn Isa = &R3000;
    const MIRRORS: &[&str] = &["sxyp", "irgb", "orgb", "lzcr"];

    fn at(pc: u32) -> Self {
        let mut cpu = Self { pc, ..Self::default() };
        cpu.cop0.sr = r3000::Cop0::GTE_ENABLED;
        cpu
    }

    fn pc(&self) -> u32 {
        self.pc
    }

    fn get(&self, id: RegisterId) -> u128 {
        R3000::register(self, id).into()
    }

    fn set(&mut self, id: RegisterId, value: u128) {
        if R3000.registers()[usize::from(id)].name != "sr" {
            R3000::set_register(self, id, value as u32);
        }
    }

    fn step(&mut self, memory: &mut Memory) -> Outcome {
        self.step(memory);
        memory.raised.unwrap_or(Outcome::Ran)
    }
}

impl Processor for r5900::Cpu {
    const ISA: &dyn Isa = &R5900;
    const MIRRORS: &[&str] = &[];

    fn at(pc: u32) -> Self {
        Self::new(pc)
    }

    fn pc(&self) -> u32 {
        self.pc()
    }

    fn get(&self, id: RegisterId) -> u128 {
        self.register(id)
    }

    fn set(&mut self, id: RegisterId, value: u128) {
        self.set_register(id, value);
    }

    fn step(&mut self, memory: &mut Memory) -> Outcome {
        match self.step(memory) {
            Ok(()) => Outcome::Ran,
            Err(r5900::Exception::Reserved) => Outcome::Reserved,
            Err(_) => Outcome::Raised,
        }
    }
}

#[derive(Clone)]
pub struct State<P> {
    cpu: P,
    memory: Memory,
}

fn ids<P: Processor>() -> impl Iterator<Item = RegisterId> {
    let all = (0..).zip(P::ISA.registers());
    all.filter(|(_, register)| !P::MIRRORS.contains(&register.name)).map(|(id, _)| id)
}

/// Small numbers are common, so that comparisons go both ways and the GTE does not just saturate.
fn noise(random: &mut Rng) -> u128 {
    let masks = [u128::MAX, u128::MAX / 0xffff * 0x01f0, 16, u128::MAX / 0xffff_ffff * 0xc1ff_fff0];
    random.u128(..) & masks[random.usize(..4)]
}

fn bits_of(operands: &[Operand], id: RegisterId) -> u128 {
    let parts = operands.iter().flat_map(|operand| match *operand {
        Operand::Register(part) => vec![part],
        Operand::Memory(memory) => memory.address.registers().collect(),
        _ => Vec::new(),
    });
    parts.filter(|part| part.id == id).fold(0, |mask, part| mask | part.mask())
}

impl<P: Processor> State<P> {
    /// `word` is next; the registers are noise, except for those listed.
    pub fn new(word: u32, registers: &[(RegisterId, u128)], random: &mut Rng) -> Self {
        let mut cpu = P::at(PC);
        ids::<P>().for_each(|id| cpu.set(id, noise(random)));
        registers.iter().for_each(|&(id, value)| cpu.set(id, value));
        Self { cpu, memory: Memory { word, noise: random.u64(..), ..Memory::default() } }
    }

    fn run(&self, steps: usize) -> Result<Self, Outcome> {
        let mut after = self.clone();
        let mut outcomes = (0..steps).map(|_| after.cpu.step(&mut after.memory));
        outcomes.find(|&outcome| outcome != Outcome::Ran).map_or(Ok(after), Err)
    }

    /// An operand's value here, and its width. Its address comes from `before`.
    fn value(&self, operand: Operand, before: &Self) -> (u128, u32) {
        match operand {
            Operand::Constant(value) => (value.into(), 32),
            Operand::Register(part) => (part.extract(self.cpu.get(part.id)), part.bits.into()),
            Operand::Memory(memory) => {
                let (at, size) = memory.resolve(|id| before.cpu.get(id));
                (self.memory.read(at, size.into()), 8 * u32::from(size))
            }
            Operand::AddressOf(_) => unreachable!("MIPS has no such operand"),
        }
    }

    /// The same `operands`, and noise everywhere else.
    fn disturbed(&self, operands: &[Operand], random: &mut Rng) -> Self {
        let mut other = self.clone();
        for id in ids::<P>() {
            let kept = bits_of(operands, id);
            other.cpu.set(id, self.cpu.get(id) & kept | noise(random) & !kept);
        }
        if !operands.iter().any(|operand| matches!(operand, Operand::Memory(_))) {
            other.memory.noise = random.u64(..);
        }
        other
    }

    /// What the effect's operation gives, if it names one.
    fn evaluate(&self, effect: &Effect) -> Option<u128> {
        let extended = |index: usize| {
            let (value, bits) = self.value(effect.sources[index], self);
            ((value << (128 - bits)) as i128 >> (128 - bits)) as u128
        };
        let plain = |index: usize| self.value(effect.sources[index], self).0;
        let result = match effect.op {
            Op::Copy => return Some(plain(0)),
            Op::SignExtend => return Some(extended(0)),
            Op::Add => extended(0).wrapping_add(extended(1)),
            Op::Subtract => extended(0).wrapping_sub(extended(1)),
            Op::And => plain(0) & plain(1),
            Op::Or => plain(0) | plain(1),
            Op::ShiftLeft => plain(0) << plain(1),
            Op::Other => return None,
        };
        let on_words = effect.sources.iter().all(|&source| self.value(source, self).1 <= 32);
        Some(if on_words { result as i32 as u128 } else { result })
    }

    fn check_effect(&self, effect: &Effect, after: &Self, steps: usize, random: &mut Rng) -> bool {
        let (written, bits) = after.value(effect.target, self);
        let mut inputs = effect.sources.to_vec();
        if let Operand::Memory(memory) = effect.target {
            inputs.extend(memory.address.registers().map(Operand::Register));
        }
        let other = self.disturbed(&inputs, random).run(steps);
        self.evaluate(effect).is_none_or(|value| (value ^ written) << (128 - bits) == 0)
            && other.is_ok_and(|other| other.value(effect.target, self).0 == written)
    }

    fn check_flow(&self, described: &Instruction, random: &mut Rng) -> bool {
        let after_slot = |state: &Self| match state.run(1).map(|next| next.cpu.pc()) {
            Ok(next) if next == PC + 8 && described.annuls_delay_slot => Some(next),
            Ok(next) if next == PC + 4 => state.run(2).ok().map(|last| last.cpu.pc()),
            _ => None,
        };
        let went = after_slot(self);
        let place = |target| match target {
            Target::Direct(address) => Some(address),
            Target::Computed(operand) => Some(self.value(operand, self).0 as u32),
        };
        match &described.flow {
            Flow::Next => went == Some(PC + 8),
            Flow::Jump(target) => went == place(*target),
            Flow::Call(target) => {
                went == place(*target)
                    || described.mnemonic.starts_with('b') && went == Some(PC + 8)
            }
            Flow::Return => went == Some(self.cpu.get(31) as u32),
            Flow::Branch { target, tests } => {
                (went == Some(*target) || went == Some(PC + 8))
                    && after_slot(&self.disturbed(tests, random)) == went
            }
            Flow::ReturnFromException => true,
            Flow::Trap | Flow::Illegal => false,
        }
    }

    /// The mnemonic if the instruction ran and agrees, `None` if it did not run.
    pub fn check(&self, random: &mut Rng) -> Result<Option<&'static str>, String> {
        let bytes = self.memory.word.to_le_bytes();
        let described = P::ISA.describe(PC, &bytes);
        let wrong = |what: String| {
            Err(format!("{:08x} {}: {what}", self.memory.word, P::ISA.text(PC, &bytes, &|_| None)))
        };
        let steps = 1 + usize::from(described.has_load_delay);
        let after = match self.run(steps) {
            // The R3000A lets unknown coprocessor commands pass, and lacks some COP0 registers.
            Ok(_) if described.flow == Flow::Illegal && self.memory.word >> 28 == 4 => {
                return Ok(None);
            }
            Err(Outcome::Reserved)
                if described.flow != Flow::Illegal && described.mnemonic != "mfc0" =>
            {
                return wrong("is reserved".into());
            }
            Err(_) => return Ok(None),
            Ok(after) => after,
        };
        let targets: Vec<_> = described.effects.iter().map(|effect| effect.target).collect();
        let (memory, registers): (Vec<_>, Vec<_>) =
            targets.into_iter().partition(|target| matches!(target, Operand::Memory(_)));
        for id in ids::<P>() {
            if (self.cpu.get(id) ^ after.cpu.get(id)) & !bits_of(&registers, id) != 0 {
                return wrong(format!("changes {}", P::ISA.registers()[usize::from(id)].name));
            }
        }
        let stored = after.memory.written.keys().filter(|at| !VU0_DATA.contains(at)).count() as u32;
        if 8 * stored != memory.iter().map(|&target| self.value(target, self).1).sum::<u32>() {
            return wrong(format!("stores {stored} bytes"));
        }
        if let Some(effect) =
            described.effects.iter().find(|e| !self.check_effect(e, &after, steps, random))
        {
            return wrong(format!("does not do {effect:x?}"));
        }
        if !self.check_flow(&described, random) {
            return wrong(format!("does not go to {:x?}", described.flow));
        }
        Ok(Some(described.mnemonic))
    }
}
