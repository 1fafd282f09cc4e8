//! The file that a core is given. Cores go by its extension, and leave unpacking to their frontend.

use std::path::{Path, PathBuf};

use sameframe_formats::{Content, Game, unpack_game, write_atomically};

use crate::{Error, Result};

/// What a core says that it loads.
pub(crate) struct Accepted<'a> {
    /// As in `sfc|smc`.
    pub extensions: &'a str,
    /// An arcade core takes a zip file as one game.
    pub wants_archives: bool,
}

impl Accepted<'_> {
    /// The game's own file, or a plain copy in `scratch`.
    pub fn file_for(&self, game: &Game, scratch: &Path) -> Result<PathBuf> {
        let copy = |name: &str, bytes: &[u8]| {
            write_atomically(&scratch.join(name), bytes)?;
            Ok(scratch.join(name))
        };
        match &game.content {
            Content::MegaDrive(rom) => return copy("game.md", &rom.bytes),
            Content::PsExe(exe) => return copy("game.exe", &exe.to_bytes()),
            _ if self.wants_archives || self.lists(game.path()) => return Ok(game.path().into()),
            _ => {}
        }
        let Some(mut files) = unpack_game(game.path())? else { return Ok(game.path().into()) };
        // A name from an archive must not lead out of the folder.
        files.retain(|(name, _)| {
            Path::new(name).file_name().is_some_and(|own| own == name.as_str())
        });
        for (name, bytes) in &files {
            copy(name, bytes)?;
        }
        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        let chosen = self.choose(&names).ok_or_else(|| {
            Error(format!(
                "{} does not hold exactly one game that the core loads ({}); unpack the one you want",
                game.path().display(),
                self.extensions
            ))
        })?;
        Ok(scratch.join(chosen))
    }

    fn lists(&self, path: &Path) -> bool {
        self.extensions.split('|').any(|extension| has_extension(path, extension))
    }

    /// A cue sheet comes before its tracks, and a file that the core lists before any other.
    fn choose<'n>(&self, names: &[&'n str]) -> Option<&'n str> {
        let tests: [&dyn Fn(&Path) -> bool; 3] =
            [&|name| has_extension(name, "cue"), &|name| self.lists(name), &|_| true];
        let passing = |test: &dyn Fn(&Path) -> bool| -> Vec<&str> {
            names.iter().copied().filter(|name| test(name.as_ref())).collect()
        };
        match tests.into_iter().map(passing).find(|names| !names.is_empty())?[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CORE: Accepted = Accepted { extensions: "sfc|bin|cue", wants_archives: false };

    #[test]
    fn the_one_game_among_an_archive_s_files_is_chosen() {
        assert_eq!(CORE.choose(&["notes.txt", "A.SFC"]), Some("A.SFC"));
        assert_eq!(CORE.choose(&["1.bin", "2.bin", "a.cue"]), Some("a.cue"));
        assert_eq!(CORE.choose(&["a.sfc", "b.sfc"]), None);
    }

    /// The bytes are what GNU gzip makes of `abc`.
    #[test]
    fn a_packed_game_is_unpacked_unless_the_core_wants_archives() {
        let folder = tempfile::tempdir().unwrap();
        let packed = folder.path().join("a.sfc.gz");
        let bytes = b"\x1F\x8B\x08\0\0\0\0\0\0\x03\x4B\x4C\x4A\x06\0\xC2\x41\x24\x35\x03\0\0\0";
        std::fs::write(&packed, bytes).unwrap();
        let game = Game::open_any(&packed).unwrap();
        let plain = CORE.file_for(&game, folder.path()).unwrap();
        assert!(plain.ends_with("a.sfc"));
        assert_eq!(std::fs::read(plain).unwrap(), b"abc");
        let arcade = Accepted { wants_archives: true, ..CORE };
        assert_eq!(arcade.file_for(&game, folder.path()).unwrap(), packed);
    }
}
