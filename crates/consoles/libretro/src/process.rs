//! The parent's side: a core in a child process, which may crash or hang without taking us along.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use sameframe_formats::{declare_input, limits, read_bytes, write_atomically};
use sameframe_machine::{Pads, Picture};
use sameframe_process::ProcessTree;
use tempfile::TempDir;

use crate::log::Log;
use crate::protocol::{self, BLOCK, Reply, Request};
use crate::{CoreInfo, Error, RamChanges, Result, Settings};

/// A core in a child process, which ends when this is dropped or when this process dies.
pub struct CoreProcess {
    tree: ProcessTree,
    requests: ChildStdin,
    replies: Receiver<Reply>,
    log: Log,
    timeout: Duration,
    info: CoreInfo,
    frames: u64,
    /// Blocks of memory as this frame left them, and whether each was read. Those come with the next frame.
    blocks: HashMap<u32, (Vec<Option<u8>>, bool)>,
    _scratch: TempDir,
}

impl CoreProcess {
    /// Starts `server`, a command that calls [`serve`](crate::serve), and loads a core in it.
    /// A core that takes longer than `timeout` over one request is given up.
    pub fn start(mut server: Command, settings: &Settings, timeout: Duration) -> Result<Self> {
        let cannot_start =
            |e: io::Error| Error(format!("cannot start a process for the core: {e}"));
        let scratch = TempDir::with_prefix("sameframe-core-").map_err(cannot_start)?;
        let settings = with_files_for_child(settings, scratch.path())?;
        let load = Request::Load { settings: settings.clone(), scratch: scratch.path().to_owned() };
        server.stderr(Stdio::piped());
        let (tree, pipes) =
            ProcessTree::spawn(server, Some(scratch.path())).map_err(cannot_start)?;
        let (reply_sender, replies) = mpsc::channel();
        let (log, mut printed) = Log::new();
        let mut errors = printed.clone();
        std::thread::spawn(move || {
            let mut output = BufReader::new(pipes.stdout);
            std::iter::from_fn(|| protocol::receive(&mut output, &mut printed).ok())
                .try_for_each(|reply| reply_sender.send(reply).ok())
        });
        std::thread::spawn(move || {
            pipes.stderr.map(|mut stderr| io::copy(&mut stderr, &mut errors))
        });

        let info = CoreInfo { name: settings.core.display().to_string(), ..CoreInfo::default() };
        let mut process = Self {
            tree,
            requests: pipes.stdin,
            replies,
            log,
            timeout,
            info,
            frames: 0,
            blocks: HashMap::new(),
            _scratch: scratch,
        };
        let Reply::Loaded(info) = process.ask(&load)? else { return Err(process.out_of_step()) };
        process.info = info;
        Ok(process)
    }

    /// What the core says of itself.
    pub fn info(&self) -> &CoreInfo {
        &self.info
    }

    /// Runs one frame with these buttons held.
    pub fn run_frame(&mut self, pads: &Pads) -> Result<()> {
        let blocks = self
            .blocks
            .drain()
            .filter_map(|(start, (_, was_read))| was_read.then_some(start))
            .collect();
        self.fetch(Some(*pads), blocks)?;
        self.frames += 1;
        Ok(())
    }

    /// Runs a frame with each of `frames` held, and says what each changed in system RAM.
    pub fn record(&mut self, frames: &[Pads]) -> Result<Vec<RamChanges>> {
        self.blocks.clear();
        match self.ask(&Request::Record(frames.to_vec()))? {
            Reply::Recorded(changes) if changes.len() == frames.len() => {
                self.frames += frames.len() as u64;
                Ok(changes)
            }
            _ => Err(self.out_of_step()),
        }
    }

    fn fetch(&mut self, pads: Option<Pads>, blocks: Vec<u32>) -> Result<()> {
        let Reply::Blocks(blocks) = self.ask(&Request::Advance { pads, blocks })? else {
            return Err(self.out_of_step());
        };
        self.blocks.extend(blocks.into_iter().map(|(start, bytes)| (start, (bytes, false))));
        Ok(())
    }

