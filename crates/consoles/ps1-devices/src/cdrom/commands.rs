//! The drive controller's commands, as its firmware vC2 answers them.
//!
//! From psx-spx, "CDROM Controller Command Summary". Times are the averages of "CDROM - Response
//! Timings" and of the console's log for ps1-tests' cdrom/timing. Discs have one session.

use serde::{Deserialize, Serialize};

use super::drive::{ERROR, Goal, ID_ERROR, Motion, SPIN_UP, WHOLE_SECTOR};
use super::{Cdrom, Kind, Reply, layout};
use crate::CPU_HZ;

const NOP: u8 = 0x01;
const SETLOC: u8 = 0x02;
const PLAY: u8 = 0x03;
const FORWARD: u8 = 0x04;
const BACKWARD: u8 = 0x05;
const READ_N: u8 = 0x06;
const MOTOR_ON: u8 = 0x07;
const STOP: u8 = 0x08;
const PAUSE: u8 = 0x09;
const INIT: u8 = 0x0A;
const MUTE: u8 = 0x0B;
const DEMUTE: u8 = 0x0C;
const SETFILTER: u8 = 0x0D;
const SETMODE: u8 = 0x0E;
const GETPARAM: u8 = 0x0F;
const GETLOC_L: u8 = 0x10;
const GETLOC_P: u8 = 0x11;
const SET_SESSION: u8 = 0x12;
const GET_TN: u8 = 0x13;
const GET_TD: u8 = 0x14;
const SEEK_L: u8 = 0x15;
const SEEK_P: u8 = 0x16;
const TEST: u8 = 0x19;
const GET_ID: u8 = 0x1A;
const READ_S: u8 = 0x1B;
const RESET: u8 = 0x1C;
const GET_Q: u8 = 0x1D;
const READ_TOC: u8 = 0x1E;

/// Why a command is refused.
#[derive(Clone, Copy)]
enum Refusal {
    BadValue = 0x10,
    BadCount = 0x20,
    BadCommand = 0x40,
    NotReady = 0x80,
}

/// From a command's first reply to its second, when there is nothing to do.
const AT_ONCE: u64 = 7_600;
/// The sectors that each Forward or Backward adds to the stride; a guess.
const SCAN_STRIDE: i8 = 4;

/// The second reply of a command.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Completion {
    Status,
    Init,
    Identity,
    /// An entry of the table of contents, by its ADR and point.
    Contents(u8, u8),
    NoSuchSession,
}

impl Cdrom {
    /// From writing a command to its first reply.
    pub(super) fn command_time(&self, code: u8) -> u64 {
        match (code, self.state.drive.motion) {
            (INIT | READ_TOC, _) => 75_000,
            (_, Motion::Stopped) => 23_800,
            (PAUSE, Motion::Reading) if self.state.drive.is_double_speed() => 39_000,
            (PAUSE, _) => 30_000,
            (SETLOC, _) => 56_000,
            (READ_N | READ_S, _) => 77_000,
            _ => 47_500,
        }
    }

    /// Runs a command, and returns its first reply.
    pub(super) fn run_command(&mut self, code: u8, parameters: &[u8]) -> Option<Reply> {
        if code == INIT && matches!(self.state.completion, Some((_, Completion::Init))) {
            return None;
        }
        if matches!(code, SETLOC | READ_N | READ_S | SEEK_L) {
            self.expect_disc();
        }
        let status = self.state.drive.status();
        let outcome = self.check(code, parameters.len()).and_then(|()| match code {
            GETPARAM | GETLOC_L | GETLOC_P | GET_TN | GET_TD => self.query(code, parameters),
            TEST => self.test(parameters),
            _ => self.act(code, parameters).map(|cleared| vec![status & !cleared]),
        });
        Some(match outcome {
            Ok(bytes) => Reply { kind: Kind::Acknowledge, bytes, sector: None },
            Err(refusal) => Reply::new(Kind::Error, &[status | ERROR, refusal as u8]),
        })
    }

    fn check(&self, code: u8, count: usize) -> Result<(), Refusal> {
        let counts = match code {
            0 | 0x17 | 0x18 | 0x1F.. => return Err(Refusal::BadCommand),
            SETLOC => 3..=3,
            SETFILTER | GET_Q => 2..=2,
            SETMODE | SET_SESSION | GET_TD => 1..=1,
            PLAY => 0..=1,
            TEST => 1..=16,
            RESET => 0..=16,
            _ => 0..=0,
        };
        let drive = &self.state.drive;
        let has_disc = self.disc.is_some() && !drive.lid_open && drive.motion != Motion::SpinningUp;
        let is_ready = match code {
            // The documents have the others refused too, but a program started without a disc has
            // to get through the sound setup in Sony's CdInit.
            NOP | INIT | MUTE | DEMUTE | SETFILTER | SETMODE | GETPARAM | TEST | RESET => true,
            GET_ID => has_disc || (self.disc.is_none() && !drive.lid_open),
            _ => has_disc,
        };
        match (counts.contains(&count), is_ready) {
            (false, _) => Err(Refusal::BadCount),
            (true, false) => Err(Refusal::NotReady),
            (true, true) => Ok(()),
        }
    }

