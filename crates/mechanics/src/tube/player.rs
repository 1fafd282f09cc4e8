//! The part of a player that the tube reads and writes. Speeds are in 1/256 pixel a frame.

use super::ObjectId;

/// Whose art a player wears.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Character {
    /// Character 0.
    #[default]
    Sonic,
    /// Character 1.
    Tails,
    /// Any other number.
    Knuckles,
}

impl From<u8> for Character {
    fn from(number: u8) -> Self {
        match number {
            0 => Self::Sonic,
            1 => Self::Tails,
            _ => Self::Knuckles,
        }
    }
}

/// A spin in mid-air.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tumble {
    /// A turn is 256; 0 is no tumble.
    pub angle: u8,
    /// Which set of frames shows it.
    pub kind: u8,
    /// Whole turns still to make.
    pub turns_left: u8,
    /// What the angle gains each frame.
    pub rate: u8,
}

/// A player.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// [`Player::MIRROR_X`] and [`Player::MIRROR_Y`]; other bits are kept.
    pub draw_flags: u8,
    /// The centre, in pixels.
    pub x: i16,
    /// The centre, in pixels downwards.
    pub y: i16,
    /// Speed to the right.
    pub x_speed: i16,
    /// Speed downwards.
    pub y_speed: i16,
    /// Speed along the ground.
    pub ground_speed: i16,
    /// The present half height, in pixels.
    pub half_height: u8,
    /// The present half width, in pixels.
    pub half_width: u8,
    /// The half height when standing.
    pub standing_half_height: u8,
    /// The half width when standing.
    pub standing_half_width: u8,
    /// The animation to play.
    pub animation: u8,
    /// The animation last played; it restarts when the two differ.
    pub previous_animation: u8,
    /// The picture shown.
    pub mapping_frame: u8,
    /// The slope underfoot.
    pub ground_angle: u8,
    /// The spin that a fall from the tube starts.
    pub tumble: Tumble,
    /// [`Player::AIRBORNE`] and the constants after it; other bits are kept.
    pub status: u8,
    /// Non-zero while an object has taken the player over.
    pub control: u8,
    /// Non-zero during a jump.
    pub jumping: u8,
    /// Whose art to load.
    pub character: Character,
    /// The object last stood on.
    pub standing_on: ObjectId,
}

impl Player {
    /// Draw flag: mirrored left to right.
    pub const MIRROR_X: u8 = 1 << 0;
    /// Draw flag: mirrored top to bottom.
    pub const MIRROR_Y: u8 = 1 << 1;

    /// Status: in the air.
    pub const AIRBORNE: u8 = 1 << 1;
    /// Status: rolled into a ball.
    pub const ROLLING: u8 = 1 << 2;
    /// Status: standing on an object.
    pub const ON_OBJECT: u8 = 1 << 3;
    /// Status: in a jump that began as a roll.
    pub const ROLL_JUMP: u8 = 1 << 4;
    /// Status: pushing something.
    pub const PUSHING: u8 = 1 << 5;

    /// Control: the player's own animation and art loading are off.
    pub const NO_ANIMATION: u8 = 1 << 1;
    /// Control: the wall check made while running is off.
    pub const NO_WALLS: u8 = 1 << 6;

    /// A player standing still at the origin.
    pub fn new(character: Character, half_height: u8, half_width: u8) -> Self {
        Self {
            character,
            half_height,
            half_width,
            standing_half_height: half_height,
            standing_half_width: half_width,
            ..Self::default()
        }
    }

    /// Whether any of the status bits in `mask` is set.
    pub fn is(&self, mask: u8) -> bool {
        self.status & mask != 0
    }

    pub(super) fn stand_up(&mut self) {
        self.half_height = self.standing_half_height;
        self.half_width = self.standing_half_width;
    }

    /// The ordinary landing step.
    pub(super) fn land(&mut self) {
        if self.is(Self::ROLLING) {
            let growth = self.half_height.wrapping_sub(self.standing_half_height);
            self.y = self.y.wrapping_add(growth.cast_signed().into());
            self.animation = 0;
        }
        self.stand_up();
        self.status &= !(Self::AIRBORNE | Self::ROLLING | Self::ROLL_JUMP | Self::PUSHING);
        self.jumping = 0;
        self.tumble = Tumble { rate: self.tumble.rate, ..Tumble::default() };
    }

    pub(super) fn set_mirrors(&mut self, mirrors: u8) {
        self.draw_flags = self.draw_flags & !(Self::MIRROR_X | Self::MIRROR_Y) | mirrors;
    }
}
