//! A game's bytes at the addresses where its CPU sees them.

use std::ops::Range;
use std::sync::Arc;

use sameframe_formats::{Boot, Content, Elf, Error, Game, Overlay, PsExe};
use sameframe_m68000::M68000;
use sameframe_machine::isa::{Architecture, Instruction, Isa, IsaKind};
use sameframe_machine::{Address, Machine, Model, RegionKind};
use sameframe_mips::describe::{R3000, R5900};

use crate::idioms::{self, Idioms};

/// The Mega Drive maps this much of a cartridge; the rest needs a mapper.
const CARTRIDGE_BYTES: usize = 4 << 20;
/// The 68000's vector table and the cartridge header.
const HEADER_BYTES: Address = 0x200;
/// From the reset vector to the last `TRAP`.
const VECTORS: Range<Address> = 1..48;

#[derive(Clone)]
struct Segment {
    address: Address,
    bytes: Arc<[u8]>,
    /// The bytes in all earlier segments.
    offset: usize,
}

/// Bytes at addresses, with the instruction set that they are for. Cloning is cheap.
#[derive(Clone)]
pub struct Program {
    isa: &'static dyn Isa,
    cpu: &'static Architecture,
    segments: Vec<Segment>,
    code: Vec<Range<Address>>,
    /// Where execution is known to begin.
    pub entries: Vec<Address>,
    /// The value of the global pointer, if the file gives it.
    pub global_pointer: Option<Address>,
}

impl Program {
    /// A program with no bytes yet.
    pub fn new(isa: &'static dyn Isa) -> Self {
        Self {
            isa,
            cpu: isa.architecture(),
            segments: Vec::new(),
            code: Vec::new(),
            entries: Vec::new(),
            global_pointer: None,
        }
    }

    /// Adds bytes, any of which may be code.
    pub fn add_code(&mut self, address: Address, bytes: impl Into<Arc<[u8]>>) {
        let span = self.add_data(address, bytes.into());
        self.code.push(span);
    }

    fn add_data(&mut self, address: Address, mut bytes: Arc<[u8]>) -> Range<Address> {
        // Staying clear of the top lets every sum of an address and a length fit.
        let room = (Address::MAX - 0xFF).saturating_sub(address) as usize;
        if bytes.len() > room {
            bytes = bytes[..room].into();
        }
        let span = address..address + bytes.len() as u32;
        self.segments.push(Segment { address, bytes, offset: self.size().next_multiple_of(4) });
        span
    }

    /// A Mega Drive cartridge, entered at each of its vectors.
    pub fn from_cartridge(rom: &[u8]) -> Self {
        let mut program = Self::new(&M68000);
        let span = program.add_data(0, rom[..rom.len().min(CARTRIDGE_BYTES)].into());
        // Small programs do without a header, and start their code straight after the vectors.
        let reset = program.read(4, 4).unwrap_or(HEADER_BYTES);
        program.code.push(reset.clamp(8, HEADER_BYTES)..span.end);
        program.entries = VECTORS.filter_map(|vector| program.read(4 * vector, 4)).collect();
        program
    }

    /// What a game holds before it runs. For a disc, that is the executable that it boots.
    pub fn from_game(game: &Game) -> Result<Self, Error> {
        Ok(match &game.content {
            Content::MegaDrive(rom) => Self::from_cartridge(&rom.bytes),
            Content::PsExe(exe) => Self::from_ps_exe(exe),
            Content::Elf(elf) => Self::from_elf(elf, game)?,
            Content::Overlay(overlay) => {
                let mut program = Self::new(&R5900);
                let span = program.add_data(overlay.load_address, overlay.bytes.clone());
                let text = span.start.saturating_add(Overlay::HEADER_BYTES);
                program.code.push(text..text.saturating_add(overlay.text_size).min(span.end));
                program
            }
            Content::Ps2Memory(memory) => {
                let mut program = Self::new(&R5900);
                program.add_code(0, memory.clone());
                program
            }
            Content::Other => return Err(for_another_console(game)),
            Content::Disc(disc) => {
                let Boot { path, file, .. } = disc.boot()?;
                match Game::from_bytes(&path, disc.read_file(&file)?)?.content {
                    Content::PsExe(exe) => Self::from_ps_exe(&exe),
                    Content::Elf(elf) => Self::from_elf(&elf, game)?,
                    _ => {
                        return Err(
                            Error::new(format!("{path} is not an executable")).in_file(game.path())
                        );
                    }
                }
            }
        })
    }

    fn from_ps_exe(exe: &PsExe) -> Self {
        let mut program = Self::new(&R3000);
        program.add_code(exe.load_address, exe.text.clone());
        program.entries.push(exe.entry);
        program.global_pointer = (exe.gp != 0).then_some(exe.gp);
        program
    }

