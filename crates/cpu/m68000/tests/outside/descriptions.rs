//! Holds an instruction's description against a vector, in three ways: only its targets change,
//! each simple operation gives the vector's value, and nothing but its sources decides a target.

use sameframe_conformance::{Case, FlatMemory};
use sameframe_m68000::{Cpu, M68000, vectors};
use sameframe_machine::isa::{Effect, Flow, Instruction, Isa, Op, Operand, Target};

const SR: u8 = 16;

#[derive(Clone)]
struct State {
    cpu: Cpu,
    memory: FlatMemory,
}

impl State {
    fn stepped(&self) -> State {
        let mut cpu = self.cpu;
        let memory = vectors::advance(&mut cpu, self.memory.clone(), 1);
        State { cpu, memory }
    }

    fn addresses(&self, operand: Operand) -> Vec<u32> {
        let Operand::Memory(memory) = operand else { return Vec::new() };
        let (start, length) = memory.resolve(|id| self.cpu.register(id).into());
        (0..length).map(|byte| start.wrapping_add(byte.into()) & 0xFF_FFFF).collect()
    }

    /// An operand's value in this state, with its address as `before` gives it.
    fn value(&self, operand: Operand, before: &State) -> u32 {
        match operand {
            Operand::Constant(value) => value,
            Operand::Register(part) => part.extract(self.cpu.register(part.id).into()) as u32,
            Operand::AddressOf(address) => address.resolve(|id| self.cpu.register(id).into()),
            Operand::Memory(_) => before
                .addresses(operand)
                .iter()
                .fold(0, |value, &at| value << 8 | u32::from(self.memory.get(at))),
        }
    }
}

fn bits(operand: Operand) -> u32 {
    match operand {
        Operand::Register(part) => part.bits.into(),
        Operand::Memory(memory) => 8 * u32::from(memory.width),
        _ => 32,
    }
}

/// The bits of register `id` that operands are, and (if `with_addresses`) that they point through.
fn covered(id: u8, operands: &[Operand], with_addresses: bool) -> u32 {
    let parts = operands.iter().flat_map(|operand| match *operand {
        Operand::Register(part) => vec![part],
        Operand::Memory(memory) if with_addresses => memory.address.registers().collect(),
        Operand::AddressOf(address) => address.registers().collect(),
        _ => Vec::new(),
    });
    parts.filter(|part| part.id == id).fold(0, |mask, part| mask | part.mask() as u32)
}

fn predicted(effect: &Effect, before: &State) -> Option<u32> {
    let plain = |n: usize| before.value(effect.sources[n], before);
    let signed = |n: usize| {
        ((plain(n) << (32 - bits(effect.sources[n]))) as i32 >> (32 - bits(effect.sources[n])))
            as u32
    };
    let value = match effect.op {
        Op::Copy => plain(0),
        Op::SignExtend => signed(0),
        Op::Add => signed(0).wrapping_add(signed(1)),
        Op::Subtract => signed(0).wrapping_sub(signed(1)),
        Op::And => plain(0) & plain(1),
        Op::Or => plain(0) | plain(1),
        Op::ShiftLeft => plain(0).unbounded_shl(plain(1)),
        Op::Other => return None,
    };
    Some(value & u32::MAX >> (32 - bits(effect.target)))
}

fn only_targets_change(
    instruction: &Instruction,
    case: &Case,
    before: &State,
    after: &State,
) -> Result<(), String> {
    let targets: Vec<Operand> = instruction.effects.iter().map(|effect| effect.target).collect();
    for id in 0..=SR {
        if (before.cpu.register(id) ^ after.cpu.register(id)) & !covered(id, &targets, false) != 0 {
            return Err(format!("register {id} changed outside the targets"));
        }
    }
    let written: Vec<u32> = targets.iter().flat_map(|&target| before.addresses(target)).collect();
    let mut listed =
        case.after.mem.iter().flat_map(|(start, bytes)| *start..*start + bytes.0.len() as u32);
    match listed.find(|at| before.memory.get(*at) != after.memory.get(*at) && !written.contains(at))
    {
        Some(at) => Err(format!("{at:#x} changed outside the targets")),
        None => Ok(()),
    }
}

/// Scrambles every register bit that `effect` does not claim to read, but for those that the
/// instruction's addresses need.
fn only_sources_matter(
    instruction: &Instruction,
    effect: &Effect,
    before: &State,
    after: &State,
) -> bool {
    let all =
        instruction.effects.iter().flat_map(|effect| effect.sources.iter().chain([&effect.target]));
    let mut needed: Vec<Operand> =
        all.filter(|operand| !matches!(operand, Operand::Register(_))).copied().collect();
    needed.extend(effect.sources.iter());
    match instruction.flow {
        Flow::Jump(Target::Computed(target)) | Flow::Call(Target::Computed(target)) => {
            needed.push(target)
        }
        _ => {}
    }
    let mut random = fastrand::Rng::with_seed(before.cpu.pc().into());
    let mut scrambled = before.clone();
    for id in 0..=SR {
        let free = !covered(id, &needed, true) & [u32::MAX, !1, 0x1F][usize::from(id / 8)];
        if id != 15 {
            scrambled.cpu.set_register(id, before.cpu.register(id) ^ random.u32(..) & free);
        }
    }
    scrambled.stepped().value(effect.target, before) == after.value(effect.target, before)
}

pub fn check(case: &Case) -> Result<(), String> {
    let (cpu, memory) = vectors::start(case);
    let before = State { cpu, memory };
    let after = before.stepped();
    let bytes: Vec<u8> =
        (0..10).map(|byte| before.memory.get((cpu.pc() + byte) & 0xFF_FFFF)).collect();
    let instruction = M68000.describe(cpu.pc(), &bytes);
    let pc = case.after.register("pc") as u32;
    let goes_there = match instruction.flow {
        Flow::Trap | Flow::Illegal => return Ok(()),
        _ if (cpu.sr() ^ after.cpu.sr()) & 0x2000 != 0 => return Ok(()),
        Flow::Next
            if matches!(instruction.mnemonic, "chk" | "divu" | "divs")
                && pc != instruction.end() =>
        {
            return Ok(());
        }
        Flow::Next => pc == instruction.end(),
        Flow::Branch { target, .. } => pc == target || pc == instruction.end(),
        Flow::Jump(target) | Flow::Call(target) => match target {
            Target::Direct(address) => pc == address,
            Target::Computed(operand) => pc == before.value(operand, &before),
        },
        Flow::Return | Flow::ReturnFromException => true,
    };
    if !goes_there {
        return Err(format!("{:?} does not lead to {pc:#x}", instruction.flow));
    }
    only_targets_change(&instruction, case, &before, &after)?;
    for effect in &instruction.effects {
        if predicted(effect, &before)
            .is_some_and(|value| value != after.value(effect.target, &before))
        {
            return Err(format!("{effect:?} gives another value"));
        }
        if !only_sources_matter(&instruction, effect, &before, &after) {
            return Err(format!("{effect:?} has another source"));
        }
    }
    Ok(())
}
