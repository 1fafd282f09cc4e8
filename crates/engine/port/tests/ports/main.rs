//! Ports in other processes: the C header, `serve`, and shell scripts that misbehave.

mod answers;
mod states;
mod world;
#[cfg(target_os = "linux")]
mod writes;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sameframe_machine::{Button, Pads};
use sameframe_port::{Hello, Input, PipePort, Port, Saveable, serve};
use tempfile::TempDir;

use crate::world::{FIELDS, World};

fn main() {
    if std::env::args().nth(1).is_some_and(|argument| argument == "serve") {
        return serve(&mut Saveable::new(World::new())).unwrap();
    }
    let mut tests = Vec::new();
    if cfg!(unix) {
        tests.extend(answers::tests().into_iter().chain(states::tests()));
    }
    #[cfg(target_os = "linux")]
    tests.extend(writes::tests());
    sameframe_testkit::run(tests);
}

/// The command line of this program as a port.
fn served() -> String {
    format!("'{}' serve", std::env::current_exe().unwrap().display())
}

/// A port in C, compiled.
struct Built(TempDir);

impl Built {
    fn new(compiler: &Path, flags: &str) -> Self {
        Self::from_source(include_str!("world.c"), compiler, flags)
    }

    fn from_source(source: &str, compiler: &Path, flags: &str) -> Self {
        let built = Self(TempDir::new().unwrap());
        std::fs::write(built.path("sameframe.h"), sameframe_c::HEADER).unwrap();
        std::fs::write(built.path("world.c"), source).unwrap();
        let mut command = Command::new(compiler);
        command.args("-Wall -Wextra -Wconversion -Wshadow -pedantic -Werror".split(' '));
        command.args(flags.split(' ')).args(["world.c", "-o", "world"]);
        assert!(command.current_dir(&built.0).status().unwrap().success());
        built
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, mode: &str) -> String {
        format!("'{}' {mode}", self.path("world").display())
    }
}

fn hello(fields: &[&str]) -> Hello {
    let mut hello = Hello::default();
    hello.fields = fields.iter().map(|&name| name.into()).collect();
    hello
}

fn spawn(command_line: &str) -> PipePort {
    PipePort::spawn(command_line, Duration::from_secs(60)).unwrap()
}

fn start(command_line: &str) -> PipePort {
    let mut port = spawn(command_line);
    port.start(&hello(&FIELDS)).unwrap();
    port
}

/// Right is held on odd ticks.
fn input(tick: u64) -> Input {
    let mut pads = Pads::default();
    pads[0].buttons = (tick % 2 == 1).then_some(Button::Right).into_iter().collect();
    Input::new(tick, pads)
}

/// Plays both, and holds every field of the port to the reference.
fn agree(port: &mut dyn Port, reference: &mut World, ticks: impl IntoIterator<Item = u64>) {
    for tick in ticks {
        port.step(&input(tick)).unwrap();
        reference.step(&input(tick)).unwrap();
        for name in FIELDS {
            assert_eq!(
                port.data(name).map(as_text),
                reference.data(name).map(as_text),
                "{name}, tick {tick}"
            );
        }
    }
}

/// In which 1.0 and 1 are the same, as they are to the judge.
fn as_text(data: sameframe_port::Data) -> String {
    serde_json::to_string(&data).unwrap().replace(".0,", ",")
}
