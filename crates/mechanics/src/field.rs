//! Screen noise, camera shake, lessons and item boxes of the four *.hack* volumes (PlayStation 2).
//!
//! Written from a behavioural description, whose facts come from the public repository
//! Toyz/piney_apples; none was measured on the retail games. Drawing, text and the menus' cursors are
//! left to the caller. Where the description is silent, a comment marks the guess.
//!
//! ```
//! use sameframe_mechanics::field::{Event, Field, Volume};
//!
//! let mut field = Field::new(Volume::Mutation);
//! field.set_script_noise_level(2); // level 4: full noise on every 16th frame
//! let frame = field.run_frame();
//! assert!(frame.inverted);
//! assert_eq!(field.take_events(), [Event::SetNoiz([255; 3]), Event::Sound(94)]);
//! ```

mod bag;
mod get_item;
mod inter_noiz;
mod item_box;
mod lessons;
mod noise;
mod shake;

pub use bag::{Bag, Item, Refusal, Stack};
pub use get_item::{GetItem, Outcome, Press, Screen};
pub use inter_noiz::Activity;
pub use item_box::{BoxMenu, BoxStage, ItemBox, ItemLevel, ItemList, Loot};
pub use lessons::{Lessons, NoLesson};
pub use noise::{Band, Noise, NoiseFrame};
pub use shake::{Cycle, Direction, Power, Shake, ShakeRequest, View};

use sameframe_math::ee::Rand;

/// The game's releases, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volume {
    /// The first.
    Infection,
    /// The second.
    Mutation,
    /// The third.
    Outbreak,
    /// The fourth.
    Quarantine,
}

/// The game's one `rand()`. A closure serves too, to script its values.
pub trait Random {
    /// The next value, from 0 to `i32::MAX`.
    fn draw(&mut self) -> i32;
}

impl Random for Rand {
    fn draw(&mut self) -> i32 {
        Rand::draw(self)
    }
}

impl<F: FnMut() -> i32> Random for F {
    fn draw(&mut self) -> i32 {
        self()
    }
}

/// Where the party is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// A field or a dungeon.
    #[default]
    Area,
    /// The town with this number.
    Town(u8),
}

/// A call that the original makes, to be compared with it or acted on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Play this sound.
    Sound(u16),
    /// `SetNoiz` was called with these frame counts.
    SetNoiz([i32; 3]),
    /// `cameraShake` was called.
    CameraShake(ShakeRequest),
}

/// The field's state, which runs at 30 frames a second.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field<R = Rand> {
    /// Which release's rules apply.
    pub volume: Volume,
    /// The generator that everything shares.
    pub random: R,
    /// The global frame counter.
    pub count: u32,
    /// The interNoiz level. One that the volume lacks does nothing.
    pub inter_noiz: i32,
    /// Where the party is.
    pub place: Place,
    /// What the player is doing.
    pub activity: Activity,
    /// The screen noise.
    pub noise: Noise,
    /// The shake of the field or dungeon's camera.
    pub area_shake: Shake,
    /// The shake of the town's camera.
    pub town_shake: Shake,
    /// The party's items.
    pub bag: Bag,
    /// How many boxes have been opened, up to 10,000.
    pub boxes_opened: u16,
    events: Vec<Event>,
}

impl Field {
    /// The field with the generator as at power-on, before the noise object's draws.
    pub fn new(volume: Volume) -> Self {
        Self::with_random(volume, Rand::new())
    }
}

impl<R: Random> Field<R> {
    /// The field with another generator. Making the noise object draws 216 values from it.
    pub fn with_random(volume: Volume, mut random: R) -> Self {
        let noise = Noise::new(&mut random);
        Self::resume(volume, random, noise)
    }

    /// The field around a noise object that exists already, so that nothing is drawn.
    pub fn resume(volume: Volume, random: R, noise: Noise) -> Self {
        Self {
            volume,
            random,
            count: 0,
            inter_noiz: 0,
            place: Place::default(),
            activity: Activity::default(),
            noise,
            area_shake: Shake::default(),
            town_shake: Shake::default(),
            bag: Bag::default(),
            boxes_opened: 0,
            events: Vec::new(),
        }
    }

    /// The script command `noise level=N`, which from Mutation on sets N + 2.
    pub fn set_script_noise_level(&mut self, level: i32) {
        let skipped = if self.volume == Volume::Infection { 0 } else { 2 };
        self.inter_noiz = level.saturating_add(skipped);
    }

    /// `SetNoiz`: frame counts for the bands, ghosting and inversion. See [`Noise::set`].
    pub fn set_noiz(&mut self, frames: [i32; 3]) {
        self.events.push(Event::SetNoiz(frames));
        if frames != [0; 3] {
            self.events.push(Event::Sound(Noise::SOUND));
        }
        self.noise.set(frames, &mut self.random);
    }

    /// `cameraShake`: sends the request to the camera of the place that the party is in.
    pub fn camera_shake(&mut self, request: ShakeRequest) {
        self.events.push(Event::CameraShake(request));
        let shake = match self.place {
            Place::Area => &mut self.area_shake,
            Place::Town(_) => &mut self.town_shake,
        };
        shake.request(request, &mut self.random);
    }

    /// Runs a frame of the present place's camera, and gives the view that `camera` shows. Only
    /// camera 1, the field camera, shakes.
    pub fn run_camera(&mut self, camera: u8, stored: View) -> View {
        let shake = match self.place {
            Place::Area => &mut self.area_shake,
            Place::Town(_) => &mut self.town_shake,
        };
        shake.advance();
        if camera == 1 { shake.apply(stored) } else { stored }
    }

    /// Evaluates interNoiz, gives the noise to draw, and counts the frame.
    pub fn run_frame(&mut self) -> NoiseFrame {
        self.run_inter_noiz();
        self.count = self.count.wrapping_add(1);
        self.noise.advance()
    }

    /// What has been called since this was last asked, in order.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }
}

#[cfg(test)]
mod tests;
