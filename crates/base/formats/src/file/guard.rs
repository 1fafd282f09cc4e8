//! The record of a program's inputs and outputs, which keeps any file from being both.
//!
//! One record serves all threads, so one scenario's output cannot replace another's input.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::cannot_write;
use super::identity::FileId;
use crate::{Error, Result};

static RECORD: OnceLock<Mutex<Record>> = OnceLock::new();

/// Files, with the first name that each was given by.
#[derive(Default)]
struct Record {
    inputs: HashMap<FileId, PathBuf>,
    outputs: HashMap<FileId, PathBuf>,
}

/// From now until the process ends, no file that it has read can be replaced, and a pipe can be read again.
///
/// This is for a program that does one job. A library's user may well load and save one path.
pub fn protect_inputs() {
    RECORD.get_or_init(Mutex::default);
}

pub(super) fn is_on() -> bool {
    RECORD.get().is_some()
}

fn record() -> Option<MutexGuard<'static, Record>> {
    RECORD.get().map(|record| record.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Protects a file that another process reads, or that a failed run may never get to open.
/// Reading a file through this crate declares it.
pub fn declare_input(path: &Path) -> Result<()> {
    let Some(mut record) = record() else { return Ok(()) };
    let Some(id) = FileId::of_file(path) else { return Ok(()) };
    let clash = record.outputs.get(&id).map(|output| clash(output, path));
    // It is an input even if it clashes, so that a report of this very error cannot replace it.
    record.inputs.entry(id).or_insert_with(|| path.to_owned());
    clash.map_or(Ok(()), Err)
}

/// Names a command's outputs before its work starts. One that is an input is refused now, or when it is opened.
pub fn declare_outputs(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let mut names = HashSet::new();
    for path in paths {
        let path = path.as_ref();
        let Some(mut record) = record() else { break };
        if !super::write::is_stream(path) && !names.insert(std::path::absolute(path).ok()) {
            return Err(Error::new("two outputs have this name")
                .in_file(path)
                .with_hint("give each its own"));
        }
        if let Some(id) = record.check_not_input(path)? {
            record.outputs.entry(id).or_insert_with(|| path.to_owned());
        }
    }
    Ok(())
}

/// Does something that destroys the file at `path`, unless that is an input. No thread opens an input meanwhile.
pub(super) fn unless_input(path: &Path, destroy: impl FnOnce() -> io::Result<()>) -> Result<()> {
    let mut record = record();
    if let Some(record) = &mut record
        && let Some(id) = record.check_not_input(path)?
    {
        record.outputs.remove(&id);
    }
    destroy().map_err(|e| cannot_write(path, &e))
}

pub(super) fn check_not_input(path: &Path) -> Result<()> {
    record().map_or(Ok(()), |record| record.check_not_input(path).map(drop))
}

impl Record {
    /// The file that `output` would replace, if there is one.
    fn check_not_input(&self, output: &Path) -> Result<Option<FileId>> {
        let id = FileId::of_file(output);
        match id.as_ref().and_then(|id| self.inputs.get(id)) {
            Some(input) => Err(clash(output, input)),
            None => Ok(id),
        }
    }
}

fn clash(output: &Path, input: &Path) -> Error {
    let alias = if output == input { String::new() } else { format!(", as {}", input.display()) };
    Error::new(format!("this is an input of this run{alias}"))
        .in_file(output)
        .with_hint("choose another name for the output")
}
