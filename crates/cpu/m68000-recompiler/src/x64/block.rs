//! Compiles a block: its instructions in turn, its checks of the time, and its ways out.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, VecAssembler};
use sameframe_m68000::decode::{Mode, Operation};
use sameframe_m68000::{A0, Cpu};

use super::routines::{Reason, Routines};
use super::runtime::{Edge, Notes, Site};
use super::scan::{Block, Instruction, Map, STRETCH};
use crate::Bank;

pub(super) type Code = VecAssembler<X64Relocation>;

/// Cycles above a 16-bit count of instructions, so that one addition serves for both. The `time`
/// register is such a sum, with its cycles counted from the end of the slice.
pub(super) type Cost = i32;
pub(super) const CYCLE: Cost = 1 << 16;
/// So few that the count of instructions cannot overflow.
pub(super) const MAX_SLICE_CYCLES: u64 = 1 << 17;

#[inline]
pub(super) fn time(now: u64, until: u64) -> i64 {
    now.wrapping_sub(until) as i64 * i64::from(CYCLE)
}

/// The cycles and the instructions.
#[inline]
pub(super) fn split(time: i64) -> (i64, u64) {
    (time >> 16, (time as u16).into())
}

pub(super) const EAX: u8 = 0;
pub(super) const EDX: u8 = 2;

/// The host register that holds a data register.
pub(super) fn data_register(number: u8) -> u8 {
    8 + number
}

/// Where an address register is in the CPU.
pub(super) fn address_register(number: u8) -> i32 {
    in_cpu!(registers) + 4 * (A0 as i32 + i32::from(number))
}

/// An operand that is at hand. Whatever lies above its size is rubbish.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Register(u8),
    Constant(i32),
}

/// The first bytes of the host's jumps that have a 32-bit displacement.
pub(super) const JMP: &[u8] = &[0xE9];
pub(super) const CALL: &[u8] = &[0xE8];
pub(super) const JL: &[u8] = &[0x0F, 0x8C];
const JGE: &[u8] = &[0x0F, 0x8D];

pub(super) struct Setting<'a> {
    /// Where the code will be in the cache.
    pub origin: u32,
    pub routines: &'a Routines,
    pub checks_reads: bool,
}

/// The destination and the end of each jump to a block.
type Jumps = Vec<(u32, u32)>;
type ColdCode<'a> = Box<dyn FnOnce(&mut Compiler<'a>) + 'a>;

pub(super) struct Compiler<'a> {
    pub code: Code,
    pub setting: Setting<'a>,
    pub map: Map,
    pub instruction: &'a Instruction,
    notes: &'a mut Notes,
    jumps: Jumps,
    /// What is seldom run goes after the block.
    cold: Vec<ColdCode<'a>>,
    /// Not yet added to `time`.
    pub owed: Cost,
    /// The instruction's cycles, and the most that it may add to `time` besides.
    pub cycles: i32,
    pub more_cycles: i32,
    /// Where the instruction goes to have the interpreter run it instead.
    bail: Option<DynamicLabel>,
    /// The steps of `(An)+` and `-(An)`, which wait until the instruction cannot bail out.
    pub steps: Vec<(u8, i32)>,
    /// The flags that the host's own are equal to.
    pub host_flags: u8,
    /// The stored C and V are known to be clear.
    pub cv_is_clear: bool,
    /// The address registers that probably point into ROM.
    pub points_to_rom: [bool; 8],
}

