//! Compiles one block, an instruction at a time, as a template each.
//!
//! A block is a row of stretches, each ending at the latest with a branch and its delay slot. A stretch
//! runs only if its cycles fit before the deadline, with room for its waits. They are paid on the way out.

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{AssemblyOffset, DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};
use sameframe_mips::r3000::{Cpu, InstructionCache, Slot, cache, timing};
use sameframe_mips::word::Word;

use super::Start;
use super::arithmetic::simple_result;
use super::fetch::{Miss, next_line};
use super::guards::{Pointer, Window};
use super::lessons::Lessons;
use super::operand::{Alu, EAX, Encode, OVERTIME, Operand, at};
use super::routines::Routines;
use super::runtime::Site;
use super::scan::{Kind, has_slot, kind};
use crate::instruction::reads;

pub(super) type Code = VecAssembler<X64Relocation>;

pub(super) const LOAD_REG: i32 = offset_of!(Cpu, load_reg) as i32;
pub(super) const LOAD_VALUE: i32 = offset_of!(Cpu, load_value) as i32;

/// What is known, while compiling, of the processor at the point reached.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) constants: [Option<u32>; 32],
    pub(super) pointers: [Pointer; 32],
    /// The register that `load_value` is in flight to, or 0. The processor's own `load_reg` is
    /// written only on the way out.
    pub(super) loading: usize,
    /// The guest register that `edx` has a copy of.
    pub(super) in_edx: Option<usize>,
    pub(super) gte_is_on: bool,
    /// The most cycles for which each [`Unit`](super::waits::Unit) can still be at work.
    pub(super) busy_for: [u32; 2],
    /// The cycles that have passed and are not yet in `overtime`.
    pub(super) unpaid: i32,
    /// The first instruction whose line has not been looked up in the cache. For code that is not
    /// cached, it is beyond them all.
    pub(super) unfetched: u32,
}

/// Code that is rarely run, and is put after the rest.
pub(super) enum Cold {
    OutOfTime {
        label: DynamicLabel,
        pc: u32,
        loading: usize,
        unpaid: i32,
    },
    Miss {
        label: DynamicLabel,
        miss: Miss,
        back: DynamicLabel,
    },
    /// Runs a command that is not in its inline case.
    Gte {
        label: DynamicLabel,
        function: usize,
        word: u32,
        back: DynamicLabel,
    },
    /// A guard has met a page with a flag.
    Flagged {
        label: DynamicLabel,
        routine: u32,
        start: Operand,
        length: i32,
        back: DynamicLabel,
        bail: DynamicLabel,
    },
    /// Leaves a call or return to the host's call stack.
    Announce {
        label: DynamicLabel,
        routine: u32,
        pc: u32,
        back: DynamicLabel,
    },
    /// Has the stepper run a site, and goes on at `resume` if there is one and all is as expected.
    Step {
        label: DynamicLabel,
        site: usize,
        resume: Option<DynamicLabel>,
    },
}

/// What a block is made from.
pub(super) struct Source<'a> {
    pub(super) start: Start,
    pub(super) words: &'a [Word],
    /// What each word adds if it reaches RAM.
    pub(super) accesses: &'a [u32],
    /// The registers at one arrival, from which to guess where they point.
    pub(super) samples: &'a [u32; 32],
    /// The cache at that arrival, from which to guess which lines will miss.
    pub(super) cache: &'a InstructionCache,
    pub(super) lessons: &'a Lessons,
}

