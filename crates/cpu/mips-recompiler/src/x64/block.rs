//! Compiles one block, an instruction at a time, as a template each.
//!
//! A block is a row of stretches, each ending with a branch and its delay slot. A stretch pays
//! for all its cycles first, and runs only if they fit before the deadline with room for its [`waits`].

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use sameframe_mips::r3000::{Cpu, Slot, timing};
use sameframe_mips::word::Word;

use super::Start;
use super::registers::Held;
use super::routines::Routines;
use super::runtime::Site;
use super::scan::{Kind, kind};
use super::waits;
use crate::instruction::reads;

pub(super) type Code = VecAssembler<X64Relocation>;

pub(super) const EAX: u8 = 0;
pub(super) const ECX: u8 = 1;
pub(super) const EDX: u8 = 2;
pub(super) const ESI: u8 = 6;
pub(super) const EDI: u8 = 7;

pub(super) const LOAD_REG: i32 = offset_of!(Cpu, load_reg) as i32;
pub(super) const LOAD_VALUE: i32 = offset_of!(Cpu, load_value) as i32;

/// What is known, while compiling, of the processor at the point reached.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) constants: [Option<u32>; 32],
    /// The register that `load_value` is in flight to, or 0. The processor's own `load_reg` is
    /// written only on the way out.
    pub(super) loading: usize,
    pub(super) held: Held,
    /// A guess, one bit a register, that it points into the scratchpad. It only picks the inline case.
    pub(super) in_scratchpad: u32,
    pub(super) gte_is_on: bool,
    /// Whether each [`waits::Unit`] has been waited for since it was last started.
    pub(super) is_ready: [bool; 2],
}

/// Code that is rarely run, and is put after the rest.
pub(super) enum Cold {
    OutOfTime {
        label: DynamicLabel,
        pc: u32,
        loading: usize,
        cycles: u32,
    },
    /// Looks more closely at the address in `edx`; goes `back`, or falls into the next, a step.
    Locate {
        label: DynamicLabel,
        routine: u32,
        /// What was paid for an access to RAM.
        paid: u32,
        back: DynamicLabel,
    },
    Miss {
        label: DynamicLabel,
        address: u32,
        ahead: u32,
        back: DynamicLabel,
    },
    Step {
        label: DynamicLabel,
        site: usize,
        held: Held,
        resume: DynamicLabel,
    },
}

pub(super) struct Compiler<'a> {
    pub(super) code: Code,
    /// Where in the cache the code will go.
    origin: u32,
    pub(super) routines: &'a Routines,
    /// The address of the block's first word, and what each adds if it reaches RAM.
    pub(super) start: u32,
    accesses: &'a [u32],
    /// The longest that the stretch being compiled may wait.
    margin: u32,
    /// The words after the instruction being compiled.
    pub(super) upcoming: &'a [Word],
    links: Vec<(Start, u32)>,
    pub(super) facts: Facts,
    pub(super) cold: Vec<Cold>,
    sites: &'a mut Vec<Site>,
    /// The instruction being compiled.
    pub(super) site: Site,
    /// Its way to the stepper and back, if it has asked for one.
    detour: Option<(DynamicLabel, DynamicLabel)>,
}

pub(super) struct Block {
    pub(super) code: Vec<u8>,
    /// The length of its first checks, which a direct jump can skip.
    pub(super) checks: u32,
    /// Its direct jumps: where each goes, and where in the cache it ends.
    pub(super) links: Vec<(Start, u32)>,
}

pub(super) fn compile(
    start: Start,
    words: &[Word],
    accesses: &[u32],
    in_scratchpad: u32,
    origin: u32,
    routines: &Routines,
    sites: &mut Vec<Site>,
) -> Option<Block> {
    let (loading, held) = (start.loading as usize, Held::default());
    let mut facts = Facts {
        constants: [None; 32],
        loading,
        held,
        in_scratchpad,
        gte_is_on: false,
        is_ready: [false; 2],
    };
    facts.constants[0] = Some(0);
    let mut compiler = Compiler {
        code: Code::new_with_capacity(0, 4096, 0, 0, 128, 0, 256),
        origin,
        routines,
        start: start.pc,
        accesses,
        margin: 0,
        upcoming: words,
        links: Vec::new(),
        facts,
        cold: Vec::with_capacity(64),
        sites,
        site: Site::default(),
        detour: None,
    };
    let checks = compiler.check_start(start);
    compiler.stretches(start.pc);
    compiler.cold_code();
    Some(Block { code: compiler.code.finalize().ok()?, checks, links: compiler.links })
}

