//! How well the recorder was followed, and when to give up.

use std::fmt;

use sameframe_formats::Retiming;
use sameframe_machine::Address;
use sameframe_why::Hex;
use serde::Serialize;

use crate::ram::Likeness;

/// A frame is unlike the recorder's if more than this many of the bytes that it changed differ, and over a quarter.
const FEW_BYTES: usize = 8;
/// The recorder is lost once so many more frames have been unlike than alike.
const LOST_FRAMES: u32 = 120;
const MAX_ADDRESSES: usize = 8;

/// What retiming came to.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// Those that were followed.
    pub frames: u64,
    pub cues: usize,
    pub checkpoints: usize,
    /// Frames whose end could not be made much like the recorder's.
    pub unlike_frames: u64,
    /// RAM that differed at some time, or is the stack's or the kernel's. Checkpoints leave it out.
    pub ignored_bytes: u64,
    /// The bytes that differ from the core's at the end, but for the stack's and the kernel's.
    pub differing_bytes: usize,
    /// The first byte in each of the first few words of those.
    pub differing_at: Vec<Hex>,
    pub lost: Option<Lost>,
}

/// Where the two parted for good.
#[derive(Clone, Debug, Serialize)]
pub struct Lost {
    pub frame: u64,
    /// How many bytes the recorder changed in that frame, and in how many of them we differ.
    pub changed: usize,
    pub differing: usize,
    /// The first byte in each of the first few words of those.
    pub addresses: Vec<Hex>,
}

#[derive(Default)]
pub(crate) struct Tally {
    unlike_frames: u64,
    /// How many more frames have been unlike than alike, since the one that is kept here.
    doubt: Option<(u32, Lost)>,
}

impl Tally {
    pub fn count(&mut self, frame: u64, Likeness { changed, differing }: Likeness) {
        if differing.len() > FEW_BYTES.max(changed / 4) {
            let addresses = first_words(&differing);
            let lost = Lost { frame, changed, differing: differing.len(), addresses };
            self.unlike_frames += 1;
            self.doubt.get_or_insert((0, lost)).0 += 1;
        } else if let Some((score, _)) = &mut self.doubt {
            *score -= 1;
            self.doubt.take_if(|(score, _)| *score == 0);
        }
    }

    pub fn lost(&self) -> Option<Lost> {
        self.doubt.as_ref().filter(|(score, _)| *score >= LOST_FRAMES).map(|(_, lost)| lost.clone())
    }

    pub fn report(&self, frames: u64, retiming: &Retiming, differing: &[Address]) -> Report {
        // A movie may end before there has been time to be sure.
        let doubt = self.doubt.as_ref().filter(|(score, _)| *score >= LOST_FRAMES / 4);
        let lost = doubt.map(|(_, lost)| lost.clone());
        Report {
            frames: lost.as_ref().map_or(frames, |lost| lost.frame - 1),
            cues: retiming.cues.len(),
            checkpoints: retiming.checkpoints.len(),
            unlike_frames: self.unlike_frames,
            ignored_bytes: retiming.ignored.iter().map(|&(_, (_, length))| u64::from(length)).sum(),
            differing_bytes: differing.len(),
            differing_at: first_words(differing),
            lost,
        }
    }
}

fn first_words(bytes: &[Address]) -> Vec<Hex> {
    let words = bytes.chunk_by(|a, b| a / 4 == b / 4);
    words.map(|word| Hex(word[0])).take(MAX_ADDRESSES).collect()
}

fn list(addresses: &[Hex]) -> String {
    addresses.iter().map(Hex::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { frames, cues, checkpoints, unlike_frames, ignored_bytes, .. } = self;
        if let Some(Lost { frame, changed, differing, addresses }) = &self.lost {
            return write!(
                f,
                "Could not follow the core from frame {frame} on. It changed {changed} bytes of RAM in that frame, \
                 and at the nearest end that was found for ours, {differing} of them differ, first at {}.\n\
                 The game may have read something other than lag there, such as a timer, a save, or another kind \
                 of pad or region. Ask `sameframe why` about those addresses, and check the core's options.",
                list(addresses)
            );
        }
        writeln!(
            f,
            "In step for all {frames} frames, with {cues} cues and {checkpoints} checkpoints.\n\
             {unlike_frames} frames ended unlike the core's. Checkpoints leave out {ignored_bytes} bytes of RAM."
        )?;
        match self.differing_bytes {
            0 => write!(f, "At the end, RAM is the core's, but for the stack and the kernel."),
            count => write!(
                f,
                "At the end, RAM differs from the core's in {count} of its bytes, first at {}. \
                 Check that these are only timers' readings and the like.",
                list(&self.differing_at)
            ),
        }
    }
}
