//! Reads a block: where it ends, which instructions get code of their own, and which of the flags
//! that they set are ever read.

use sameframe_m68000::ADDRESS_MASK;
use sameframe_m68000::decode::{Binary, Bit, Extended, Mode, Operation, Shift, Size, Unary};
use sameframe_m68000::parse::{Argument, Parsed, parse};

use super::flags::{ALL, CV, N, NZVC, X, Z};
use crate::{Bank, FIRST_RAM_MIRROR, Host, RAM_BYTES};

const MAX_INSTRUCTIONS: usize = 48;
/// Time is checked before each run of this many instructions.
pub(super) const STRETCH: usize = 12;
/// The queue holds this much of what follows an instruction, so that is part of its source.
const PREFETCH_BYTES: usize = 4;

/// Where the two banks show.
#[derive(Clone, Copy)]
pub(super) struct Map {
    pub rom_end: u32,
}

impl Map {
    /// The bank and offset of `length` bytes, if they lie in a row.
    #[inline]
    pub fn locate(self, address: u32, length: usize) -> Option<(Bank, usize)> {
        let (bank, offset, end) = match address & ADDRESS_MASK {
            FIRST_RAM_MIRROR.. => (Bank::Ram, address as usize % RAM_BYTES, RAM_BYTES),
            address => (Bank::Rom, address as usize, self.rom_end as usize),
        };
        (offset + length <= end).then_some((bank, offset))
    }

    /// The same for an address that the queue can be filled from.
    #[inline]
    pub fn locate_code(self, pc: u32) -> Option<(Bank, usize)> {
        self.locate(pc, PREFETCH_BYTES).filter(|_| pc.is_multiple_of(2))
    }
}

pub(super) struct Instruction {
    pub parsed: Parsed,
    /// The queue as it begins.
    pub words: [u16; 2],
    /// Otherwise the interpreter always runs it.
    pub is_compiled: bool,
    /// The flags that may be read after it.
    pub live: u8,
    /// It is a branch that closes a loop in which nothing need change.
    pub may_wait: bool,
}

impl Instruction {
    pub fn next(&self) -> u32 {
        self.parsed.address.wrapping_add(self.parsed.length.into())
    }

    /// Whether the instruction after it in memory never follows directly.
    pub fn ends_block(&self) -> bool {
        use Operation::*;
        matches!(self.parsed.operation, Bcc(0) | Bsr | Jmp | Jsr | Rts | Rtr | Rte | Trap | Stop)
    }
}

pub(super) struct Block {
    pub instructions: Vec<Instruction>,
    pub map: Map,
    pub source_bytes: usize,
    /// The end of the last bytes of ROM that it holds or jumps to.
    pub rom_needed: u32,
}

/// The two words at an offset.
#[inline]
pub(super) fn queue_at(memory: &[u8], offset: usize) -> [u16; 2] {
    let bytes = &memory[offset..offset + PREFETCH_BYTES];
    [u16::from_be_bytes([bytes[0], bytes[1]]), u16::from_be_bytes([bytes[2], bytes[3]])]
}

/// `None` if not even one instruction can be had.
pub(super) fn block<H: Host>(start: u32, map: Map, host: &mut H) -> Option<Block> {
    let (bank, first) = map.locate_code(start)?;
    let mut instructions: Vec<Instruction> = Vec::new();
    let mut length = 0;
    while instructions.len() < MAX_INSTRUCTIONS
        && !instructions.last().is_some_and(Instruction::ends_block)
    {
        let pc = start.wrapping_add(length as u32);
        if host.stops_at(pc) {
            break;
        }
        let memory = host.memory(bank).bytes();
        let Some(parsed) = parse(pc, &memory[first + length..]) else { break };
        let end = length + usize::from(parsed.length);
        if map.locate(start, end + PREFETCH_BYTES).is_none() {
            break;
        }
        let may_wait = closes_wait_loop(&parsed, &instructions);
        let (words, is_compiled) = (queue_at(memory, first + length), is_compiled(&parsed, map));
        instructions.push(Instruction { parsed, words, is_compiled, live: ALL, may_wait });
        length = end;
    }
    let end = instructions.last()?.next();
    let targets = instructions.iter().filter_map(|each| fixed_target(&each.parsed));
    let rom_needed = (targets.chain([end]).filter_map(|pc| map.locate_code(pc)))
        .filter(|&(bank, _)| bank == Bank::Rom)
        .fold(0, |most, (_, offset)| most.max(offset + PREFETCH_BYTES));
    find_live_flags(&mut instructions);
    let source_bytes = length + PREFETCH_BYTES;
    Some(Block { instructions, map, source_bytes, rom_needed: rom_needed as u32 })
}

pub(super) fn is_fixed(mode: Mode) -> bool {
    matches!(mode, Mode::AbsoluteWord | Mode::AbsoluteLong | Mode::PcDisplaced)
}

pub(super) fn is_memory(mode: Mode) -> bool {
    use Mode::*;
    is_fixed(mode)
        || matches!(
            mode,
            Indirect(_)
                | PostIncrement(_)
                | PreDecrement(_)
                | Displaced(_)
                | Indexed(_)
                | PcIndexed
        )
}

/// Where a jump, branch or call leads, if that is known.
pub(super) fn fixed_target(parsed: &Parsed) -> Option<u32> {
    let Argument { mode, value, .. } = parsed.target;
    let is_jump = matches!(parsed.operation, Operation::Jmp | Operation::Jsr);
    (matches!(mode, Mode::Relative(_)) || is_jump && is_fixed(mode)).then_some(value)
}

