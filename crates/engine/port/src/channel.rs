//! A child's input and output, such that writing never blocks and reading has a deadline.

#[cfg(unix)]
pub(crate) use polled::Channel;
#[cfg(not(unix))]
pub(crate) use threaded::Channel;

/// Without threads, which would double the wake-ups that each tick costs.
#[cfg(unix)]
#[allow(unsafe_code)]
mod polled {
    use std::collections::VecDeque;
    use std::io::{self, ErrorKind, Read, Write};
    use std::os::fd::AsRawFd;
    use std::process::{ChildStdin, ChildStdout};
    use std::time::Instant;

    pub(crate) struct Channel {
        input: Option<ChildStdin>,
        output: Option<ChildStdout>,
        unsent: VecDeque<u8>,
        pub deadline: Instant,
    }

    fn control(pipe: &impl AsRawFd, command: libc::c_int, value: libc::c_int) -> io::Result<()> {
        // SAFETY: the pipe is open, and the commands used here take a number, not a pointer.
        let result = unsafe { libc::fcntl(pipe.as_raw_fd(), command, value) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    impl Channel {
        pub fn new(input: ChildStdin, output: ChildStdout) -> io::Result<Self> {
            control(&input, libc::F_SETFL, libc::O_NONBLOCK)?;
            control(&output, libc::F_SETFL, libc::O_NONBLOCK)?;
            // Room for a port to run ahead. If it is refused, the port only waits more.
            #[cfg(target_os = "linux")]
            let _ = control(&output, libc::F_SETPIPE_SZ, 1 << 20);
            let (input, output) = (Some(input), Some(output));
            Ok(Self { input, output, unsent: VecDeque::new(), deadline: Instant::now() })
        }

        pub fn send(&mut self, bytes: &[u8]) {
            self.unsent.extend(bytes);
            self.flush();
        }

        pub fn close(&mut self) {
            self.input = None;
            self.output = None;
        }

        fn flush(&mut self) {
            while let Some(input) = self.input.as_mut().filter(|_| !self.unsent.is_empty()) {
                match input.write(self.unsent.as_slices().0) {
                    Ok(count) => drop(self.unsent.drain(..count)),
                    Err(error) if is_temporary(&error) => break,
                    // A port that has ended may still have left an answer in the pipe.
                    Err(_) => self.unsent.clear(),
                }
            }
        }

        fn wait(&self) -> io::Result<()> {
            let left =
                self.deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
            let input = self.input.as_ref().filter(|_| !self.unsent.is_empty());
            let mut pipes = [
                (self.output.as_ref().map(AsRawFd::as_raw_fd), libc::POLLIN),
                (input.map(AsRawFd::as_raw_fd), libc::POLLOUT),
            ]
            .map(|(fd, events)| libc::pollfd {
                fd: fd.unwrap_or(-1),
                events,
                revents: 0,
            });
            // SAFETY: the array has two entries. After a failure the caller simply tries again.
            unsafe { libc::poll(pipes.as_mut_ptr(), 2, left.as_millis().min(60_000) as i32 + 1) };
            Ok(())
        }
    }

    fn is_temporary(error: &io::Error) -> bool {
        matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
    }

    impl Read for Channel {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            loop {
                self.flush();
                match self.output.as_mut().map_or(Ok(0), |output| output.read(buffer)) {
                    Err(error) if is_temporary(&error) => self.wait()?,
                    result => return result,
                }
            }
        }
    }
}

/// For Windows, whose pipes cannot be polled.
#[cfg(any(test, not(unix)))]
mod threaded {
    use std::io::{self, Cursor, ErrorKind, Read, Write};
    use std::process::{ChildStdin, ChildStdout};
    use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
    use std::time::Instant;

    pub(crate) struct Channel {
        input: Option<Sender<Vec<u8>>>,
        output: Receiver<Vec<u8>>,
        unread: Cursor<Vec<u8>>,
        pub deadline: Instant,
    }

    impl Channel {
        pub fn new(mut input: ChildStdin, mut output: ChildStdout) -> io::Result<Self> {
            let (to_writer, unsent) = mpsc::channel::<Vec<u8>>();
            let (received, from_reader) = mpsc::sync_channel(64);
            std::thread::Builder::new()
                .spawn(move || unsent.iter().try_for_each(|bytes| input.write_all(&bytes)))?;
            std::thread::Builder::new().spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(count @ 1..) = output.read(&mut buffer)
                    && received.send(buffer[..count].to_vec()).is_ok()
                {}
            })?;
            let (unread, deadline) = (Cursor::default(), Instant::now());
            Ok(Self { input: Some(to_writer), output: from_reader, unread, deadline })
        }

        pub fn send(&mut self, bytes: &[u8]) {
            _ = self.input.as_ref().map(|input| input.send(bytes.to_vec()));
        }

        pub fn close(&mut self) {
            self.input = None;
            self.output = mpsc::channel().1;
        }
    }

    impl Read for Channel {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            if self.unread.position() == self.unread.get_ref().len() as u64 {
                let left = self.deadline.saturating_duration_since(Instant::now());
                self.unread = match self.output.recv_timeout(left) {
                    Ok(bytes) => Cursor::new(bytes),
                    Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                    Err(RecvTimeoutError::Disconnected) => return Ok(0),
                };
            }
            self.unread.read(buffer)
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{ErrorKind, Read};
    use std::time::{Duration, Instant};

    use sameframe_process::{ProcessTree, shell};

    /// `cat` cannot take more until we read, so a write that blocked would never end.
    macro_rules! echoes_more_than_the_pipes_hold {
        ($kind:ident) => {
            #[test]
            fn $kind() {
                let (_tree, pipes) = ProcessTree::spawn(shell("cat"), None).unwrap();
                let mut channel = super::$kind::Channel::new(pipes.stdin, pipes.stdout).unwrap();
                let sent: Vec<u8> = (0..3_000_000u32).map(|at| (at % 251) as u8).collect();
                let mut echo = vec![0; sent.len()];
                channel.send(&sent);
                channel.deadline = Instant::now() + Duration::from_secs(60);
                channel.read_exact(&mut echo).unwrap();
                assert!(echo == sent);
                channel.deadline = Instant::now() + Duration::from_millis(5);
                assert_eq!(channel.read(&mut echo).unwrap_err().kind(), ErrorKind::TimedOut);
                channel.close();
                assert_eq!(channel.read(&mut echo).unwrap(), 0);
            }
        };
    }

    echoes_more_than_the_pipes_hold!(polled);
    echoes_more_than_the_pipes_hold!(threaded);
}