pub(super) fn compile(
    block: &Block,
    cpu: &Cpu,
    setting: Setting,
    notes: &mut Notes,
) -> Option<(Vec<u8>, Jumps)> {
    let is_rom = |address| matches!(block.map.locate(address, 1), Some((Bank::Rom, _)));
    let mut compiler = Compiler {
        code: Code::new(0),
        setting,
        map: block.map,
        instruction: block.instructions.first()?,
        notes,
        jumps: Vec::new(),
        cold: Vec::new(),
        owed: 0,
        cycles: 0,
        more_cycles: 0,
        bail: None,
        steps: Vec::new(),
        host_flags: 0,
        cv_is_clear: false,
        points_to_rom: std::array::from_fn(|number| is_rom(cpu.registers[A0 + number])),
    };
    let stretches = block.instructions.chunks(STRETCH).enumerate();
    let checks: Vec<_> =
        stretches.map(|(index, each)| compiler.stretch(each, index == 0)).collect();
    compiler.end();
    while let Some(cold) = compiler.cold.pop() {
        cold(&mut compiler);
    }
    let mut code = compiler.code.finalize().ok()?;
    for (end, limit) in checks {
        code[end - size_of::<Cost>()..end].copy_from_slice(&limit.to_le_bytes());
    }
    Some((code, compiler.jumps))
}

impl<'a> Compiler<'a> {
    /// Gives the end of the stretch's comparison of the time, and the constant that belongs there.
    fn stretch(&mut self, instructions: &'a [Instruction], is_first: bool) -> (usize, Cost) {
        asm!(self.code; cmp time, DWORD i32::MIN);
        let (check, owed) = (self.code.offset().0, self.owed);
        if is_first {
            self.jump_out(JGE, Reason::OutOfTime);
        } else {
            let edge = self.edge(Some(self.instruction.next()));
            let late = self.cold(move |compiler| {
                asm!(compiler.code; add time, owed; mov eax, edge);
                compiler.jump_out(JMP, Reason::OutOfTime);
            });
            asm!(self.code; jge =>late);
        }
        self.host_flags = 0;
        let (first_site, mut longest) = (self.notes.sites.len(), 0);
        for instruction in instructions {
            self.instruction = instruction;
            let site = self.whole_instruction();
            longest += (self.cycles + self.more_cycles) * CYCLE;
            self.notes.sites.extend(site.map(|site| Site { rest: -longest, ..site }));
        }
        self.notes.sites[first_site..].iter_mut().for_each(|site| site.rest += longest);
        // The count of instructions in `owed` and `time` adds up to less than a cycle.
        (check, -(owed + longest))
    }

    /// Gives its site, if the interpreter may be asked to run it.
    fn whole_instruction(&mut self) -> Option<Site> {
        let (instruction, owed) = (self.instruction, self.owed);
        let number = self.notes.sites.len() as i32;
        let step = move |compiler: &mut Self, resume| {
            asm!(compiler.code; mov eax, number; lea rcx, [=>resume]);
            compiler.jump_out(JMP, Reason::Step);
        };
        (self.cycles, self.more_cycles) = (0, 0);
        if instruction.is_compiled {
            // Each word is fetched in a bus cycle.
            self.cycles = 2 * i32::from(instruction.parsed.length);
            self.operation();
            self.owed += self.cycles * CYCLE + 1;
            let (bail, resume) = (self.bail.take()?, self.code.new_dynamic_label());
            asm!(self.code; =>resume);
            self.cold(move |compiler| {
                asm!(compiler.code; =>bail);
                step(compiler, resume);
            });
        } else {
            let resume = self.code.new_dynamic_label();
            step(self, resume);
            asm!(self.code; =>resume);
            (self.host_flags, self.cv_is_clear) = (super::flags::NZVC, false);
        }
        Some(Site {
            pc: instruction.parsed.address,
            words: instruction.words,
            next: (!instruction.ends_block()).then(|| instruction.next()),
            owed: [owed, self.owed],
            rest: 0,
        })
    }

