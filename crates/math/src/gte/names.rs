//! The GTE's registers, commands and flags, under the names that psx-spx gives them.

/// The data registers, reached by MFC2, MTC2, LWC2 and SWC2.
pub mod data {
    /// Vector 0: x in the low half, y in the high.
    pub const VXY0: usize = 0;
    /// Vector 0: z.
    pub const VZ0: usize = 1;
    /// Vector 1: x in the low half, y in the high.
    pub const VXY1: usize = 2;
    /// Vector 1: z.
    pub const VZ1: usize = 3;
    /// Vector 2: x in the low half, y in the high.
    pub const VXY2: usize = 4;
    /// Vector 2: z.
    pub const VZ2: usize = 5;
    /// A colour, with a GPU command code in the top byte.
    pub const RGBC: usize = 6;
    /// The average depth, for an ordering table.
    pub const OTZ: usize = 7;
    /// The interpolation factor.
    pub const IR0: usize = 8;
    /// The 16-bit result: x.
    pub const IR1: usize = 9;
    /// The 16-bit result: y.
    pub const IR2: usize = 10;
    /// The 16-bit result: z.
    pub const IR3: usize = 11;
    /// The oldest screen position.
    pub const SXY0: usize = 12;
    /// The middle screen position.
    pub const SXY1: usize = 13;
    /// The newest screen position.
    pub const SXY2: usize = 14;
    /// Reads as SXY2; a write pushes the queue.
    pub const SXYP: usize = 15;
    /// The oldest depth.
    pub const SZ0: usize = 16;
    /// The second depth.
    pub const SZ1: usize = 17;
    /// The third depth.
    pub const SZ2: usize = 18;
    /// The newest depth.
    pub const SZ3: usize = 19;
    /// The oldest output colour.
    pub const RGB0: usize = 20;
    /// The middle output colour.
    pub const RGB1: usize = 21;
    /// The newest output colour.
    pub const RGB2: usize = 22;
    /// A word that no command uses.
    pub const RES1: usize = 23;
    /// The 32-bit scalar result.
    pub const MAC0: usize = 24;
    /// The 32-bit result: x.
    pub const MAC1: usize = 25;
    /// The 32-bit result: y.
    pub const MAC2: usize = 26;
    /// The 32-bit result: z.
    pub const MAC3: usize = 27;
    /// IR1 to IR3 as a 15-bit colour.
    pub const IRGB: usize = 28;
    /// The same, read-only.
    pub const ORGB: usize = 29;
    /// A word whose leading bits are counted.
    pub const LZCS: usize = 30;
    /// How many leading bits of LZCS equal its sign.
    pub const LZCR: usize = 31;
}

/// The control registers, reached by CFC2 and CTC2.
pub mod control {
    /// The rotation matrix: elements 11 and 12.
    pub const RT11RT12: usize = 0;
    /// The rotation matrix: elements 13 and 21.
    pub const RT13RT21: usize = 1;
    /// The rotation matrix: elements 22 and 23.
    pub const RT22RT23: usize = 2;
    /// The rotation matrix: elements 31 and 32.
    pub const RT31RT32: usize = 3;
    /// The rotation matrix: element 33.
    pub const RT33: usize = 4;
    /// The translation: x.
    pub const TRX: usize = 5;
    /// The translation: y.
    pub const TRY: usize = 6;
    /// The translation: z.
    pub const TRZ: usize = 7;
    /// The light direction matrix: elements 11 and 12.
    pub const L11L12: usize = 8;
    /// The light direction matrix: elements 13 and 21.
    pub const L13L21: usize = 9;
    /// The light direction matrix: elements 22 and 23.
    pub const L22L23: usize = 10;
    /// The light direction matrix: elements 31 and 32.
    pub const L31L32: usize = 11;
    /// The light direction matrix: element 33.
    pub const L33: usize = 12;
    /// The ambient colour: red.
    pub const RBK: usize = 13;
    /// The ambient colour: green.
    pub const GBK: usize = 14;
    /// The ambient colour: blue.
    pub const BBK: usize = 15;
    /// The light colour matrix: elements 11 and 12.
    pub const LR1LR2: usize = 16;
    /// The light colour matrix: elements 13 and 21.
    pub const LR3LG1: usize = 17;
    /// The light colour matrix: elements 22 and 23.
    pub const LG2LG3: usize = 18;
    /// The light colour matrix: elements 31 and 32.
    pub const LB1LB2: usize = 19;
    /// The light colour matrix: element 33.
    pub const LB3: usize = 20;
    /// The far colour: red.
    pub const RFC: usize = 21;
    /// The far colour: green.
    pub const GFC: usize = 22;
    /// The far colour: blue.
    pub const BFC: usize = 23;
    /// The screen offset: x, with 16 fraction bits.
    pub const OFX: usize = 24;
    /// The screen offset: y, with 16 fraction bits.
    pub const OFY: usize = 25;
    /// The distance to the projection plane.
    pub const H: usize = 26;
    /// The depth cue's slope.
    pub const DQA: usize = 27;
    /// The depth cue's offset.
    pub const DQB: usize = 28;
    /// The scale of an average of three depths.
    pub const ZSF3: usize = 29;
    /// The scale of an average of four depths.
    pub const ZSF4: usize = 30;
    /// What overflowed in the last command: see [`flag`](super::flag).
    pub const FLAG: usize = 31;
}