    fn from_elf(elf: &Elf, game: &Game) -> Result<Self, Error> {
        let mut program = Self::new(match elf.console.description().model {
            Some(Model::MegaDrive) => &M68000,
            Some(Model::PlayStation) => &R3000,
            Some(Model::PlayStation2) => &R5900,
            None => return Err(for_another_console(game)),
        });
        for segment in &elf.segments {
            let span = program.add_data(segment.address, segment.data.clone());
            if elf.code.is_empty() && segment.executable {
                program.code.push(span);
            }
        }
        program.code.extend(elf.code.iter().cloned());
        program.entries.push(elf.entry);
        program.global_pointer = elf.gp;
        Ok(program)
    }

    /// All that a machine's memory holds now, unpacked and loaded code included.
    pub fn from_machine(machine: &dyn Machine) -> Self {
        let mut program = Self::new(machine.isa());
        let has_cartridge = match machine.isa().kind() {
            IsaKind::M68000 | IsaKind::Z80 => true,
            IsaKind::R3000 | IsaKind::R5900 => false,
        };
        for region in machine.regions() {
            let mut bytes = vec![0; region.length as usize];
            if machine.peek(region.start, &mut bytes).is_err() {
                continue;
            }
            if region.start == 0 && region.kind == RegionKind::Rom && has_cartridge {
                let cartridge = Self::from_cartridge(&bytes);
                program.entries = cartridge.entries;
                program.code.extend(cartridge.code);
                program.add_data(0, bytes.into());
            } else if region.kind == RegionKind::Rom && !has_cartridge {
                // The BIOS is not the game's.
                program.add_data(region.start, bytes.into());
            } else {
                program.add_code(region.start, bytes);
            }
        }
        program.entries.push(machine.pc());
        let global_pointer = program.cpu().global_pointer.map(|id| machine.register(id) as u32);
        program.global_pointer = global_pointer.filter(|&gp| gp != 0);
        program
    }

    /// The instruction set.
    pub fn isa(&self) -> &'static dyn Isa {
        self.isa
    }

    /// The facts about its CPU.
    pub fn cpu(&self) -> &'static Architecture {
        self.cpu
    }

    pub(crate) fn idioms(&self) -> &'static dyn Idioms {
        idioms::of(self.isa.kind())
    }

    /// What every instruction's address is a multiple of.
    pub fn alignment(&self) -> u32 {
        self.cpu.alignment
    }

    /// Each run of bytes, with its address.
    pub fn segments(&self) -> impl Iterator<Item = (Address, &[u8])> {
        self.segments.iter().map(|segment| (segment.address, &*segment.bytes))
    }

    /// The spans that may hold code.
    pub fn code_spans(&self) -> &[Range<Address>] {
        &self.code
    }

    pub(crate) fn size(&self) -> usize {
        self.segments.last().map_or(0, |last| last.offset + last.bytes.len())
    }

    fn find(&self, at: Address) -> Option<(&Segment, u32)> {
        let lines = self.cpu.physical_mask;
        let within =
            self.segments.iter().map(|segment| (segment, at.wrapping_sub(segment.address) & lines));
        within.into_iter().find(|(segment, within)| (*within as usize) < segment.bytes.len())
    }

    /// The address under which this program holds the byte that `at` reaches through a mirror.
    /// Outside the program, `at` without the bits that the CPU ignores.
    pub fn canonical(&self, at: Address) -> Address {
        let outside = at & self.cpu.address_mask;
        self.find(at).map_or(outside, |(segment, within)| segment.address + within)
    }

    /// A number below [`size`](Self::size) that is this byte's alone.
    pub(crate) fn position(&self, at: Address) -> Option<usize> {
        self.find(at).map(|(segment, within)| segment.offset + within as usize)
    }

    /// The bytes from `at` to the end of its segment; none if `at` is outside the program.
    pub fn bytes(&self, at: Address) -> &[u8] {
        self.find(at).map_or(&[], |(segment, within)| &segment.bytes[within as usize..])
    }

    /// The unsigned number of `width` bytes (1 to 4) at `at`, in the CPU's byte order.
    pub fn read(&self, at: Address, width: u8) -> Option<u32> {
        let bytes = self.bytes(at).get(..width.into())?.iter();
        let append = |value: u32, byte: &u8| value << 8 | u32::from(*byte);
        Some(if self.cpu.is_big_endian {
            bytes.fold(0, append)
        } else {
            bytes.rev().fold(0, append)
        })
    }

    /// Whether an instruction could start at the canonical address `at`.
    pub fn may_be_code(&self, at: Address) -> bool {
        at.is_multiple_of(self.alignment())
            && self.code.iter().any(|span| span.contains(&at))
            && self.find(at).is_some()
    }

    /// The instruction at `at`.
    pub fn describe(&self, at: Address) -> Instruction {
        self.isa.describe(at, self.bytes(at))
    }

    /// Its disassembly, with the names that `name` gives.
    pub fn text(&self, at: Address, name: &dyn Fn(Address) -> Option<String>) -> String {
        self.isa.text(at, self.bytes(at), name)
    }
}

fn for_another_console(game: &Game) -> Error {
    Error::new("this game is for another console").in_file(game.path())
}
