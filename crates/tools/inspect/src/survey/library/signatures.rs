//! Byte signatures that users bring: JSON lists of `{"sig": "27 BD ?? FF …", "labels": [{"name", "offset"}]}`.

use std::path::{Path, PathBuf};

use sameframe_codemap::CodeMap;
use sameframe_formats::text;
use sameframe_oracle::{Error, Result};
use serde::Deserialize;

use super::Name;

const MAX_FILE_BYTES: u64 = 32 << 20;
/// A signature with fewer known bytes matches by chance.
const MIN_KNOWN_BYTES: usize = 12;

#[derive(Deserialize)]
struct ObjectFile {
    #[serde(default)]
    sig: String,
    #[serde(default)]
    labels: Vec<Label>,
}

#[derive(Deserialize)]
struct Label {
    name: String,
    offset: u32,
}

pub(super) fn find(paths: &[PathBuf], map: &CodeMap) -> Result<Vec<Name>> {
    let mut names = Vec::new();
    for path in paths {
        let mut files = match std::fs::read_dir(path) {
            Ok(folder) => folder
                .flatten()
                .map(|entry| entry.path())
                .filter(|file| file.extension().is_some_and(|own| own == "json"))
                .collect(),
            Err(_) => vec![path.clone()],
        };
        if files.is_empty() {
            return Err(
                Error::bad_input("this folder has no `.json` files").context(path.display())
            );
        }
        files.sort();
        for file in files {
            names.extend(find_in(&file, map)?);
        }
    }
    Ok(names)
}

fn find_in(file: &Path, map: &CodeMap) -> Result<Vec<Name>> {
    let refused = |cause: String| Error::bad_input(cause).context(file.display());
    let objects: Vec<ObjectFile> = serde_json::from_str(&text::read(file, MAX_FILE_BYTES)?)
        .map_err(|error| refused(format!("not a list of signatures: {error}")))?;
    let mut names = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        let byte = |word: &str| {
            if word == "??" { Some(None) } else { u8::from_str_radix(word, 16).ok().map(Some) }
        };
        let pattern: Option<Vec<_>> = object.sig.split_whitespace().map(byte).collect();
        let pattern = pattern.ok_or_else(|| {
            refused(format!("signature {} must be bytes in hexadecimal, or ??", index + 1))
        })?;
        if pattern.iter().flatten().count() < MIN_KNOWN_BYTES {
            continue;
        }
        let is_at = |&entry: &u32| {
            let bytes = map.program().bytes(entry);
            bytes.len() >= pattern.len()
                && pattern
                    .iter()
                    .zip(bytes)
                    .all(|(wanted, byte)| wanted.is_none_or(|wanted| wanted == *byte))
        };
        // Labels inside a routine are the compiler's own.
        let labels = || {
            object
                .labels
                .iter()
                .filter(|label| !label.name.starts_with("loc_") && !label.name.starts_with("text_"))
        };
        for start in map.routines().iter().map(|routine| routine.entry).filter(is_at) {
            names.extend(labels().map(|label| {
                Name::new(&label.name, start.wrapping_add(label.offset), "a signature")
            }));
        }
    }
    Ok(names)
}
