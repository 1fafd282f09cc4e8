//! Retimed movies: a pad script whose rows are VSyncs, with `#@` comments that keep it in step.
//!
//! `docs/timing.md` has the lines. None of them counts cycles, so they outlast changes to our timing.

use std::fmt::{self, Write};

use sameframe_machine::Address;

use super::{Movie, MoviePad, PadScript, script};
use crate::error::quoted;
use crate::{Error, Game, Result, text};

const MARK: &str = "#@ retimed ";
const VERSION: &str = "1";
const PADS: [(&str, MoviePad); 3] = [
    ("none", MoviePad::Absent),
    ("digital", MoviePad::Digital),
    ("dualshock", MoviePad::DualShock),
];
/// Each checkpoint goes through those before it.
pub const MAX_IGNORED_RANGES: usize = 100_000;

/// What `retime` learnt from the emulator that recorded a movie. Each list is in order of frames,
/// which count from 1 as the rows do.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Retiming {
    /// The game whose code the cues speak of.
    pub game_sha1: String,
    /// At most one for a frame.
    pub cues: Vec<(u64, Cue)>,
    /// RAM that checkpoints leave out, from this frame on: its address and length.
    pub ignored: Vec<(u64, (Address, u32))>,
    /// A hash of the rest of RAM as this frame ends.
    pub checkpoints: Vec<(u64, u32)>,
}

/// How far the CPU is to get in a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    /// Just so far: the frame ends after this instruction.
    Lag(Milestone),
    /// At least so far.
    Done(Milestone),
    /// Nowhere.
    Stall,
}

/// An instruction, the `count`th time that it runs in a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Milestone {
    /// Canonical.
    pub address: Address,
    /// From 1.
    pub count: u32,
}

impl Retiming {
    /// Whether its cues speak of this game's code.
    pub fn is_for(&self, game: &Game) -> bool {
        game.matches_sha1(&self.game_sha1).unwrap_or(false)
    }

    /// The cue of a frame, if it has one.
    pub fn cue(&self, frame: u64) -> Option<Cue> {
        of_frame(&self.cues, frame)
    }

    /// The hash of a frame's end, if it has one.
    pub fn checkpoint(&self, frame: u64) -> Option<u32> {
        of_frame(&self.checkpoints, frame)
    }

    /// The RAM that a frame's checkpoint leaves out.
    pub fn ignored_at(&self, frame: u64) -> impl Iterator<Item = (Address, u32)> {
        self.ignored.iter().take_while(move |&&(from, _)| from <= frame).map(|&(_, range)| range)
    }
}

fn of_frame<T: Copy>(list: &[(u64, T)], frame: u64) -> Option<T> {
    list.binary_search_by_key(&frame, |&(own, _)| own).ok().map(|index| list[index].1)
}

pub(super) fn detect(text: &str) -> bool {
    text.starts_with(MARK)
}

pub(super) fn parse(text: &str) -> Result<PadScript> {
    let (mut movie, mut retiming) = (Movie::new("retimed", None), Retiming::default());
    for (number, line) in text::numbered_lines(text) {
        let Some(words) = line.strip_prefix("#@") else { continue };
        let words: Vec<_> = words.split_whitespace().take(6).collect();
        let understood = match words[..] {
            ["retimed", version] if version != VERSION => {
                let cause = "this retimed movie was made by a newer release";
                return Err(Error::new(cause).with_hint("upgrade sameframe"));
            }
            ["retimed", _] => Some(()),
            ["game", sha1] => {
                retiming.game_sha1 = sha1.into();
                Some(())
            }
            [first, ref rest @ ..] => match first.parse() {
                Ok(frame) => read_frame_line(frame, rest, &mut retiming),
                Err(_) => read_setting(&words, &mut movie),
            },
            [] => None,
        };
        understood.ok_or_else(|| {
            Error::new(format!("{} is damaged or out of order", quoted(line)))
                .with_hint("run `sameframe retime` again")
                .at_line(number)
        })?;
    }
    movie.retiming = Some(retiming);
    Ok(PadScript { movie: Some(movie), ..script::parse(text)? })
}

fn read_setting(words: &[&str], movie: &mut Movie) -> Option<()> {
    let port = |word: &str| ["1", "2"].iter().position(|&own| own == word);
    match *words {
        ["pal"] => movie.pal = true,
        ["multitap", number] => movie.multitaps[port(number)?] = true,
        ["pad", number, "6-button"] => movie.six_buttons[port(number)?] = true,
        ["pad", number, kind] => {
            movie.pads[port(number)?] = Some(PADS.iter().find(|&&(name, _)| name == kind)?.1);
        }
        ["card", number, card @ ("blank" | "none")] => {
            movie.cards[port(number)?] = Some(card == "blank");
        }
        _ => return None,
    }
    Some(())
}

