//! Who is played: speeds, body size and animation lengths.

/// A playable character. The figures marked "chosen" are not in the game's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "level-files",
    derive(serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[non_exhaustive]
pub struct Character {
    /// The speed at full stick. A frame's step is ten times the speed.
    pub run: i32,
    /// The speed at full stick with Square held.
    pub walk: i32,
    /// The most that the heading turns in a frame.
    pub turn: i32,
    /// The same, while not advancing.
    pub turn_on_the_spot: i32,
    /// A wall met at less than this angle from its normal is met head-on.
    pub head_on_slant: i32,
    /// The deepest drop that is stepped down rather than fallen.
    pub step_down: i32,
    /// From the origin to the front of the body.
    pub depth: i32,
    /// From the origin to either side.
    pub half_width: i32,
    /// From the origin to the top, and to the feet (chosen).
    pub half_height: i32,
    /// The vertical velocity at launch; negative is up.
    pub jump_rise: i32,
    /// Speed times this is the forward velocity of a running jump.
    pub jump_multiplier: i32,
    /// How long a bump holds the player (chosen for the dog).
    pub bump_frames: i32,
    /// Whether a long fall costs health.
    pub hurt_by_falls: bool,
}

impl Character {
    /// The game's Tommy.
    pub const TODDLER: Self = Self {
        run: 17,
        walk: 8,
        turn: 160,
        turn_on_the_spot: 160,
        head_on_slant: 384,
        step_down: 256,
        depth: 250,
        half_width: 250,
        half_height: 480,
        jump_rise: -1000,
        jump_multiplier: 40,
        bump_frames: 13,
        hurt_by_falls: true,
    };

    /// The game's Spike.
    pub const DOG: Self = Self {
        run: 20,
        walk: 10,
        turn: 46,
        turn_on_the_spot: 69,
        head_on_slant: 220,
        step_down: 750,
        depth: 1400,
        half_width: 315,
        half_height: 440,
        jump_rise: -1400,
        jump_multiplier: 50,
        bump_frames: 13,
        hurt_by_falls: false,
    };

    /// Spike as he jumps in the game's level 11.
    pub const LEAPING_DOG: Self = Self { jump_rise: -1700, jump_multiplier: 20, ..Self::DOG };
}

impl Default for Character {
    fn default() -> Self {
        Self::TODDLER
    }
}
