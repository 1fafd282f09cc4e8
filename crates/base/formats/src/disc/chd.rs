//! MAME's compressed disc images. The `chd` crate unpacks the hunks; this finds the tracks in them.
//!
//! A CD's frames are 2448 bytes, each track is padded to four frames, and audio is big-endian.

use std::cell::Cell;
use std::io::{BufReader, Cursor, Read, Seek};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, Once, PoisonError};

use chd::Chd;
use chd::header::Header;

use super::sector::{DATA_BYTES, Stored};
use super::store::Store;
use super::{Layout, TrackKind, TrackSource};
use crate::error::quoted;
use crate::{Error, Result, limits};

pub(super) const MAGIC: &[u8] = b"MComprHD";
const FRAME_BYTES: u64 = 2448;
const MAX_HUNK_BYTES: u32 = 1 << 20;
const MAX_METADATA: usize = 256;

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// Keeps the latest hunk, since sectors are mostly read in order.
pub(super) struct Hunks {
    chd: Chd<Box<dyn Source>>,
    cached: Option<u32>,
    hunk: Vec<u8>,
    compressed: Vec<u8>,
}

impl Hunks {
    pub fn read_at(&mut self, mut offset: u64, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let size = self.hunk.len() as u64;
            let (number, within) = ((offset / size) as u32, (offset % size) as usize);
            if self.cached.take() != Some(number) {
                guarded(|| {
                    self.chd.hunk(number)?.read_hunk_in(&mut self.compressed, &mut self.hunk)
                })?;
            }
            self.cached = Some(number);
            let (now, later) = out.split_at_mut(out.len().min(self.hunk.len() - within));
            now.copy_from_slice(&self.hunk[within..][..now.len()]);
            (offset, out) = (offset + now.len() as u64, later);
        }
        Ok(())
    }
}

pub(super) fn open(store: Store) -> Result<Layout> {
    let mut source: Box<dyn Source> = match store {
        Store::File { file, .. } => {
            Box::new(BufReader::new(file.into_inner().unwrap_or_else(PoisonError::into_inner)))
        }
        Store::Memory(bytes) => Box::new(Cursor::new(bytes)),
        Store::Chd { .. } => return Err(damaged("it holds another CHD")),
    };
    let header = guarded(|| Header::try_read_header(&mut source))?;
    if header.has_parent() {
        return Err(Error::new("this CHD holds only the differences from a parent")
            .with_hint("merge them with `chdman copy`"));
    }
    if !(1..=MAX_HUNK_BYTES).contains(&header.hunk_size())
        || header.hunk_count() > limits::DISC_SECTORS
    {
        return Err(damaged("its sizes are beyond any disc's"));
    }
    let mut chd = guarded(|| Chd::open(source, None))?;
    let track_lines = guarded(|| {
        let references: Vec<_> = chd.metadata_refs().take(MAX_METADATA).collect();
        let mut lines = Vec::new();
        for reference in references {
            let entry = reference?.read(chd.inner())?;
            if matches!(&entry.metatag.to_be_bytes(), b"CHT2" | b"CHTR" | b"CHGD") {
                lines.push(crate::text::from_padded(&entry.value[..entry.value.len().min(256)]));
            }
        }
        Ok(lines)
    })?;
    let hunks =
        Hunks { hunk: chd.get_hunksized_buffer(), chd, cached: None, compressed: Vec::new() };
    let store =
        Arc::new(Store::Chd { hunks: Box::new(Mutex::new(hunks)), len: header.logical_bytes() });

    let mut layout = Layout::default();
    if track_lines.is_empty() {
        // A DVD: plain 2048-byte sectors.
        layout.push(TrackSource::whole(
            store.clone(),
            TrackKind::Mode2,
            Stored::Data,
            DATA_BYTES as u64,
        ))?;
    }
    let mut offset = 0;
    for line in track_lines {
        let track = track(&line, &store, offset)
            .ok_or_else(|| damaged(format!("it has the track {}", quoted(&line))))?;
        offset += track.sectors.next_multiple_of(4) * FRAME_BYTES;
        layout.push(track)?;
    }
    Ok(layout)
}

/// Reads `TRACK:2 TYPE:AUDIO SUBTYPE:NONE FRAMES:300 PREGAP:150 PGTYPE:VAUDIO PGSUB:NONE POSTGAP:0`.
fn track(line: &str, store: &Arc<Store>, offset: u64) -> Option<TrackSource> {
    let field =
        |key: &str| line.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix(':'));
    let count = |key| field(key).map_or(Some(0), |value| value.parse::<u32>().ok()).map(u64::from);
    let (kind, stored) = match field("TYPE")? {
        "AUDIO" => (TrackKind::Audio, Stored::BigEndianAudio),
        "MODE1_RAW" => (TrackKind::Mode1, Stored::Raw),
        "MODE2_RAW" => (TrackKind::Mode2, Stored::Raw),
        "MODE2" | "MODE2_FORM_MIX" => (TrackKind::Mode2, Stored::FromSubheader),
        "MODE1" | "MODE2_FORM1" => (TrackKind::Mode2, Stored::Data),
        _ => return None,
    };
    let (sectors, pregap) = (count("FRAMES")?, count("PREGAP")?);
    let stored_pregap =
        if field("PGTYPE").is_some_and(|kind| kind.starts_with('V')) { pregap } else { 0 };
    (offset + sectors * FRAME_BYTES <= store.len()).then_some(TrackSource {
        offset,
        sectors,
        stored_pregap,
        absent_pregap: pregap - stored_pregap,
        absent_postgap: count("POSTGAP")?,
        ..TrackSource::whole(store.clone(), kind, stored, FRAME_BYTES)
    })
}

/// The decoders index with values from the file, so a damaged one can make them panic. That becomes an
/// error, and is kept off the terminal; every other panic goes to the hook that was there before.
fn guarded<T>(read: impl FnOnce() -> chd::Result<T>) -> Result<T> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !DECODING.get() {
                earlier(info);
            }
        }));
    });
    DECODING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    DECODING.set(false);
    result.map_err(|_| damaged("its data is inconsistent"))?.map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("this CHD cannot be read: {cause}"))
        .with_hint("check it with `chdman verify`")
}
