//! A child process that is spoken to in lines, with a time limit, and that never outlives us.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::protocol::MAX_LINE_BYTES;

/// How long a process gets to end by itself once its input has closed.
const GRACE: Duration = Duration::from_secs(1);

/// Why no line came.
pub(crate) enum Silence {
    TimedOut,
    TooLong,
    /// It closed its output; with its status, if it has also ended.
    Closed(Option<ExitStatus>),
}

pub(crate) struct Process {
    child: Child,
    watchdog: Option<Child>,
    requests: Option<Sender<String>>,
    answers: Receiver<Vec<u8>>,
}

impl Process {
    /// Starts a command line with the system's shell.
    pub fn start(command_line: &str) -> io::Result<Self> {
        let watchdog = watchdog();
        let mut child = shell(command_line, watchdog.as_ref())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (requests, pending) = mpsc::channel::<String>();
        let (answer, answers) = mpsc::channel();
        // Both writing and reading can block for ever, so a thread does them.
        std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            for request in pending {
                // A port that has ended may still have left its last words in the pipe.
                _ = input.write_all(request.as_bytes());
                let mut line = Vec::new();
                while line.trim_ascii().is_empty() {
                    let room = MAX_LINE_BYTES - line.len() as u64;
                    match output.by_ref().take(room).read_until(b'\n', &mut line) {
                        Ok(0) if room == 0 => break,
                        Ok(0) | Err(_) => return,
                        Ok(_) => {}
                    }
                }
                if answer.send(line).is_err() {
                    return;
                }
            }
        });
        Ok(Self { watchdog, child, requests: Some(requests), answers })
    }

    pub fn send(&mut self, line: String) {
        // If the thread is gone, `receive` says why.
        _ = self.requests.as_ref().map(|requests| requests.send(line + "\n"));
    }

    pub fn receive(&mut self, patience: Duration) -> Result<Vec<u8>, Silence> {
        match self.answers.recv_timeout(patience) {
            Ok(line) if line.len() as u64 >= MAX_LINE_BYTES => Err(Silence::TooLong),
            Ok(line) => Ok(line),
            Err(RecvTimeoutError::Timeout) => {
                // It is stuck, so there is no use in waiting for it to end.
                _ = self.child.kill();
                Err(Silence::TimedOut)
            }
            Err(RecvTimeoutError::Disconnected) => Err(Silence::Closed(self.wait_briefly())),
        }
    }

    fn wait_briefly(&mut self) -> Option<ExitStatus> {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < GRACE => std::thread::sleep(pause),
                status => return status.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Ending the thread closes the process's input.
        self.requests = None;
        self.wait_briefly();
        // Waiting closes the watchdog's input, which sets it off.
        _ = self.watchdog.as_mut().map(Child::wait);
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A command in the process group of `leader`, or else in a new one.
#[cfg(unix)]
fn shell(command_line: &str, leader: Option<&Child>) -> Command {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", command_line]).process_group(leader.map_or(0, |leader| leader.id() as i32));
    command
}

#[cfg(windows)]
fn shell(command_line: &str, _: Option<&Child>) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command.arg("/C").raw_arg(command_line);
    command
}

/// A shell that kills its whole process group when its input closes, as it does however we end,
/// even by `kill -9`. It starts first, so that the port is never without it.
fn watchdog() -> Option<Child> {
    let mut command = shell("read _; kill -s KILL 0", None);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    cfg!(unix).then(|| command.spawn().ok()).flatten()
}
