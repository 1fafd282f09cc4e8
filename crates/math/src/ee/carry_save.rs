//! A rank of full adders, the part that both the multiplier and the divider are built from.

/// A number kept as two words, whose total it is. Bit `n` of each is column `n`.
#[derive(Clone, Copy, Default)]
pub(super) struct CarrySave {
    pub(super) sums: u32,
    pub(super) carries: u32,
}

impl CarrySave {
    /// One full adder in each column: its sum stays there, and its carry goes to the next.
    pub(super) const fn add([a, b, c]: [u32; 3]) -> Self {
        let at_least_two = a & b | a & c | b & c;
        Self { sums: a ^ b ^ c, carries: at_least_two << 1 }
    }

    /// The two words' total from `column` up, without the carry that the lower columns would give.
    pub(super) const fn total_from(self, column: u32) -> i32 {
        let kept = u32::MAX << column;
        (self.sums & kept).wrapping_add(self.carries & kept) as i32 >> column
    }
}
