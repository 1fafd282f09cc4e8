//! What `info` says of each kind of game.

use std::fmt;

use sameframe::Result;
use sameframe_formats::{
    Content, Disc, Elf, Game, MegaDriveRom, PsExe, RomLayout, Symbols, TrackKind,
};
use serde::Serialize;

use super::{Facts, count_symbols};

#[derive(Serialize)]
struct SegmentFacts {
    address: String,
    file_size: usize,
    memory_size: u32,
}

impl fmt::Display for SegmentFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, file_size, memory_size } = self;
        write!(f, "{address:>10}  {memory_size} bytes, {file_size} of them in the file")
    }
}

#[derive(Serialize)]
struct TrackFacts {
    number: u8,
    kind: &'static str,
    lba: u32,
    sectors: u32,
}

impl fmt::Display for TrackFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, kind, lba, sectors } = self;
        write!(f, "{number:>2}  {kind}  {sectors} sectors from {lba}")
    }
}

#[derive(Serialize)]
struct FileFacts {
    path: String,
    lba: u32,
    size: u32,
}

impl fmt::Display for FileFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>10} bytes at {:<7} {}", self.size, self.lba, self.path)
    }
}

pub(super) fn describe(game: &Game) -> Result<Facts> {
    let mut facts = Facts::of_kind(game.kind());
    facts.warnings = game.warnings();
    facts.add("console", game.console().name());
    facts.add("sha1", game.sha1()?);
    match &game.content {
        Content::MegaDrive(rom) => cartridge(&mut facts, rom),
        Content::PsExe(exe) => executable(&mut facts, exe),
        Content::Elf(program) => elf(&mut facts, program, game),
        Content::Overlay(overlay) => {
            facts.add("name", &overlay.name);
            facts.add_address("load_address", overlay.load_address);
            facts.add("text_size", overlay.text_size);
            facts.add("data_size", overlay.data_size);
            facts.add("bss_size", overlay.bss_size);
        }
        Content::Ps2Memory(memory) => {
            facts.add("size", memory.len());
            facts.plain = Some(memory.to_vec());
        }
        Content::Disc(image) => disc(&mut facts, image),
        Content::Other => {}
    }
    Ok(facts)
}

fn cartridge(facts: &mut Facts, rom: &MegaDriveRom) {
    let header = rom.header();
    let layout = match rom.layout {
        RomLayout::Plain => "plain",
        RomLayout::ByteSwapped => "byte-swapped",
        RomLayout::Interleaved => "interleaved",
    };
    facts.add("size", rom.bytes.len());
    facts.add("layout", layout);
    facts.add("system", &header.system);
    facts.add("title", &header.title);
    facts.add("serial", &header.serial);
    facts.add("regions", &header.regions);
    let sums =
        format!("the header says {:#06x}, the data {:#06x}", header.checksum, rom.checksum());
    facts.add_shown("checksum_ok", header.checksum == rom.checksum(), sums);
    let locked_on = rom.locked_on_header();
    if let Some(second) = &locked_on {
        facts.add("locked_on", &second.title);
    }
    if let Some(ram) = header.save_ram.or(locked_on.and_then(|second| second.save_ram)) {
        facts.add("save_ram", format!("{:#x}-{:#x}", ram.start, ram.end));
    }
    facts.plain = Some(rom.bytes.to_vec());
}

fn executable(facts: &mut Facts, exe: &PsExe) {
    facts.add_address("entry", exe.entry);
    facts.add_address("load_address", exe.load_address);
    facts.add("size", exe.text.len());
    facts.add_address("gp", exe.gp);
    facts.add_address("stack", exe.stack_base.wrapping_add(exe.stack_offset));
    facts.add("marker", &exe.marker);
    facts.plain = Some(exe.to_bytes());
}

fn elf(facts: &mut Facts, elf: &Elf, game: &Game) {
    facts.add_address("entry", elf.entry);
    if let Some(gp) = elf.gp {
        facts.add_address("gp", gp);
    }
    let segments = elf.segments.iter().map(|segment| SegmentFacts {
        address: format!("{:#x}", segment.address),
        file_size: segment.data.len(),
        memory_size: segment.memory_size,
    });
    facts.add_list("segments", &segments.collect::<Vec<_>>());
    match Symbols::from_bytes(game.path(), elf.bytes.to_vec()) {
        Ok(symbols) => {
            count_symbols(facts, &symbols);
            facts.plain = Some(symbols.to_splat().into());
        }
        Err(error) => facts.warnings.push(error.to_string()),
    }
}

/// A disc with no file system or no boot program is still described, with a warning.
fn disc(facts: &mut Facts, disc: &Disc) {
    facts.add("format", disc.format());
    let tracks = disc.tracks().iter().map(|track| {
        let kind = match track.kind {
            TrackKind::Audio => "audio",
            TrackKind::Mode1 => "mode1",
            TrackKind::Mode2 => "mode2",
        };
        TrackFacts {
            number: track.number,
            kind,
            lba: track.start,
            sectors: track.end - track.start,
        }
    });
    facts.add_list("tracks", &tracks.collect::<Vec<_>>());
    if let Err(error) = file_system(facts, disc) {
        facts.warnings.push(error.to_string());
    }
}

fn file_system(facts: &mut Facts, disc: &Disc) -> Result<()> {
    facts.add("label", disc.label()?);
    let boot = disc.boot().inspect(|boot| facts.add("boot", &boot.file.path));
    let files = disc.files()?.into_iter().filter(|file| !file.is_directory);
    let files = files.map(|file| FileFacts { path: file.path, lba: file.lba, size: file.size });
    facts.add_list("files", &files.collect::<Vec<_>>());
    Ok(boot.map(drop)?)
}
