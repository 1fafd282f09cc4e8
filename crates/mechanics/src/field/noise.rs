//! The screen noise: displaced bands, ghosting and colour inversion, each with a frame counter.

use super::Random;

const DRAWS_AT_CONSTRUCTION: usize = 216;
const GHOST_ALPHA: u16 = 80;
const FADE_FRAMES: u16 = 6;

/// A strip of the screen that is displaced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Band {
    /// Its first line.
    pub top: i32,
    /// In lines.
    pub height: i32,
}

/// What to draw on one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoiseFrame {
    /// The bands, if they show.
    pub bands: Option<[Band; 8]>,
    /// The ghost's alpha; 0 is none.
    pub ghost_alpha: u16,
    /// Whether colours are inverted.
    pub inverted: bool,
}

/// The noise object. Its default is at rest, and unlike [`Noise::new`] draws nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Noise {
    /// Frames left of the bands, ghosting and inversion.
    pub frames: [i32; 3],
    /// Frames left of the fade that follows ghosting.
    pub fade: u16,
    /// The bands last chosen.
    pub bands: [Band; 8],
}

impl Noise {
    /// What `SetNoiz` plays when any argument is not zero.
    pub const SOUND: u16 = 94;

    /// Constructs it as the game does, drawing 216 values.
    pub fn new(random: &mut impl Random) -> Self {
        for _ in 0..DRAWS_AT_CONSTRUCTION {
            random.draw();
        }
        Self::default()
    }

    /// A positive count starts its effect, zero stops it and a negative one leaves it alone.
    /// Starting the bands draws 24 values.
    pub fn set(&mut self, frames: [i32; 3], random: &mut impl Random) {
        if frames[0] > 0 {
            for (band, first_line) in self.bands.iter_mut().zip((0..).step_by(48)) {
                band.top = random.draw() % 50 + first_line;
                band.height = random.draw() % 11 + 2;
                random.draw();
            }
        }
        // A guess: stopping a ghost that is not showing starts no fade. Level 1 stops it on every
        // frame of a menu, which would otherwise show a ghost throughout.
        if frames[1] > 0 {
            self.fade = FADE_FRAMES;
        }
        for (counter, frames) in self.frames.iter_mut().zip(frames) {
            if frames >= 0 {
                *counter = frames;
            }
        }
    }

    /// Gives this frame's noise, and takes one from each running counter.
    pub fn advance(&mut self) -> NoiseFrame {
        let [bands, ghost, inverted] = self.frames.map(|frames| frames > 0);
        self.frames = self.frames.map(|frames| frames - i32::from(frames > 0));
        let mut ghost_alpha = GHOST_ALPHA;
        if !ghost {
            ghost_alpha = GHOST_ALPHA * self.fade.min(FADE_FRAMES) / FADE_FRAMES;
            self.fade = self.fade.saturating_sub(1);
        }
        NoiseFrame { bands: bands.then_some(self.bands), ghost_alpha, inverted }
    }
}