/// Command numbers, and the option bits to OR into them.
pub mod command {
    /// The bits that choose the command.
    pub const NUMBER: u32 = 0x3F;
    /// Saturates IR1 to IR3 at 0 rather than at -32768.
    pub const LM: u32 = 1 << 10;
    /// Shifts results right by 12.
    pub const SF: u32 = 1 << 19;

    /// Rotates, translates and projects V0.
    pub const RTPS: u32 = 0x01;
    /// Twice the signed area of the three screen positions.
    pub const NCLIP: u32 = 0x06;
    /// The rotation matrix's diagonal crossed with IR.
    pub const OP: u32 = 0x0C;
    /// Moves RGBC towards the far colour.
    pub const DPCS: u32 = 0x10;
    /// Moves IR towards the far colour.
    pub const INTPL: u32 = 0x11;
    /// A matrix (bits 17-18) times a vector (bits 15-16), plus a vector (bits 13-14).
    pub const MVMVA: u32 = 0x12;
    /// Lights the normal V0, tints by RGBC and moves towards the far colour.
    pub const NCDS: u32 = 0x13;
    /// NCDS from light intensities in IR.
    pub const CDP: u32 = 0x14;
    /// NCDS for V0, V1 and V2.
    pub const NCDT: u32 = 0x16;
    /// Lights the normal V0 and tints by RGBC.
    pub const NCCS: u32 = 0x1B;
    /// NCCS from light intensities in IR.
    pub const CC: u32 = 0x1C;
    /// Lights the normal V0.
    pub const NCS: u32 = 0x1E;
    /// NCS for V0, V1 and V2.
    pub const NCT: u32 = 0x20;
    /// Squares each component of IR.
    pub const SQR: u32 = 0x28;
    /// Tints IR by RGBC and moves it towards the far colour.
    pub const DCPL: u32 = 0x29;
    /// Moves the three output colours towards the far colour.
    pub const DPCT: u32 = 0x2A;
    /// Averages the three newest depths.
    pub const AVSZ3: u32 = 0x2D;
    /// Averages all four depths.
    pub const AVSZ4: u32 = 0x2E;
    /// RTPS for V0, V1 and V2.
    pub const RTPT: u32 = 0x30;
    /// IR times IR0.
    pub const GPF: u32 = 0x3D;
    /// IR times IR0, plus MAC.
    pub const GPL: u32 = 0x3E;
    /// NCCS for V0, V1 and V2.
    pub const NCCT: u32 = 0x3F;
}

/// The bits of the FLAG register. A bit for component 1 (or red) has those for components 2 and 3
/// just below it.
pub mod flag {
    /// Any of bits 30 to 23 or 18 to 13 is set.
    pub const ERROR: u32 = 1 << 31;
    /// MAC1's 44-bit sum overflowed upwards.
    pub const MAC1_POSITIVE: u32 = 1 << 30;
    /// MAC1's 44-bit sum overflowed downwards.
    pub const MAC1_NEGATIVE: u32 = 1 << 27;
    /// IR1 was saturated.
    pub const IR1: u32 = 1 << 24;
    /// An output colour's red was saturated.
    pub const RED: u32 = 1 << 21;
    /// SZ3 or OTZ was saturated.
    pub const DEPTH: u32 = 1 << 18;
    /// The perspective division overflowed.
    pub const DIVIDE: u32 = 1 << 17;
    /// MAC0 overflowed upwards.
    pub const MAC0_POSITIVE: u32 = 1 << 16;
    /// MAC0 overflowed downwards.
    pub const MAC0_NEGATIVE: u32 = 1 << 15;
    /// The screen x was saturated.
    pub const SX: u32 = 1 << 14;
    /// The screen y was saturated.
    pub const SY: u32 = 1 << 13;
    /// IR0 was saturated.
    pub const IR0: u32 = 1 << 12;

    /// The writable bits of `bits`, with [`ERROR`] worked out from them.
    #[inline(always)]
    pub(crate) const fn summarised(bits: u32) -> u32 {
        bits & 0x7FFF_F000 | if bits & 0x7F87_E000 != 0 { ERROR } else { 0 }
    }
}
