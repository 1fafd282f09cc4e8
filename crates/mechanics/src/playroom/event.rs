//! What a frame asks of the parts of a game that are not here: sound, text and film.

/// Something that happened in a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// Play this [`sound`].
    Sound(u16),
    /// Show this [`hint`].
    Hint(u16),
    /// Play this film.
    Cinematic(u16),
    /// Health ran out, and the player is back at the start.
    Restart,
    /// The goal was reached. It comes once.
    Goal,
}

/// The game's numbers for its sounds.
pub mod sound {
    /// A hinged door starts to open.
    pub const DOOR_OPENS: u16 = 14;
    /// A hinged door starts to close.
    pub const DOOR_CLOSES: u16 = 15;
    /// A sliding door starts to open.
    pub const SLIDES_OPEN: u16 = 16;
    /// A sliding door starts to close.
    pub const SLIDES_SHUT: u16 = 17;
    /// A hinged door has closed.
    pub const LATCH: u16 = 54;
    /// The player slips.
    pub const SLIP: u16 = 56;
}

/// The game's numbers for its hints.
pub mod hint {
    /// A ledge is too high to climb.
    pub const TOO_HIGH: u16 = 16;
    /// Somebody is in a door's way.
    pub const DOOR_BLOCKED: u16 = 24;
    /// An object is low enough, but not of a kind that can be climbed.
    pub const NOT_CLIMBABLE: u16 = 29;
    /// A slip ended in a tumble.
    pub const TUMBLE: u16 = 30;
    /// A fall was long enough to hurt.
    pub const LONG_FALL: u16 = 31;
    /// The player ran onto a slippery floor.
    pub const SLIPPERY: u16 = 32;

    /// Words of our own for a hint.
    pub fn text(number: u16) -> Option<&'static str> {
        Some(match number {
            TOO_HIGH => "That is too high to climb.",
            DOOR_BLOCKED => "Somebody is in the door's way.",
            NOT_CLIMBABLE => "You cannot climb that.",
            TUMBLE => "Ouch! Walk on wet floors.",
            LONG_FALL => "Ouch! That was a long way down.",
            SLIPPERY => "The floor is slippery!",
            _ => return None,
        })
    }
}
