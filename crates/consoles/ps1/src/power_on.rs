//! Building a console around a game, and bringing it to the game's first instruction.

use crate::bios::{self, Bios, Header};
use crate::board::{Board, Chips};
use crate::card::{CARD_BYTES, Card, CardData, formatted_card};
use crate::machine::{Origin, PlayStation};
use crate::memory::{self, KERNEL_BYTES, RAM_BYTES, ROM_BYTES, SCRATCHPAD_BYTES};
use crate::pad::{Controller, Pad};
use crate::sio::Sio;
use crate::timers::Timer;
use sameframe_formats::{Console, Content, Disc, Game};
use sameframe_machine::{Machine, Ram, Source, Stop};
use sameframe_mips::r3000::Cpu;
use sameframe_ps1_devices::{Cdrom, Gpu, Mdec, Spu};
use std::sync::Arc;

/// Where a real BIOS enters its opening logos, with the kernel ready.
const SHELL: u32 = 0x8003_0000;
const MAX_BOOT_CYCLES: u64 = 20 * crate::CYCLES_PER_SECOND;

/// Where a console was sold. European ones are PAL and the others NTSC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// NTSC-J.
    Japan,
    /// NTSC-U.
    America,
    /// PAL.
    Europe,
}

impl Region {
    pub(crate) fn letter(self) -> u8 {
        match self {
            Region::Japan => b'J',
            Region::America => b'A',
            Region::Europe => b'E',
        }
    }

    /// By the licence text in sector 4, or else by the product code that the program is named after.
    fn of(disc: &Disc) -> Option<Region> {
        let licence = disc.read_data(4).ok()?;
        let licence = String::from_utf8_lossy(&licence[..128]);
        let licensors =
            [("Euro", Region::Europe), ("Amer", Region::America), ("Inc.", Region::Japan)];
        licensors
            .into_iter()
            .find(|(text, _)| licence.contains(text))
            .map(|(_, region)| region)
            .or_else(|| match disc.boot().ok()?.file.name().as_bytes() {
                [b'S', b'C' | b'L', b'E', _, b'_', ..] => Some(Region::Europe),
                [b'S', b'C' | b'L', b'P', _, b'_', ..] => Some(Region::Japan),
                _ => None,
            })
    }
}

/// What is in a memory card slot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CardSlot {
    /// No card.
    Empty,
    /// A formatted card with no saves.
    #[default]
    Blank,
    /// A card with the bytes of a `.mcr` file. [`Machine::saves`] gives them back.
    Image(Vec<u8>),
}

/// How the console is set up. The default is a DualShock and a blank card in each port.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default a disc's own region, and otherwise America.
    pub region: Option<Region>,
    /// What is in each controller port.
    pub pads: [Controller; 2],
    /// Whether each of those is in the first slot of a multitap. If only the first port is in use, the
    /// second slot has the second player's pad.
    pub multitaps: [bool; 2],
    /// What is in each card slot.
    pub cards: [CardSlot; 2],
    /// A dump of a console's BIOS, to run in place of the replacement.
    pub bios: Option<Vec<u8>>,
    /// A disc to leave in the drive when the game is an executable.
    pub disc: Option<Disc>,
    /// The discs after that one, or after the game's own.
    pub more_discs: Vec<Disc>,
    /// How fast the drive seeks and reads data, where 100 is the console's own.
    pub disc_percent: Option<u32>,
}

/// Why a console could not be started.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BootError(String);

impl Board {
    /// A board just after a reset, with nothing plugged in.
    pub fn new(
        memories: [Ram; 4],
        region: Region,
        discs: Arc<[Disc]>,
        has_replacement_bios: bool,
    ) -> Self {
        let [ram, scratchpad, rom, cards] = memories;
        let chips = Chips {
            schedule: Default::default(),
            interrupts: Default::default(),
            timers: [0, 1, 2].map(Timer::new),
            dma: Default::default(),
            sio: Sio::new([Controller::None; 2].map(Pad::new), [false; 2].map(Card::new)),
            latches: Default::default(),
            vsyncs: 0,
            pace: Default::default(),
            vblank_held_until: None,
            disc: 0,
        };
        let mut board = Board {
            clock: 0,
            deadline: 0,
            request: None,
            pc: 0,
            source: Source::Cpu,
            ram,
            scratchpad,
            rom,
            cache: Default::default(),
            cards: CardData(cards),
            chips,
            gpu: Gpu::new(region == Region::Europe),
            cdrom: Cdrom::new(discs.first().cloned()),
            spu: Spu::new(),
            mdec: Mdec::new(),
            devices_as_saved: None,
            discs,
            has_replacement_bios,
            call_stack: Default::default(),
            tty: Default::default(),
            watches: Default::default(),
            accesses: Vec::new(),
            log: Default::default(),
            drawing: None,
            notices: Default::default(),
        };
        board.set_watches(&[]);
        board.schedule_video();
        board
    }

    fn plug_in(&mut self, options: &Options) -> Result<(), BootError> {
        self.chips.sio.plug_in(options.pads, options.multitaps);
        self.cdrom.set_speed(options.disc_percent);
        for (slot, card) in options.cards.iter().enumerate() {
            let image = match card {
                CardSlot::Empty => continue,
                CardSlot::Blank => &formatted_card(),
                CardSlot::Image(image) => image,
            };
            if image.len() != CARD_BYTES {
                let (number, size) = (slot + 1, image.len());
                return Err(BootError(format!(
                    "memory card {number} has {size} bytes; a .mcr file has {CARD_BYTES}"
                )));
            }
            self.cards
                .0
                .unwatched_mut(slot * CARD_BYTES..(slot + 1) * CARD_BYTES)
                .copy_from_slice(image);
            self.chips.sio.cards[slot] = Card::new(true);
        }
        Ok(())
    }

