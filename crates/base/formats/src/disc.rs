//! A CD or DVD as the drive sees it: tracks of 2352-byte sectors, whatever file they came from.
//!
//! Sectors are numbered by logical block address (LBA): 0 is 00:02:00, the start of the first track.
//! Sources: ECMA-130, and psx-spx's "CDROM Format". Subchannels and later sessions are left out.

mod boot;
mod chd;
mod cue;
mod iso9660;
mod sbi;
mod sector;
mod store;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha1::{Digest, Sha1};

pub use boot::Boot;
pub(crate) use cue::is_cue;
pub use iso9660::DiscFile;
use sector::Stored;
pub use sector::{DATA_BYTES, SECTOR_BYTES};
use store::Store;

use crate::{Error, Result, limits};

/// How much of a file it takes to tell whether it is a disc: the volume descriptor is in sector 16.
pub(crate) const HEAD_BYTES: usize = 17 * 2448;

/// What a track holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TrackKind {
    /// 588 stereo samples a sector, 16-bit little-endian.
    Audio,
    /// 2048 bytes of data after a 16-byte header.
    Mode1,
    /// CD-ROM XA, as on every PlayStation disc: an 8-byte subheader follows the header.
    Mode2,
}

/// An entry in the table of contents.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Track {
    /// From 1.
    pub number: u8,
    /// What it holds.
    pub kind: TrackKind,
    /// The LBA of index 0, which equals `start` if there is no pregap.
    pub pregap_start: u32,
    /// The LBA of index 1.
    pub start: u32,
    /// The LBA after its last sector.
    pub end: u32,
}

/// A disc image, read on demand. Clones share it, and may be used on any thread.
#[derive(Clone)]
pub struct Disc(Arc<Image>);

struct Image {
    path: PathBuf,
    format: &'static str,
    layout: Layout,
    bad_subchannel: Vec<u32>,
    /// Every file that it was opened from; none if it is in memory.
    source_files: Vec<PathBuf>,
}

impl Image {
    fn new(path: &Path, format: &'static str, layout: Layout) -> Self {
        let path = path.to_owned();
        Self { path, format, layout, bad_subchannel: Vec::new(), source_files: Vec::new() }
    }
}

/// Tracks, and where their sectors are kept. A sector in no extent is a gap that the image leaves out.
#[derive(Default)]
struct Layout {
    tracks: Vec<Track>,
    extents: Vec<Extent>,
}

struct Extent {
    lba: u32,
    sectors: u32,
    store: Arc<Store>,
    offset: u64,
    /// Bytes from one sector to the next, which may include subchannel data.
    stride: u64,
    stored: Stored,
}

pub(crate) fn is_disc(head: &[u8]) -> bool {
    head.starts_with(chd::MAGIC) || sector::detect(head).is_some() || is_cue(head)
}

impl Disc {
    /// Opens a cue sheet, ISO, bare BIN or CHD, with the `.sbi` file of the same name if there is one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let store = Store::open(path)?;
            let (format, layout) = if is_cue(&store.head()?) {
                ("cue", cue::open(path)?)
            } else {
                single_file(store)?
            };
            let sbi = sbi::beside(path);
            let bad_subchannel = sbi.as_deref().map_or(Ok(Vec::new()), sbi::open)?;
            let tracks = layout.extents.iter().filter_map(|extent| extent.store.path());
            let mut source_files: Vec<PathBuf> =
                [path].into_iter().chain(tracks).chain(sbi.as_deref()).map(PathBuf::from).collect();
            source_files.dedup();
            Self::new(Image { source_files, bad_subchannel, ..Image::new(path, format, layout) })
        };
        open().map_err(|e| e.in_file(path))
    }

    /// Reads an ISO, bare BIN or CHD that is already in memory. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let name = name.as_ref();
        single_file(Store::Memory(bytes.into()))
            .and_then(|(format, layout)| Self::new(Image::new(name, format, layout)))
            .map_err(|e| e.in_file(name))
    }

    /// Reads a cue sheet whose files are in memory, each with its name.
    pub fn from_cue_and_files(
        name: impl AsRef<Path>,
        sheet: impl Into<Vec<u8>>,
        files: Vec<(String, Vec<u8>)>,
    ) -> Result<Self> {
        let name = name.as_ref();
        let read = || {
            let sbi = files.iter().find(|(_, bytes)| bytes.starts_with(sbi::MAGIC));
            let bad_subchannel = sbi.map_or(Ok(Vec::new()), |(_, bytes)| sbi::parse(bytes))?;
            let layout = cue::in_memory(sheet.into(), files)?;
            Self::new(Image { bad_subchannel, ..Image::new(name, "cue", layout) })
        };
        read().map_err(|e| e.in_file(name))
    }

    fn new(image: Image) -> Result<Self> {
        if image.layout.end() == 0 {
            return Err(Error::new("the disc has no sectors"));
        }
        Ok(Self(Arc::new(image)))
    }

    pub(crate) fn source_files(&self) -> &[PathBuf] {
        &self.0.source_files
    }

    /// How it is stored: `cue`, `chd`, `raw` or `cooked`.
    pub fn format(&self) -> &'static str {
        self.0.format
    }

    /// The table of contents, which has at least one track and no holes.
    pub fn tracks(&self) -> &[Track] {
        &self.0.layout.tracks
    }

    /// The track that holds a sector, pregap included.
    pub fn track_at(&self, lba: u32) -> Option<&Track> {
        self.tracks().iter().find(|track| lba < track.end)
    }

    /// The LBA of the lead-out.
    pub fn sector_count(&self) -> u32 {
        self.0.layout.end()
    }

    /// Whether an `.sbi` file marks the sector's subchannel Q as damaged, as LibCrypt discs have it.
    pub fn has_bad_subchannel(&self, lba: u32) -> bool {
        self.0.bad_subchannel.binary_search(&lba).is_ok()
    }

    /// A whole sector. Where the image keeps only the data, the header is made up and the checksums are zero.
    pub fn read_raw(&self, lba: u32) -> Result<[u8; SECTOR_BYTES]> {
        let track = self.track_at(lba).ok_or_else(|| {
            self.error_at(
                lba,
                Error::new(format!("the image ends after {} sectors", self.sector_count())),
            )
        })?;
        let mut raw = [0; SECTOR_BYTES];
        let stored = self.read_stored(lba, &mut raw)?;
        sector::complete(&mut raw, lba, track.kind, stored);
        Ok(raw)
    }

    /// The 2048 bytes of data in a Mode 1 or Mode 2 Form 1 sector.
    pub fn read_data(&self, lba: u32) -> Result<[u8; DATA_BYTES]> {
        self.read_raw(lba).map(|raw| sector::data(&raw))
    }

    /// Puts what the image keeps of a sector in its place in `raw`.
    fn read_stored(&self, lba: u32, raw: &mut [u8; SECTOR_BYTES]) -> Result<Option<Stored>> {
        let Some(extent) =
            self.0.layout.extents.iter().find(|e| (e.lba..e.lba + e.sectors).contains(&lba))
        else {
            return Ok(None);
        };
        let offset = extent.offset + u64::from(lba - extent.lba) * extent.stride;
        extent
            .store
            .read_at(offset, &mut raw[extent.stored.range()])
            .map_err(|e| self.error_at(lba, e))?;
        if extent.stored == Stored::BigEndianAudio {
            raw.as_chunks_mut::<2>().0.iter_mut().for_each(|sample| sample.reverse());
        }
        Ok(Some(extent.stored))
    }

    /// The SHA-1 of these tracks as their BIN files would hold them.
    pub(crate) fn sha1_of_tracks(&self, tracks: &[Track]) -> Result<String> {
        let (mut hasher, mut raw) = (Sha1::new(), [0; SECTOR_BYTES]);
        for lba in tracks.iter().flat_map(|track| track.pregap_start..track.end) {
            if let Some(stored) = self.read_stored(lba, &mut raw)? {
                hasher.update(&raw[stored.range()]);
            }
        }
        Ok(crate::game::hex(&hasher.finalize()))
    }

    fn error_at(&self, lba: u32, error: Error) -> Error {
        error.at(format!("sector {lba}")).in_file(&self.0.path)
    }
}