fn is_compiled(parsed: &Parsed, map: Map) -> bool {
    use Operation::*;
    let (source, target) = (parsed.source.mode, parsed.target.mode);
    if let Some(to) = fixed_target(parsed) {
        // JSR fetches before it pushes, and in RAM the push could change what it fetched.
        let is_plain = |(bank, _)| bank == Bank::Rom || parsed.operation != Jsr;
        return map.locate_code(to).is_some_and(is_plain);
    }
    let is_device =
        |argument: &Argument| is_fixed(argument.mode) && map.locate(argument.value, 1).is_none();
    let is_register = |mode| matches!(mode, Mode::Data(_));
    match (parsed.operation, source, target) {
        (Lea, ..) => true,
        _ if [parsed.source, parsed.target].iter().any(is_device) => false,
        (Move, Mode::Sr, other) | (Move, other, Mode::Ccr) => is_register(other),
        (_, Mode::Usp, _) | (_, _, Mode::Usp | Mode::Sr | Mode::Ccr | Mode::Immediate) => {
            parsed.operation == Link && source != Mode::Address(7)
        }
        (Move, Mode::PostIncrement(moved) | Mode::PreDecrement(moved), _) => {
            parsed.target.index.is_none_or(|index| index.id != 8 + moved)
        }
        (Unary(unary), ..) => !matches!(unary, self::Unary::Negx | self::Unary::Nbcd),
        (Extended(self::Extended::Addx | self::Extended::Subx), ..) => is_register(target),
        (Shift(_), Mode::Quick(_), _) => true,
        (Shift(shift), Mode::Data(_), _) => !rotates(shift),
        (Move | Movem | Pea | Exg | Swap | Ext | Unlk | Binary(_) | Bit(_) | Tst, ..) => true,
        (Mulu | Muls | Scc(_) | Jmp | Jsr | Rts | Nop, ..) => true,
        _ => false,
    }
}

pub(super) fn rotates(shift: Shift) -> bool {
    matches!(shift, Shift::Rol | Shift::Ror | Shift::Roxl | Shift::Roxr)
}

/// The flags that a compiled instruction reads, and those that it always writes. Whatever can
/// leave the block reads them all.
fn flag_effects(parsed: &Parsed) -> (u8, u8) {
    use Operation::*;
    let (source, target) = (parsed.source.mode, parsed.target.mode);
    let is_to_address = matches!(target, Mode::Address(_));
    let (reads, writes) = match parsed.operation {
        Move if source == Mode::Sr => (ALL, 0),
        Move if target == Mode::Ccr => (0, ALL),
        Binary(self::Binary::Cmp) => (0, NZVC),
        Move | Binary(_) if is_to_address => (0, 0),
        Binary(self::Binary::Add | self::Binary::Sub) | Unary(self::Unary::Neg) => (0, ALL),
        Move | Binary(_) | Unary(_) | Tst | Swap | Ext | Mulu | Muls => (0, NZVC),
        Extended(_) => (X | Z, ALL),
        Shift(self::Shift::Roxl | self::Shift::Roxr) => (X, ALL),
        // A count of zero leaves X alone.
        Shift(shift) => {
            (0, if rotates(shift) || matches!(source, Mode::Data(_)) { NZVC } else { ALL })
        }
        Bit(_) => (0, Z),
        Lea | Exg | Nop => return (0, 0),
        Scc(_) => (N | Z | CV, 0),
        _ => (ALL, 0),
    };
    // An access can end the run after its instruction. An odd address pushes the flags from before.
    let at_risk = |argument: Argument| match argument.mode {
        mode if !is_memory(mode) => 0,
        _ if parsed.size == Size::Byte => ALL & !writes,
        mode if is_fixed(mode) && argument.value.is_multiple_of(2) => ALL & !writes,
        _ => ALL,
    };
    (reads | at_risk(parsed.source) | at_risk(parsed.target), writes)
}

fn find_live_flags(instructions: &mut [Instruction]) {
    let mut live = ALL;
    for (index, instruction) in instructions.iter_mut().enumerate().rev() {
        instruction.live = live;
        let (reads, writes) = flag_effects(&instruction.parsed);
        let may_leave = !instruction.is_compiled || index.is_multiple_of(STRETCH);
        live = if may_leave { ALL } else { reads | live & !writes };
    }
}

fn closes_wait_loop(branch: &Parsed, before: &[Instruction]) -> bool {
    let changes_nothing = |parsed: &Parsed| {
        let steps = |mode| matches!(mode, Mode::PostIncrement(_) | Mode::PreDecrement(_));
        let is_steady = match parsed.operation {
            Operation::Move | Operation::Binary(Binary::And | Binary::Or) => {
                !is_memory(parsed.target.mode)
            }
            Operation::Binary(Binary::Cmp) | Operation::Bit(Bit::Btst) => true,
            Operation::Tst | Operation::Bcc(_) | Operation::Nop | Operation::Lea => true,
            _ => false,
        };
        is_steady && !steps(parsed.source.mode) && !steps(parsed.target.mode)
    };
    let lap = before.iter().rev().map(|instruction| &instruction.parsed);
    matches!(branch.operation, Operation::Bcc(_))
        && ([branch].into_iter().chain(lap))
            .take_while(|parsed| changes_nothing(parsed))
            .any(|parsed| parsed.address == branch.target.value)
}
