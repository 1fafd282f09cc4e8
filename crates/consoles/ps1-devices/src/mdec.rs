//! The macroblock decoder's ports, commands and queues.
//!
//! From psx-spx, "Macroblock Decoder". Decoding takes no time here: the DMA controller charges
//! [`MDEC_CYCLES_PER_WORD`]. The queues are deeper than the chip's.

mod block;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use block::{Block, Coefficients, Format, Tables};

/// CPU cycles for each word of output. A guess from Sony's figure of 9,000 macroblocks a second,
/// each of 192 words in 24-bit colour, rounded in the game's favour.
pub const MDEC_CYCLES_PER_WORD: u64 = 16;

/// Decoding pauses once this many bytes are waiting to be read.
const OUTPUT_LIMIT: usize = 1024;
/// The chip's input FIFO, in words.
const INPUT_FIFO: usize = 32;
/// Input beyond the longest command is lost.
const INPUT_LIMIT: usize = 0x1_0001;

/// A snapshot of the decoder.
pub type MdecState = Mdec;

/// The chip that decompresses pictures and movies.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mdec {
    tables: Tables,
    input_requests: bool,
    output_requests: bool,
    input: VecDeque<u32>,
    command: u32,
    /// Parameter words received and still to come.
    received: u16,
    remaining: u16,
    /// What the status word shows in place of a count.
    idle_count: u16,
    coefficients: Coefficients,
    /// The finished blocks of this macroblock: Cr, Cb, and then the four of Y.
    blocks: Vec<Block>,
    /// Whole macroblocks in row order, and how many of their bytes have been read.
    output: Vec<u8>,
    output_read: usize,
}

impl Mdec {
    /// A decoder just after reset, with empty tables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes a command or parameter.
    pub fn write_command(&mut self, word: u32) {
        self.write_command_bytes(&word.to_le_bytes());
    }

    /// Writes little-endian commands or parameters.
    pub fn write_command_bytes(&mut self, bytes: &[u8]) {
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        self.input.extend(words.take(INPUT_LIMIT.saturating_sub(self.input.len())));
        self.run();
    }

    /// Writes the control register.
    pub fn write_control(&mut self, word: u32) {
        if word >> 31 != 0 {
            *self = Self { tables: self.tables.clone(), ..Self::default() };
        }
        (self.input_requests, self.output_requests) = (word >> 30 & 1 != 0, word >> 29 & 1 != 0);
    }

    /// The status register.
    pub fn status(&self) -> u32 {
        let (format, waiting) = (self.format(), self.output_bytes());
        let block = match (format.is_colour(), waiting) {
            (false, _) => 4,
            (true, 0) => (self.blocks.len() + 4) % 6,
            (true, _) => self.output_read % format.macroblock_bytes() / format.block_bytes(),
        };
        let expects_input = self.remaining > 0 && usize::from(self.remaining) > self.input.len();
        let full = self.input.len() >= INPUT_FIFO;
        let count = self.remaining.checked_sub(1).unwrap_or(self.idle_count);
        u32::from(waiting == 0) << 31
            | u32::from(full) << 30
            | u32::from(self.remaining > 0 || waiting > format.block_bytes()) << 29
            | u32::from(self.input_requests && expects_input && !full) << 28
            | u32::from(self.output_requests && waiting > 0) << 27
            | (self.command >> 25 & 0xF) << 23
            | (block as u32) << 16
            | u32::from(count)
    }

    /// Whether the decoder has used up its input.
    pub fn wants_input(&self) -> bool {
        self.input.is_empty()
    }

    /// How many words can be read now. Reading them may make more.
    pub fn output_words(&self) -> usize {
        self.output_bytes() / 4
    }

    /// Reads the data port, which gives a colour macroblock as four 8x8 blocks.
    pub fn read_data(&mut self) -> u32 {
        let format = self.format();
        let mut at = self.output_read;
        if format.is_colour() {
            let (within, width) = (at % format.macroblock_bytes(), format.block_bytes() / 8);
            let (block, row) = (within / format.block_bytes(), within / width % 8);
            at += (block / 2 * 8 + row) * 2 * width + block % 2 * width + within % width;
            at -= within;
        }
        let word = self.output.get(at..).and_then(<[u8]>::first_chunk).copied();
        self.consume(self.output_bytes().min(4));
        word.map_or(0, u32::from_le_bytes)
    }

    /// Reads as DMA1 does, with colour macroblocks in rows of 16 pixels. What is missing reads as 0.
    pub fn read_dma(&mut self, mut out: &mut [u8]) {
        while !out.is_empty() && self.output_bytes() > 0 {
            let (now, later) = out.split_at_mut(out.len().min(self.output_bytes()));
            now.copy_from_slice(&self.output[self.output_read..][..now.len()]);
            self.consume(now.len());
            out = later;
        }
        out.fill(0);
    }

    /// Saves the state.
    pub fn snapshot(&self) -> MdecState {
        self.clone()
    }

    /// Returns to a saved state.
    pub fn restore(&mut self, state: &MdecState) {
        self.clone_from(state);
    }

    /// A hash of the state.
    pub fn hash(&self) -> u64 {
        crate::hash_state(self)
    }

    fn format(&self) -> Format {
        Format(self.command)
    }

    fn output_bytes(&self) -> usize {
        self.output.len().saturating_sub(self.output_read)
    }

    fn consume(&mut self, bytes: usize) {
        self.output_read += bytes;
        let macroblock = self.format().macroblock_bytes();
        while self.output_read >= macroblock {
            self.output.drain(..macroblock.min(self.output.len()));
            self.output_read -= macroblock;
        }
        self.run();
    }

    fn run(&mut self) {
        // A new command waits for the output to drain, since it changes the format.
        while self.output_bytes() < if self.remaining == 0 { 1 } else { OUTPUT_LIMIT }
            && let Some(word) = self.input.pop_front()
        {
            if self.remaining == 0 {
                self.start(word);
            } else {
                self.parameter(word);
                self.received = self.received.wrapping_add(1);
                self.remaining -= 1;
            }
        }
    }

    fn start(&mut self, command: u32) {
        (self.remaining, self.idle_count) = match command >> 29 {
            1 => (command as u16, 0xFFFF),
            2 => (16 << (command & 1), 0xFFFF),
            3 => (32, 0xFFFF),
            _ => (0, command as u16),
        };
        (self.command, self.received) = (command, 0);
        self.coefficients = Coefficients::default();
        self.blocks.clear();
    }

    fn parameter(&mut self, word: u32) {
        let halves = [word as u16, (word >> 16) as u16];
        match self.command >> 29 {
            1 => halves.into_iter().for_each(|code| self.decode(code)),
            2 => self.tables.set_quantisers(self.received.into(), word.to_le_bytes()),
            _ => self.tables.set_scales(self.received.into(), halves),
        }
    }

    #[inline(always)]
    fn decode(&mut self, code: u16) {
        let is_chroma = self.format().is_colour() && self.blocks.len() < 2;
        if self.coefficients.add(code, &self.tables, is_chroma) {
            self.finish_block();
        }
    }

    fn finish_block(&mut self) {
        let (format, block) = (self.format(), self.coefficients.finish(&self.tables));
        if !format.is_colour() {
            return format.write_monochrome(&block, &mut self.output);
        }
        self.blocks.push(block);
        if let Some(blocks) = self.blocks.first_chunk() {
            format.write_colour(blocks, &mut self.output);
            self.blocks.clear();
        }
    }
}
