//! A GDB that is spoken to on a socket, with one deadline for all that it does.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::mi;

/// Starts the port, and then becomes GDB: most systems let a process debug only its descendants.
/// The port gets standard input and output, and GDB the socket that comes as standard error.
const SCRIPT: &str = r#"
exec 3<&0
/bin/sh -c "$1" <&3 3<&- 2>/dev/null &
exec gdb --nx --quiet --interpreter=mi <&2 >&2 3<&-
"#;

/// No scripts, no downloads, and no debug information for the system's libraries.
const SETTINGS: [&str; 6] = [
    "set mi-async on",
    "set confirm off",
    "set auto-load off",
    "set debuginfod enabled off",
    "set debug-file-directory /nonexistent",
    "handle all nostop noprint pass",
];

const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Gdb {
    socket: BufReader<UnixStream>,
    line: Vec<u8>,
    /// A stop that has been reported and not yet taken.
    stop: Option<Json>,
    is_attached: bool,
    is_running: bool,
    deadline: Instant,
    limit: Duration,
}

impl Gdb {
    pub fn is_installed() -> bool {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&folders).any(|folder| folder.join("gdb").is_file())
    }

    /// The command that starts both a port and the GDB that this then speaks to.
    pub fn beside(command_line: &str, limit: Duration) -> Result<(Self, Command), String> {
        let (ours, theirs) = UnixStream::pair().map_err(|error| error.to_string())?;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "sh", command_line]).stderr(OwnedFd::from(theirs));
        let (socket, deadline) = (BufReader::new(ours), Instant::now() + limit);
        Ok((
            Self {
                socket,
                line: Vec::new(),
                stop: None,
                is_attached: false,
                is_running: false,
                deadline,
                limit,
            },
            command,
        ))
    }

    /// Starts the time limit anew.
    pub fn allow(&mut self, limit: Duration) {
        self.limit = limit;
        self.deadline = Instant::now() + limit;
    }

    pub fn time_left(&self) -> Result<Duration, String> {
        let left =
            self.deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        left.ok_or_else(|| {
            format!(
                "watching the port took over {:.0?}; a higher --timeout allows more",
                self.limit
            )
        })
    }

    pub fn configure(&mut self) -> Result<(), String> {
        // A GDB that lacks a setting lacks what it turns off too.
        SETTINGS.iter().for_each(|setting| _ = self.console(setting));
        self.command("-list-features").map(drop)
    }

    pub fn attach(&mut self, pid: u32) -> Result<(), String> {
        self.command(&format!("-target-attach {pid}")).map_err(|cause| {
            format!(
                "gdb cannot attach to the port ({cause}); a container needs --cap-add=SYS_PTRACE"
            )
        })?;
        self.is_attached = true;
        while self.next_stop(self.time_left()?)?.is_none() {}
        Ok(())
    }

    pub fn resume(&mut self) -> Result<(), String> {
        self.is_running = true;
        let resumed = self.command("-exec-continue");
        resumed.map(drop).map_err(|cause| format!("gdb cannot watch the port ({cause})"))
    }

    pub fn detach(&mut self) -> Result<(), String> {
        if self.is_running {
            self.command("-exec-interrupt")?;
            self.next_stop(INTERRUPT_TIMEOUT)?.ok_or("the port blocks SIGINT")?;
        }
        if std::mem::take(&mut self.is_attached) {
            self.console("delete")?;
            self.command("-target-detach")?;
        }
        Ok(())
    }

    pub fn console(&mut self, command: &str) -> Result<(), String> {
        self.command(&format!("-interpreter-exec console {}", Json::from(command))).map(drop)
    }

    pub fn evaluate(&mut self, language: &str, expression: &str) -> Result<String, String> {
        self.console(&format!("set language {language}"))?;
        let results =
            self.command(&format!("-data-evaluate-expression {}", Json::from(expression)))?;
        Ok(results["value"].as_str().unwrap_or_default().into())
    }

    /// Gives a command's results, or GDB's message.
    pub fn command(&mut self, command: &str) -> Result<Json, String> {
        writeln!(self.socket.get_mut(), "{command}").map_err(|_| ENDED)?;
        loop {
            let line = self.next_line(self.time_left()?)?.unwrap_or_default();
            let Some(record) = line.strip_prefix('^') else { continue };
            let results = mi::results(record.split_once(',').map_or("", |(_, results)| results));
            return match results["msg"].as_str().filter(|_| record.starts_with("error")) {
                Some(message) => Err(message.trim().trim_end_matches('.').into()),
                None => Ok(results),
            };
        }
    }

    /// Why the port stopped, if it does so before GDB is silent for `timeout`.
    pub fn next_stop(&mut self, timeout: Duration) -> Result<Option<Json>, String> {
        while self.stop.is_none() && self.next_line(timeout.min(self.time_left()?))?.is_some() {}
        Ok(self.stop.take())
    }

    fn next_line(&mut self, timeout: Duration) -> Result<Option<String>, String> {
        self.socket.get_ref().set_read_timeout(Some(timeout)).map_err(|error| error.to_string())?;
        match self.socket.read_until(b'\n', &mut self.line) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            Ok(0) | Err(_) => Err(ENDED.into()),
            Ok(_) => {
                let line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).into_owned();
                if let Some(results) = line.strip_prefix("*stopped") {
                    self.is_running = false;
                    self.stop = Some(mi::results(results));
                }
                Ok(Some(line))
            }
        }
    }
}

const ENDED: &str = "gdb ended unexpectedly; check that `gdb --version` works";
