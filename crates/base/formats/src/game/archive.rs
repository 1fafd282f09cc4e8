//! Games inside zip files: a ROM or executable, a cue sheet with its tracks, or a PCSX2 save state.

use std::path::Path;

use super::{Content, Game};
use crate::error::quoted;
use crate::packed::{self, Zip};
use crate::{Disc, Error, Result, file, limits, read_bytes};

const MAX_ENTRIES: usize = 1000;

pub(super) fn read(name: &Path, bytes: &[u8]) -> Result<Game> {
    let mut zip = Zip::new(bytes)?;
    if let Some(entry) = zip.find("eeMemory.bin") {
        let memory = zip.read(&entry, limits::PROGRAM_BYTES)?;
        return Ok(Game::new(name, Content::Ps2Memory(memory.as_slice().into()), Some(&memory)));
    }
    let mut files = all_files(&mut zip)?;
    let sheets: Vec<usize> =
        (0..files.len()).filter(|&i| crate::disc::is_cue(&files[i].1)).collect();
    match sheets[..] {
        [] => only_game(name, files),
        [index] => {
            let (_, sheet) = files.remove(index);
            Ok(Game::new(name, Content::Disc(Disc::from_cue_and_files(name, sheet, files)?), None))
        }
        _ => Err(several(&files[sheets[0]].0, &files[sheets[1]].0)),
    }
}

/// A file's name and bytes.
type Member = (String, Vec<u8>);

/// The files in a zipped or gzipped game, by their names without folders. `None` if it is not packed.
pub fn unpack_game(path: &Path) -> Result<Option<Vec<Member>>> {
    let head = file::read_head(path, 4)?;
    if !packed::is_zip(&head) && !packed::is_gzip(&head) {
        return Ok(None);
    }
    let unpack = |bytes| {
        let bytes = packed::gunzip(bytes, limits::UNPACKED_GAME_BYTES)?;
        if packed::is_zip(&bytes) {
            return all_files(&mut Zip::new(&bytes)?);
        }
        Ok(vec![(path.file_stem().unwrap_or_default().to_string_lossy().into(), bytes)])
    };
    unpack(read_bytes(path, limits::UNPACKED_GAME_BYTES)?).map(Some).map_err(|e| e.in_file(path))
}

fn all_files(zip: &mut Zip<'_>) -> Result<Vec<(String, Vec<u8>)>> {
    let entries = zip.entries();
    if entries.len() > MAX_ENTRIES {
        return Err(Error::new(format!("the archive holds more than {MAX_ENTRIES} files"))
            .with_hint("unpack the game"));
    }
    if entries.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.size))
        > limits::UNPACKED_GAME_BYTES
    {
        return Err(limits::too_large(limits::UNPACKED_GAME_BYTES).with_hint("unpack the game"));
    }
    let mut files = Vec::new();
    for entry in &entries {
        files.push((entry.name.clone(), zip.read(entry, limits::UNPACKED_GAME_BYTES)?));
    }
    Ok(files)
}

fn only_game(name: &Path, mut files: Vec<(String, Vec<u8>)>) -> Result<Game> {
    if files.len() == 1 {
        return Game::plain(name, files.remove(0).1);
    }
    let mut games =
        files.into_iter().filter_map(|(file, bytes)| Some((file, Game::plain(name, bytes).ok()?)));
    match (games.next(), games.next()) {
        (Some((_, game)), None) => Ok(game),
        (Some((first, _)), Some((second, _))) => Err(several(&first, &second)),
        (None, _) => Err(Error::new("the archive holds no game that sameframe can read")),
    }
}

fn several(first: &str, second: &str) -> Error {
    Error::new(format!(
        "the archive holds several games, such as {} and {}",
        quoted(first),
        quoted(second)
    ))
    .with_hint("unpack the one you want")
}
