//! Places on a disc as the drive reports them: BCD times, subchannel Q and the table of contents.
//!
//! From psx-spx, "CDROM Subchannels". Sector 0 is at 00:02:00, so the first pregap is negative.

use sameframe_formats::{Disc, Track, TrackKind};

/// Sectors before sector 0.
pub(super) const PREGAP: i32 = 150;
/// Sectors in the lead-out: a minute and a half.
const LEAD_OUT: i32 = 6750;
/// On a disc that is not full, the lead-out goes on to the rim. A console finds 74:00 and not 74:30
/// (its log for ps1-tests' cdrom/getloc).
const RIM: i32 = (74 * 60 + 15) * 75;
pub(super) const LEAD_OUT_TRACK: u8 = 0xAA;

pub(super) fn bcd(value: u8) -> u8 {
    ((value / 10 % 10) << 4) | (value % 10)
}

pub(super) fn from_bcd(value: u8) -> Option<u8> {
    (value >> 4 < 10 && value & 0xF < 10).then_some((value >> 4) * 10 + (value & 0xF))
}

/// A count of sectors as BCD minutes, seconds and frames.
fn duration(sectors: u32) -> [u8; 3] {
    [sectors / (60 * 75) % 100, sectors / 75 % 60, sectors % 75].map(|part| bcd(part as u8))
}

/// A sector's time on the disc.
pub(super) fn time(sector: i32) -> [u8; 3] {
    duration(sector.saturating_add(PREGAP).unsigned_abs())
}

/// The sector at a BCD time, if that is valid.
pub(super) fn sector(minute: u8, second: u8, frame: u8) -> Option<i32> {
    let [minute, second, frame] =
        [from_bcd(minute)?, from_bcd(second)?, from_bcd(frame)?].map(i32::from);
    (second < 60 && frame < 75).then_some((minute * 60 + second) * 75 + frame - PREGAP)
}

/// The track that holds a sector; nothing in the lead-out.
pub(super) fn track(disc: &Disc, sector: i32) -> Option<&Track> {
    disc.track_at(sector.max(0) as u32)
}

pub(super) fn is_audio(disc: &Disc, sector: i32) -> bool {
    track(disc, sector).or(disc.tracks().last()).is_some_and(|track| track.kind == TrackKind::Audio)
}

/// Whether the laser can reach a sector.
pub(super) fn exists(disc: &Disc, sector: i32) -> bool {
    sector < RIM || i64::from(sector) < i64::from(disc.sector_count()) + i64::from(LEAD_OUT)
}

/// Track, index, time in the track and time on the disc. The drive ignores a frame with a bad
/// checksum and repeats the one before, which is what LibCrypt looks for.
pub(super) fn position(disc: &Disc, mut sector: i32) -> [u8; 8] {
    while sector >= 0 && disc.has_bad_subchannel(sector as u32) {
        sector -= 1;
    }
    let (number, start) = match track(disc, sector) {
        Some(track) => (bcd(track.number), track.start as i32),
        None => (LEAD_OUT_TRACK, disc.sector_count() as i32),
    };
    // A pregap counts down to zero at its last sector (the console's log for ps1-tests' cdrom/getloc).
    let [minute, second, frame] = duration(sector.abs_diff(start) - u32::from(sector < start));
    let [at_minute, at_second, at_frame] = time(sector);
    [number, u8::from(sector >= start), minute, second, frame, at_minute, at_second, at_frame]
}

/// An entry of the table of contents as it is in the lead-in's subchannel Q.
pub(super) fn contents_entry(disc: &Disc, point: u8) -> Option<[u8; 10]> {
    let (first, last) = (disc.tracks().first()?, disc.tracks().last()?);
    let (track, [a, b, c]) = match point {
        0xA0 => (first, [bcd(first.number), disc_type(disc), 0]),
        0xA1 => (last, [bcd(last.number), 0, 0]),
        0xA2 => (last, time(disc.sector_count() as i32)),
        _ => numbered(disc, from_bcd(point)?).map(|track| (track, time(track.start as i32)))?,
    };
    let control = if track.kind == TrackKind::Audio { 0x01 } else { 0x41 };
    Some([control, 0, point, 0, 0, 0, 0, a, b, c])
}

pub(super) fn numbered(disc: &Disc, number: u8) -> Option<&Track> {
    disc.tracks().iter().find(|track| track.number == number)
}

pub(super) fn disc_type(disc: &Disc) -> u8 {
    if track(disc, 0).is_some_and(|track| track.kind == TrackKind::Mode2) { 0x20 } else { 0 }
}

/// The last letter of the disc's "SCEx" and the drive's name for that region, going by the licence
/// text in sector 4. A disc without one is American.
pub(super) fn region(disc: Option<&Disc>) -> (u8, &'static [u8]) {
    let text = disc.and_then(|disc| disc.read_data(4).ok());
    let mentions =
        |word: &[u8]| text.is_some_and(|text| text[..96].windows(word.len()).any(|it| it == word));
    if mentions(b"Euro") {
        (b'E', b"for Europe")
    } else if mentions(b"Inc.") {
        (b'I', b"for Japan")
    } else {
        (b'A', b"for U/C")
    }
}
