//! One version of a game, divided into routines.

use std::ops::Range;

use sameframe_codemap::{CodeMap, Program};
use sameframe_machine::Address;

use crate::body::Body;
use crate::entries::entries;

const MAX_PADDING_BYTES: u32 = 64;
const M68000_NOP: u32 = 0x4E71;

pub(crate) struct Build {
    pub program: Program,
    /// By entry.
    pub bodies: Vec<Body>,
    /// Each instruction's address and a body that holds it, sorted.
    holders: Vec<(Address, u32)>,
}

impl Build {
    /// `known` are entries besides those that the code shows.
    pub fn new(map: &CodeMap, known: &[Address], upper_halves: &Range<u32>) -> Self {
        let routines = map.divide_at(entries(map, known));
        let bodies = routines.iter().map(|routine| Body::new(map, routine, upper_halves));
        let bodies: Vec<_> = bodies.filter(|body| !body.lines.is_empty()).collect();
        let held = bodies
            .iter()
            .zip(0..)
            .flat_map(|(body, index)| body.lines.iter().map(move |line| (line.address, index)));
        let mut holders: Vec<_> = held.collect();
        holders.sort_unstable();
        Self { program: map.program().clone(), bodies, holders }
    }

    /// The body entered at `at`.
    pub fn entered_at(&self, at: Address) -> Option<usize> {
        self.bodies.binary_search_by_key(&at, |body| body.entry).ok()
    }

    /// Each body that holds the byte at `at`, with the line that does.
    pub fn holding(&self, at: Address) -> impl Iterator<Item = (usize, usize)> {
        let before = &self.holders[..self.holders.partition_point(|&(address, _)| address <= at)];
        let start = before.last().map(|&(address, _)| address);
        let holders = before.iter().rev().take_while(move |&&(address, _)| Some(address) == start);
        holders.filter_map(move |&(_, body)| {
            Some((body as usize, self.bodies[body as usize].line_at(at)?))
        })
    }

    /// Whether only padding lies between the code before `at` and `at`. After anything else, it is
    /// hard to tell exactly where code starts.
    pub fn follows_code(&self, at: Address) -> bool {
        let unit = self.program.alignment();
        let is_padding = |at| matches!(self.program.read(at, unit as u8), Some(0 | M68000_NOP));
        let mut before = (1..=MAX_PADDING_BYTES / unit).map(|units| at.wrapping_sub(units * unit));
        before
            .find(|&at| self.is_code(at) || !is_padding(at))
            .is_none_or(|at| self.is_code(at) || self.program.bytes(at).is_empty())
    }

    pub fn is_code(&self, at: Address) -> bool {
        self.holding(at).next().is_some()
    }
}
