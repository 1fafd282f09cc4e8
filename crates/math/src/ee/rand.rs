//! newlib's `rand`, which PS2 games link.

/// newlib's `rand`: a 64-bit linear congruential generator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rand {
    state: u64,
}

impl Rand {
    /// The generator of a program that has not called `srand`.
    pub const fn new() -> Self {
        Self::from_state(1)
    }

    /// The generator after `srand(state)`, or with a state read from the game's memory.
    pub const fn from_state(state: u64) -> Self {
        Self { state }
    }

    /// The state, as the game keeps it.
    pub const fn state(&self) -> u64 {
        self.state
    }

    /// One call of `rand()`: 0 to `0x7fff_ffff`.
    pub const fn draw(&mut self) -> i32 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 32) as i32 & i32::MAX
    }
}

impl Default for Rand {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values come from newlib's formula, worked with Python's integers.
    #[test]
    fn an_unseeded_generator_gives_newlibs_sequence() {
        let mut rand = Rand::new();
        assert_eq!([(); 3].map(|()| rand.draw()), [1_481_765_933, 1_085_377_743, 1_270_216_262]);
    }
}
