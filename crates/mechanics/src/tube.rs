//! The mesh tube of Sonic & Knuckles' Flying Battery Zone, with the art loading that it causes.
//!
//! Written from a behavioural description of object `$70`; addresses in comments are those of the
//! Sonic & Knuckles ROM. The players' own movement and the drawing of the mesh are left to the
//! caller, who also supplies the art tables.
//!
//! The original passes a rider's status bit in `d6`, which the art loader overwrites. [`Behaviour`]
//! chooses between keeping that fault and mending it.
//!
//! ```
//! use sameframe_mechanics::tube::{ArtLoader, ArtSet, Behaviour, Character, ObjectId, Player, Tube};
//!
//! let mut tube = Tube::new(ObjectId(0xB0DE), 0x380, 0x56C, 1);
//! let mut players = [Player::new(Character::Sonic, 19, 9), Player::new(Character::Tails, 15, 9)];
//! (players[0].x, players[0].y) = (0x380 - 190, 0x56C);
//! (players[0].x_speed, players[0].ground_speed) = (0xA00, 0xA00);
//!
//! let (art, mut loader) = (ArtSet::default(), ArtLoader::default());
//! tube.update(&mut players, &art, &mut loader, Behaviour::Faithful);
//! assert_eq!(tube.status, Tube::RIDDEN_BY[0]);
//! ```

mod art;
mod dma;
mod player;
mod ride;
mod sine;

pub use art::{ArtLoader, ArtSet, Bank, CharacterArt, FrameTable, Piece, TableError};
pub use dma::{DmaQueue, Transfer};
pub use player::{Character, Player, Tumble};
pub use ride::{Ride, Side};

use ride::Rider;

/// What to do about the original's `d6` fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Behaviour {
    /// As the original: whenever player 1's art is loaded, player 2 gets the wrong status bit.
    #[default]
    Faithful,
    /// Player 2 always gets bit 4, as with `moveq #4,d6` at `$3A266`.
    Fixed,
}

/// Names a level object. In the original it is the low word of the object's address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u16);

/// The helix's size, which a tube works out on its first frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The drop from end to end, in pixels.
    pub height: i16,
    /// The path's length, in units of which 512 make a turn.
    pub length: u16,
}

/// A player has stepped from another object onto the tube. The caller owns that object, and must
/// clear `status_mask` in its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The object that was stood on.
    pub from: ObjectId,
    /// The riding bit, which under the fault may be the wrong one.
    pub status_mask: u8,
}

/// One tube.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tube {
    /// What a rider's [`Player::standing_on`] is set to.
    pub id: ObjectId,
    /// The centre, in pixels.
    pub x: i16,
    /// The height of the entrance, in pixels.
    pub y: i16,
    /// [`Tube::MIRRORED`], [`Tube::UPSIDE_DOWN`] and [`Tube::RIDDEN_BY`].
    pub status: u8,
    /// Pairs of turns in the helix; 0 is a straight tube.
    pub subtype: u8,
    /// Each player's ride.
    pub rides: [Ride; 2],
    /// `None` until the first frame.
    pub shape: Option<Shape>,
}

impl Tube {
    /// Status: the entrance is at the right and leads up.
    pub const MIRRORED: u8 = 1 << 0;
    /// Status: placed upside down. Only the fault reads or writes it.
    pub const UPSIDE_DOWN: u8 = 1 << 1;
    /// Status: player 1, or player 2, is riding.
    pub const RIDDEN_BY: [u8; 2] = [1 << 3, 1 << 4];

    /// A tube that is entered from the left and leads down.
    pub fn new(id: ObjectId, x: i16, y: i16, subtype: u8) -> Self {
        Self { id, x, y, status: 0, subtype, rides: [Ride::default(); 2], shape: None }
    }

    /// The same tube, entered from the right and leading up.
    #[must_use]
    pub fn mirrored(mut self) -> Self {
        self.status |= Self::MIRRORED;
        self
    }

    /// Runs one frame (`$3A252`), after both players have moved, and returns for each player the
    /// object that they left for the tube. Ask [`Tube::is_out_of_range`] afterwards.
    pub fn update(
        &mut self,
        players: &mut [Player; 2],
        art: &ArtSet,
        loader: &mut ArtLoader,
        behaviour: Behaviour,
    ) -> [Option<Departure>; 2] {
        let subtype = u16::from(self.subtype);
        let shape = *self
            .shape
            .get_or_insert(Shape { height: (subtype << 8).cast_signed(), length: subtype << 10 });

        let mut departures = [None; 2];
        let mut d6: u32 = 3;
        for (index, player) in players.iter_mut().enumerate() {
            let mut rider = Rider { tube: self, shape, index, riding_mask: 1 << (d6 % 8), player };
            let turn = rider.take_turn();
            departures[index] = turn.departure;
            if turn.posed {
                let loaded_from = loader.load(art, player.character, player.mapping_frame);
                if let (Some(art_address), Behaviour::Faithful) = (loaded_from, behaviour) {
                    d6 = art_address;
                }
            }
            d6 = d6.wrapping_add(1);
        }
        departures
    }

    /// Whether the tube is now removed, given the camera's coarse left reference. Removal does not
    /// release a rider.
    pub fn is_out_of_range(&self, camera_coarse_x: i16) -> bool {
        (self.x & !0x7F).wrapping_sub(camera_coarse_x).cast_unsigned() > 0x280
    }
}

#[cfg(test)]
mod tests;
