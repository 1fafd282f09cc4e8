//! The queue of transfers to video memory (`$1526` adds, `$1588` drains), word for word as the game
//! keeps it. Requests are not merged, budgeted or split at the hardware's 128 KiB source boundary.

/// Words in an entry.
const ENTRY: usize = 7;

/// A copy to video memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    /// The source, as a byte address. Bit 0 and those above 23 are not kept.
    pub source: u32,
    /// The destination in video memory.
    pub vram: u16,
    /// The length in 16-bit words.
    pub words: u16,
}

impl Transfer {
    /// The words that start this transfer when written to the video chip's control port.
    pub fn commands(self) -> [u16; ENTRY] {
        let source = |shift: u32, mask: u32| (self.source >> shift & mask) as u16;
        [
            0x9300 | self.words & 0xFF,
            0x9400 | self.words >> 8,
            0x9500 | source(1, 0xFF),
            0x9600 | source(9, 0xFF),
            0x9700 | source(17, 0x7F),
            0x4000 | self.vram & 0x3FFF,
            0x0080 | self.vram >> 14,
        ]
    }

    fn from_commands(commands: &[u16; ENTRY]) -> Self {
        let byte = |index: usize| commands[index] & 0xFF;
        Self {
            source: u32::from(byte(2)) << 1 | u32::from(byte(3)) << 9 | u32::from(byte(4)) << 17,
            vram: commands[5] & 0x3FFF | commands[6] << 14,
            words: byte(0) | byte(1) << 8,
        }
    }
}

/// The transfers waiting for the next vertical interrupt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DmaQueue {
    entries: [[u16; ENTRY]; Self::CAPACITY],
    used: usize,
}

impl DmaQueue {
    /// How many transfers fit.
    pub const CAPACITY: usize = 18;

    /// A queue as found in the game's memory, or `None` if `used` exceeds the capacity.
    pub fn from_memory(entries: [[u16; ENTRY]; Self::CAPACITY], used: usize) -> Option<Self> {
        (used <= Self::CAPACITY).then_some(Self { entries, used })
    }

    /// The queue's memory, with whatever earlier frames left beyond its end.
    pub fn memory(&self) -> &[[u16; ENTRY]; Self::CAPACITY] {
        &self.entries
    }

    /// How many entries are in use.
    pub fn used(&self) -> usize {
        self.used
    }

    /// Adds a transfer. A full queue drops it silently.
    pub fn push(&mut self, transfer: Transfer) {
        let Some(entry) = self.entries.get_mut(self.used) else {
            return;
        };
        *entry = transfer.commands();
        self.used += 1;
        if let Some(next) = self.entries.get_mut(self.used) {
            next[0] = 0;
        }
    }

    /// Hands over each transfer in order and empties the queue.
    pub fn drain(&mut self, send: impl FnMut(Transfer)) {
        let waiting = self.entries.iter().take_while(|entry| entry[0] != 0);
        waiting.map(Transfer::from_commands).for_each(send);
        self.entries[0][0] = 0;
        self.used = 0;
    }
}