    /// Reads memory in the console's own byte order. False if the core does not show all of it.
    pub fn peek(&mut self, address: u32, out: &mut [u8]) -> Result<bool> {
        for (offset, byte) in (0..).zip(out) {
            let address = address.wrapping_add(offset);
            let start = address & !(BLOCK - 1);
            if !self.blocks.contains_key(&start) {
                self.fetch(None, vec![start])?;
            }
            let Some((bytes, was_read)) = self.blocks.get_mut(&start) else {
                return Err(self.out_of_step());
            };
            *was_read = true;
            let Some(&Some(value)) = bytes.get((address - start) as usize) else {
                return Ok(false);
            };
            *byte = value;
        }
        Ok(true)
    }

    /// Writes memory. False if the core does not show all of it.
    pub fn poke(&mut self, address: u32, bytes: &[u8]) -> Result<bool> {
        // Any block may be a mirror of the one written.
        self.blocks.clear();
        let Reply::Poked(done) = self.ask(&Request::Poke { address, bytes: bytes.to_vec() })?
        else {
            return Err(self.out_of_step());
        };
        Ok(done)
    }

    /// The latest picture, if the core has drawn one.
    pub fn picture(&mut self) -> Result<Option<Picture>> {
        let Reply::Picture(picture) = self.ask(&Request::Picture)? else {
            return Err(self.out_of_step());
        };
        Ok(picture.map(|(width, height, pixels)| Picture { width, height, pixels }))
    }

    pub(crate) fn video_ram(&mut self) -> Result<Vec<u8>> {
        let Reply::VideoRam(bytes) = self.ask(&Request::VideoRam)? else {
            return Err(self.out_of_step());
        };
        Ok(bytes)
    }

    pub(crate) fn memory_hash(&mut self) -> Result<u64> {
        let Reply::MemoryHash(hash) = self.ask(&Request::MemoryHash)? else {
            return Err(self.out_of_step());
        };
        Ok(hash)
    }

    fn ask(&mut self, request: &Request) -> Result<Reply> {
        // If this fails the child is dead, which the next line finds.
        let _ = protocol::send(&mut self.requests, request);
        match self.replies.recv_timeout(self.timeout) {
            Ok(Reply::Failed(error)) => Err(self.stop_with(|_| error.0)),
            Ok(reply) => Ok(reply),
            Err(cause) => {
                let (name, frames) = (&self.info.name, self.frames);
                let timed_out =
                    format!("{name} did not answer for {:?}, after {frames} frames", self.timeout);
                let died = format!("{name} died after {frames} frames");
                Err(self.stop_with(|status| match cause {
                    RecvTimeoutError::Timeout => timed_out,
                    RecvTimeoutError::Disconnected => format!("{died} ({status})"),
                }))
            }
        }
    }

    fn out_of_step(&mut self) -> Error {
        self.stop_with(|_| "the core's process gave an answer that was not asked for".into())
    }

    /// Ends the child, and adds what it printed last to a message about its exit status.
    fn stop_with(&mut self, message: impl FnOnce(String) -> String) -> Error {
        let message =
            message(self.tree.kill().map_or_else(|e| e.to_string(), |status| status.to_string()));
        match self.log.tail().trim() {
            "" => Error(message),
            log => Error(format!("{message}\nthe core last printed:\n{log}")),
        }
    }
}

/// The child opens its files by name. They are still this run's inputs, and a pipe can be read only by us.
fn with_files_for_child(settings: &Settings, scratch: &Path) -> Result<Settings> {
    declare_input(&settings.core)?;
    declare_input(&settings.game)?;
    let mut settings = settings.clone();
    if settings.game.metadata().is_ok_and(|game| !game.is_file() && !game.is_dir()) {
        let bytes = read_bytes(&settings.game, limits::UNPACKED_GAME_BYTES)?;
        settings.game = scratch.join("piped");
        write_atomically(&settings.game, bytes)?;
    }
    Ok(settings)
}
