//! Player art loading (`$12D22`): a new mapping frame queues its tiles for video memory.
//!
//! The tables are the caller's data. [`ArtSet::from_sonic_and_knuckles`] reads them from that game.

use std::fmt;

use super::{Character, DmaQueue, Transfer};

const TILE_BYTES: u16 = 32;

/// A run of tiles: its count less one in the top 4 bits, and the first tile's number in the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece(pub u16);

impl Piece {
    /// From 1 to 16.
    pub fn tiles(self) -> u16 {
        (self.0 >> 12) + 1
    }

    /// Counted from the start of the art.
    pub fn first_tile(self) -> u16 {
        self.0 & 0xFFF
    }
}

/// A frame table reaches outside the image that it was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableError {
    /// Where the table starts.
    pub table: usize,
    /// The first frame that could not be read.
    pub frame: u8,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "frame {:#x} of the art table at {:#x} lies outside the image; is it the right game?",
            self.frame, self.table
        )
    }
}

impl std::error::Error for TableError {}

/// The pieces of each mapping frame. A frame that it does not hold has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameTable {
    lists: Vec<Vec<Piece>>,
}

impl FrameTable {
    /// Reads the first `frames` frames of the table at offset `table` of `image`: a signed offset
    /// for each frame, leading to a count and that many pieces, all big-endian words.
    pub fn read(image: &[u8], table: usize, frames: u8) -> Result<Self, TableError> {
        let word = |at: usize| Some(u16::from_be_bytes(*image.get(at..)?.first_chunk()?));
        let list = |frame: u8| {
            let offset = word(table.checked_add(2 * usize::from(frame))?)?.cast_signed();
            let start = table.checked_add_signed(offset.into())?;
            let count = word(start)?.cast_signed().max(0) as usize;
            (1..=count).map(|n| word(start + 2 * n).map(Piece)).collect::<Option<_>>()
        };
        let lists = (0..frames).map(|frame| list(frame).ok_or(TableError { table, frame }));
        Ok(Self { lists: lists.collect::<Result<_, _>>()? })
    }

    /// Replaces one frame's pieces.
    pub fn set(&mut self, frame: u8, pieces: impl IntoIterator<Item = Piece>) {
        let frame = usize::from(frame);
        if self.lists.len() <= frame {
            self.lists.resize(frame + 1, Vec::new());
        }
        self.lists[frame] = pieces.into_iter().collect();
    }

    /// One frame's pieces.
    pub fn pieces(&self, frame: u8) -> &[Piece] {
        self.lists.get(usize::from(frame)).map_or(&[], Vec::as_slice)
    }
}

/// Art that a character's later frames use in place of the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bank {
    /// The lowest frame that uses it.
    pub first_frame: u8,
    /// The address of its tile 0.
    pub address: u32,
}

/// One character's art.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CharacterArt {
    /// The pieces of each frame.
    pub frames: FrameTable,
    /// The address of tile 0.
    pub address: u32,
    /// Where later frames come from, if elsewhere.
    pub second_bank: Option<Bank>,
    /// Where the tiles go in video memory.
    pub vram: u16,
}

/// Every character's art.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArtSet {
    /// For [`Character::Sonic`].
    pub sonic: CharacterArt,
    /// For [`Character::Sonic`] while [`ArtLoader::super_form`] is set.
    pub super_sonic: CharacterArt,
    /// For [`Character::Tails`].
    pub tails: CharacterArt,
    /// For [`Character::Knuckles`].
    pub knuckles: CharacterArt,
}

impl ArtSet {
    /// The addresses that Sonic & Knuckles uses, with empty frame tables.
    pub fn sonic_and_knuckles_layout() -> Self {
        let art = |address, second_bank: Option<(u8, u32)>, vram| CharacterArt {
            frames: FrameTable::default(),
            address,
            second_bank: second_bank.map(|(first_frame, address)| Bank { first_frame, address }),
            vram,
        };
        let sonic = art(0x10_0000, Some((0xDA, 0x14_0060)), 0xD000);
        Self {
            super_sonic: sonic.clone(),
            sonic,
            tails: art(0x32_00E0, Some((0xD1, 0x14_3D00)), 0xD400),
            knuckles: art(0x12_00E0, None, 0xD000),
        }
    }

    /// Reads the tables from a Sonic & Knuckles image, alone or locked on.
    pub fn from_sonic_and_knuckles(image: &[u8]) -> Result<Self, TableError> {
        const FRAMES: u8 = 0xFB;
        let mut set = Self::sonic_and_knuckles_layout();
        set.sonic.frames = FrameTable::read(image, 0x14_8182, FRAMES)?;
        set.super_sonic.frames = FrameTable::read(image, 0x14_8378, FRAMES)?;
        set.tails.frames = FrameTable::read(image, 0x14_A08A, FRAMES)?;
        set.knuckles.frames = FrameTable::read(image, 0x14_BD0A, FRAMES)?;
        Ok(set)
    }
}

/// What has been loaded, and what is on its way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArtLoader {
    /// The last frame loaded for Sonic or Knuckles, who share it.
    pub last_frame: u8,
    /// The last frame loaded for Tails.
    pub last_tails_frame: u8,
    /// Whether Sonic is Super Sonic.
    pub super_form: bool,
    /// The transfers asked for.
    pub queue: DmaQueue,
}

impl ArtLoader {
    /// Queues a frame's tiles, unless it is the frame last loaded. Pieces that a full queue drops
    /// are not retried.
    ///
    /// Returns the art's address if the frame is new and has pieces: the original leaves that in `d6`.
    pub fn load(&mut self, set: &ArtSet, character: Character, frame: u8) -> Option<u32> {
        let (art, last) = match character {
            Character::Sonic if self.super_form => (&set.super_sonic, &mut self.last_frame),
            Character::Sonic => (&set.sonic, &mut self.last_frame),
            Character::Tails => (&set.tails, &mut self.last_tails_frame),
            Character::Knuckles => (&set.knuckles, &mut self.last_frame),
        };
        let pieces = art.frames.pieces(frame);
        if std::mem::replace(last, frame) == frame || pieces.is_empty() {
            return None;
        }
        let bank = art.second_bank.filter(|bank| frame >= bank.first_frame);
        let address = bank.map_or(art.address, |bank| bank.address);
        let mut vram = art.vram;
        for piece in pieces {
            let bytes = piece.tiles() * TILE_BYTES;
            self.queue.push(Transfer {
                source: address.wrapping_add(u32::from(piece.first_tile()) * u32::from(TILE_BYTES)),
                vram,
                words: bytes / 2,
            });
            vram = vram.wrapping_add(bytes);
        }
        Some(address)
    }
}
