//! What is known of each byte of RAM: whether it was written, and with what sort of value.

use std::ops::Range;

use sameframe_formats::{Content, Game};
use sameframe_machine::{AccessKind, Address, Machine, Region, RegionKind, Watch};

/// A byte's state. Any higher number is the origin of a stray value that was stored there.
pub(super) type Mark = u32;

pub(super) const UNWRITTEN: Mark = 0;
/// It was on the stack, and has been released.
pub(super) const RELEASED: Mark = 1;
pub(super) const WRITTEN: Mark = 2;
/// Written, and decoded as an instruction.
pub(super) const CODE: Mark = 3;
pub(super) const FIRST_ORIGIN: Mark = 4;

pub(super) struct Memory {
    regions: Vec<(Region, Vec<Mark>)>,
}

impl Memory {
    /// RAM as the machine starts. With no `game` to say what was loaded, all of it counts as written.
    pub fn new(machine: &dyn Machine, game: Option<&Game>) -> Self {
        // Battery RAM is meant to be read before it is written.
        let saved: Vec<_> = machine.saves().iter().map(|save| save.name).collect();
        let is_followed = |region: &Region| {
            region.kind == RegionKind::Ram
                && !saved.iter().any(|name| region.name.eq_ignore_ascii_case(name))
        };
        let loaded = game.and_then(loaded_spans);
        let start = if loaded.is_some() { UNWRITTEN } else { WRITTEN };
        let regions = machine
            .regions()
            .into_iter()
            .filter(is_followed)
            .map(|region| (region, vec![start; region.length as usize]));
        let mut memory = Self { regions: regions.collect() };
        let kernel = machine.info().console.description().kernel_ram.clone();
        for span in loaded.into_iter().flatten().chain([kernel]) {
            memory
                .marks(machine.canonical(span.start), span.end.wrapping_sub(span.start))
                .fill(WRITTEN);
        }
        memory
    }

    pub fn watches(&self) -> Vec<Watch> {
        let watch = |region: &Region| Watch {
            start: region.start,
            length: region.length,
            kind: AccessKind::Write,
        };
        self.regions.iter().map(|(region, _)| watch(region)).collect()
    }

    /// The marks of `length` bytes from a canonical address; fewer, or none, outside RAM.
    #[inline]
    pub fn marks(&mut self, at: Address, length: u32) -> &mut [Mark] {
        let Some((region, marks)) = self.regions.iter_mut().find(|(region, _)| region.contains(at))
        else {
            return &mut [];
        };
        let rest = &mut marks[(at - region.start) as usize..];
        let length = rest.len().min(length as usize);
        &mut rest[..length]
    }
}

/// What the loader fills or clears before the game's first instruction, if the game says.
fn loaded_spans(game: &Game) -> Option<Vec<Range<Address>>> {
    let span = |start: Address, length: u32| start..start.saturating_add(length);
    match &game.content {
        Content::MegaDrive(_) => Some(Vec::new()),
        Content::PsExe(exe) => Some(vec![
            span(exe.load_address, exe.text.len() as u32),
            span(exe.bss_address, exe.bss_size),
        ]),
        Content::Elf(elf) => Some(
            elf.segments.iter().map(|segment| span(segment.address, segment.memory_size)).collect(),
        ),
        Content::Disc(disc) => {
            let path = disc.boot().ok()?.path;
            loaded_spans(
                &Game::from_bytes(&path, disc.read_file(&disc.find(&path).ok()??).ok()?).ok()?,
            )
        }
        _ => None,
    }
}
