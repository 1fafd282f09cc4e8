//! A set of trapped addresses that is cheap to ask on every instruction.

use crate::Address;

/// Canonical addresses. A filter on their low 16 bits answers most questions with one load.
#[derive(Clone, Debug)]
pub struct TrapSet {
    sorted: Vec<Address>,
    /// A bit for each of eight banks, so that thousands of traps seldom need a search.
    filter: Box<[u8; 1 << 16]>,
}

#[inline]
fn bank_bit(canonical: Address) -> u8 {
    1 << (canonical >> 16 & 7)
}

impl Default for TrapSet {
    fn default() -> Self {
        Self { sorted: Vec::new(), filter: Box::new([0; 1 << 16]) }
    }
}

impl TrapSet {
    /// Returns whether the address is new.
    pub fn insert(&mut self, at: Address) -> bool {
        let Err(index) = self.sorted.binary_search(&at) else { return false };
        self.sorted.insert(index, at);
        self.filter[usize::from(at as u16)] |= bank_bit(at);
        true
    }

    /// Returns whether the address was there.
    pub fn remove(&mut self, at: Address) -> bool {
        let Ok(index) = self.sorted.binary_search(&at) else { return false };
        self.sorted.remove(index);
        let alike = self.sorted.iter().filter(|&&other| other as u16 == at as u16);
        self.filter[usize::from(at as u16)] = alike.fold(0, |bits, &other| bits | bank_bit(other));
        true
    }

    /// False if no mirror of `pc` is trapped. Mirrors are 64 KiB or more apart, so `pc` need not
    /// be canonical.
    #[inline]
    pub fn may_contain(&self, pc: Address) -> bool {
        self.filter[usize::from(pc as u16)] != 0
    }

    #[inline]
    pub fn contains(&self, canonical: Address) -> bool {
        self.filter[usize::from(canonical as u16)] & bank_bit(canonical) != 0
            && self.sorted.binary_search(&canonical).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// In rising order.
    pub fn addresses(&self) -> &[Address] {
        &self.sorted
    }
}