    fn operation(&mut self) {
        let parsed = &self.instruction.parsed;
        let host_flags = std::mem::take(&mut self.host_flags);
        match parsed.operation {
            Operation::Move if parsed.source.mode == Mode::Sr => self.move_from_sr(),
            Operation::Move if parsed.target.mode == Mode::Ccr => self.move_to_ccr(),
            Operation::Move => self.move_value(),
            Operation::Movem if parsed.source.mode == Mode::RegisterList => self.movem_store(),
            Operation::Movem => self.movem_load(),
            Operation::Lea => self.lea(),
            Operation::Pea => self.pea(),
            Operation::Exg => self.exg(),
            Operation::Link => self.link(),
            Operation::Unlk => self.unlk(),
            Operation::Swap => self.swap(),
            Operation::Ext => self.ext(),
            Operation::Binary(binary) => self.binary(binary),
            Operation::Unary(unary) => self.unary(unary),
            Operation::Extended(extended) => self.extended(extended),
            Operation::Tst => self.tst(),
            Operation::Mulu | Operation::Muls => self.multiply(parsed.operation == Operation::Muls),
            Operation::Shift(shift) => self.shift(shift),
            Operation::Bit(bit) => self.bit(bit),
            Operation::Scc(condition) => self.scc(condition),
            Operation::Bcc(condition) => self.bcc(condition, host_flags),
            Operation::Dbcc(condition) => self.dbcc(condition, host_flags),
            Operation::Bsr | Operation::Jsr => self.call(),
            Operation::Jmp => self.jmp(),
            Operation::Rts => self.rts(),
            Operation::Nop => {}
            _ => unreachable!("the scan leaves {} to the interpreter", parsed.mnemonic),
        }
    }

    fn end(&mut self) {
        if !self.instruction.ends_block() {
            let next = self.instruction.next();
            let edge = self.edge(Some(next));
            asm!(self.code; add time, self.owed; mov eax, edge);
            self.jump_to_block(JMP, next);
        }
    }

    /// Where to go, before anything has been changed, to have the interpreter run the instruction.
    pub fn bail(&mut self) -> DynamicLabel {
        *self.bail.get_or_insert_with(|| self.code.new_dynamic_label())
    }

    /// Puts code after the block, and gives its label. It must not use [`Compiler::bail`].
    pub fn cold(&mut self, code: impl FnOnce(&mut Self) + 'a) -> DynamicLabel {
        let label = self.code.new_dynamic_label();
        self.cold.push(Box::new(move |compiler| {
            asm!(compiler.code; =>label);
            code(compiler);
        }));
        label
    }

    /// The number of a new edge from the instruction.
    pub fn edge(&mut self, to: Option<u32>) -> i32 {
        let (from, opcode) = (self.instruction.parsed.address, self.instruction.words[0]);
        self.notes.edges.push(Edge { from, opcode, to });
        self.notes.edges.len() as i32 - 1
    }

    /// Adds to `time` all that is owed if the instruction takes `cycles`. The host's flags stay.
    pub fn pay(&mut self, cycles: i32) {
        let cost = cycles * CYCLE + 1;
        asm!(self.code; lea time, [time + self.owed + cost]);
        self.owed = -cost;
    }

    /// Adds twice a register's value, which is at most `most`, to the cycles. It changes the register.
    pub fn add_cycle_pairs(&mut self, register: u8, most: i32) {
        asm!(self.code; imul Rd(register), Rd(register), 2 * CYCLE; add time, Rq(register));
        self.more_cycles += 2 * most;
    }

    pub fn jump_to_block(&mut self, opcode: &[u8], pc: u32) {
        let end = self.jump(opcode, 0);
        self.jumps.push((pc, end));
    }

    pub fn jump_out(&mut self, opcode: &[u8], reason: Reason) {
        self.jump(opcode, self.setting.routines.out[reason as usize]);
    }

    /// Both `to` and the result, which is the jump's end, are offsets into the cache.
    fn jump(&mut self, opcode: &[u8], to: u32) -> u32 {
        self.code.extend(opcode);
        let end = self.setting.origin + (self.code.offset().0 + size_of::<u32>()) as u32;
        self.code.push_u32(to.wrapping_sub(end));
        end
    }
}
