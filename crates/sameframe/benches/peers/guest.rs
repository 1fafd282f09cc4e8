//! The guest code that both sameframe and Unicorn run: one image, at offsets that hold wherever it is loaded.

use serde::{Deserialize, Serialize};

/// A table-driven CRC-32 that stores its sum after every byte. Its arguments are the start and end of the
/// bytes, the table, and where to store.
pub const LOOP: u32 = 0x400;
/// A MIPS function of [`FUNCTION_INSTRUCTIONS`] that stirs its second argument into the record at its first.
pub const FUNCTION: u32 = 0x800;
pub const TABLE: u32 = 0x1000;
pub const BYTES: u32 = 0x2000;
pub const IMAGE_END: u32 = BYTES + 0x1_0000;
/// From the start of the writable memory: the record, the word that is stored to, and one that never is.
pub const STORED: u32 = 0;
pub const UNTOUCHED: u32 = 0x800;
pub const FUNCTION_INSTRUCTIONS: usize = 50;

const JR_RA: u32 = 0x03E0_0008;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Cpu {
    Mips,
    M68000,
}

impl Cpu {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mips => "MIPS",
            Self::M68000 => "68000",
        }
    }

    /// Instructions in one call of the loop, leaving out its two or three of entry and exit.
    pub fn instructions_in_a_pass(self) -> u64 {
        u64::from(IMAGE_END - BYTES) * if self == Self::Mips { 12 } else { 11 }
    }

    /// The offset of the loop's return instruction.
    pub fn loop_end(self) -> u32 {
        LOOP + self.crc_loop().len() as u32 - if self == Self::Mips { 8 } else { 2 }
    }

    fn bytes_of(self, word: u32) -> [u8; 4] {
        if self == Self::Mips { word.to_le_bytes() } else { word.to_be_bytes() }
    }

    fn crc_loop(self) -> Vec<u8> {
        const MIPS: [u32; 15] = [
            0x0000_1025, // move  v0, zero
            0x9088_0000, // lbu   t0, 0(a0)
            0x2484_0001, // addiu a0, a0, 1
            0x0048_4826, // xor   t1, v0, t0
            0x3129_00FF, // andi  t1, t1, 0xff
            0x0009_4880, // sll   t1, t1, 2
            0x0126_4821, // addu  t1, t1, a2
            0x8D29_0000, // lw    t1, 0(t1)
            0x0002_1202, // srl   v0, v0, 8
            0x0049_1026, // xor   v0, v0, t1
            0xACE2_0000, // sw    v0, 0(a3)
            0x1485_FFF5, // bne   a0, a1, the lbu
            0,
            JR_RA,
            0,
        ];
        const M68000: [&[u16]; 13] = [
            &[0x7000],            // moveq  #0,d0
            &[0x7200],            // moveq  #0,d1
            &[0x1218],            // move.b (a0)+,d1
            &[0xB181],            // eor.l  d0,d1
            &[0x0281, 0, 0x00FF], // andi.l #$ff,d1
            &[0xE589],            // lsl.l  #2,d1
            &[0x2232, 0x1800],    // move.l (a2,d1.l),d1
            &[0xE088],            // lsr.l  #8,d0
            &[0xB380],            // eor.l  d1,d0
            &[0x2680],            // move.l d0,(a3)
            &[0xB1C9],            // cmpa.l a1,a0
            &[0x66E4],            // bne    the second moveq
            &[0x4E75],            // rts
        ];
        match self {
            Self::Mips => MIPS.into_iter().flat_map(u32::to_le_bytes).collect(),
            Self::M68000 => M68000.concat().into_iter().flat_map(u16::to_be_bytes).collect(),
        }
    }

    pub fn image(self) -> Vec<u8> {
        let crc_of = |byte: u32| (0..8).fold(byte, |crc, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320));
        let mut random = fastrand::Rng::with_seed(1);
        let mut image = Vec::new();
        let mut place = |offset: u32, bytes: Vec<u8>| {
            image.resize(offset as usize, 0);
            image.extend(bytes);
        };
        place(LOOP, self.crc_loop());
        place(FUNCTION, function().flat_map(u32::to_le_bytes).collect());
        place(TABLE, (0..256).flat_map(|byte| self.bytes_of(crc_of(byte))).collect());
        place(BYTES, (BYTES..IMAGE_END).map(|_| random.u8(..)).collect());
        image
    }
}

/// Its result depends on what the record held, so a call that was not undone would change the next one's.
fn function() -> impl Iterator<Item = u32> {
    let field = |offset: u32| {
        [
            0x8C88_0000 | offset, // lw    t0, offset(a0)
            0x24A5_0123,          // addiu a1, a1, 0x123
            0x0105_4021,          // addu  t0, t0, a1
            0x0008_48C0,          // sll   t1, t0, 3
            0x00A9_2826,          // xor   a1, a1, t1
            0xAC88_0000 | offset, // sw    t0, offset(a0)
        ]
    };
    let fields = (FUNCTION_INSTRUCTIONS as u32 - 2) / 6;
    (0..fields).flat_map(move |index| field(4 * index)).chain([JR_RA, 0x00A0_1025]) // move v0, a1
}
