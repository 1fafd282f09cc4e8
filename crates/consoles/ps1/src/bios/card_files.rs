//! The driver of the `bu` device: files on memory cards.

use super::card_directory::{BLOCK_BYTES, BLOCKS, DELETED, Directory, IN_USE, SECTORS_PER_BLOCK};
use super::cards::{self, Command};
use super::continuation::Then;
use super::files::{self, Error, Found};
use super::layout::SEARCH_PATTERN;
use super::{Flow, Kernel, events};
use crate::card::SECTOR_BYTES;
use serde::{Deserialize, Serialize};

const CREATE: u32 = 1 << 9;
const ASYNCHRONOUS: u32 = 1 << 15;
const SECTOR: u32 = SECTOR_BYTES as u32;

/// A read or write of whole sectors of a file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Transfer {
    pub file: u32,
    pub writes: bool,
    port: u32,
    first_block: u16,
    position: u32,
    address: u32,
    length: u32,
}

impl Transfer {
    pub fn sectors(&self) -> u32 {
        self.length / SECTOR
    }

    /// Moves the data, and says whether all of it was there.
    pub fn carry_out(self, k: &mut Kernel) -> bool {
        (0..self.length).step_by(SECTOR_BYTES).all(|offset| {
            let position = self.position.wrapping_add(offset);
            let sector = Directory::open(k, self.port)
                .and_then(|card| card.sector_at(self.first_block, position));
            let (Some(slot), Some(sector)) = (cards::find_card(k, self.port), sector) else {
                return false;
            };
            let address = self.address.wrapping_add(offset);
            if self.writes {
                let mut data = [0; SECTOR_BYTES];
                k.read_into(address, &mut data);
                k.board.cards.write(slot, sector, &data);
            } else {
                k.set_bytes(address, &k.board.cards.read(slot, sector));
            }
            true
        })
    }
}

/// Ends an operation that kept its caller waiting while `sectors` went to or from the card.
fn conclude(k: &mut Kernel, block: u32, sectors: u32, outcome: Result<u32, Error>) -> Flow {
    let port = k.field(block, files::PORT);
    let event = if cards::find_card(k, port).is_some() { cards::DONE } else { cards::TIMED_OUT };
    if let Err(error) = outcome {
        files::refuse(k, block, error);
    }
    let (sectors, result) = outcome.map_or((1, u32::MAX), |result| (sectors, result));
    let events = [Some((cards::HARDWARE, event)), None, None];
    k.sleep(cards::cycles_for(k, sectors), Then::Deliver(events, result))
}

/// Runs `act` on the directory of the card that the file block in the first argument is for.
fn with_directory<T>(
    k: &mut Kernel,
    act: impl FnOnce(&mut Directory) -> Result<T, Error>,
) -> Result<T, Error> {
    let block = k.argument(0);
    let port = k.field(block, files::PORT);
    act(&mut Directory::open(k, port).ok_or(Error::Device)?)
}

pub fn open(k: &mut Kernel) -> Flow {
    let [block, name, mode] = k.arguments();
    let name = k.string(name);
    let blocks = if mode & CREATE != 0 { (mode >> 16).max(1) } else { 0 };
    let found = with_directory(k, |card| {
        let first = match (card.find(&name, IN_USE, 0), blocks) {
            (Some(first), 0) => first,
            (None, 0) => return Err(Error::NotFound),
            (Some(_), _) => return Err(Error::Exists),
            (None, _) => card.create(&name, blocks as usize).ok_or(Error::Full)?,
        };
        Ok([card.entry(first).size(), first.into()])
    });
    let outcome = found.map(|size_and_start| {
        k.set_words(block.wrapping_add(files::SIZE), &size_and_start);
        0
    });
    // An asynchronous open that creates nothing does not touch the card, and libmcrd does it in an interrupt.
    if mode & ASYNCHRONOUS != 0 && blocks == 0 {
        return outcome.map_or_else(|error| files::refuse(k, block, error), Flow::Return);
    }
    conclude(k, block, 1 + blocks.min(BLOCKS.into()), outcome)
}

