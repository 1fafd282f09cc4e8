//! The layout of a sector (ECMA-130, and CD-ROM XA), and how much of it an image keeps.

use std::ops::Range;

use super::TrackKind;

/// Bytes in a whole sector.
pub const SECTOR_BYTES: usize = 2352;
/// Bytes of data in a Mode 1 or Mode 2 Form 1 sector.
pub const DATA_BYTES: usize = 2048;
pub(super) const SECTORS_PER_SECOND: u32 = 75;
/// LBA 0 is at 00:02:00.
pub(super) const FIRST_PREGAP: u32 = 2 * SECTORS_PER_SECOND;

const SYNC: [u8; 12] = [0, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0];
const MODE: usize = 15;
const SUBHEADER: usize = 16;
const MODE2_DATA: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stored {
    Raw,
    BigEndianAudio,
    /// All but sync and header: 2336 bytes.
    FromSubheader,
    /// Data alone. It is presented as Mode 2 Form 1, the only kind that a PlayStation boots.
    Data,
}

impl Stored {
    pub fn range(self) -> Range<usize> {
        match self {
            Self::Raw | Self::BigEndianAudio => 0..SECTOR_BYTES,
            Self::FromSubheader => SUBHEADER..SECTOR_BYTES,
            Self::Data => MODE2_DATA..MODE2_DATA + DATA_BYTES,
        }
    }
}

/// The kind, storage and stride of the data track that starts with `head`.
pub(super) fn detect(head: &[u8]) -> Option<(TrackKind, Stored, u64)> {
    let has = |offset: usize, bytes: &[u8]| {
        head.get(offset..).is_some_and(|rest| rest.starts_with(bytes))
    };
    // Tools with no licence file may leave the first 16 sectors blank, so sector 16 is asked first.
    let raw_at = |sector: usize| {
        let stride = [SECTOR_BYTES, 2448].into_iter().find(|stride| has(sector * stride, &SYNC))?;
        let kind =
            if has(sector * stride + MODE, &[1]) { TrackKind::Mode1 } else { TrackKind::Mode2 };
        Some((kind, Stored::Raw, stride as u64))
    };
    if has(16 * DATA_BYTES, b"\x01CD001") {
        Some((TrackKind::Mode2, Stored::Data, DATA_BYTES as u64))
    } else if has(16 * 2336 + 8, b"\x01CD001") {
        Some((TrackKind::Mode2, Stored::FromSubheader, 2336))
    } else {
        raw_at(16).or_else(|| raw_at(0))
    }
}

/// Fills in what the image leaves out of a sector; `stored` is `None` in a gap.
pub(super) fn complete(
    raw: &mut [u8; SECTOR_BYTES],
    lba: u32,
    kind: TrackKind,
    stored: Option<Stored>,
) {
    const SUBMODE_DATA: u8 = 0x08;
    if kind == TrackKind::Audio || stored == Some(Stored::Raw) {
        return;
    }
    let bcd = |value: u32| (value / 10 % 10 * 16 + value % 10) as u8;
    let (seconds, frame) =
        ((lba + FIRST_PREGAP) / SECTORS_PER_SECOND, (lba + FIRST_PREGAP) % SECTORS_PER_SECOND);
    let mode = if kind == TrackKind::Mode1 { 1 } else { 2 };
    raw[..SYNC.len()].copy_from_slice(&SYNC);
    raw[SYNC.len()..SUBHEADER].copy_from_slice(&[
        bcd(seconds / 60),
        bcd(seconds % 60),
        bcd(frame),
        mode,
    ]);
    if stored == Some(Stored::Data) {
        raw[SUBHEADER..MODE2_DATA].copy_from_slice(&[0, 0, SUBMODE_DATA, 0, 0, 0, SUBMODE_DATA, 0]);
    }
}

pub(super) fn data(raw: &[u8; SECTOR_BYTES]) -> [u8; DATA_BYTES] {
    let start = if raw[MODE] == 1 { SUBHEADER } else { MODE2_DATA };
    let mut data = [0; DATA_BYTES];
    data.copy_from_slice(&raw[start..start + DATA_BYTES]);
    data
}