impl fmt::Debug for Disc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Disc").field("path", &self.0.path).field("tracks", &self.tracks()).finish()
    }
}

/// The next track of an image.
struct TrackSource {
    kind: TrackKind,
    stored: Stored,
    stride: u64,
    store: Arc<Store>,
    offset: u64,
    /// Sectors in the image, the stored pregap included.
    sectors: u64,
    stored_pregap: u64,
    absent_pregap: u64,
    absent_postgap: u64,
}

impl TrackSource {
    fn whole(store: Arc<Store>, kind: TrackKind, stored: Stored, stride: u64) -> Self {
        let sectors = store.len().div_ceil(stride);
        Self {
            kind,
            stored,
            stride,
            store,
            offset: 0,
            sectors,
            stored_pregap: 0,
            absent_pregap: 0,
            absent_postgap: 0,
        }
    }
}

impl Layout {
    fn end(&self) -> u32 {
        self.tracks.last().map_or(0, |track| track.end)
    }

    fn push(&mut self, mut track: TrackSource) -> Result<()> {
        let number = self.tracks.len() + 1;
        if number > 99 {
            return Err(Error::new("a disc cannot have more than 99 tracks"));
        }
        if track.stored_pregap > track.sectors {
            return Err(Error::new(format!("track {number} starts after the end of its data")));
        }
        if number == 1 {
            // The first pregap lies before LBA 0.
            track.offset += track.stored_pregap * track.stride;
            track.sectors -= track.stored_pregap;
            track.stored_pregap = 0;
            track.absent_pregap = 0;
        }
        let lba = u64::from(self.end()) + track.absent_pregap;
        let end = lba + track.sectors + track.absent_postgap;
        if end > limits::DISC_SECTORS.into() {
            return Err(Error::new(format!(
                "the disc has more than {} sectors",
                limits::DISC_SECTORS
            )));
        }
        let TrackSource { kind, stored, stride, store, offset, .. } = track;
        let (pregap_start, start) = (self.end(), (lba + track.stored_pregap) as u32);
        self.tracks.push(Track {
            number: number as u8,
            kind,
            pregap_start,
            start,
            end: end as u32,
        });
        self.extents.push(Extent {
            lba: lba as u32,
            sectors: track.sectors as u32,
            store,
            offset,
            stride,
            stored,
        });
        Ok(())
    }
}

fn single_file(store: Store) -> Result<(&'static str, Layout)> {
    let head = store.head()?;
    if head.starts_with(chd::MAGIC) {
        return Ok(("chd", chd::open(store)?));
    }
    let (kind, stored, stride) = sector::detect(&head).ok_or_else(|| {
        Error::new("this is not a disc image")
            .with_hint("a cue sheet must be opened by its path, beside its tracks")
    })?;
    let mut layout = Layout::default();
    layout.push(TrackSource::whole(Arc::new(store), kind, stored, stride))?;
    Ok((if stored == Stored::Raw { "raw" } else { "cooked" }, layout))
}
