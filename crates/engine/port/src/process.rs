//! A child process that is spoken to in lines, with a time limit, and that never outlives us.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use sameframe_process::ProcessTree;

use crate::channel::Channel;
use crate::protocol::MAX_LINE_BYTES;

/// How long a process gets to end by itself once its input has closed.
pub(crate) const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

/// Why no line came.
pub(crate) enum ReadError {
    TimedOut,
    TooLong,
    /// It closed its output; with its status, if it has also ended.
    Closed(Option<ExitStatus>),
}

/// A line, and the raw bytes that came before it.
#[derive(Default)]
pub(crate) struct Message {
    pub line: Vec<u8>,
    pub raw: Vec<u8>,
}

pub(crate) struct Process {
    pub tree: ProcessTree,
    channel: BufReader<Channel>,
}

impl Process {
    pub fn start(command: Command) -> io::Result<Self> {
        let (tree, pipes) = ProcessTree::spawn(command, None)?;
        let channel = BufReader::with_capacity(1 << 16, Channel::new(pipes.stdin, pipes.stdout)?);
        Ok(Self { tree, channel })
    }

    /// If the process is gone, `receive` says why.
    pub fn send(&mut self, lines: &str) {
        self.channel.get_mut().send(lines.as_bytes());
    }

    /// Whether `receive` has something to start on, within `timeout`.
    #[cfg(target_os = "linux")]
    pub fn has_output(&mut self, timeout: Duration) -> bool {
        self.channel.get_mut().deadline = Instant::now() + timeout;
        self.channel.fill_buf().is_ok()
    }

    pub fn receive(&mut self, timeout: Duration, message: &mut Message) -> Result<(), ReadError> {
        if self.take_buffered_line(message) {
            return Ok(());
        }
        // Adding to an instant panics on overflow.
        self.channel.get_mut().deadline =
            Instant::now() + timeout.min(Duration::from_secs(1 << 30));
        self.read_message(message).map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut => {
                // It is stuck, so there is no use in waiting for it to end.
                _ = self.tree.kill();
                ReadError::TimedOut
            }
            io::ErrorKind::FileTooLarge => ReadError::TooLong,
            _ => ReadError::Closed(self.tree.wait_timeout(EXIT_TIMEOUT)),
        })
    }

    /// The answer of a port that is ahead has mostly been read already, and needs no deadline.
    fn take_buffered_line(&mut self, message: &mut Message) -> bool {
        let buffer = self.channel.buffer();
        let end = buffer.starts_with(b"{").then(|| memchr::memchr(b'\n', buffer));
        let Some(end) = end.flatten() else { return false };
        message.raw.clear();
        message.line.clear();
        message.line.extend_from_slice(&buffer[..=end]);
        self.channel.consume(end + 1);
        true
    }

    fn read_message(&mut self, message: &mut Message) -> io::Result<()> {
        message.raw.clear();
        self.read_line(&mut message.line)?;
        let Some(length) = raw_length(&message.line) else { return Ok(()) };
        if length >= MAX_LINE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        // If it is cut short, the line after it is missing too.
        self.channel.by_ref().take(length).read_to_end(&mut message.raw)?;
        self.read_line(&mut message.line)
    }

    /// The next line that is not blank.
    fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<()> {
        let mut limited = self.channel.by_ref().take(MAX_LINE_BYTES);
        loop {
            line.clear();
            match limited.read_until(b'\n', line)? {
                _ if limited.limit() == 0 => return Err(io::ErrorKind::FileTooLarge.into()),
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                _ if line.trim_ascii().is_empty() => {}
                _ => return Ok(()),
            }
        }
    }
}

/// The number in a line like `#412`.
fn raw_length(line: &[u8]) -> Option<u64> {
    str::from_utf8(line.strip_prefix(b"#")?).ok()?.trim_end().parse().ok()
}

impl Drop for Process {
    fn drop(&mut self) {
        self.channel.get_mut().close();
        self.tree.wait_timeout(EXIT_TIMEOUT);
    }
}
