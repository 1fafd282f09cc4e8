//! Running the `sameframe` program in a scratch folder.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value as Json;

pub const BINARY: &str = env!("CARGO_BIN_EXE_sameframe");

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The one JSON object printed, once the status is known to be `status`.
    #[track_caller]
    pub fn json(&self, status: i32) -> Json {
        assert_eq!(self.status, status, "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }

    /// Checks the status, and that the output holds each of `words`.
    #[track_caller]
    pub fn expect(&self, status: i32, words: &[&str]) {
        let has = |word: &&str| self.stdout.contains(word) || self.stderr.contains(word);
        assert!(
            self.status == status && words.iter().all(has),
            "wanted {status} and {words:?}: {self:#?}"
        );
    }
}

/// A folder that is removed afterwards.
pub struct Scratch(tempfile::TempDir);

/// A folder with the counter cartridge and its scenario.
#[allow(dead_code, reason = "the tests that need outside data share this file")]
pub fn counter(top: &str, rest: &str) -> Scratch {
    Scratch(sameframe_testkit::counter::folder(top, rest))
}

impl Scratch {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, bytes)| scratch.write(name, bytes));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The program, ready to run here with itself on `PATH` and a start cache of its own.
    pub fn command(&self, args: &[&str]) -> Command {
        let own_folder = std::path::Path::new(BINARY).parent().unwrap().to_owned();
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path =
            std::env::join_paths([own_folder].into_iter().chain(std::env::split_paths(&path)))
                .unwrap();
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .current_dir(&self.0)
            .env("PATH", path)
            .env("SAMEFRAME_CACHE", self.path("cache"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