pub(super) struct Compiler<'a> {
    pub(super) code: Code,
    /// Where in the cache the code will go.
    origin: u32,
    pub(super) routines: &'a Routines,
    pub(super) lessons: &'a Lessons,
    pub(super) cache: &'a InstructionCache,
    /// The address of the block's first word.
    pub(super) start: u32,
    accesses: &'a [u32],
    /// The words after the instruction being compiled.
    pub(super) upcoming: &'a [Word],
    /// The next of them, if nothing will be emitted between the two.
    next: Option<Word>,
    links: Vec<(Start, u32)>,
    pub(super) facts: Facts,
    /// A guest register that was stored from `eax`, and where that instruction ends.
    pub(super) just_stored: Option<(usize, AssemblyOffset)>,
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
    Source { start, words, accesses, samples, cache, lessons }: Source,
    origin: u32,
    routines: &Routines,
    sites: &mut Vec<Site>,
) -> Option<Block> {
    let mut facts = Facts {
        constants: [None; 32],
        pointers: samples.map(Pointer::like),
        loading: start.loading as usize,
        in_edx: None,
        gte_is_on: false,
        busy_for: [u32::MAX; 2],
        unpaid: 0,
        unfetched: if cache::is_cached(start.pc) { start.pc } else { u32::MAX },
    };
    facts.constants[0] = Some(0);
    let mut compiler = Compiler {
        code: Code::new_with_capacity(0, 4096, 0, 0, 128, 0, 256),
        origin,
        routines,
        lessons,
        cache,
        start: start.pc,
        accesses,
        next: None,
        upcoming: words,
        links: Vec::new(),
        facts,
        just_stored: None,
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
        asm!(self.code; cmp ecx, DWORD start.pc as i32);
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

    /// The most that the instruction at `pc` takes in generated code, waits apart.
    pub(super) fn cycles(&self, pc: u32) -> u32 {
        timing::cycles(pc) + self.access_cycles(pc)
    }

    /// Counts an instruction's cycles, to be paid later.
    pub(super) fn spend(&mut self, cycles: u32) {
        self.facts.unpaid += cycles as i32;
        // An access that turns out not to be to RAM takes less, but never less than one cycle.
        self.facts.busy_for = self.facts.busy_for.map(|left| left.saturating_sub(1));
    }

    /// Brings `overtime` up to the start of the instruction, and `ahead` cycles on. It keeps the flags.
    pub(super) fn pay(&mut self, ahead: u32) {
        let cycles = std::mem::replace(&mut self.facts.unpaid, -(ahead as i32)) + ahead as i32;
        if cycles != 0 {
            self.code.load_address(8, OVERTIME, at(OVERTIME, cycles));
        }
    }

    fn stretches(&mut self, mut pc: u32) {
        let mut words = self.upcoming;
        while !words.is_empty() {
            let (length, mut longest) = self.measure_stretch(pc, words);
            let (stretch, rest) = words.split_at(length);
            let branch = stretch.iter().position(|&word| has_slot(word));
            self.check_time(pc, longest);

            let plain = branch.unwrap_or(stretch.len());
            for (index, &word) in stretch[..plain].iter().enumerate() {
                self.upcoming = &words[index + 1..];
                // A load that the next instruction cannot see may as well land at once.
                let lands_at_once =
                    stretch.get(index + 1).is_some_and(|&next| !reads(next, word.rt()));
                longest -= self.cycles(pc);
                self.next = stretch[..plain].get(index + 1).copied();
                let site = Site { pc, longest_rest: longest, lands_at_once, ..Site::default() };
                self.instruction(word, site);
                pc += 4;
            }
            if let [branch, slot] = stretch[plain..] {
                self.upcoming = rest;
                self.branch(branch, slot, pc);
                if kind(branch) == Kind::Jump {
                    return;
                }
                pc += 8;
            }
            self.fetch_through(pc - 4);
            words = rest;
        }
        self.go_to(pc, false);
    }

    /// Leaves at `pc` unless there is time for `cycles` more.
    fn check_time(&mut self, pc: u32, cycles: u32) {
        let (label, Facts { loading, unpaid, .. }) = (self.code.new_dynamic_label(), self.facts);
        self.cold.push(Cold::OutOfTime { label, pc, loading, unpaid });
        let latest = -(unpaid + cycles as i32);
        self.code.alu_constant(8, Alu::Cmp, Operand::Register(OVERTIME), latest);
        asm!(self.code; jg =>label);
    }

    /// Compiles a delay slot, for one way that its branch went.
    pub(super) fn delay_slot(&mut self, word: Word, pc: u32, slot: Slot, target: Option<u32>) {
        self.instruction(word, Site { pc, slot, target, ..Site::default() });
    }

    fn instruction(&mut self, word: Word, site: Site) {
        let (loading, cycles) = (self.facts.loading as u8, self.cycles(site.pc));
        self.site = Site { loading, word: word.0, cycles, ..site };
        let compiled = match word.opcode() {
            0x00 => self.special(word),
            0x08..=0x0f => {
                self.immediate(word);
                Some(())
            }
            0x12 | 0x32 | 0x3a => self.geometry(word),
            0x20..=0x2e => self.load_or_store(word),
            _ => None,
        };
        if compiled.is_none() {
            let stepper = self.stepper();
            asm!(self.code; jmp =>stepper);
            // MFC0 is the one load among them.
            self.stepped(if word.0 >> 21 == 0x200 { word.rt() } else { 0 });
        }
        if let Some((_, resume)) = self.detour.take() {
            asm!(self.code; =>resume);
            (self.just_stored, self.facts.in_edx) = (None, None);
        }
        self.spend(self.site.cycles);
    }

    /// A new way to the stepper, for the instruction being compiled, of which nothing may have been written yet.
    fn add_site(&mut self, guard: Option<Window>, resume: Option<DynamicLabel>) -> DynamicLabel {
        let (label, Facts { unpaid, unfetched, .. }) = (self.code.new_dynamic_label(), self.facts);
        self.cold.push(Cold::Step { label, site: self.sites.len(), resume });
        self.sites.push(Site { unpaid, unfetched, guard, resumes: resume.is_some(), ..self.site });
        label
    }

    /// Where to jump to have the stepper run this instruction, and the block go on after it.
    pub(super) fn stepper(&mut self) -> DynamicLabel {
        if let Some((label, _)) = self.detour {
            return label;
        }
        let resume = self.code.new_dynamic_label();
        let label = self.add_site(None, Some(resume));
        self.detour = Some((label, resume));
        label
    }

    /// Where to jump to have the stepper run this instruction, and the block end.
    pub(super) fn bail(&mut self) -> DynamicLabel {
        self.add_site(None, None)
    }

    pub(super) fn bail_from_guard(&mut self, expected: Window) -> DynamicLabel {
        self.add_site(Some(expected), None)
    }

    /// The next instruction, if it is sure to run straight after this one and to overwrite a register.
    pub(super) fn next_if_it_overwrites(&self, index: usize) -> Option<Word> {
        let is_adjacent = self.detour.is_none() && self.facts.loading == 0;
        self.next.filter(|&next| is_adjacent && simple_result(next) == Some(index))
    }

    /// Notes that the stepper landed any load in flight, and started one to `loaded`.
    fn stepped(&mut self, loaded: usize) {
        let landed = std::mem::take(&mut self.facts.loading);
        for index in [landed, loaded].into_iter().filter(|&index| index != 0) {
            self.forget(index);
        }
        self.facts.loading = if self.site.lands_at_once { 0 } else { loaded };
        self.facts.unfetched = self.facts.unfetched.max(next_line(self.site.pc));
    }

    /// Records the load in flight in the processor, before leaving the block.
    pub(super) fn publish_load(&mut self, loading: usize) {
        if loading != 0 {
            asm!(self.code; mov DWORD [cpu + LOAD_REG], loading as i32);
        }
    }

    /// Misses in the cache are the least rare, so they stay nearest.
    fn cold_code(&mut self) {
        let mut all = std::mem::take(&mut self.cold);
        all.sort_by_key(|cold| !matches!(cold, Cold::Miss { .. }));
        for cold in all {
            match cold {
                Cold::OutOfTime { label, pc, loading, unpaid } => {
                    asm!(self.code; =>label);
                    (self.facts.loading, self.facts.unpaid) = (loading, unpaid);
                    self.prepare_to_leave(Some(pc));
                    self.transfer(JMP, self.routines.out_of_time);
                }
                Cold::Gte { label, function, word, back } => {
                    asm!(self.code; =>label);
                    self.call_gte(function, word);
                    asm!(self.code; jmp =>back);
                }
                Cold::Miss { label, miss, back } => {
                    asm!(self.code; =>label);
                    self.refill(miss);
                    asm!(self.code; jmp =>back);
                }
                Cold::Flagged { label, routine, start, length, back, bail } => {
                    asm!(self.code; =>label; mov ecx, length);
                    self.code.load_address(4, EAX, start);
                    self.transfer(CALL, routine);
                    asm!(self.code; jz =>back; jmp =>bail);
                }
                Cold::Announce { label, routine, pc, back } => {
                    asm!(self.code; =>label; mov edx, pc as i32);
                    self.transfer(CALL, routine);
                    asm!(self.code; jmp =>back);
                }
                Cold::Step { label, site, resume } => {
                    asm!(self.code; =>label; mov ecx, site as i32);
                    self.transfer(CALL, self.routines.step);
                    if let Some(resume) = resume {
                        asm!(self.code; jnz =>resume);
                    }
                    self.transfer(JMP, self.routines.stepped_out);
                }
            }
        }
    }
}

pub(super) const JMP: &[u8] = &[0xe9];
pub(super) const CALL: &[u8] = &[0xe8];
pub(super) const JNE: &[u8] = &[0x0f, 0x85];
pub(super) const JB: &[u8] = &[0x0f, 0x82];
