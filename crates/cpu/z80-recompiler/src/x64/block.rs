//! Assembles a block: its instructions in order, then its trial laps, then what it rarely runs.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use sameframe_machine::Ram;

use super::Start;
use super::routines::{Code, Last, Routines, field};
use super::runtime::time;
use super::source::{Instruction, Source};

/// What is kept of a compiled block.
#[derive(Default)]
pub(super) struct Block {
    /// Each instruction's start, and its code's offset in the cache.
    pub entries: Vec<(Start, usize)>,
    /// The bytes that the code takes for granted, with their addresses.
    source: Vec<(usize, u8)>,
}

impl Block {
    pub fn mark_source(&self, ram: &mut Ram) {
        self.source.iter().for_each(|&(at, _)| ram.mark_code(at..at + 1));
    }

    pub fn changed_bytes(&self, ram: &[u8]) -> impl Iterator<Item = usize> {
        self.source.iter().filter(|&&(at, byte)| ram[at] != byte).map(|&(at, _)| at)
    }
}

/// Code that is kept out of the straight way. It sets `edi` to a guest address first.
pub(super) enum Detour {
    Leave { routine: usize },
    Alternative,
    Call { routine: usize, back: DynamicLabel },
}

pub(super) struct Compiler<'a> {
    pub code: Code,
    pub source: Source<'a>,
    pub routines: &'a Routines,
    origin: usize,
    block: Block,
    /// The block's instructions, by address.
    pub labels: Vec<(u16, DynamicLabel)>,
    detours: Vec<(DynamicLabel, u16, Detour)>,
    /// The wait loops that are still to be given a trial lap.
    pub wait_loops: Vec<(DynamicLabel, Vec<Instruction>)>,
    /// In a trial lap, its start and the address of the jump that ends it.
    pub trial: Option<(DynamicLabel, u16)>,
}

pub(super) fn compile(
    start: Start,
    instructions: &[Instruction],
    source: Source,
    origin: usize,
    routines: &Routines,
) -> Option<(Vec<u8>, Block)> {
    instructions.first()?;
    let mut code = Code::new(0);
    let labels = instructions.iter().map(|it| (it.pc, code.new_dynamic_label())).collect();
    let (block, detours, wait_loops) = Default::default();
    let mut compiler = Compiler {
        code,
        source,
        routines,
        origin,
        block,
        labels,
        detours,
        wait_loops,
        trial: None,
    };
    compiler.sequence(start, instructions);
    for (label, lap) in std::mem::take(&mut compiler.wait_loops) {
        compiler.trial = Some((label, lap.last()?.pc));
        compiler.begin_trial_lap(label);
        compiler.sequence(Start::at(lap.first()?.pc), &lap);
    }
    compiler.add_detours();
    Some((compiler.code.finalize().ok()?, compiler.block))
}

/// The opcodes of the jumps that [`Compiler::transfer`] makes.
pub(super) const CALL: &[u8] = &[0xE8];
pub(super) const JMP: &[u8] = &[0xE9];
pub(super) const JNS: &[u8] = &[0x0F, 0x89];

impl Compiler<'_> {
    fn sequence(&mut self, first: Start, instructions: &[Instruction]) {
        for (index, instruction) in instructions.iter().enumerate() {
            let start = if index == 0 { first } else { Start::at(instruction.pc) };
            if self.trial.is_none() {
                asm!(self.code; =>self.labels[index].1);
                self.block.entries.push((start, self.origin + self.code.offset().0));
            }
            self.check_source(instruction, start);
            let (cycles, last) = self.instruction(instruction);
            if !instruction.can_go_on() {
                return;
            }
            let routine = self.routines.leave_after[last as usize];
            let out_of_time = self.detour(instruction.next, Detour::Leave { routine });
            self.pay(instruction, cycles);
            asm!(self.code; jns =>out_of_time);
            if let Last::Ei = last {
                asm!(self.code; cmp BYTE [frame + field!(stops_at_ei)], 0; jne =>out_of_time);
            }
            let next = instructions.get(index + 1);
            if next.is_none_or(|next| self.source.is_volatile(next.pc..next.next)) {
                last.store(&mut self.code);
            }
            if next.is_none() {
                asm!(self.code; mov edi, instruction.next.into());
                self.jump_through_table(instruction.next);
            }
        }
    }

    /// Returns the T-states that it takes beyond its fetches if it does not branch.
    fn instruction(&mut self, instruction: &Instruction) -> (u32, Last) {
        if let Some(cycles) = self.branch(instruction).or_else(|| self.load(instruction)) {
            let last = match instruction.mnemonic {
                "ei" => Last::Ei,
                "ldi" | "ldd" | "ldir" | "lddr" => Last::SetFlags,
                _ => Last::Plain,
            };
            return (cycles, last);
        }
        self.arithmetic(instruction)
    }

    /// Notes the instruction's fixed bytes, and checks the volatile ones that are not operands.
    fn check_source(&mut self, instruction: &Instruction, start: Start) {
        let operands = [instruction.displacement(), instruction.immediate()];
        for at in instruction.pc..instruction.next {
            let byte = self.source.bytes[usize::from(at)];
            if !self.source.is_volatile(at..at + 1) {
                self.block.source.push((at.into(), byte));
            } else if !operands.iter().any(|operand| operand.contains(&at)) {
                let leave = Detour::Leave { routine: self.routines.leave };
                let detour = if start.is_alternative { leave } else { Detour::Alternative };
                let changed = self.detour(instruction.pc, detour);
                asm!(self.code; cmp BYTE [ram + i32::from(at)], byte as i8; jne =>changed);
            }
        }
    }

    /// Adds an instruction's fetches and `cycles` more to the time. SF says whether any is left.
    pub fn pay(&mut self, instruction: &Instruction, cycles: u32) {
        let cost = time((4 * instruction.fetches + cycles).into(), instruction.fetches);
        asm!(self.code; add time, cost as i32);
    }

    pub fn detour(&mut self, pc: u16, detour: Detour) -> DynamicLabel {
        let label = self.code.new_dynamic_label();
        self.detours.push((label, pc, detour));
        label
    }

    fn add_detours(&mut self) {
        for (label, pc, detour) in std::mem::take(&mut self.detours) {
            asm!(self.code; =>label; mov edi, pc.into());
            match detour {
                Detour::Leave { routine } => self.transfer(JMP, routine),
                Detour::Alternative => {
                    let entry = field!(entries) + 8 * Start::alternative(pc).index() as i32;
                    asm!(self.code; jmp QWORD [frame + entry]);
                }
                Detour::Call { routine, back } => {
                    self.transfer(CALL, routine);
                    asm!(self.code; jmp =>back);
                }
            }
        }
    }

    /// Jumps to or calls a routine.
    pub fn transfer(&mut self, opcode: &[u8], routine: usize) {
        self.code.extend(opcode);
        let end = self.origin + self.code.offset().0 + 4;
        self.code.push_i32(routine as i32 - end as i32);
    }
}
