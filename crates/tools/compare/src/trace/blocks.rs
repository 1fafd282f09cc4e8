//! Bytes in one cell, as words: `bytes=LENGTH` to start from zeros, or `after=TICK` to start from that
//! tick's row; `dead=FROM..TO` for the dead stack; and `OFFSET:BASE64` for each run that differs from
//! the start. Offsets are in hexadecimal.

use std::fmt::Write;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use sameframe_scenario::schema::Bytes;

/// A gap of unchanged bytes this short costs less than a new run does.
const MAX_GAP: usize = 5;
/// So many rows apart, a row holds all of its bytes, so that no reader has to go far back.
const WHOLE_ROWS_APART: u64 = 1000;

/// Writes one field's cells.
#[derive(Default)]
pub(super) struct Encoder {
    last: Vec<u8>,
    last_tick: Option<u64>,
}

impl Encoder {
    /// `dead_stack` is told the offsets that changed.
    pub fn cell(
        &mut self,
        tick: u64,
        bytes: &Bytes,
        dead_stack: impl FnOnce(&[u32]) -> Range<u32>,
    ) -> String {
        let follows_on =
            self.last_tick.replace(tick) == Some(tick - 1) && self.last.len() == bytes.len();
        let is_whole = !follows_on || tick.is_multiple_of(WHOLE_ROWS_APART);
        let mut cell = format!("after={}", tick - 1);
        if is_whole {
            self.last = vec![0; bytes.len()];
            cell = format!("bytes={}", bytes.len());
        }
        let pages =
            bytes.changed_pages().iter().enumerate().filter(|&(_, &changed)| changed || is_whole);
        let pages = pages
            .map(|(page, _)| bytes.page(page))
            .filter(|page| bytes[page.clone()] != self.last[page.clone()]);
        let changed: Vec<_> =
            pages.flatten().filter(|&at| bytes[at] != self.last[at]).map(|at| at as u32).collect();
        let dead = dead_stack(&changed);
        if !dead.is_empty() {
            _ = write!(cell, " dead={:x}..{:x}", dead.start, dead.end);
        }
        for run in changed.chunk_by(|a, b| (b - a) as usize <= MAX_GAP + 1) {
            let range = run[0] as usize..run[run.len() - 1] as usize + 1;
            self.last[range.clone()].copy_from_slice(&bytes[range.clone()]);
            _ = write!(cell, " {:x}:", range.start);
            BASE64_STANDARD.encode_string(&bytes[range], &mut cell);
        }
        cell
    }
}

pub(super) enum Start {
    Zeros(usize),
    After(u64),
}

pub(super) struct Decoded {
    pub start: Start,
    pub dead_stack: Range<u32>,
    pub runs: Vec<(usize, Vec<u8>)>,
}

pub(super) fn is_encoded(cell: &str) -> bool {
    cell.starts_with("bytes=") || follows_another(cell)
}

pub(super) fn follows_another(cell: &str) -> bool {
    cell.starts_with("after=")
}

pub(super) fn decode(cell: &str) -> Option<Decoded> {
    let mut words = cell.split_whitespace().peekable();
    let start = match words.next()?.split_once('=')? {
        ("bytes", length) => Start::Zeros(length.parse().ok()?),
        (_, tick) => Start::After(tick.parse().ok()?),
    };
    let hex = |text| u32::from_str_radix(text, 16).ok();
    let dead_stack = match words.next_if(|word| word.starts_with("dead=")) {
        Some(word) => word["dead=".len()..]
            .split_once("..")
            .and_then(|(from, to)| Some(hex(from)?..hex(to)?))?,
        None => 0..0,
    };
    let run = |word| {
        let (offset, bytes) = str::split_once(word, ':')?;
        Some((hex(offset)? as usize, BASE64_STANDARD.decode(bytes).ok()?))
    };
    Some(Decoded { start, dead_stack, runs: words.map(run).collect::<Option<_>>()? })
}
