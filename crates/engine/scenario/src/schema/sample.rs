//! What one side has for one field on one tick.

use std::ops::{Deref, Range};
use std::sync::Arc;

use sameframe_machine::{PAGE_SIZE, Picture};
use sameframe_types::Value;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug)]
pub enum Sample {
    /// Or [`Value::Absent`], for a field of any shape.
    Number(Value),
    /// In the console's layout.
    Bytes(Bytes),
    /// Each number of each object.
    Values(Vec<Value>),
    Picture(Screen),
}

impl Default for Sample {
    fn default() -> Self {
        Self::Number(Value::Absent)
    }
}

impl Sample {
    /// Absent for all but a number.
    #[inline]
    pub fn number(&self) -> Value {
        if let Self::Number(value) = self { *value } else { Value::Absent }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Number(Value::Absent))
    }

    /// Its bytes as they were, if it held this many; and otherwise zeros. The flag says which.
    pub fn reuse_bytes(&mut self, length: usize) -> (&mut Bytes, bool) {
        let is_kept = matches!(self, Self::Bytes(bytes) if bytes.len() == length);
        if !is_kept {
            let changed = vec![true; length.div_ceil(PAGE_SIZE)];
            *self = Self::Bytes(Bytes { bytes: vec![0; length], changed });
        }
        let Self::Bytes(bytes) = self else { unreachable!("it was just made so") };
        (bytes, is_kept)
    }
}

/// Bytes that know which of their pages may have changed, so that the rest need no second look.
#[derive(Clone, Debug)]
pub struct Bytes {
    bytes: Vec<u8>,
    changed: Vec<bool>,
}

impl Bytes {
    pub fn change(&mut self, range: Range<usize>) -> &mut [u8] {
        self.changed[range.start / PAGE_SIZE..range.end.div_ceil(PAGE_SIZE)].fill(true);
        &mut self.bytes[range]
    }

    /// For each page, whether it may have changed since [`Bytes::mark_seen`].
    pub fn changed_pages(&self) -> &[bool] {
        &self.changed
    }

    pub fn mark_seen(&mut self) {
        self.changed.fill(false);
    }

    /// The offsets in a page.
    pub fn page(&self, page: usize) -> Range<usize> {
        page * PAGE_SIZE..self.bytes.len().min((page + 1) * PAGE_SIZE)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A picture, or as much of one as a trace keeps.
#[derive(Clone, Debug)]
pub enum Screen {
    Pixels(Arc<Picture>),
    /// What [`Screen::digest`] gave.
    Digest(String),
}

impl Screen {
    /// `320x224 HASH`, the hash being XXH3-64 of the red, green and blue bytes.
    pub fn digest(&self) -> String {
        match self {
            Self::Digest(digest) => digest.clone(),
            Self::Pixels(picture) => {
                let rgb = |pixel: &u32| [16, 8, 0].map(|shift| (pixel >> shift) as u8);
                let bytes: Vec<_> = picture.pixels.iter().map(rgb).collect();
                format!(
                    "{}x{} {:016x}",
                    picture.width,
                    picture.height,
                    xxh3_64(bytes.as_flattened())
                )
            }
        }
    }
}
