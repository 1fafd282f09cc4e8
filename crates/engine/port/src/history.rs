//! The requests that led a port to its present state, by which it can be played again.
//!
//! A restore goes back to the history that was saved, so a history is always one straight run.

use std::sync::Arc;

use crate::{Input, protocol};

/// About two million ticks. A longer run is not kept.
pub(crate) const MAX_BYTES: usize = 128 << 20;

#[derive(Clone)]
pub(crate) enum Request {
    /// With the members of its "given".
    Step(Input, Box<str>),
    /// The whole line.
    Set(Box<str>),
}

impl Request {
    pub fn line(&self) -> String {
        let mut line = String::new();
        self.add_to(&mut line);
        line
    }

    pub fn add_to(&self, lines: &mut String) {
        match self {
            Self::Step(input, given) => protocol::add_step(lines, input, given),
            Self::Set(line) => *lines += line,
        }
    }
}

#[derive(Clone)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Entry {
    pub request: Request,
    /// A hash of the answer, if the same is to be expected again.
    pub digest: Option<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct History {
    /// Shared with the saves that were made along the way.
    earlier: Option<Arc<History>>,
    entries: Vec<Entry>,
    bytes: usize,
}

impl History {
    pub fn push(&mut self, request: Request, digest: Option<u64>) {
        let (Request::Step(_, text) | Request::Set(text)) = &request;
        self.bytes = self.bytes.saturating_add(size_of::<Entry>() + text.len());
        if self.bytes <= MAX_BYTES {
            self.entries.push(Entry { request, digest });
        }
    }

    /// A copy that shares all so far.
    pub fn branch(&mut self) -> Self {
        if !self.entries.is_empty() {
            let mut earlier = std::mem::take(self);
            earlier.entries.shrink_to_fit();
            self.bytes = earlier.bytes;
            self.earlier = Some(Arc::new(earlier));
        }
        self.clone()
    }

    /// All up to and including the last step of this number.
    #[cfg(target_os = "linux")]
    pub fn through(&self, tick: u64) -> Option<Vec<&Entry>> {
        let parts: Vec<_> =
            std::iter::successors(Some(self), |part| part.earlier.as_deref()).collect();
        let mut entries: Vec<_> = parts.iter().rev().flat_map(|part| &part.entries).collect();
        let is_it =
            |entry: &&Entry| matches!(entry.request, Request::Step(input, _) if input.tick == tick);
        entries.truncate(entries.iter().rposition(is_it)? + 1);
        Some(entries)
    }
}

impl Drop for History {
    /// In a loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut part) = earlier.and_then(Arc::into_inner) {
            earlier = part.earlier.take();
        }
    }
}
