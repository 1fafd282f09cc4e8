//! A search's folder: `cover/`, `differs/`, and the state by which it is resumed.
//!
//! A script's name is a hash of its input, so folders can be copied over each other.

use std::path::{Path, PathBuf};

use sameframe_formats::{PadScript, read_disposable, write_atomically};
use sameframe_oracle::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::script::Script;

pub(crate) const COVER: &str = "cover";
pub(crate) const DIFFERS: &str = "differs";
const STATE: &str = "search.state";
const MAX_BYTES: u64 = 1 << 30;
/// Only files that begin so are ever removed.
const HEADING: &str = "# sameframe explore:";

#[derive(Clone, Copy)]
pub(crate) struct Folder<'a>(pub &'a Path);

impl Folder<'_> {
    pub fn create(self) -> Result<()> {
        let create = |part| {
            let path = self.0.join(part);
            std::fs::create_dir_all(&path)
                .map_err(|error| sameframe_formats::Error::io(&path, &error).into())
        };
        [COVER, DIFFERS].into_iter().try_for_each(create)
    }

    /// Writes scripts, each under a comment, in place of those that a search left in `part`.
    pub fn replace(self, part: &str, scripts: &[(&Script, &str)]) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for (script, comment) in scripts {
            let text = script.to_pad_script().to_string();
            let path =
                self.0.join(part).join(format!("{:012x}.pad", xxh3_64(text.as_bytes()) >> 16));
            if !path.exists() {
                write_atomically(
                    &path,
                    format!("{HEADING} {}\n{text}", comment.replace(['\n', '\r'], " ")),
                )?;
            }
            paths.push(path);
        }
        for (stale, _) in self.own_files(part).into_iter().filter(|(path, _)| !paths.contains(path))
        {
            std::fs::remove_file(&stale)
                .map_err(|error| sameframe_formats::Error::io(&stale, &error))?;
        }
        Ok(paths)
    }

    /// What an earlier search left.
    pub fn scripts(self) -> Vec<Script> {
        let files = [COVER, DIFFERS].into_iter().flat_map(|part| self.own_files(part));
        files.filter_map(|(_, text)| Some(PadScript::parse(&text).ok()?.runs().collect())).collect()
    }

    fn own_files(self, part: &str) -> Vec<(PathBuf, String)> {
        let read = |path: PathBuf| {
            let is_named_so = path.file_stem()?.to_str()?.bytes().all(|c| c.is_ascii_hexdigit());
            let text = String::from_utf8(read_disposable(&path, MAX_BYTES).ok()?).ok()?;
            (is_named_so && text.starts_with(HEADING)).then_some((path, text))
        };
        PadScript::files_in(&self.0.join(part))
            .unwrap_or_default()
            .into_iter()
            .filter_map(read)
            .collect()
    }

    /// `identity` stands for all that the state depends on.
    pub fn save(self, identity: u64, state: &impl Serialize) -> Result<()> {
        let body = postcard::to_stdvec(state).map_err(Error::other)?;
        Ok(write_atomically(
            &self.0.join(STATE),
            [&(identity ^ xxh3_64(&body)).to_le_bytes(), &body[..]].concat(),
        )?)
    }

    /// `None` if there is no state, or it is damaged or of another search.
    pub fn load<T: DeserializeOwned>(self, identity: u64) -> Option<T> {
        let bytes = read_disposable(&self.0.join(STATE), MAX_BYTES).ok()?;
        let (check, body) = bytes.split_first_chunk()?;
        (u64::from_le_bytes(*check) == identity ^ xxh3_64(body))
            .then(|| postcard::from_bytes(body).ok())?
    }
}
