//! A command's files: no output may replace an input, and no earlier run's report may be left.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use sameframe::{Error, Result};
use sameframe_formats::{declare_input, declare_outputs, remove_stale_report};

/// Names a command's reports before its work starts, and removes an earlier run's.
pub fn declare_reports<'a>(paths: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<()> {
    paths.clone().into_iter().try_for_each(|path| remove_stale_report(path))?;
    // A run that fails early may never learn of all its inputs, and still writes its reports.
    let is_other_file = |path: &&PathBuf| {
        let is_named_so = path.extension().is_some_and(|own| {
            ["html", "htm", "xml"].iter().any(|known| own.eq_ignore_ascii_case(known))
        });
        !is_named_so
            && !path.starts_with("/dev")
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    };
    match paths.clone().into_iter().find(is_other_file) {
        Some(path) => Err(Error::bad_input(format!(
            "{} already exists and is not a report, so it is kept in case it is an input of this run; choose another name for the output",
            path.display()
        ))),
        None => Ok(declare_outputs(paths)?),
    }
}

/// For a command line that cannot be parsed: removes the earlier reports that it names.
pub fn remove_reports_named(args: &[OsString]) {
    let words: Vec<_> =
        args.iter().filter_map(|arg| arg.to_str()).flat_map(|arg| arg.splitn(2, '=')).collect();
    for pair in words.windows(2).filter(|pair| ["--junit", "--report"].contains(&pair[0])) {
        _ = remove_stale_report(Path::new(pair[1]));
    }
}

/// Protects the files that a port's command line names, such as its program.
pub fn declare_port(command_line: &str) -> Result<()> {
    let suffixes = ["", std::env::consts::EXE_SUFFIX];
    let mut files = command_words(command_line)
        .flat_map(|word| suffixes.map(|suffix| format!("{word}{suffix}")));
    Ok(files.try_for_each(|file| declare_input(Path::new(&file)))?)
}

/// A command line's words, roughly: quotes are dropped, but do not join words.
pub fn command_words(command_line: &str) -> impl Iterator<Item = &str> {
    command_line.split_whitespace().map(|word| word.trim_matches(['"', '\'']))
}

pub fn create_folder(folder: &Path) -> Result<()> {
    Ok(std::fs::create_dir_all(folder)
        .map_err(|error| sameframe_formats::Error::io(folder, &error))?)
}
