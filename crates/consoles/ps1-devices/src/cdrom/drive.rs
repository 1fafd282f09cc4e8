//! The drive's mechanics: spinning up, seeking, and what becomes of each sector under the laser.
//!
//! From psx-spx, "CDROM Drive". Nobody has documented the time of a seek or of a change of speed, so
//! those here are estimates. The head stays exactly where it stopped.

use sameframe_formats::SECTOR_BYTES;
use serde::{Deserialize, Serialize};

use super::{Cdrom, Kind, Reply, audio, layout};
use crate::{CPU_HZ, NEVER};

// Bits of the mode.
const READS_AUDIO: u8 = 1;
const AUTOPAUSE: u8 = 1 << 1;
const REPORTS: u8 = 1 << 2;
const FILTERS: u8 = 1 << 3;
const IGNORES_SIZE: u8 = 1 << 4;
pub(super) const WHOLE_SECTOR: u8 = 1 << 5;
const PLAYS_XA: u8 = 1 << 6;
const DOUBLE_SPEED: u8 = 1 << 7;

// Bits of the status.
pub(super) const ERROR: u8 = 1;
pub(super) const ID_ERROR: u8 = 1 << 3;

/// Audio and real time, in a sector's submode.
const XA_AUDIO: u8 = 0x44;

pub(super) const SPIN_UP: u64 = CPU_HZ;
const SEEK_BASE: u64 = 330_000;
const SEEK_PER_ROOT_SECTOR: u64 = 30_000;
/// From a minute's distance on, the sled moves and the spindle has to find its new rate.
const LONG_SEEK_SECTORS: u32 = 60 * 75;
const LONG_SEEK_BASE: u64 = CPU_HZ / 10;
const LONG_SEEK_PER_SECTOR: u64 = 30;
const SPEED_CHANGE: u64 = CPU_HZ * 2 / 3;

pub(super) fn seek_time(distance: u32) -> u64 {
    let sled = match distance {
        ..LONG_SEEK_SECTORS => 0,
        _ => LONG_SEEK_BASE + u64::from(distance) * LONG_SEEK_PER_SECTOR,
    };
    SEEK_BASE + u64::from(distance.isqrt()) * SEEK_PER_ROOT_SECTOR + sled
}

