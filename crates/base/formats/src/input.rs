//! What the players hold on each tick, from a pad script or an emulator's movie.

mod bk2;
mod bk2_settings;
mod gmv;
mod p2m2;
mod retimed;
mod script;

use std::fmt;
use std::path::{Path, PathBuf};

use md5::Md5;
use sameframe_machine::{Button, Pads};
use sha1::{Digest, Sha1};

pub use self::retimed::{Cue, MAX_IGNORED_RANGES, Milestone, Retiming};
use crate::game::hex;
use crate::{Console, Content, Error, Game, Result, limits, packed, read_bytes, text};

/// The warning that every movie gets until it is retimed.
pub const MAY_DRIFT: &str = "a movie has one row for each VSync, so lag that differs from its \
    recorder's can put it out of step; `sameframe retime` prevents that";

/// Input for a whole run. It displays as a pad script.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PadScript {
    /// The last tick of each run of ticks, and what is held during it.
    runs: Vec<(u64, Pads)>,
    movie: Option<Movie>,
    warnings: Vec<String>,
}

/// What a movie says of how it was recorded. Its rows are VSyncs, lag included, whatever a tick is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Movie {
    /// `bk2`, `gmv`, `p2m2` or `retimed`.
    pub format: &'static str,
    /// The console, if it is one of ours.
    pub console: Option<Console>,
    /// The game's name, or nothing.
    pub game_name: String,
    /// The game's hash in hexadecimal: a CRC-32, MD5 or SHA-1, by its length.
    pub rom_hash: Option<String>,
    /// Whether it was recorded at 50 Hz.
    pub pal: bool,
    /// Whether each Mega Drive pad had six buttons.
    pub six_buttons: [bool; 2],
    /// What was in each of a PlayStation's pad ports, if the movie says.
    pub pads: [Option<MoviePad>; 2],
    /// Whether each of those was in a multitap.
    pub multitaps: [bool; 2],
    /// Whether each of a PlayStation's slots held a blank card, if the movie says.
    pub cards: [Option<bool>; 2],
    /// What keeps it in step, if `retime` made it.
    pub retiming: Option<Retiming>,
}

/// What a PlayStation movie was recorded with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MoviePad {
    /// An empty port.
    Absent,
    /// The original pad.
    Digital,
    /// A DualShock, whose mode only the game and the `analog` button change.
    DualShock,
}

impl Movie {
    fn new(format: &'static str, console: Option<Console>) -> Self {
        Self {
            format,
            console,
            game_name: String::new(),
            rom_hash: None,
            pal: false,
            six_buttons: [false; 2],
            pads: [None; 2],
            multitaps: [false; 2],
            cards: [None; 2],
            retiming: None,
        }
    }

    /// Whether it was recorded on this game, if that can be told. Emulators hash discs each in their own way.
    pub fn was_made_for(&self, game: &Game) -> Option<bool> {
        if self.console.is_some_and(|console| console != game.console()) {
            return Some(false);
        }
        let (Content::MegaDrive(rom), Some(expected)) = (&game.content, &self.rom_hash) else {
            return None;
        };
        let actual = match expected.len() {
            8 => {
                let mut crc = flate2::Crc::new();
                crc.update(&rom.bytes);
                format!("{:08x}", crc.sum())
            }
            32 => hex(&Md5::digest(&rom.bytes)),
            40 => hex(&Sha1::digest(&rom.bytes)),
            _ => return None,
        };
        Some(actual.eq_ignore_ascii_case(expected))
    }
}