impl Compiler<'_> {
    /// Emits a jump or call, given its opcode, to a routine in the cache.
    pub(super) fn transfer(&mut self, opcode: &[u8], routine: u32) {
        self.code.extend(opcode);
        let end = self.origin + self.code.offset().0 as u32 + 4;
        self.code.push_u32(routine.wrapping_sub(end));
    }

    /// Emits a jump or call to the block at `pc`, with the load now in flight.
    pub(super) fn link(&mut self, opcode: &[u8], pc: u32) {
        self.transfer(opcode, self.routines.lost);
        let start = Start { pc, loading: self.facts.loading as u32 };
        self.links.push((start, self.origin + self.code.offset().0 as u32));
    }

    /// The table may have sent a mirror's address here, or another load in flight.
    fn check_start(&mut self, start: Start) -> u32 {
        asm!(self.code; cmp edi, DWORD start.pc as i32);
        self.transfer(JNE, self.routines.lost);
        if start.loading == 0 {
            return self.code.offset().0 as u32;
        }
        asm!(self.code; cmp DWORD [cpu + LOAD_REG], start.loading as i32);
        self.transfer(JNE, self.routines.lost);
        let checks = self.code.offset().0 as u32;
        asm!(self.code; mov DWORD [cpu + LOAD_REG], 0);
        checks
    }

    /// What the instruction at `pc` adds if it reaches RAM.
    pub(super) fn access_cycles(&self, pc: u32) -> u32 {
        self.accesses[(pc - self.start) as usize / 4]
    }

    /// What its stretch pays for the instruction at `pc`.
    pub(super) fn cycles(&self, pc: u32) -> u32 {
        timing::cycles(pc) + self.access_cycles(pc)
    }

    fn stretches(&mut self, mut pc: u32) {
        let mut words = self.upcoming;
        while !words.is_empty() {
            let branch =
                words.iter().position(|&word| matches!(kind(word), Kind::Branch | Kind::Jump));
            let (stretch, rest) = words.split_at(branch.map_or(words.len(), |index| index + 2));
            let mut ahead =
                (0..stretch.len() as u32).map(|index| self.cycles(pc + 4 * index)).sum();
            self.margin = waits::longest(pc, stretch);
            let label = self.code.new_dynamic_label();
            self.cold.push(Cold::OutOfTime {
                label,
                pc,
                loading: self.facts.loading,
                cycles: ahead,
            });
            asm!(self.code; add overtime, ahead as i32; cmp overtime, -(self.margin as i32); jg =>label);

            let plain = branch.unwrap_or(stretch.len());
            for (index, &word) in stretch[..plain].iter().enumerate() {
                self.upcoming = &words[index + 1..];
                // A load that the next instruction cannot see may as well land at once.
                let lands_at_once =
                    stretch.get(index + 1).is_some_and(|&next| !reads(next, word.rt()));
                self.instruction(word, Site { pc, ahead, lands_at_once, ..Site::default() });
                (pc, ahead) = (pc + 4, ahead - self.cycles(pc));
            }
            if let [branch, slot] = stretch[plain..] {
                self.upcoming = rest;
                self.fetch(pc, ahead);
                self.branch(branch, slot, pc);
                if kind(branch) == Kind::Jump {
                    return;
                }
                pc += 8;
            }
            words = rest;
        }
        self.go_to(pc, false);
    }

    /// Compiles a delay slot, for one way that its branch went.
    pub(super) fn delay_slot(&mut self, word: Word, pc: u32, slot: Slot, target: Option<u32>) {
        self.instruction(
            word,
            Site { pc, ahead: self.cycles(pc), slot, target, ..Site::default() },
        );
    }

    fn instruction(&mut self, word: Word, site: Site) {
        self.site = Site {
            loading: self.facts.loading as u8,
            word: word.0,
            cycles: self.cycles(site.pc) as u8,
            margin: self.margin,
            ..site
        };
        self.fetch(site.pc, site.ahead);
        let guesses = self.facts.in_scratchpad;
        let compiled = match word.opcode() {
            0x00 => self.special(word),
            0x08..=0x0f => self.immediate(word),
            0x12 | 0x32 | 0x3a => self.geometry(word),
            0x20..=0x2e => self.load_or_store(word),
            _ => None,
        };
        let moved = match (word.opcode(), word.function()) {
            (0x09, _) => word.rt(),
            (0x00, 0x21 | 0x25) => word.rd(),
            _ => 0,
        };
        self.facts.in_scratchpad |= (guesses >> word.rs() & 1) << moved & !1;
        if compiled.is_none() {
            let stepper = self.stepper();
            asm!(self.code; jmp =>stepper);
            // MFC0 is the one load among them.
            self.stepped(if word.0 >> 21 == 0x200 { word.rt() } else { 0 });
        }
        if let Some((label, resume)) = self.detour.take() {
            asm!(self.code; =>resume);
            self.cold.push(Cold::Step {
                label,
                site: self.sites.len(),
                held: self.facts.held,
                resume,
            });
            self.sites.push(self.site);
        }
    }

    /// Where to jump to have the stepper run this instruction. Nothing may have been written yet.
    pub(super) fn stepper(&mut self) -> DynamicLabel {
        let code = &mut self.code;
        self.detour.get_or_insert_with(|| (code.new_dynamic_label(), code.new_dynamic_label())).0
    }

    /// Notes that the stepper landed any load in flight, and started one to `loaded`.
    fn stepped(&mut self, loaded: usize) {
        let landed = std::mem::take(&mut self.facts.loading);
        for index in [landed, loaded].into_iter().filter(|&index| index != 0) {
            self.forget(index);
        }
        self.facts.loading = if self.site.lands_at_once { 0 } else { loaded };
    }

    /// Records the load in flight in the processor, before leaving the block.
    pub(super) fn publish_load(&mut self, loading: usize) {
        if loading != 0 {
            asm!(self.code; mov DWORD [cpu + LOAD_REG], loading as i32);
        }
    }

    fn cold_code(&mut self) {
        for cold in std::mem::take(&mut self.cold) {
            match cold {
                Cold::OutOfTime { label, pc, loading, cycles } => {
                    asm!(self.code; =>label; sub overtime, cycles as i32; mov edi, pc as i32);
                    self.publish_load(loading);
                    self.transfer(JMP, self.routines.out_of_time);
                }
                Cold::Miss { label, address, ahead, back } => {
                    asm!(self.code; =>label; mov edx, address as i32; mov esi, ahead as i32);
                    self.transfer(CALL, self.routines.fill_line);
                    asm!(self.code; jmp =>back);
                }
                Cold::Locate { label, routine, paid, back } => {
                    asm!(self.code; =>label; mov esi, paid as i32);
                    self.transfer(CALL, routine);
                    asm!(self.code; jz =>back);
                }
                Cold::Step { label, site, held, resume } => {
                    asm!(self.code; =>label; mov esi, site as i32);
                    self.transfer(CALL, self.routines.step);
                    self.transfer(JZ, self.routines.stepped_out);
                    self.reload(held);
                    asm!(self.code; jmp =>resume);
                }
            }
        }
    }
}

pub(super) const JMP: &[u8] = &[0xe9];
pub(super) const CALL: &[u8] = &[0xe8];
pub(super) const JNE: &[u8] = &[0x0f, 0x85];
pub(super) const JB: &[u8] = &[0x0f, 0x82];
const JZ: &[u8] = &[0x0f, 0x84];
