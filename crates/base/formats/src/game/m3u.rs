//! Lists of a game's discs: a path on each line, with `#` before a comment.

use std::path::Path;

use sameframe_machine::Button;

use crate::{Disc, Error, Result, disc, text};

const DISC_EXTENSIONS: [&str; 5] = ["cue", "chd", "iso", "bin", "img"];

/// The discs of the list at `path`, which starts with `head`. `None` if it is no such list.
pub(super) fn open(path: &Path, head: &[u8]) -> Option<Result<Vec<Disc>>> {
    let is_whole_file = head.len() < disc::HEAD_BYTES;
    let list = text::decode(is_whole_file.then(|| head.to_vec())?, disc::HEAD_BYTES as u64).ok()?;
    let entries: Vec<_> = text::numbered_lines(&list)
        .map(|(number, line)| (number, entry(line)))
        .filter(|(_, name)| !name.is_empty() && !name.starts_with('#'))
        .collect();
    if entries.is_empty() || !entries.iter().all(|(_, name)| names_a_disc(name)) {
        return None;
    }
    let max = Button::DISCS.len();
    if let Some(&(number, _)) = entries.get(max) {
        let refusal = Error::new(format!("a list can name at most {max} discs"));
        return Some(Err(refusal.at_line(number).in_file(path)));
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    Some(entries.iter().map(|(_, name)| Disc::open(folder.join(name.replace('\\', "/")))).collect())
}

/// RetroArch allows a label after a `|`.
fn entry(line: &str) -> &str {
    line.split('|').next().unwrap_or_default().trim().trim_matches('"')
}

fn names_a_disc(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    DISC_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
