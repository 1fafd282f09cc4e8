//! A port is a grandchild, under a shell. It must end when it is given up, and when its starter dies.
//!
//! This program plays all the parts, so that the tests run on every system.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use sameframe_process::{ProcessTree, shell};
use sameframe_testkit::{run, test};

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("be a port") => {
            eprintln!("up");
            std::thread::sleep(Duration::from_secs(30));
            eprintln!("alive");
        }
        Some("start a port") => {
            let _tree = ProcessTree::spawn(port(), None).unwrap();
            std::thread::sleep(Duration::from_secs(60));
        }
        _ => run(vec![
            test("a_port_ends_with_its_tree", [], |[]| {
                let mut command = port();
                command.stderr(Stdio::piped());
                let (tree, pipes) = ProcessTree::spawn(command, None).unwrap();
                ends_on(pipes.stderr.unwrap(), || drop(tree));
            }),
            test("a_port_ends_when_its_starter_is_killed", [], |[]| {
                let mut starter = Command::new(std::env::current_exe().unwrap());
                let mut starter =
                    starter.arg("start a port").stderr(Stdio::piped()).spawn().unwrap();
                ends_on(starter.stderr.take().unwrap(), || starter.kill().unwrap());
                starter.wait().unwrap();
            }),
        ]),
    }
}

/// With two pairs of quotes, of which a plain `cmd /C` would remove the first and the last.
fn port() -> Command {
    shell(&format!("\"{}\" \"be a port\" && exit", std::env::current_exe().unwrap().display()))
}

/// The port holds the stream open, so that ends only when the port has.
fn ends_on(stderr: impl Read, end: impl FnOnce()) {
    let (mut stderr, mut said) = (BufReader::new(stderr), String::new());
    stderr.read_line(&mut said).unwrap();
    end();
    stderr.read_to_string(&mut said).unwrap();
    assert_eq!(said, "up\n");
}
