//! Tests that need something from outside the project, and show as ignored without it.
//!
//! The standard harness cannot skip at run time, so these live in a test target with
//! `harness = false`:
//!
//! ```no_run
//! use sameframe_testkit::{data, run, test};
//!
//! run(vec![test("the_file_is_there", [data("vectors/z80.jsonl.gz")], |[path]| {
//!     assert!(path.is_file());
//! })]);
//! ```

pub mod counter;
pub mod lagging;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use libtest_mimic::Trial;
use sha1::{Digest, Sha1};

/// A file that a test needs, or what to say when it is missing.
pub type Need = Result<PathBuf, String>;

/// A file or folder under `SAMEFRAME_TEST_DATA`.
pub fn data(relative: &str) -> Need {
    under("SAMEFRAME_TEST_DATA", relative)
}

/// A peer, such as a libretro core, under `SAMEFRAME_PEERS`.
pub fn peer(relative: &str) -> Need {
    under("SAMEFRAME_PEERS", relative)
}

/// The file with this SHA-1, anywhere under `SAMEFRAME_GAMES`.
pub fn game(sha1: &str) -> Need {
    static GAMES: OnceLock<HashMap<String, PathBuf>> = OnceLock::new();
    let games = GAMES.get_or_init(|| {
        let mut games = HashMap::new();
        if let Some(folder) = std::env::var_os("SAMEFRAME_GAMES") {
            hash_files(Path::new(&folder), &mut games);
        }
        games
    });
    games.get(sha1).cloned().ok_or_else(|| format!("{sha1:.8} in SAMEFRAME_GAMES"))
}

/// A program on `PATH`.
pub fn program(name: &str) -> Need {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    (std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file()))
        .ok_or_else(|| format!("{name} on PATH"))
}

/// A test that gets the paths that it needs, and fails by panicking.
pub fn test<const N: usize>(
    name: impl Into<String>,
    needs: [Need; N],
    body: impl FnOnce([PathBuf; N]) + Send + 'static,
) -> Trial {
    match needs.iter().find_map(|need| need.clone().err()) {
        Some(missing) => {
            let name = format!("{} (needs {missing})", name.into());
            Trial::test(name, move || Err(format!("needs {missing}").into()))
                .with_ignored_flag(true)
        }
        None => Trial::test(name, move || {
            body(needs.map(Result::unwrap_or_default));
            Ok(())
        }),
    }
}

/// Runs the tests as the standard harness would, and exits.
pub fn run(tests: Vec<Trial>) -> ! {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit()
}

/// A Mega Drive image of 1 KiB, with these words at these addresses.
fn cartridge(code: &[(usize, &[u16])]) -> Vec<u8> {
    let mut rom = vec![0; 0x400];
    rom[0x100..0x110].copy_from_slice(b"SEGA MEGA DRIVE ");
    for &(at, words) in code {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
        rom[at..at + bytes.len()].copy_from_slice(&bytes);
    }
    rom
}

fn under(variable: &str, relative: &str) -> Need {
    (std::env::var_os(variable).map(|folder| Path::new(&folder).join(relative)))
        .filter(|path| path.exists())
        .ok_or_else(|| format!("{relative} in {variable}"))
}

fn hash_files(folder: &Path, games: &mut HashMap<String, PathBuf>) {
    for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            hash_files(&path, games);
        } else if let Ok(bytes) = std::fs::read(&path) {
            games.insert(format!("{:x}", Sha1::digest(bytes)), path);
        }
    }
}
