//! Child processes that end, with all that they started, when their parent does, even by `kill -9`.
//!
//! On Windows a Job Object sees to that. On Unix it takes a process group and a watchdog.

#![warn(missing_docs)]

mod shell;
#[cfg(unix)]
mod watchdog;

use std::io;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

pub use shell::{is_not_found, shell};

/// A child and its descendants, which are killed when this is dropped.
pub struct ProcessTree {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    _watchdog: watchdog::Watchdog,
}

/// Our ends of a child's standard streams.
pub struct Pipes {
    /// Its input.
    pub stdin: ChildStdin,
    /// Its output.
    pub stdout: ChildStdout,
    /// Its errors, if the command asked for a pipe.
    pub stderr: Option<ChildStderr>,
}

impl ProcessTree {
    /// Starts `command` with its input and output piped.
    ///
    /// On Unix the folder `scratch` is removed with the tree, so that a killed parent does not leave it behind.
    pub fn spawn(mut command: Command, scratch: Option<&Path>) -> io::Result<(Self, Pipes)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut tree = Self::spawn_contained(command, scratch)?;
        let pipes = Pipes {
            stdin: tree.child.stdin().take().ok_or(io::ErrorKind::BrokenPipe)?,
            stdout: tree.child.stdout().take().ok_or(io::ErrorKind::BrokenPipe)?,
            stderr: tree.child.stderr().take(),
        };
        Ok((tree, pipes))
    }

    #[cfg(unix)]
    fn spawn_contained(mut command: Command, scratch: Option<&Path>) -> io::Result<Self> {
        let mut watchdog = watchdog::Watchdog::start(&mut command, scratch)?;
        let group = process_wrap::std::ProcessGroup::leader();
        let child = CommandWrap::from(command).wrap(group).spawn()?;
        watchdog.watch_group(child.id());
        Ok(Self { child, _watchdog: watchdog })
    }

    #[cfg(windows)]
    fn spawn_contained(command: Command, _: Option<&Path>) -> io::Result<Self> {
        use process_wrap::std::{JobObject, KillOnDrop};
        Ok(Self { child: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    /// The child's process ID.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The child's status, if it ends within `timeout`.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        let mut pause = Duration::from_micros(100);
        loop {
            // The group's own `try_wait` would reap the child and could lose its status.
            match self.child.inner_mut().try_wait() {
                Ok(None) if start.elapsed() < timeout => std::thread::sleep(pause),
                status => return status.ok().flatten(),
            }
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Kills the child and its group, and gives the child's status.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        // This fails if the group is empty: all have ended, or the child has left it.
        if self.child.start_kill().is_err() {
            self.child.inner_mut().start_kill()?;
        }
        self.child.inner_mut().wait()
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        _ = self.kill();
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    /// Each descendant holds the output open, so the kernel ends it only when the last has died.
    #[test]
    fn descendants_die_in_the_group_or_out_of_it() {
        for launcher in ["", "setsid", "setsid env -i"] {
            let script = format!("({launcher} /bin/sh -c 'echo up; sleep 20; echo alive' &); cat");
            let (tree, pipes) = ProcessTree::spawn(shell(&script), None).unwrap();
            let mut output = BufReader::new(pipes.stdout);
            let mut said = String::new();
            output.read_line(&mut said).unwrap();
            drop(tree);
            output.read_to_string(&mut said).unwrap();
            assert_eq!(said, "up\n", "{launcher}");
        }
    }

    #[test]
    fn one_tree_does_not_take_another_along() {
        let (first, _first_pipes) = ProcessTree::spawn(shell("cat"), None).unwrap();
        let (mut second, pipes) = ProcessTree::spawn(shell("cat; exit 7"), None).unwrap();
        drop(first);
        drop(pipes);
        assert_eq!(second.wait_timeout(Duration::from_secs(60)).unwrap().code(), Some(7));
    }
}
