//! The RAM in which a game keeps its variables, as one tick ended.

use sameframe_machine::{Address, Source};
use sameframe_oracle::{Error, Result, Tooling, Writer, main_ram};
use sameframe_scenario::Session;
use sameframe_types::Primitive;
use sameframe_why::interrupts_in_progress;

use crate::place;

/// Main RAM, less the BIOS's part. What the chips' own memories hold is only ever a copy.
#[derive(Clone)]
pub(crate) struct Memory {
    pub start: Address,
    pub bytes: Vec<u8>,
    is_big_endian: bool,
}

impl Memory {
    pub fn of(session: &Session) -> Result<Self> {
        let console = session.original().console().description();
        let ram = main_ram(session.oracle().machine());
        let ram = ram.ok_or_else(|| Error::bad_input("this machine has no RAM to search"))?;
        let start = if console.kernel_ram.contains(&ram.start) {
            console.kernel_ram.end
        } else {
            ram.start
        };
        let bytes = place::read(session, start, ram.length - (start - ram.start))?;
        Ok(Self { start, bytes, is_big_endian: console.is_big_endian })
    }

    pub fn word(&self, at: Address, primitive: Primitive) -> Option<u64> {
        let rest = self.bytes.get(at.checked_sub(self.start)? as usize..)?;
        Some(primitive.read(rest.get(..primitive.width())?, self.is_big_endian))
    }

    /// The addresses of the bytes that differ, in order.
    pub fn differing<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Address> + 'a {
        const CHUNK: usize = 256;
        let chunks = self.bytes.chunks(CHUNK).zip(other.bytes.chunks(CHUNK)).enumerate();
        chunks.filter(|(_, (ours, theirs))| ours != theirs).flat_map(|(chunk, (ours, theirs))| {
            let start = self.start + (chunk * CHUNK) as u32;
            (0..ours.len()).filter(|&at| ours[at] != theirs[at]).map(move |at| start + at as u32)
        })
    }
}

pub(crate) struct LastWrite {
    pub moment: u64,
    pub pc: Address,
    pub routine: Option<Address>,
    /// How many calls were under way.
    pub depth: usize,
    /// It was made by the game's own code, and not in an interrupt.
    pub is_by_main_code: bool,
}

pub(crate) fn last_write(session: &mut Session, at: Address) -> Option<LastWrite> {
    let mut past = session.oracle_mut().past();
    let write = past.last_write(at, 1, past.span())?;
    let Writer::Guest(access) = write.writer else { return None };
    past.seek(write.moment);
    let frames = past.machine().call_stack().frames();
    let is_in_interrupt = interrupts_in_progress(past.machine()) > 0;
    Some(LastWrite {
        moment: write.moment,
        pc: access.pc,
        depth: frames.len(),
        routine: frames.last().map(|frame| frame.entry),
        is_by_main_code: access.source == Source::Cpu && !is_in_interrupt,
    })
}
