//! A child process that is spoken to in lines, with a time limit, and that never outlives us.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use sameframe_process::{ProcessTree, shell};

use crate::protocol::MAX_LINE_BYTES;

/// How long a process gets to end by itself once its input has closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// Why no line came.
pub(crate) enum ReadError {
    TimedOut,
    TooLong,
    /// It closed its output; with its status, if it has also ended.
    Closed(Option<ExitStatus>),
}

pub(crate) struct Process {
    tree: ProcessTree,
    requests: Option<Sender<String>>,
    answers: Receiver<Vec<u8>>,
    copy: Option<File>,
}

impl Process {
    /// Starts a command line with the system's shell.
    pub fn start(command_line: &str) -> io::Result<Self> {
        let (tree, mut pipes) = ProcessTree::spawn(shell(command_line), None)?;
        let (requests, pending) = mpsc::channel::<String>();
        let (answer, answers) = mpsc::channel();
        // Both writing and reading can block for ever, so a thread does them.
        std::thread::spawn(move || {
            let mut output = BufReader::new(pipes.stdout);
            pending.into_iter().try_for_each(|request| {
                // A port that has ended may still have left an answer in the pipe.
                _ = pipes.stdin.write_all(request.as_bytes());
                answer.send(next_line(&mut output)?).ok()
            })
        });
        Ok(Self { tree, requests: Some(requests), answers, copy: None })
    }

    pub fn copy_requests_to(&mut self, file: File) {
        self.copy = Some(file);
    }

    pub fn send(&mut self, line: String) {
        _ = self.copy.as_mut().map(|file| writeln!(file, "{line}"));
        // If the thread is gone, `receive` says why.
        _ = self.requests.as_ref().map(|requests| requests.send(line + "\n"));
    }

    pub fn receive(&mut self, timeout: Duration) -> Result<Vec<u8>, ReadError> {
        match self.answers.recv_timeout(timeout) {
            Ok(line) if line.len() as u64 >= MAX_LINE_BYTES => Err(ReadError::TooLong),
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => {
                // It is stuck, so there is no use in waiting for it to end.
                _ = self.tree.kill();
                Err(ReadError::TimedOut)
            }
            Err(RecvTimeoutError::Disconnected) => {
                Err(ReadError::Closed(self.tree.wait_timeout(EXIT_TIMEOUT)))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Ending the thread closes the process's input.
        self.requests = None;
        self.tree.wait_timeout(EXIT_TIMEOUT);
    }
}

/// The next line that is not blank, cut off at the limit.
fn next_line(output: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        let room = MAX_LINE_BYTES - line.len() as u64;
        match output.by_ref().take(room).read_until(b'\n', &mut line) {
            Ok(0) if room == 0 => break,
            Ok(0) | Err(_) => return None,
            Ok(_) => {}
        }
    }
    Some(line)
}
