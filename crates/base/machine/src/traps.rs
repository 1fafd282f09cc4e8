//! A set of trapped addresses that is cheap to ask on every instruction.

use crate::Address;

/// Canonical addresses. A filter on their low 16 bits answers most questions with one load.
#[derive(Clone, Debug)]
pub struct TrapSet {
    sorted: Vec<Address>,
    filter: Box<[bool; 1 << 16]>,
}

impl Default for TrapSet {
    fn default() -> Self {
        Self { sorted: Vec::new(), filter: Box::new([false; 1 << 16]) }
    }
}

impl TrapSet {
    /// Returns whether the address is new.
    pub fn insert(&mut self, at: Address) -> bool {
        let Err(index) = self.sorted.binary_search(&at) else { return false };
        self.sorted.insert(index, at);
        self.filter[usize::from(at as u16)] = true;
        true
    }

    /// Returns whether the address was there.
    pub fn remove(&mut self, at: Address) -> bool {
        let Ok(index) = self.sorted.binary_search(&at) else { return false };
        self.sorted.remove(index);
        self.filter[usize::from(at as u16)] = self.sorted.iter().any(|&a| a as u16 == at as u16);
        true
    }

    /// False if no mirror of `pc` is trapped. Mirrors are 64 KiB or more apart, so `pc` need not
    /// be canonical.
    #[inline]
    pub fn may_contain(&self, pc: Address) -> bool {
        self.filter[usize::from(pc as u16)]
    }

    #[inline]
    pub fn contains(&self, canonical: Address) -> bool {
        self.may_contain(canonical) && self.sorted.binary_search(&canonical).is_ok()
    }

    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// In rising order.
    pub fn addresses(&self) -> &[Address] {
        &self.sorted
    }
}
