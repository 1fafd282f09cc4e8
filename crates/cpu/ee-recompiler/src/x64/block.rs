//! Assembles a block: its stretches in order, then what it rarely runs.
//!
//! A stretch is entered only at its start and left only at its end, so it pays for all its
//! instructions at once. It runs only if they all fit before the deadline.

use dynasmrt::{DynamicLabel, DynasmApi};
use sameframe_mips::r5900::Slot;
use sameframe_mips::word::Word;

use super::registers::{self, Allocation};
use super::routines::{Code, Routines};
use super::runtime::Site;
use super::scan::{self, Instruction};
use super::{arithmetic, memory};
use crate::Layout;

/// The opcodes that [`Compiler::transfer`] takes.
pub(super) const CALL: &[u8] = &[0xe8];
pub(super) const JMP: &[u8] = &[0xe9];
pub(super) const JNE: &[u8] = &[0x0f, 0x85];

/// Code that is kept out of the straight way.
pub(super) enum Detour {
    OutOfTime { pc: u32, cycles: i32 },
    Interpret { site: Site, back: DynamicLabel },
    Locate { routine: u32, located: DynamicLabel, refused: DynamicLabel },
}

/// An instruction that is being compiled, and where to go on if the interpreter runs it instead.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub site: Site,
    pub after: DynamicLabel,
}

/// The destination and the end of each jump to another block.
type Jumps = Vec<(u32, u32)>;

pub(super) struct Compiler<'a> {
    pub code: Code,
    pub routines: &'a Routines,
    pub layout: &'a Layout,
    pub allocation: Allocation,
    /// The stretches that the block's own branches lead to.
    pub labels: Vec<(u32, DynamicLabel)>,
    origin: u32,
    sites: &'a mut Vec<Site>,
    detours: Vec<(DynamicLabel, Detour)>,
    jumps: Jumps,
}

pub(super) fn compile(
    block: &[Instruction],
    origin: u32,
    routines: &Routines,
    layout: &Layout,
    sites: &mut Vec<Site>,
) -> Option<(Vec<u8>, Jumps)> {
    let mut code = Code::new(0);
    let is_slot = |index: usize| index > 0 && block[index - 1].branch.is_some();
    let targets =
        (0..block.len()).filter(|&at| !is_slot(at) && scan::is_target(block, block[at].pc));
    let labels = targets.map(|at| (block[at].pc, code.new_dynamic_label())).collect();
    let (allocation, (detours, jumps)) = (registers::allocate(block), Default::default());
    let mut compiler =
        Compiler { code, routines, layout, allocation, labels, origin, sites, detours, jumps };
    compiler.load_allocated();
    let mut start = 0;
    for end in 1..=block.len() {
        if is_slot(end - 1) || block.get(end).is_none_or(|it| compiler.label(it.pc).is_some()) {
            compiler.stretch(&block[start..end]);
            start = end;
        }
    }
    compiler.jump_to_block(block.last()?.pc + 4);
    compiler.add_detours();
    Some((compiler.code.finalize().ok()?, compiler.jumps))
}

impl Compiler<'_> {
    pub fn label(&self, pc: u32) -> Option<DynamicLabel> {
        self.labels.iter().find(|label| label.0 == pc).map(|label| label.1)
    }

    fn stretch(&mut self, stretch: &[Instruction]) {
        let (pc, cycles) = (stretch[0].pc, stretch.len() as i32);
        if let Some(label) = self.label(pc) {
            asm!(self.code; =>label);
        }
        let out_of_time = self.detour(Detour::OutOfTime { pc, cycles });
        asm!(self.code; sub left, cycles; jb =>out_of_time);
        // Neighbours that the interpreter must run share one call.
        let mut waiting: Option<Site> = None;
        for (index, instruction) in stretch.iter().enumerate() {
            let site = Site {
                pc: instruction.pc,
                count: 1,
                ahead: (stretch.len() - index) as u32,
                slot: Slot::None,
                next_pc: Some(instruction.pc + 4),
            };
            if instruction.branch.is_none() && !Self::has_template(instruction.word) {
                waiting.get_or_insert(Site { count: 0, ..site }).count += 1;
                continue;
            }
            waiting.take().into_iter().for_each(|site| self.interpret(site));
            if let Some(branch) = instruction.branch {
                return self.branch(instruction, branch, &stretch[index + 1]);
            }
            let after = self.code.new_dynamic_label();
            self.instruction(instruction, Place { site, after });
            asm!(self.code; =>after);
        }
        waiting.into_iter().for_each(|site| self.interpret(site));
    }

    fn has_template(word: Word) -> bool {
        memory::access(word).is_some() || arithmetic::operation(word).is_some()
    }

    pub fn instruction(&mut self, instruction: &Instruction, place: Place) {
        let word = instruction.word;
        if let Some(access) = memory::access(word) {
            self.access(word, access, place);
        } else if let Some(operation) = arithmetic::operation(word) {
            self.operate(word, operation, place);
        } else {
            self.interpret(place.site);
            asm!(self.code; jmp =>place.after);
        }
    }

    fn interpret(&mut self, site: Site) {
        asm!(self.code; mov eax, self.sites.len() as i32);
        self.sites.push(site);
        self.transfer(CALL, self.routines.interpret);
        self.load_allocated();
    }

    /// Where to go, before anything has changed, to have the interpreter run the instruction.
    pub fn fallback(&mut self, place: Place) -> DynamicLabel {
        self.detour(Detour::Interpret { site: place.site, back: place.after })
    }

    pub fn detour(&mut self, detour: Detour) -> DynamicLabel {
        let label = self.code.new_dynamic_label();
        self.detours.push((label, detour));
        label
    }

    fn add_detours(&mut self) {
        for (label, detour) in std::mem::take(&mut self.detours) {
            asm!(self.code; =>label);
            match detour {
                Detour::OutOfTime { pc, cycles } => {
                    asm!(self.code; add left, cycles; mov eax, pc as i32);
                    self.transfer(JMP, self.routines.out_of_time);
                }
                Detour::Interpret { site, back } => {
                    self.interpret(site);
                    asm!(self.code; jmp =>back);
                }
                Detour::Locate { routine, located, refused } => {
                    self.transfer(CALL, routine);
                    asm!(self.code; jz =>located; jmp =>refused);
                }
            }
        }
    }

    pub fn jump_to_block(&mut self, pc: u32) {
        asm!(self.code; mov eax, pc as i32);
        self.transfer(JMP, 0);
        self.jumps.push((pc, self.origin + self.code.offset().0 as u32));
    }

    /// Jumps to or calls a routine.
    pub fn transfer(&mut self, opcode: &[u8], routine: u32) {
        self.code.extend(opcode);
        let end = self.origin + self.code.offset().0 as u32 + 4;
        self.code.push_u32(routine.wrapping_sub(end));
    }
}
