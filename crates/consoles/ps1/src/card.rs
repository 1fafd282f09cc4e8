//! Memory cards: their contents, and their side of the serial protocol (psx-spx, "Memory Card Read/Write
//! Commands" and "Memory Card Data Format"). Left out: a Sony card's pause in the middle of a read.

use sameframe_machine::Ram;
use serde::{Deserialize, Serialize};

/// The size of a card, and of a `.mcr` file.
pub const CARD_BYTES: usize = 128 * 1024;
pub(crate) const SECTOR_BYTES: usize = 128;
pub(crate) const SECTORS: u16 = 1024;

pub(crate) type Sector = [u8; SECTOR_BYTES];

/// The image of a freshly formatted card.
pub fn formatted_card() -> Vec<u8> {
    (0..SECTORS).flat_map(formatted_sector).collect()
}

pub(crate) fn formatted_sector(number: u16) -> Sector {
    let mut sector = [0; SECTOR_BYTES];
    match number {
        0 | 63 => sector[..2].copy_from_slice(b"MC"),
        1..=15 => sector[..10].copy_from_slice(&[0xA0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF]),
        16..=35 => sector[..10].copy_from_slice(&[0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0, 0xFF, 0xFF]),
        _ => {}
    }
    sealed(sector)
}

/// A directory sector with its checksum filled in.
pub(crate) fn sealed(mut sector: Sector) -> Sector {
    sector[SECTOR_BYTES - 1] = checksum(&sector[..SECTOR_BYTES - 1]);
    sector
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum ^ byte)
}

/// What both cards hold. It is paged like RAM, so a snapshot copies only what a game has saved.
pub(crate) struct CardData(pub Ram);

impl CardData {
    pub fn image(&self, slot: usize) -> &[u8] {
        &self.0.bytes()[slot * CARD_BYTES..][..CARD_BYTES]
    }

    pub fn is_formatted(&self, slot: usize) -> bool {
        self.image(slot).starts_with(b"MC")
    }

    pub fn read(&self, slot: usize, number: u16) -> Sector {
        let start = usize::from(number % SECTORS) * SECTOR_BYTES;
        std::array::from_fn(|offset| self.image(slot)[start + offset])
    }

    pub fn write(&mut self, slot: usize, number: u16, sector: &Sector) {
        let start = slot * CARD_BYTES + usize::from(number % SECTORS) * SECTOR_BYTES;
        self.0.unwatched_mut(start..start + SECTOR_BYTES).copy_from_slice(sector);
    }
}

const READ: u8 = b'R';
const WRITE: u8 = b'W';
const IDENTIFY: u8 = b'S';
const GOOD: u8 = b'G';

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Card {
    pub is_present: bool,
    /// Set from insertion until the first write, so that a game can tell that the card was changed.
    pub is_new: bool,
    command: u8,
    sector: [u8; 2],
    previous: u8,
    /// The sector being written and its checksum; empty at other times, and so free to copy.
    incoming: Vec<u8>,
}

impl Card {
    pub fn new(is_present: bool) -> Self {
        Card {
            is_present,
            is_new: true,
            command: 0,
            sector: [0; 2],
            previous: 0,
            incoming: Vec::new(),
        }
    }

    /// Exchanges byte `index` after the address. Returns the answer, and whether the card asks for more.
    pub fn exchange(
        &mut self,
        index: u8,
        sent: u8,
        slot: usize,
        data: &mut CardData,
    ) -> (u8, bool) {
        let previous = std::mem::replace(&mut self.previous, sent);
        let number = u16::from_be_bytes(self.sector);
        let index = usize::from(index);
        match (self.command, index) {
            (_, 0) => {
                self.command = sent;
                self.incoming.clear();
                (u8::from(self.is_new) << 3, matches!(sent, READ | WRITE | IDENTIFY))
            }
            (_, 1) => (0x5A, true),
            (_, 2) => (0x5D, true),
            (IDENTIFY, 3..=8) => ([0x5C, 0x5D, 0x04, 0, 0, 0x80][index - 3], index < 8),
            (_, 3 | 4) => {
                self.sector[index - 3] = sent;
                (previous, true)
            }
            (READ, 5) | (WRITE, 134) => (0x5C, true),
            (READ, 6) | (WRITE, 135) => (0x5D, true),
            (READ, 7 | 8) if number >= SECTORS => (0xFF, index == 7),
            (READ, 7 | 8) => (self.sector[index - 7], true),
            (READ, 9..=136) => (data.read(slot, number)[index - 9], true),
            (READ, 137) => (checksum(&self.sector) ^ checksum(&data.read(slot, number)), true),
            (READ, 138) => (GOOD, false),
            (WRITE, 5..=133) => {
                self.incoming.push(sent);
                (previous, true)
            }
            (WRITE, 136) => (self.commit(number, slot, data), false),
            _ => (0xFF, false),
        }
    }

    fn commit(&mut self, number: u16, slot: usize, data: &mut CardData) -> u8 {
        let incoming = std::mem::take(&mut self.incoming);
        self.is_new = false;
        match incoming.first_chunk() {
            _ if number >= SECTORS => 0xFF,
            Some(sector) if checksum(&incoming) == checksum(&self.sector) => {
                data.write(slot, number, sector);
                GOOD
            }
            _ => b'N',
        }
    }
}
