//! Game files, told apart by content: their extensions mislead.

mod archive;
mod elf;
mod m3u;
mod mega_drive;
mod metrowerks;
mod ps_exe;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sameframe_machine::Console;
use sha1::{Digest, Sha1};
use xxhash_rust::xxh3::xxh3_128;

pub use archive::unpack_game;
pub use elf::{Elf, Segment};
pub use mega_drive::{MegaDriveHeader, MegaDriveRom, RomLayout, SaveRam};
pub use metrowerks::Overlay;
pub use ps_exe::PsExe;

use crate::{Disc, Error, Result, disc, file, limits, packed, read_bytes};

/// What a game file holds. Cloning is cheap.
#[derive(Debug, Clone)]
pub enum Content {
    /// A cartridge.
    MegaDrive(MegaDriveRom),
    /// A PlayStation executable.
    PsExe(PsExe),
    /// A linked program for any of the consoles.
    Elf(Elf),
    /// A PS2 overlay from the Metrowerks linker.
    Overlay(Overlay),
    /// The PS2's main memory, out of a PCSX2 save state.
    Ps2Memory(Arc<[u8]>),
    /// A CD or DVD.
    Disc(Disc),
    /// A game that only a libretro core can read; see [`Game::open_any`].
    Other,
}

/// A ROM, executable, memory image or disc.
#[derive(Debug, Clone)]
pub struct Game {
    /// What it holds.
    pub content: Content,
    path: PathBuf,
    /// All the discs of an `.m3u` list. The content is the first.
    listed: Vec<Disc>,
    sha1: Arc<OnceLock<Result<String>>>,
    /// The digest of the bytes that it was made from, if they were all read at once.
    digest: Option<u128>,
}