fn read_frame_line(frame: u64, words: &[&str], retiming: &mut Retiming) -> Option<()> {
    fn push_later<T>(list: &mut Vec<(u64, T)>, frame: u64, item: T) -> Option<()> {
        list.last().is_none_or(|&(last, _)| last < frame).then(|| list.push((frame, item)))
    }
    let hex = |word| u32::from_str_radix(word, 16).ok();
    let milestone = |address, count: &str| {
        Some(Milestone { address: hex(address)?, count: count.parse().ok().filter(|&n| n > 0)? })
    };
    let Retiming { cues, ignored, checkpoints, .. } = retiming;
    match *words {
        ["lag", address, count] => push_later(cues, frame, Cue::Lag(milestone(address, count)?)),
        ["done", address, count] => push_later(cues, frame, Cue::Done(milestone(address, count)?)),
        ["stall"] => push_later(cues, frame, Cue::Stall),
        ["check", hash] => push_later(checkpoints, frame, hex(hash)?),
        ["ignore", address, length] => {
            let range = (hex(address)?, length.parse().ok()?);
            let is_in_order = ignored.last().is_none_or(|&(last, _)| last <= frame);
            (is_in_order && ignored.len() < MAX_IGNORED_RANGES)
                .then(|| ignored.push((frame, range)))
        }
        _ => None,
    }
}

impl PadScript {
    /// The text of a movie with these rows, that `retiming` keeps in step.
    pub fn retimed_text(&self, retiming: &Retiming) -> String {
        let mut text = format!("{MARK}{VERSION}\n#@ game {}\n", retiming.game_sha1);
        self.movie
            .iter()
            .try_for_each(|movie| write_settings(&mut text, movie))
            .and_then(|()| write!(text, "{self}"))
            .and_then(|()| write_frame_lines(&mut text, retiming))
            .expect("a string takes any text");
        text
    }
}

fn write_settings(text: &mut String, movie: &Movie) -> fmt::Result {
    if movie.pal {
        writeln!(text, "#@ pal")?;
    }
    for (port, number) in [(0, 1), (1, 2)] {
        let pad =
            PADS.iter().find(|&&(_, pad)| Some(pad) == movie.pads[port]).map(|&(name, _)| name);
        if let Some(pad) = pad.or(movie.six_buttons[port].then_some("6-button")) {
            writeln!(text, "#@ pad {number} {pad}")?;
        }
        if movie.multitaps[port] {
            writeln!(text, "#@ multitap {number}")?;
        }
        if let Some(has_card) = movie.cards[port] {
            writeln!(text, "#@ card {number} {}", if has_card { "blank" } else { "none" })?;
        }
    }
    Ok(())
}

fn write_frame_lines(text: &mut String, retiming: &Retiming) -> fmt::Result {
    for (frame, cue) in &retiming.cues {
        match cue {
            Cue::Lag(at) => writeln!(text, "#@ {frame} lag {:x} {}", at.address, at.count)?,
            Cue::Done(at) => writeln!(text, "#@ {frame} done {:x} {}", at.address, at.count)?,
            Cue::Stall => writeln!(text, "#@ {frame} stall")?,
        }
    }
    for (frame, (address, length)) in &retiming.ignored {
        writeln!(text, "#@ {frame} ignore {address:x} {length}")?;
    }
    retiming
        .checkpoints
        .iter()
        .try_for_each(|(frame, hash)| writeln!(text, "#@ {frame} check {hash:08x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "#@ retimed 1\n#@ game 0123\n#@ pal\n#@ pad 1 6-button\n#@ card 2 none\n3 -\n60 a\n\
        #@ 2 lag 29a8 7\n#@ 3 stall\n#@ 9 done 300 1\n#@ 60 ignore fffd00 256\n#@ 60 check 00c0ffee\n";

    #[test]
    fn a_retimed_movie_is_written_as_it_was_read_and_is_still_a_pad_script() {
        let movie = PadScript::parse(TEXT).unwrap();
        let retiming = movie.retiming().unwrap();
        assert_eq!(retiming.cue(2), Some(Cue::Lag(Milestone { address: 0x29A8, count: 7 })));
        assert_eq!([59, 60].map(|frame| retiming.ignored_at(frame).count()), [0, 1]);
        assert_eq!(movie.retimed_text(retiming), TEXT);
        assert_eq!(script::parse(TEXT).unwrap().to_string(), "3 -\n60 a\n");
    }

    #[test]
    fn a_damaged_line_is_named() {
        for (good, bad, message) in [
            ("9 done", "1 done", "line 10"),
            ("29a8 7", "29a8 0", "line 8"),
            ("pad 1", "pad 3", "line 4"),
            ("retimed 1", "retimed 2", "newer release"),
        ] {
            let error = PadScript::parse(&TEXT.replace(good, bad)).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