    fn complete_in(&mut self, cycles: u64, completion: Completion) {
        self.state.completion = Some((self.now + cycles, completion));
    }

    /// Drops what earlier commands still had to say.
    fn forget_replies(&mut self) {
        self.state.completion = None;
        self.state.waiting.clear();
    }

    fn start(&mut self, goal: Goal) {
        let before = self.state.drive.motion;
        self.state.drive.start(self.now, goal);
        if self.state.drive.motion != before {
            self.forget_replies();
        }
    }

    fn halt(&mut self, motion: Motion, cycles: u64, completion: Completion) {
        self.forget_replies();
        self.state.drive.halt(motion);
        self.complete_in(cycles, completion);
    }

    /// Runs a command that answers with the status before it, less the bits that this returns.
    fn act(&mut self, code: u8, parameters: &[u8]) -> Result<u8, Refusal> {
        let drive = &mut self.state.drive;
        let (motion, stopped) = (drive.motion, drive.motion == Motion::Stopped);
        let spin_up = if stopped { SPIN_UP } else { 0 };
        match (code, parameters) {
            (NOP, _) => drive.lid_was_open = drive.lid_open,
            (SETLOC, &[minute, second, frame]) => {
                drive.target =
                    Some(layout::sector(minute, second, frame).ok_or(Refusal::BadValue)?);
            }
            (PLAY, _) => {
                if let (Some(disc), &[number @ 1..=0xFF]) = (&self.disc, parameters) {
                    let chosen =
                        layout::from_bcd(number).and_then(|number| layout::numbered(disc, number));
                    drive.target =
                        chosen.or(layout::track(disc, drive.head)).map(|track| track.start as i32);
                }
                self.start(Goal::Play);
            }
            (FORWARD | BACKWARD, _) => {
                let Motion::Playing(stride) = motion else { return Err(Refusal::NotReady) };
                drive.motion = Motion::Playing(match code {
                    FORWARD => stride.max(0).saturating_add(SCAN_STRIDE),
                    _ => stride.min(0).saturating_sub(SCAN_STRIDE),
                });
            }
            (READ_N | READ_S, _) => self.start(Goal::Read),
            (SEEK_L, _) => self.start(Goal::Header),
            (SEEK_P, _) => self.start(Goal::Subchannel),
            (MOTOR_ON, _) if !stopped => return Err(Refusal::BadCount),
            (MOTOR_ON, _) => self.halt(Motion::Paused, SPIN_UP, Completion::Status),
            (STOP, _) => {
                let braking = if drive.is_double_speed() { 25_845_000 } else { 13_863_000 };
                self.halt(
                    Motion::Stopped,
                    if stopped { AT_ONCE } else { braking },
                    Completion::Status,
                );
                return Ok(0x20);
            }
            (PAUSE, _) if stopped || motion == Motion::Paused => {
                self.halt(motion, AT_ONCE, Completion::Status)
            }
            (PAUSE, _) if matches!(motion, Motion::Seeking(_)) => return Err(Refusal::NotReady),
            (PAUSE, _) => {
                // About five sectors. The log's timer wraps, and shows 2^20 less at single speed.
                let slowing = if drive.is_double_speed() { 1_036_000 } else { 2_060_000 };
                self.halt(Motion::Paused, slowing, Completion::Status);
            }
            (INIT | RESET, _) => {
                drive.set_mode(self.now, WHOLE_SECTOR);
                (drive.seek_failed, drive.target) = (false, None);
                let spins = self.disc.is_some() && !drive.lid_open;
                let (motion, delay) =
                    if spins { (Motion::Paused, spin_up) } else { (Motion::Stopped, 0) };
                self.halt(motion, 476_000 + delay, Completion::Init);
                self.state.completion.take_if(|_| code == RESET);
            }
            (MUTE | DEMUTE, _) => self.state.audio.muted = code == MUTE,
            (SETFILTER, &[file, channel]) => drive.filter = [file, channel],
            (SETMODE, &[mode]) => drive.set_mode(self.now, mode),
            (SET_SESSION, [0]) => return Err(Refusal::BadValue),
            (SET_SESSION, _) if matches!(motion, Motion::Reading | Motion::Playing(_)) => {
                return Err(Refusal::NotReady);
            }
            (SET_SESSION, [2..=0xFF]) => {
                self.halt(Motion::Paused, CPU_HZ, Completion::NoSuchSession)
            }
            (GET_ID, _) => self.complete_in(18_944, Completion::Identity),
            (GET_Q, &[adr, point]) => {
                self.halt(Motion::Paused, CPU_HZ / 2 + spin_up, Completion::Contents(adr, point))
            }
            // SetSession 1 and ReadTOC.
            _ => self.halt(Motion::Paused, CPU_HZ + spin_up, Completion::Status),
        }
        Ok(0)
    }

