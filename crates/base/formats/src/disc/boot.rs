//! `SYSTEM.CNF`, which names the program that a disc starts. Source: psx-spx, "CDROM File Formats".

use super::{Disc, DiscFile};
use crate::error::quoted;
use crate::{Console, Error, Result};

/// What a disc starts, and how.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Boot {
    /// `BOOT2` marks a PS2 disc.
    pub console: Console,
    /// The program as the disc names it, such as `cdrom:\SLUS_000.67;1`.
    pub path: String,
    /// The program.
    pub file: DiscFile,
    /// What follows the path on its line.
    pub argument: String,
    /// `TCB`: how many threads the kernel makes room for.
    pub threads: Option<u32>,
    /// `EVENT`: how many events the kernel makes room for.
    pub events: Option<u32>,
    /// `STACK`: the first stack pointer.
    pub stack: Option<u32>,
}

impl Disc {
    /// Reads `SYSTEM.CNF`. A disc without one starts `PSX.EXE`.
    pub fn boot(&self) -> Result<Boot> {
        let text = match self.find("SYSTEM.CNF")? {
            Some(file) => self.read_file(&DiscFile { size: file.size.min(0x800), ..file })?,
            None => Vec::new(),
        };
        let text = String::from_utf8_lossy(&text);
        let setting = |key: &str| {
            let mut pairs = text.split(['\r', '\n', '\0']).filter_map(|line| line.split_once('='));
            pairs
                .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))
                .map(|(_, value)| value.trim())
        };
        let number = |key| {
            let digits = setting(key)?
                .trim_start_matches("0x")
                .split(|c: char| !c.is_ascii_hexdigit())
                .next()?;
            u32::from_str_radix(digits, 16).ok()
        };
        let (console, line) = match setting("BOOT2") {
            Some(line) => (Console::PlayStation2, line),
            None => (Console::PlayStation, setting("BOOT").unwrap_or("cdrom:PSX.EXE;1")),
        };
        let (path, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let file = self.find(path)?.filter(|file| !file.is_directory).ok_or_else(|| {
            let cause = match text.is_empty() {
                true => {
                    "the disc has neither SYSTEM.CNF nor PSX.EXE, so it is not a PlayStation game"
                        .into()
                }
                false => format!("SYSTEM.CNF starts {}, which is not on the disc", quoted(path)),
            };
            Error::new(cause).in_file(&self.0.path).with_hint("`sameframe info` lists its files")
        })?;
        let (threads, events, stack) = (number("TCB"), number("EVENT"), number("STACK"));
        Ok(Boot {
            console,
            path: path.into(),
            file,
            argument: argument.trim().into(),
            threads,
            events,
            stack,
        })
    }
}