impl PadScript {
    /// Reads a pad script, or a `.bk2`, `.gmv` or `.p2m2` movie.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_bytes(&path, read_bytes(path.as_ref(), limits::INPUT_BYTES)?)
    }

    /// The `.pad` files in a folder and in its own folders, in order of name. There must be some.
    pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
        const MAX_FILES: usize = 10_000;
        let list = |folder: &Path| {
            let paths =
                folder.read_dir().and_then(|list| list.map(|entry| Ok(entry?.path())).collect());
            paths.map_err(|error| Error::io(folder, &error))
        };
        let mut files: Vec<PathBuf> = list(folder)?;
        for inner in files.extract_if(.., |path| path.is_dir()).collect::<Vec<_>>() {
            files.extend(list(&inner)?);
        }
        files.retain(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("pad")));
        files.sort();
        match files.len() {
            0 => Err(Error::new("this folder has no `.pad` files").in_file(folder)),
            1..=MAX_FILES => Ok(files),
            _ => Err(Error::new(format!("a folder may have at most {MAX_FILES} scripts"))
                .in_file(folder)),
        }
    }

    /// Reads a script or movie that is already in memory. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let read = |bytes: Vec<u8>| match bytes {
            _ if packed::is_zip(&bytes) => bk2::read(&bytes),
            _ if bytes.starts_with(gmv::MAGIC) => gmv::read(&bytes),
            _ if p2m2::detect(&bytes) => p2m2::read(&bytes),
            _ => {
                let hint = "input is a pad script, or a .bk2, .gmv or .p2m2 movie";
                Self::parse(
                    &text::decode(bytes, limits::INPUT_BYTES).map_err(|e| e.with_hint(hint))?,
                )
            }
        };
        let mut script = packed::gunzip(bytes.into(), limits::INPUT_BYTES)
            .and_then(read)
            .map_err(|e| e.in_file(&name))?;
        script
            .warnings
            .iter_mut()
            .for_each(|warning| *warning = format!("{}: {warning}", name.as_ref().display()));
        Ok(script)
    }

    /// Reads the text of a pad script.
    pub fn parse(text: &str) -> Result<Self> {
        if retimed::detect(text) { retimed::parse(text) } else { script::parse(text) }
    }

    /// Adds `ticks` ticks of holding `pads`.
    pub fn push(&mut self, ticks: u64, pads: Pads) {
        let end = self.ticks().saturating_add(ticks);
        match self.runs.last_mut() {
            _ if ticks == 0 => {}
            Some((last, held)) if *held == pads => *last = end,
            _ => self.runs.push((end, pads)),
        }
    }

    /// How many ticks it covers.
    pub fn ticks(&self) -> u64 {
        self.runs.last().map_or(0, |&(last, _)| last)
    }

    /// What is held during a tick, counted from 1. Outside the script, nothing is.
    pub fn pads_at(&self, tick: u64) -> Pads {
        let run = self.runs.get(self.runs.partition_point(|&(last, _)| last < tick));
        run.filter(|_| tick > 0).map_or_else(Pads::default, |&(_, pads)| pads)
    }

    /// Each run of ticks: how many, and what is held.
    pub fn runs(&self) -> impl Iterator<Item = (u64, Pads)> {
        self.runs
            .iter()
            .scan(0, |before, &(last, pads)| Some((last - std::mem::replace(before, last), pads)))
    }

    /// Whether `button` is ever held on the pad in `port`.
    pub fn ever_holds(&self, port: usize, button: Button) -> bool {
        self.runs.iter().any(|(_, pads)| pads[port].buttons.contains(button))
    }

    /// The recording, if this came from a movie.
    pub fn movie(&self) -> Option<&Movie> {
        self.movie.as_ref()
    }

    /// What keeps it in step, if `retime` made it.
    pub fn retiming(&self) -> Option<&Retiming> {
        self.movie()?.retiming.as_ref()
    }

    /// What was left out on reading, for the user to see.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// All that the user should hear before this is played on `game`.
    pub fn warnings_for(&self, game: &Game) -> Vec<String> {
        let mut warnings = self.warnings.clone();
        if let Some(movie) = &self.movie {
            if movie.was_made_for(game) == Some(false) {
                let details =
                    [Some(&movie.game_name), movie.rom_hash.as_ref()].into_iter().flatten();
                let details: String =
                    details.filter(|d| !d.is_empty()).map(|d| format!(", {d}")).collect();
                warnings.push(format!(
                    "the movie was made for another ROM than {}{details}",
                    game.path().display()
                ));
            }
            match &movie.retiming {
                None => warnings.push(MAY_DRIFT.into()),
                Some(retiming) if !retiming.is_for(game) => warnings.push(format!(
                    "the movie was retimed for another game than {}, so nothing keeps it in step",
                    game.path().display()
                )),
                Some(_) => {}
            }
        }
        warnings
    }

    fn of_movie(movie: Movie) -> Self {
        Self { movie: Some(movie), ..Self::default() }
    }
}

impl fmt::Display for PadScript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.runs().try_for_each(|(ticks, pads)| script::write_run(f, ticks, &pads))
    }
}

fn starts_from(what: &str) -> Error {
    Error::new(format!("this movie starts from {what}, which only its recorder can load"))
        .with_hint("record one from power-on")
}
