//! Puts a program, its overlays or the memory of a saved state in place.

use sameframe_formats::{Content, Elf, Error, Game, Overlay, Result};
use sameframe_machine::isa::{Isa, Op, Operand};
use sameframe_machine::{Address, Unmapped};
use sameframe_mips::describe::R5900;
use sameframe_mips::r5900::Cpu;

use crate::kernel::{GP, RA, SP, landmark};
use crate::memory::{FIRST_MAPPED, Memory, RAM_SIZE, locate};

/// Where Sony's and Metrowerks' linkers put the start-up code.
const USUAL_ENTRY: Address = 0x10_0008;

/// Until start-up code asks for a stack, calls use this much below the top of memory.
const STACK_SIZE: u32 = 0x2_0000;
/// A saved state's own stacks are in use, so calls into it borrow idle kernel memory.
const STACK_BELOW_PROGRAMS: Address = 0xf_f000;

pub(crate) fn game(game: &Game, memory: &mut Memory) -> Result<Cpu> {
    let (entry, gp, stack) = match &game.content {
        Content::Elf(elf) => program(elf, memory)?,
        Content::Disc(disc) => program(&Elf::parse(&disc.read_file(&disc.boot()?.file)?)?, memory)?,
        Content::Overlay(overlay) => {
            place(memory, overlay.load_address, &overlay_image(overlay))?;
            (landmark::NO_ENTRY, None, RAM_SIZE)
        }
        Content::Ps2Memory(bytes) => {
            place(memory, 0, bytes)?;
            (landmark::NO_ENTRY, global_pointer(memory, USUAL_ENTRY), STACK_BELOW_PROGRAMS)
        }
        _ => return Err(Error::new("this is not a PlayStation 2 program")),
    };
    memory.seed((stack - STACK_SIZE) as usize..stack as usize);
    let mut cpu = Cpu::new(entry);
    cpu.set_word(GP, gp.unwrap_or(0));
    cpu.set_word(SP, stack - 16);
    cpu.set_word(RA, landmark::THREAD_END);
    Ok(cpu)
}

fn does_not_fit(start: Address, length: usize) -> impl Fn(Unmapped) -> Error {
    move |_| Error::new(format!("{length} bytes at {start:#x} do not fit in the PS2's 32 MiB"))
}

pub(crate) fn place(memory: &mut Memory, at: Address, bytes: &[u8]) -> Result<()> {
    memory.poke(at, bytes).map_err(does_not_fit(at, bytes.len()))
}

fn program(elf: &Elf, memory: &mut Memory) -> Result<(Address, Option<Address>, Address)> {
    // Metrowerks lists the room for each overlay as code with no contents. It stays unloaded.
    let loaded =
        elf.segments.iter().filter(|segment| !segment.executable || !segment.data.is_empty());
    for segment in loaded {
        let (at, size) = (segment.address, segment.memory_size as usize);
        memory.seed(locate(at, size).map_err(does_not_fit(at, size))?);
        place(memory, at, &segment.data)?;
    }
    if elf.entry < FIRST_MAPPED {
        return Err(Error::new(format!(
            "the program starts at {:#x}, inside the kernel",
            elf.entry
        )));
    }
    Ok((elf.entry, elf.gp.or_else(|| global_pointer(memory, elf.entry)), RAM_SIZE))
}

/// The constant that start-up code puts in `$gp`.
fn global_pointer(memory: &Memory, entry: Address) -> Option<Address> {
    let mut known = [None; 32];
    for word in memory.peek(entry, 0x400).ok()?.chunks(4) {
        for effect in R5900.describe(entry, word).effects {
            let value = |index: usize| match *effect.sources.get(index)? {
                Operand::Constant(value) => Some(value),
                Operand::Register(part) => *known.get(usize::from(part.id))?,
                _ => None,
            };
            let result = match (effect.op, value(0), value(1)) {
                (Op::Copy | Op::SignExtend, value, _) => value,
                (Op::Add, Some(a), Some(b)) => Some(a.wrapping_add(b)),
                (Op::Or, Some(a), Some(b)) => Some(a | b),
                _ => None,
            };
            if let Operand::Register(part) = effect.target
                && let Some(register) = known.get_mut(usize::from(part.id))
            {
                *register = result;
            }
        }
    }
    known[GP].filter(|&gp| gp != 0)
}

/// What an overlay puts at its load address: its file, then its cleared variables.
pub fn overlay_image(overlay: &Overlay) -> Vec<u8> {
    let sizes = [Overlay::HEADER_BYTES, overlay.text_size, overlay.data_size, overlay.bss_size];
    let size: usize = sizes.iter().map(|&size| size as usize).sum();
    // Files on a disc are padded to whole sectors, and the padding is not loaded.
    let mut image = overlay.bytes[..overlay.bytes.len().min(size - sizes[3] as usize)].to_vec();
    image.resize(size, 0);
    image
}

/// The functions that a game calls, in this order, after it loads an overlay.
pub fn static_constructors(overlay: &Overlay) -> Result<Vec<Address>> {
    let word = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes);
    let table = || {
        let header = overlay.bytes.as_chunks().0;
        let [start, end] = [word(header.get(6)?), word(header.get(7)?)];
        let offset = |at: Address| at.wrapping_sub(overlay.load_address) as usize;
        if start == end { Some(&[][..]) } else { overlay.bytes.get(offset(start)..offset(end)) }
    };
    let table = table().ok_or_else(|| {
        Error::new(format!("overlay {}'s table of constructors lies outside it", overlay.name))
    })?;
    Ok(table.as_chunks().0.iter().map(word).filter(|&function| function != 0).collect())
}