    fn query(&self, code: u8, parameters: &[u8]) -> Result<Vec<u8>, Refusal> {
        let (drive, status) = (&self.state.drive, self.state.drive.status());
        if code == GETPARAM {
            return Ok(vec![status, drive.mode, 0, drive.filter[0], drive.filter[1]]);
        }
        let disc = self.disc.as_ref().ok_or(Refusal::NotReady)?;
        match (code, parameters) {
            (GETLOC_L, _) if matches!(drive.motion, Motion::Seeking(_)) => Err(Refusal::NotReady),
            (GETLOC_L, _) => drive.header.map(Vec::from).ok_or(Refusal::NotReady),
            (GETLOC_P, _) if drive.seek_failed => Err(Refusal::NotReady),
            (GETLOC_P, _) => Ok(layout::position(disc, drive.head).into()),
            (GET_TD, &[number]) => {
                let start = match layout::from_bcd(number).ok_or(Refusal::BadValue)? {
                    0 => disc.sector_count(),
                    number => layout::numbered(disc, number).ok_or(Refusal::BadValue)?.start,
                };
                let [minute, second, _] = layout::time(start as i32);
                Ok(vec![status, minute, second])
            }
            _ => {
                let ends = [disc.tracks().first(), disc.tracks().last()];
                let [first, last] =
                    ends.map(|track| layout::bcd(track.map_or(1, |track| track.number)));
                Ok(vec![status, first, last])
            }
        }
    }

    fn test(&mut self, parameters: &[u8]) -> Result<Vec<u8>, Refusal> {
        let drive = &self.state.drive;
        match *parameters {
            [0x04] | [0x50, ..] => Ok(vec![drive.status()]),
            // Away from the lead-in there is no SCEx string to count, which is how games look for
            // a modchip.
            [0x05] => Ok(vec![0, 0]),
            [0x20] => Ok(vec![0x97, 0x01, 0x10, 0xC2]),
            [0x21] => Ok(vec![u8::from(drive.lid_open) << 1]),
            [0x22] => Ok(layout::region(self.disc.as_ref()).1.into()),
            [0x23 | 0x24] => Ok(b"CXD2545Q".into()),
            [0x25] => Ok(b"CXD1815Q".into()),
            [test @ (0x00..=0x03 | 0x10..=0x1A | 0x51 | 0x60 | 0x71..=0x76), ..] => {
                self.report(format!("CD-ROM test command 19h,{test:02X}h is not modelled"));
                Err(Refusal::BadValue)
            }
            _ => Err(Refusal::BadValue),
        }
    }

    pub(super) fn complete(&mut self, completion: Completion) {
        let status = self.state.drive.status();
        let reply = match (completion, &self.disc) {
            (Completion::Status | Completion::Init, _) => Reply::new(Kind::Complete, &[status]),
            (Completion::Identity, None) => {
                Reply::new(Kind::Error, &[status | ID_ERROR, 0x40, 0, 0, 0, 0, 0, 0])
            }
            (Completion::Identity, Some(disc)) if layout::is_audio(disc, 0) => {
                Reply::new(Kind::Error, &[status | ID_ERROR, 0x90, 0, 0, 0, 0, 0, 0])
            }
            (Completion::Identity, Some(disc)) => {
                let region = layout::region(Some(disc)).0;
                Reply::new(
                    Kind::Complete,
                    &[status, 0, layout::disc_type(disc), 0, b'S', b'C', b'E', region],
                )
            }
            (Completion::Contents(1, point), Some(disc)) => {
                match layout::contents_entry(disc, point) {
                    Some(entry) => Reply::new(Kind::Complete, &[&entry[..], &[0]].concat()),
                    None => return self.fail(Motion::Paused, 0x04),
                }
            }
            (Completion::Contents(..), _) => return self.fail(Motion::Paused, 0x04),
            (Completion::NoSuchSession, _) => return self.fail(Motion::Paused, 0x40),
        };
        self.post(reply);
    }
}
