//! The fields of a MIPS instruction word.

#[derive(Clone, Copy)]
pub(crate) struct Word(pub(crate) u32);

impl Word {
    pub(crate) const fn opcode(self) -> u32 {
        self.0 >> 26
    }

    pub(crate) const fn rs(self) -> usize {
        (self.0 >> 21 & 31) as usize
    }

    /// Also a coprocessor's `ft`.
    pub(crate) const fn rt(self) -> usize {
        (self.0 >> 16 & 31) as usize
    }

    /// Also a coprocessor's `fs`.
    pub(crate) const fn rd(self) -> usize {
        (self.0 >> 11 & 31) as usize
    }

    /// Also a coprocessor's `fd`.
    pub(crate) const fn sa(self) -> usize {
        (self.0 >> 6 & 31) as usize
    }

    pub(crate) const fn function(self) -> u32 {
        self.0 & 63
    }

    pub(crate) const fn signed(self) -> i32 {
        self.0 as i16 as i32
    }

    pub(crate) const fn unsigned(self) -> u32 {
        self.0 & 0xffff
    }

    pub(crate) const fn branch_target(self, pc: u32) -> u32 {
        pc.wrapping_add_signed(4 + 4 * self.signed())
    }

    pub(crate) const fn jump_target(self, pc: u32) -> u32 {
        pc.wrapping_add(4) & 0xf000_0000 | (self.0 & 0x03ff_ffff) << 2
    }
}