    /// Copies an executable into memory. `None` for a disc, which the BIOS loads.
    fn load(&mut self, game: &Game) -> Result<Option<Header>, BootError> {
        let mut place = |address: u32, bytes: &[u8]| {
            let fits = bytes.len() <= RAM_BYTES && self.poke(address, bytes).is_ok();
            let (name, size) = (game.path().display(), bytes.len());
            let refusal = || {
                BootError(format!(
                    "{name} loads {size} bytes at {address:#x}, which is not in a PlayStation's memory"
                ))
            };
            fits.then_some(()).ok_or_else(refusal)
        };
        Ok(Some(match &game.content {
            Content::PsExe(exe) => {
                place(exe.load_address, &exe.text)?;
                let (bss, stack) =
                    ([exe.bss_address, exe.bss_size], [exe.stack_base, exe.stack_offset]);
                Header { entry: exe.entry, gp: exe.gp, bss, stack }
            }
            Content::Elf(elf) => {
                for segment in &elf.segments {
                    // A segment that opens with the file's own headers may reach down into the kernel.
                    let in_kernel =
                        KERNEL_BYTES.saturating_sub(memory::physical(segment.address)) as usize;
                    let skipped = if segment.data.starts_with(b"\x7FELF") {
                        in_kernel.min(segment.data.len())
                    } else {
                        0
                    };
                    place(segment.address + skipped as u32, &segment.data[skipped..])?;
                }
                Header { entry: elf.entry, gp: elf.gp.unwrap_or(0), ..Header::default() }
            }
            _ => return Ok(None),
        }))
    }
}

impl PlayStation {
    /// Puts an executable or a disc in a new console.
    ///
    /// The next instruction is then the game's first, unless a BIOS dump is to boot a disc.
    pub fn new(game: &Game, options: &Options) -> Result<Self, BootError> {
        let name = game.path().display();
        let first_discs = match (&game.content, game.console()) {
            (Content::Disc(_), Console::PlayStation) => game.discs(),
            (Content::PsExe(_) | Content::Elf(_), Console::PlayStation) => options.disc.as_slice(),
            _ => return Err(BootError(format!("{name} is not a PlayStation executable or disc"))),
        };
        let discs: Arc<[Disc]> = [first_discs, &options.more_discs].concat().into();
        let region =
            options.region.or_else(|| Region::of(discs.first()?)).unwrap_or(Region::America);
        let rom = options.bios.clone().unwrap_or_else(|| bios::rom(region));
        if rom.len() != ROM_BYTES {
            return Err(BootError(format!(
                "the BIOS dump has {} bytes; a PlayStation's has {ROM_BYTES}",
                rom.len()
            )));
        }

        let memories = [RAM_BYTES, SCRATCHPAD_BYTES, ROM_BYTES, 2 * CARD_BYTES].map(Ram::new);
        let mut board = Board::new(memories, region, discs, options.bios.is_none());
        board.rom.unwatched_mut(0..ROM_BYTES).copy_from_slice(&rom);
        board.plug_in(options)?;
        let origin = |board: &mut Board| {
            Arc::new(Origin { region, memories: board.memories().map(Ram::snapshot) })
        };
        let blank = origin(&mut board);
        let mut machine = PlayStation::around(board, blank);

        if options.bios.is_none() {
            let program = machine.board.load(game)?;
            bios::boot(program, &mut machine.cpu, &mut machine.board, &mut machine.bios)
                .map_err(|problem| BootError(format!("{name}: {problem}")))?;
        } else if !matches!(game.content, Content::Disc(_)) {
            machine.start_in_place_of_shell(game)?;
        }
        machine.settle();
        machine.origin = origin(&mut machine.board);
        Ok(machine)
    }

    pub(crate) fn around(board: Board, origin: Arc<Origin>) -> Self {
        let mut machine = PlayStation {
            cpu: Cpu::default(),
            board,
            bios: Bios::default(),
            set_aside: Vec::new(),
            traps: Default::default(),
            recompiler: Default::default(),
            origin,
            fast_paths: true,
            own_traps: Vec::new(),
        };
        crate::tty::PRINTING_VECTORS
            .into_iter()
            .for_each(|(vector, _)| machine.remove_trap(vector));
        machine
    }

    /// Lets a BIOS dump set up its kernel, and then starts an executable instead of the opening logos.
    fn start_in_place_of_shell(&mut self, game: &Game) -> Result<(), BootError> {
        self.add_trap(SHELL);
        loop {
            match self.run(MAX_BOOT_CYCLES, false) {
                Stop::Trap => break,
                Stop::Paused if self.now() < MAX_BOOT_CYCLES => {}
                _ => {
                    return Err(BootError(format!(
                        "the BIOS dump never reached its shell at {SHELL:#x}; is it a PlayStation's?"
                    )));
                }
            }
        }
        self.remove_trap(SHELL);
        let header = self.board.load(game)?.unwrap_or_default();
        let [bss, bss_size] = header.bss;
        self.board.poke(bss, &vec![0; (bss_size as usize).min(RAM_BYTES)]).map_err(|unmapped| {
            BootError(format!("{}: its bss: {unmapped}", game.path().display()))
        })?;
        self.cpu.jump(header.entry);
        header.set_registers(&mut self.cpu.regs);
        self.board.call_stack.clear();
        self.board.chips.vsyncs = 0;
        Ok(())
    }
}