/// What the drive does at the end of a seek.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Goal {
    /// Pause, having found the sector by its header or by subchannel Q.
    Header,
    Subchannel,
    Read,
    Play,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Motion {
    #[default]
    Stopped,
    SpinningUp,
    Paused,
    Seeking(Goal),
    Reading,
    /// Playing CD audio, moving on by this many sectors at a time.
    Playing(i8),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Drive {
    pub motion: Motion,
    /// When the motion next gets somewhere.
    due: u64,
    pub mode: u8,
    /// When the disc reaches the speed of the mode.
    #[serde(default)]
    at_speed: u64,
    pub whole_sectors: bool,
    /// The XA file and channel.
    pub filter: [u8; 2],
    /// A Setloc that no seek has used yet.
    pub target: Option<i32>,
    /// The sector last under the laser, and the one to come.
    pub head: i32,
    next: i32,
    /// The header and subheader of the newest data sector.
    pub header: Option<[u8; 8]>,
    /// The track whose end makes playing pause.
    playing_track: Option<u8>,
    has_xa: bool,
    pub seek_failed: bool,
    pub lid_open: bool,
    pub lid_was_open: bool,
    /// A scenario's speed for seeks and data, where 100 is the console's.
    #[serde(default)]
    pub percent: Option<u32>,
}

impl Drive {
    pub fn new(has_disc: bool) -> Self {
        Self { motion: if has_disc { Motion::Paused } else { Motion::Stopped }, ..Self::default() }
    }

    pub fn due(&self) -> u64 {
        if matches!(self.motion, Motion::Stopped | Motion::Paused) { NEVER } else { self.due }
    }

    pub fn status(&self) -> u8 {
        let motion = match self.motion {
            Motion::Stopped | Motion::SpinningUp => 0,
            Motion::Paused => 0x02,
            Motion::Reading => 0x22,
            Motion::Seeking(_) => 0x42,
            Motion::Playing(_) => 0x82,
        };
        motion | u8::from(self.seek_failed) << 2 | u8::from(self.lid_was_open) << 4
    }

    pub fn is_playing_xa(&self) -> bool {
        self.has_xa && self.motion == Motion::Reading
    }

    pub fn is_double_speed(&self) -> bool {
        self.mode & DOUBLE_SPEED != 0
    }

    /// Nothing is read while the speed changes. A change that is taken back is undone as fast as it was made.
    pub fn set_mode(&mut self, now: u64, mode: u8) {
        let changes_speed = (std::mem::replace(&mut self.mode, mode) ^ mode) & DOUBLE_SPEED != 0;
        if changes_speed && self.motion != Motion::Stopped {
            self.at_speed = now + SPEED_CHANGE.saturating_sub(self.at_speed.saturating_sub(now));
            self.due = self.due.max(self.at_speed);
        }
        if mode & IGNORES_SIZE == 0 {
            self.whole_sectors = mode & WHOLE_SECTOR != 0;
        }
    }

    fn sector_time(&self) -> u64 {
        let cycles = (CPU_HZ / 75) >> u32::from(self.is_double_speed());
        // Sound has to come at the rate at which it is played.
        let is_sound = self.mode & PLAYS_XA != 0
            || matches!(self.motion, Motion::Playing(_) | Motion::Seeking(Goal::Play));
        if is_sound { cycles } else { self.at_own_speed(cycles) }
    }

    pub fn at_own_speed(&self, cycles: u64) -> u64 {
        self.percent.map_or(cycles, |percent| cycles * 100 / u64::from(percent.clamp(1, 10_000)))
    }

    /// Stops where it is. Reading would start again with the sector just read.
    pub fn halt(&mut self, motion: Motion) {
        if motion == Motion::Stopped {
            self.head = 0;
        }
        (self.motion, self.next, self.has_xa) = (motion, self.head, false);
    }

    /// Heads for the Setloc position, or carries on from here if there is none.
    pub fn start(&mut self, now: u64, goal: Goal) {
        let target = self.target.take();
        let under_way = target.is_none_or(|target| target == self.next);
        match (self.motion, goal) {
            (Motion::Reading, Goal::Read) if under_way => {}
            (Motion::Playing(_), Goal::Play) if under_way => self.motion = Motion::Playing(1),
            (Motion::Seeking(_), _) if under_way => self.motion = Motion::Seeking(goal),
            (motion, _) => {
                self.next = target.unwrap_or(self.next);
                let spin_up = if matches!(motion, Motion::Stopped | Motion::SpinningUp) {
                    SPIN_UP
                } else {
                    0
                };
                let start = self.at_speed.max(now + spin_up);
                self.motion = Motion::Seeking(goal);
                self.due = start + self.at_own_speed(seek_time(self.next.abs_diff(self.head)));
                (self.head, self.has_xa) = (self.next, false);
            }
        }
        self.seek_failed = false;
    }

    fn arrive(&mut self, now: u64, goal: Goal) {
        self.motion = match goal {
            Goal::Header | Goal::Subchannel => Motion::Paused,
            Goal::Read => Motion::Reading,
            Goal::Play => Motion::Playing(1),
        };
        (self.due, self.playing_track) = (now + self.sector_time(), None);
    }
}

impl Cdrom {
    pub(super) fn post_status(&mut self, kind: Kind) {
        self.post(Reply::new(kind, &[self.state.drive.status()]));
    }

    /// Gives up on a seek or a read.
    pub(super) fn fail(&mut self, motion: Motion, code: u8) {
        let drive = &mut self.state.drive;
        drive.halt(motion);
        (drive.seek_failed, drive.header) = (true, None);
        self.post(Reply::new(Kind::Error, &[self.state.drive.status(), code]));
    }

    /// Leaves a drive that is at rest as the kernel's driver would, having read up to `sector`.
    pub fn rest_after_read(&mut self, now: u64, sector: u32) {
        self.catch_up(now);
        let drive = &mut self.state.drive;
        if matches!(drive.motion, Motion::Paused | Motion::Stopped) && !drive.lid_open {
            (drive.mode, drive.whole_sectors) = (DOUBLE_SPEED, false);
            drive.head = sector as i32;
            drive.halt(Motion::Paused);
            self.state.drive.header = self.header();
        }
    }

    pub(super) fn move_lid(&mut self, open: bool) {
        let drive = &mut self.state.drive;
        if std::mem::replace(&mut drive.lid_open, open) == open {
            return;
        }
        if open {
            drive.halt(Motion::Stopped);
            (drive.lid_was_open, drive.header, self.state.completion) = (true, None, None);
            self.state.waiting.clear();
            // The status is from the console's log for ps1-tests' cdrom/disc-swap.
            self.post(Reply::new(Kind::Error, &[ERROR, 0x08]));
        } else if self.disc.is_some() {
            (drive.seek_failed, drive.target) = (false, None);
            (drive.motion, drive.due) = (Motion::SpinningUp, self.now + SPIN_UP);
        }
    }

    /// The end of a spin-up, a seek or a sector.
    pub(super) fn turn(&mut self) {
        let drive = &mut self.state.drive;
        if !self.disc.as_ref().is_some_and(|disc| layout::exists(disc, drive.next)) {
            return self.fail(Motion::Stopped, 0x04);
        }
        drive.due = self.now + drive.sector_time();
        match drive.motion {
            Motion::Seeking(goal) => self.end_seek(goal),
            Motion::Reading => self.read_sector(),
            Motion::Playing(stride) => self.play_sector(stride),
            Motion::SpinningUp | Motion::Stopped | Motion::Paused => drive.halt(Motion::Paused),
        }
    }

    fn is_on_audio(&self) -> bool {
        self.disc.as_ref().is_some_and(|disc| layout::is_audio(disc, self.state.drive.head))
    }

    /// The sector under the laser. The first pregap and the lead-out, which no image has, are empty.
    fn sector(&mut self) -> Option<[u8; SECTOR_BYTES]> {
        let (disc, head) = (self.disc.as_ref()?, self.state.drive.head);
        if let Some(stored) = u32::try_from(head).ok().filter(|&at| at < disc.sector_count()) {
            let sector = disc.read_raw(stored);
            return sector
                .map_err(|error| self.report(format!("cannot read sector {stored}: {error}")))
                .ok();
        }
        let mut sector = [0; SECTOR_BYTES];
        if !self.is_on_audio() {
            sector[12..15].copy_from_slice(&layout::time(head));
            sector[15] = 2;
        }
        Some(sector)
    }

    /// The header and subheader of the sector under the laser, unless it is audio.
    fn header(&mut self) -> Option<[u8; 8]> {
        let sector = if self.is_on_audio() { None } else { self.sector() };
        sector?[12..].first_chunk().copied()
    }

    fn end_seek(&mut self, goal: Goal) {
        if self.is_on_audio() && goal == Goal::Header && self.state.drive.mode & READS_AUDIO == 0 {
            return self.fail(Motion::Stopped, 0x04);
        }
        self.state.drive.header = self.header();
        self.state.drive.arrive(self.now, goal);
        self.state.audio.restart();
        if matches!(goal, Goal::Header | Goal::Subchannel) {
            self.post_status(Kind::Complete);
        }
    }

    fn read_sector(&mut self) {
        let drive = &mut self.state.drive;
        (drive.head, drive.next) = (drive.next, drive.next + 1);
        let (mode, on_audio) = (drive.mode, self.is_on_audio());
        if on_audio && mode & READS_AUDIO == 0 {
            self.state.drive.halt(Motion::Paused);
            return self.post(Reply::new(Kind::Error, &[self.state.drive.status() | ERROR, 0x40]));
        }
        let Some(sector) = self.sector() else { return self.fail(Motion::Paused, 0x04) };
        let drive = &mut self.state.drive;
        drive.header = sector[12..].first_chunk().copied().filter(|_| !on_audio);
        if !on_audio
            && sector[15] == 2
            && sector[18] & XA_AUDIO == XA_AUDIO
            && mode & (PLAYS_XA | FILTERS) != 0
        {
            if mode & PLAYS_XA != 0 && (mode & FILTERS == 0 || sector[16..18] == drive.filter) {
                drive.has_xa = true;
                self.state.audio.play_xa(self.now, &sector);
            }
            return;
        }
        let data = match (drive.whole_sectors, sector[15]) {
            (true, _) => &sector[12..],
            (false, 1) => &sector[16..][..0x800],
            (false, _) => &sector[24..][..0x800],
        };
        let status = drive.status() | if mode & IGNORES_SIZE != 0 { ID_ERROR } else { 0 };
        self.post(Reply { kind: Kind::DataReady, bytes: vec![status], sector: Some(data.into()) });
    }

    fn play_sector(&mut self, stride: i8) {
        let (Some(disc), drive) = (&self.disc, &mut self.state.drive) else { return };
        let track = layout::track(disc, drive.next).map(|track| track.number);
        let left_track = drive.playing_track.is_some_and(|playing| Some(playing) != track);
        let pauses = left_track && drive.mode & AUTOPAUSE != 0;
        if pauses || track.is_none() {
            drive.halt(if pauses { Motion::Paused } else { Motion::Stopped });
            return self.post_status(Kind::DataEnd);
        }
        (drive.head, drive.next) = (drive.next, drive.next + i32::from(stride));
        if drive.next < 0 && stride < 0 {
            (drive.motion, drive.next) = (Motion::Playing(1), 0);
        }
        let [number, index, minute, second, frame, at_minute, at_second, at_frame] =
            layout::position(disc, drive.head);
        // A game that starts just short of its track, since GetTD rounds down, does not pause there.
        if drive.playing_track.is_some()
            || layout::track(disc, drive.head + 75).is_none_or(|it| Some(it.number) == track)
        {
            drive.playing_track = track;
        }
        drive.header = None;
        let (status, reports) = (drive.status(), drive.mode & REPORTS != 0);
        let sector = if self.is_on_audio() { self.sector() } else { None };
        let samples = audio::cd_samples(&sector.unwrap_or([0; SECTOR_BYTES]));
        if reports && (at_frame & 0xF == 0 || stride != 1) {
            let [a, b, c] = match at_frame & 0x10 {
                0 => [at_minute, at_second, at_frame],
                _ => [minute, second | 0x80, frame],
            };
            let [low, high] = audio::peak(&samples, at_second & 1).to_le_bytes();
            self.post(Reply::new(Kind::DataReady, &[status, number, index, a, b, c, low, high]));
        }
        self.state.audio.play(self.now, &samples);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At single speed, 75 sectors pass in a second.
    #[test]
    fn a_scenarios_speed_changes_data_and_not_sound() {
        let sector_time =
            |mode| Drive { mode, percent: Some(400), ..Drive::default() }.sector_time();
        assert_eq!([0, PLAYS_XA].map(sector_time), [CPU_HZ / 300, CPU_HZ / 75]);
    }
}
