//! The end of what a core has printed, to show if it fails.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

const MAX_BYTES: usize = 600;

type Kept = Arc<Mutex<VecDeque<u8>>>;

pub(crate) struct Log {
    kept: Kept,
    /// Nothing is sent on this: it closes with the last writer.
    writers: Receiver<()>,
}

#[derive(Clone)]
pub(crate) struct LogWriter {
    kept: Kept,
    _is_open: Sender<()>,
}

impl Log {
    pub fn new() -> (Self, LogWriter) {
        let (kept, (_is_open, writers)) = (Kept::default(), mpsc::channel());
        (Self { kept: kept.clone(), writers }, LogWriter { kept, _is_open })
    }

    /// Waits a moment for the writers, which end when the core has.
    pub fn tail(&self) -> String {
        _ = self.writers.recv_timeout(Duration::from_secs(1));
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(kept.make_contiguous())
            .replace(|c: char| c.is_control() && c != '\n', "")
    }
}

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(MAX_BYTES);
        kept.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
