//! `qsort`, `bsearch` and `lsearch`, which call the program back for each comparison.
//!
//! The sort is Shell's, whose state fits in a continuation. Equal elements may end in another order than
//! Sony's quicksort leaves them in.

use super::continuation::Then;
use super::{Flow, Kernel};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Array {
    base: u32,
    width: u32,
    compare: u32,
}

impl Array {
    fn element(self, index: u32) -> u32 {
        self.base.wrapping_add(index.wrapping_mul(self.width))
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sort {
    array: Array,
    count: u32,
    gap: u32,
    /// The element being inserted, by where it was and where it has sunk to.
    origin: u32,
    place: u32,
}

pub fn qsort(k: &mut Kernel) -> Flow {
    let [base, count, width, compare] = k.arguments();
    let count = (count as i32).max(0) as u32;
    Sort { array: Array { base, width, compare }, count, gap: count, origin: count, place: 0 }
        .insert_next(k)
}

impl Sort {
    fn insert_next(mut self, k: &mut Kernel) -> Flow {
        self.origin = self.origin.saturating_add(1);
        if self.origin >= self.count {
            if self.gap <= 1 {
                return Flow::Proceed;
            }
            self.gap = (self.gap / 3) | 1;
            self.origin = self.gap;
        }
        self.place = self.origin;
        k.call(self.array.compare, &self.pair(), Then::Sort(self))
    }

    fn pair(self) -> [u32; 2] {
        [self.place.wrapping_sub(self.gap), self.place].map(|index| self.array.element(index))
    }

    pub fn after_comparison(mut self, k: &mut Kernel, order: i32) -> Flow {
        if order <= 0 {
            return self.insert_next(k);
        }
        let [low, high] = self.pair();
        let [larger, smaller] = [low, high].map(|address| k.bytes(address, self.array.width));
        k.set_bytes(low, &smaller);
        k.set_bytes(high, &larger);
        self.place = self.place.saturating_sub(self.gap);
        if self.place < self.gap {
            self.insert_next(k)
        } else {
            k.call(self.array.compare, &self.pair(), Then::Sort(self))
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Search {
    array: Array,
    key: u32,
    /// The elements not yet ruled out.
    start: u32,
    end: u32,
    is_binary: bool,
}

pub fn search(k: &mut Kernel, is_binary: bool) -> Flow {
    let [key, base, count, width, compare] = k.arguments();
    let end = (count as i32).max(0) as u32;
    Search { array: Array { base, width, compare }, key, start: 0, end, is_binary }.probe(k)
}

impl Search {
    fn candidate(self) -> u32 {
        if self.is_binary { self.start.midpoint(self.end) } else { self.start }
    }

    fn probe(self, k: &mut Kernel) -> Flow {
        if self.start >= self.end {
            return Flow::Return(0);
        }
        k.call(
            self.array.compare,
            &[self.key, self.array.element(self.candidate())],
            Then::Search(self),
        )
    }

    pub fn after_comparison(mut self, k: &mut Kernel, order: i32) -> Flow {
        match order {
            0 => return Flow::Return(self.array.element(self.candidate())),
            ..0 if self.is_binary => self.end = self.candidate(),
            _ => self.start = self.candidate().saturating_add(1),
        }
        self.probe(k)
    }
}
