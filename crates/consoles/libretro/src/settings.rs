//! What to run, and how.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A core, a game, and how to run them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    /// The core's shared library.
    pub core: PathBuf,
    /// The game.
    pub game: PathBuf,
    /// The core's own options. The rest keep their defaults.
    pub options: Vec<(String, String)>,
    /// Where the core looks for BIOS files. By default it is an empty folder.
    pub system_folder: Option<PathBuf>,
    /// Whether to ask for pictures.
    pub video: bool,
    /// Whether to ask for sound. Without it some cores skip work that games can observe.
    pub audio: bool,
    /// libretro's number for the kind of pad in both ports. By default it is the core's choice.
    pub device: Option<u32>,
    /// The address of system RAM, for a console that neither we nor the core's memory map know.
    pub ram_base: Option<u32>,
    /// 2 or 4 if the core keeps a big-endian console's RAM in host words of that many bytes.
    pub ram_word: Option<u32>,
    /// Whether the console is big-endian, where that is not known.
    pub big_endian: Option<bool>,
}

impl Settings {
    /// Runs `game` in `core` as a player's frontend would, with video and audio.
    pub fn new(core: impl Into<PathBuf>, game: impl Into<PathBuf>) -> Self {
        Self { core: core.into(), game: game.into(), video: true, audio: true, ..Self::default() }
    }

    /// Applies `KEY=VALUE`: one of the core's options, or one of ours, whose keys start with `host.`.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let invalid =
            |expected: &str| Error(format!("the core option `{assignment}` should be {expected}"));
        let (key, value) = assignment.split_once('=').ok_or_else(|| invalid("KEY=VALUE"))?;
        let (key, value) = (key.trim(), value.trim());
        let number = value
            .strip_prefix("0x")
            .map_or_else(|| value.parse(), |hex| u32::from_str_radix(hex, 16));
        let number = number.map_err(|_| invalid("a number"));
        match (key.strip_prefix("host."), value) {
            (None, _) => self.options.push((key.into(), value.into())),
            (Some("system"), _) => self.system_folder = Some(value.into()),
            (Some("device"), _) => self.device = Some(number?),
            (Some("ram_base"), _) => self.ram_base = Some(number?),
            (Some("ram_word"), "1" | "2" | "4") => self.ram_word = Some(number?),
            (Some("ram_word"), _) => return Err(invalid("1, 2 or 4")),
            (Some("endian"), "big" | "little") => self.big_endian = Some(value == "big"),
            (Some("endian"), _) => return Err(invalid("`big` or `little`")),
            _ => {
                return Err(invalid(
                    "one of host.system, host.device, host.ram_base, host.ram_word and host.endian",
                ));
            }
        }
        Ok(())
    }
}