pub fn close(k: &mut Kernel) -> Flow {
    cards::forget_outcome(k, cards::SOFTWARE);
    Flow::Return(0)
}

pub fn transfer(k: &mut Kernel, writes: bool) -> Flow {
    let [block, address, length] = k.arguments();
    let [mode, port, _, _, position, _, _, _, size, first_block, file] = k.words(block);
    if !position.is_multiple_of(SECTOR) || position >= size || length as i32 <= 0 {
        return files::refuse(k, block, Error::Invalid);
    }
    // Only whole sectors are moved, and a caller that asked for more is told that nothing was.
    let result = if length.is_multiple_of(SECTOR) { length } else { 0 };
    let length = length.min(size - position).min(u32::from(BLOCKS) * BLOCK_BYTES) / SECTOR * SECTOR;
    let transfer = Transfer {
        file,
        writes,
        port,
        first_block: first_block as u16 % BLOCKS,
        position,
        address,
        length,
    };
    if mode & ASYNCHRONOUS == 0 {
        if length == 0 {
            return Flow::Return(0);
        }
        k.set_field(block, files::POSITION, position + length);
        let outcome = transfer.carry_out(k).then_some(result).ok_or(Error::Device);
        return conclude(k, block, transfer.sectors(), outcome);
    }
    if !cards::begin(k, port, Command::File(transfer)) {
        return files::refuse(k, block, Error::Device);
    }
    events::undeliver(k, file, cards::DONE.into());
    k.set_field(block, files::POSITION, position + length);
    Flow::Return(0)
}

/// `erase` and `undelete`.
pub fn set_state(k: &mut Kernel, from: u8, to: u8) -> Flow {
    let [block, name] = k.arguments();
    let name = k.string(name);
    let outcome = with_directory(k, |card| {
        if to == IN_USE && card.find(&name, IN_USE, 0).is_some() {
            return Err(Error::Exists);
        }
        let first = card.find(&name, from, 0).ok_or(Error::NotFound)?;
        card.set_state(first, to).then_some(0).ok_or(Error::Full)
    });
    conclude(k, block, 2, outcome)
}

pub fn rename(k: &mut Kernel) -> Flow {
    let [block, old, _, new] = k.arguments();
    let (old, new) = (k.string(old), k.string(new));
    let outcome = with_directory(k, |card| {
        if card.find(&new, IN_USE, 0).is_some() {
            return Err(Error::Exists);
        }
        card.rename(card.find(&old, IN_USE, 0).ok_or(Error::NotFound)?, &new);
        Ok(0)
    });
    conclude(k, block, 2, outcome)
}

pub fn format(k: &mut Kernel) -> Flow {
    let block = k.argument(0);
    let port = k.field(block, files::PORT);
    let outcome = Directory::format(k, port).map(|_| 0).ok_or(Error::Device);
    conclude(k, block, 36, outcome)
}

pub fn first_file(k: &mut Kernel) -> Flow {
    let block = k.argument(0);
    match files::begin_search(k, find_next) {
        Flow::Return(entry) => conclude(k, block, 1, Ok(entry)),
        other => other,
    }
}

/// Describes the next file that matches the search's pattern.
pub fn find_next(k: &mut Kernel) -> Option<Found> {
    let pattern = k.string(SEARCH_PATTERN);
    let pattern = if pattern.is_empty() { b"*" } else { &pattern[..] };
    let from = k.state.files.search_position.min(BLOCKS.into()) as u16;
    let state = if k.state.cards.finds_deleted { DELETED } else { IN_USE };
    let found = with_directory(k, |card| {
        card.find(pattern, state, from)
            .map(|first| (first, card.entry(first)))
            .ok_or(Error::NotFound)
    });
    let (first, entry) = found.ok()?;
    let sector = u32::from((1 + first) * SECTORS_PER_BLOCK);
    Some(Found {
        name: entry.name().to_vec(),
        attributes: state.into(),
        size: entry.size(),
        sector,
        index: first.into(),
    })
}
