//! The fields of a MIPS instruction word.

/// One instruction, with its fields by the manuals' names.
#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    #[inline]
    pub const fn opcode(self) -> u32 {
        self.0 >> 26
    }

    #[inline]
    pub const fn rs(self) -> usize {
        (self.0 >> 21 & 31) as usize
    }

    /// Also a coprocessor's `ft`.
    #[inline]
    pub const fn rt(self) -> usize {
        (self.0 >> 16 & 31) as usize
    }

    /// Also a coprocessor's `fs`.
    #[inline]
    pub const fn rd(self) -> usize {
        (self.0 >> 11 & 31) as usize
    }

    /// Also a coprocessor's `fd`.
    #[inline]
    pub const fn sa(self) -> usize {
        (self.0 >> 6 & 31) as usize
    }

    #[inline]
    pub const fn function(self) -> u32 {
        self.0 & 63
    }

    #[inline]
    pub const fn signed(self) -> i32 {
        self.0 as i16 as i32
    }

    #[inline]
    pub const fn unsigned(self) -> u32 {
        self.0 & 0xffff
    }

    #[inline]
    pub const fn branch_target(self, pc: u32) -> u32 {
        pc.wrapping_add_signed(4 + 4 * self.signed())
    }

    #[inline]
    pub const fn jump_target(self, pc: u32) -> u32 {
        pc.wrapping_add(4) & 0xf000_0000 | (self.0 & 0x03ff_ffff) << 2
    }
}