impl Game {
    /// Opens a game. A disc is read on demand; anything else is read now.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if file::is_pipe(path) {
            return Self::from_bytes(path, read_bytes(path, limits::UNPACKED_GAME_BYTES)?);
        }
        let head = file::read_head(path, disc::HEAD_BYTES as u64)?;
        if disc::is_disc(&head) {
            return Ok(Self::new(path, Content::Disc(Disc::open(path)?), None));
        }
        if let Some(listed) = m3u::open(path, &head).transpose()? {
            let first = Self::new(path, Content::Disc(listed[0].clone()), None);
            return Ok(Self { listed, ..first });
        }
        if let Some(refusal) = known_but_unreadable(&head) {
            return Err(refusal.in_file(path));
        }
        let is_packed = packed::is_zip(&head) || packed::is_gzip(&head);
        let limit = if is_packed { limits::UNPACKED_GAME_BYTES } else { limits::PROGRAM_BYTES };
        let bytes = if head.len() < disc::HEAD_BYTES { head } else { read_bytes(path, limit)? };
        Self::from_bytes(path, bytes)
    }

    /// As [`open`](Self::open), but a file that is no game for our consoles is taken to be one for another.
    pub fn open_any(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let is_ours =
            |game: &Self| !matches!(&game.content, Content::Disc(disc) if disc.boot().is_err());
        match Self::open(path) {
            Ok(game) if is_ours(&game) => Ok(game),
            _ if file::is_pipe(path) => {
                let bytes = read_bytes(path, limits::UNPACKED_GAME_BYTES)?;
                let game = Self::new(path, Content::Other, Some(&bytes));
                Ok(Self { digest: Some(xxh3_128(&bytes)), ..game })
            }
            Err(error) if !path.is_file() => Err(error),
            _ => Ok(Self::new(path, Content::Other, None)),
        }
    }

    /// Reads a game that is already in memory. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let name = name.as_ref();
        let bytes = bytes.into();
        let digest = Some(xxh3_128(&bytes));
        packed::gunzip(bytes, limits::UNPACKED_GAME_BYTES)
            .and_then(|bytes| {
                if packed::is_zip(&bytes) {
                    archive::read(name, &bytes)
                } else {
                    Self::plain(name, bytes)
                }
            })
            .map(|game| Self { digest, ..game })
            .map_err(|e| e.in_file(name))
    }

    fn plain(name: &Path, bytes: Vec<u8>) -> Result<Self> {
        if disc::is_disc(&bytes) {
            return Ok(Self::new(name, Content::Disc(Disc::from_bytes(name, bytes)?), None));
        }
        let content = if bytes.starts_with(ps_exe::MAGIC) || bytes.starts_with(ps_exe::CPE_MAGIC) {
            Content::PsExe(PsExe::parse(&bytes)?)
        } else if bytes.starts_with(elf::MAGIC) {
            Content::Elf(Elf::parse(&bytes)?)
        } else if bytes.starts_with(metrowerks::MAGIC) {
            Content::Overlay(Overlay::parse(&bytes)?)
        } else if let Some(refusal) = known_but_unreadable(&bytes) {
            return Err(refusal);
        } else if let Some(rom) = MegaDriveRom::recognise(&bytes).transpose()? {
            let image = rom.bytes.clone();
            return Ok(Self::new(name, Content::MegaDrive(rom), Some(&image)));
        } else if ps_exe::has_plausible_header(&bytes) {
            Content::PsExe(PsExe::parse(&bytes)?)
        } else {
            return Err(unknown());
        };
        Ok(Self::new(name, content, Some(&bytes)))
    }

    fn new(path: &Path, content: Content, hashed: Option<&[u8]>) -> Self {
        let sha1 = hashed
            .map_or_else(OnceLock::new, |bytes| OnceLock::from(Ok(hex(&Sha1::digest(bytes)))));
        Self {
            content,
            path: path.to_owned(),
            listed: Vec::new(),
            sha1: Arc::new(sha1),
            digest: None,
        }
    }

    /// The path or name that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The disc that it is, or those that it lists.
    pub fn discs(&self) -> &[Disc] {
        match &self.content {
            Content::Disc(disc) if self.listed.is_empty() => std::slice::from_ref(disc),
            _ => &self.listed,
        }
    }

    /// What was odd about the file, for the user to see.
    pub fn warnings(&self) -> Vec<String> {
        let Content::PsExe(exe) = &self.content else { return Vec::new() };
        exe.warnings.iter().map(|warning| format!("{}: {warning}", self.path.display())).collect()
    }

    /// The kind of file, as `info --json` names it.
    pub fn kind(&self) -> &'static str {
        match self.content {
            Content::MegaDrive(_) => "mega-drive-rom",
            Content::PsExe(_) => "ps-x-exe",
            Content::Elf(_) => "elf",
            Content::Overlay(_) => "metrowerks-overlay",
            Content::Ps2Memory(_) => "pcsx2-state",
            Content::Disc(_) => "disc",
            Content::Other => "other",
        }
    }

    /// The console that it is for. A disc is the PS2's only if its `SYSTEM.CNF` says so.
    pub fn console(&self) -> Console {
        match &self.content {
            Content::MegaDrive(_) => Console::MegaDrive,
            Content::PsExe(_) => Console::PlayStation,
            Content::Elf(elf) => elf.console,
            Content::Overlay(_) | Content::Ps2Memory(_) => Console::PlayStation2,
            Content::Disc(disc) => disc.boot().map_or(Console::PlayStation, |boot| boot.console),
            Content::Other => Console::Other { big_endian: false },
        }
    }

    /// The SHA-1 in lower-case hexadecimal, which does not depend on how the game is packed.
    ///
    /// For a cartridge it is that of the plain image. For a disc it is that of all its tracks, end to end;
    /// the first call reads the whole disc.
    pub fn sha1(&self) -> Result<String> {
        let compute = || match &self.content {
            Content::Disc(disc) => disc.sha1_of_tracks(disc.tracks()),
            _ => {
                let mut hasher = Sha1::new();
                let read = std::io::copy(&mut file::open_input(&self.path)?, &mut hasher);
                read.map(|_| hex(&hasher.finalize())).map_err(|e| Error::io(&self.path, &e))
            }
        };
        self.sha1.get_or_init(compute).clone()
    }

    /// A key for caches, which changes with any file that the game was made from: cue sheet, tracks and `.sbi`.
    ///
    /// It is quick, since a disc's large files count by their identity, size and times.
    pub fn digest(&self) -> Result<u128> {
        match (self.digest, &self.content) {
            (Some(digest), _) => Ok(digest),
            (None, Content::Disc(_)) => {
                let files: Vec<_> = self.discs().iter().map(Disc::source_files).collect();
                file::digest_of_files(&files.concat())
            }
            (None, _) => file::digest_of_files(std::slice::from_ref(&self.path)),
        }
    }

    /// Whether `expected` is this game's SHA-1, or that of a disc's first track, which is what Redump lists.
    pub fn matches_sha1(&self, expected: &str) -> Result<bool> {
        let is_expected = |actual: String| actual.eq_ignore_ascii_case(expected.trim());
        if let Content::Disc(disc) = &self.content
            && disc.tracks().len() > 1
            && is_expected(disc.sha1_of_tracks(&disc.tracks()[..1])?)
        {
            return Ok(true);
        }
        self.sha1().map(is_expected)
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn unknown() -> Error {
    Error::unknown_format("this is not a game that sameframe can read")
        .with_hint("it reads Mega Drive ROMs, PS-X EXE, ELF, cue/bin, ISO, CHD, .m3u lists, Metrowerks overlays and .p2s states")
}

fn known_but_unreadable(head: &[u8]) -> Option<Error> {
    const UNPACK: &str = "unpack it first";
    const OTHER_CONSOLE: &str = "run it in a libretro core, with --core";
    const KNOWN: [(&[u8], &str, &str); 9] = [
        (b"7z\xBC\xAF\x27\x1C", "a 7-Zip archive", UNPACK),
        (b"Rar!\x1A\x07", "a RAR archive", UNPACK),
        (b"ECM\0", "a disc packed with ECM", "unpack it with `unecm`"),
        (b"\0PBP", "a PSP package", "convert it to cue/bin"),
        (b"CISO", "a disc packed as CSO", "convert it to ISO or CHD"),
        (b"MDFNSVST", "a Mednafen save state", "start from the game, with a dump of its RAM"),
        (b"NES\x1A", "an NES cartridge", OTHER_CONSOLE),
        (b"\x80\x37\x12\x40", "a Nintendo 64 cartridge", OTHER_CONSOLE),
        (b"version https://git-lfs", "a Git LFS pointer", "get the real file with `git lfs pull`"),
    ];
    if head.is_empty() {
        return Some(Error::new("the file is empty"));
    }
    let (_, what, hint) = KNOWN.iter().find(|(magic, ..)| head.starts_with(magic))?;
    Some(Error::new(format!("this is {what}")).with_hint(*hint))
}
