//! What is plugged into a console before it is switched on, in one vocabulary for all of them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use sameframe_machine::{Address, Machine};

use crate::{Game, PadScript, read_bytes};

/// Larger than any save, card or BIOS.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The market that a console was made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Market {
    Japan,
    America,
    Europe,
}

/// What is in a controller port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum PadKind {
    None,
    ThreeButton,
    SixButton,
    Digital,
    Analog,
    DualShock,
    /// A DualShock that only the input's ANALOG button or the game puts into analog mode.
    ManualDualShock,
    /// A multitap, with DualShocks in it.
    Multitap,
}

impl PadKind {
    /// As a scenario writes them.
    pub const NAMES: [(&str, Self); 8] = [
        ("3-button", Self::ThreeButton),
        ("6-button", Self::SixButton),
        ("dualshock", Self::DualShock),
        ("dualshock-manual", Self::ManualDualShock),
        ("analog", Self::Analog),
        ("digital", Self::Digital),
        ("multitap", Self::Multitap),
        ("none", Self::None),
    ];

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|&&(_, kind)| kind == self).map_or("", |&(name, _)| name)
    }
}

/// A memory card, or a cartridge's save RAM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveMedium {
    /// There is none.
    None,
    /// It holds no save.
    Blank,
    /// It holds this file's bytes.
    File(PathBuf),
}

/// A scenario's `[console]`. What is left out is the console's own default.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct ConsoleOptions {
    pub region: Option<Market>,
    pub pads: [Option<PadKind>; 2],
    pub sram: Option<SaveMedium>,
    pub tmss: bool,
    pub cards: [Option<SaveMedium>; 2],
    pub bios: Option<PathBuf>,
    /// A disc to leave in the drive when the game is an executable.
    pub disc: Option<PathBuf>,
    /// The discs after that one, or after the game's own, that the input can change to.
    pub more_discs: Vec<PathBuf>,
    /// How fast the drive seeks and reads data, where 100 is the console's own.
    pub disc_percent: Option<u32>,
    pub overlays: Vec<PathBuf>,
}

/// How a console's crate switches it on.
#[derive(Clone, Copy)]
pub struct Setup {
    /// The keys of `[console]` that it has.
    pub keys: &'static [&'static str],
    /// The input is given because a movie says what it was recorded with.
    pub power_on: fn(&Game, &PadScript, &ConsoleOptions) -> Result<PoweredOn, SetupError>,
}

/// A console at power-on.
pub struct PoweredOn {
    /// The machine.
    pub machine: Box<dyn Machine>,
    /// Text that is different for any other set-up of this game.
    pub fingerprint: String,
    /// Functions that the game would have called by now, as it loaded its overlays.
    pub constructors: Vec<Address>,
}

/// Why a console could not be switched on.
#[derive(Debug)]
pub enum SetupError {
    /// The game, or the set-up as a whole, is at fault.
    Game(String),
    /// This key of `[console]` is.
    Key(&'static str, String),
    /// A file could not be read.
    File(crate::Error),
}

impl SetupError {
    /// An error about the game.
    pub fn game(cause: impl Display) -> Self {
        Self::Game(cause.to_string())
    }
}

impl From<crate::Error> for SetupError {
    fn from(error: crate::Error) -> Self {
        Self::File(error)
    }
}

impl ConsoleOptions {
    /// The scenario's region, or else a PAL movie's.
    pub fn market(&self, input: &PadScript) -> Option<Market> {
        self.region.or(input.movie().filter(|movie| movie.pal).map(|_| Market::Europe))
    }

    /// The pad that the scenario puts in a port, as one of the console's own `kinds`.
    pub fn pad<T: Copy>(
        &self,
        port: usize,
        kinds: &[(PadKind, T)],
    ) -> Result<Option<T>, SetupError> {
        let Some(wanted) = self.pads[port] else { return Ok(None) };
        match kinds.iter().find(|&&(kind, _)| kind == wanted) {
            Some(&(_, own)) => Ok(Some(own)),
            None => {
                let names: Vec<_> = kinds.iter().map(|(kind, _)| kind.name()).collect();
                let cause = format!(
                    "this console has no `{}` pad; choose from {}",
                    wanted.name(),
                    names.join(", ")
                );
                Err(SetupError::Key("pads", cause))
            }
        }
    }

    /// Reads a save, a card or a BIOS.
    pub fn read_file(path: &Path) -> Result<Vec<u8>, SetupError> {
        Ok(read_bytes(path, MAX_FILE_BYTES)?)
    }
}
