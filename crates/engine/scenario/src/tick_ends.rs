//! When each tick of a run ended. Clones share all but the last few, so checkpoints are cheap.

use std::ops::Range;
use std::sync::Arc;

use sameframe_machine::Moment;

const CHUNK: usize = 256;

/// The end of the start, which is tick 0, and then of each tick.
#[derive(Clone)]
pub(crate) struct TickEnds {
    full: Arc<Vec<Arc<[Moment]>>>,
    last: Vec<Moment>,
}

impl TickEnds {
    pub fn starting_at(moment: Moment) -> Self {
        Self { full: Arc::default(), last: vec![moment] }
    }

    /// The ticks that have ended.
    pub fn ticks(&self) -> u64 {
        (self.full.len() * CHUNK + self.last.len() - 1) as u64
    }

    pub fn push(&mut self, moment: Moment) {
        if self.last.len() == CHUNK {
            Arc::make_mut(&mut self.full).push(self.last.drain(..).collect());
        }
        self.last.push(moment);
    }

    /// The moments that a tick covers.
    pub fn span(&self, tick: u64) -> Option<Range<Moment>> {
        Some(self.end_of(tick.checked_sub(1)?)?..self.end_of(tick)?)
    }

    /// The tick in which a step that ends at `moment` lies.
    pub fn tick_at(&self, moment: Moment) -> u64 {
        let chunk = self.full.partition_point(|ends| ends[CHUNK - 1] < moment);
        (chunk * CHUNK + self.chunk(chunk).partition_point(|&end| end < moment)) as u64
    }

    fn end_of(&self, tick: u64) -> Option<Moment> {
        (tick <= self.ticks()).then(|| self.chunk(tick as usize / CHUNK)[tick as usize % CHUNK])
    }

    fn chunk(&self, index: usize) -> &[Moment] {
        self.full.get(index).map_or(&self.last, |ends| ends)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_keeps_its_own_ends() {
        let mut trunk = TickEnds::starting_at(0);
        (1..=600).for_each(|tick| trunk.push(10 * tick));
        let mut branch = trunk.clone();
        (601..=900).for_each(|tick| trunk.push(10 * tick));
        (601..=900).for_each(|tick| branch.push(20 * tick));
        assert_eq!((trunk.span(768), branch.span(768)), (Some(7670..7680), Some(15340..15360)));
        assert_eq!((trunk.span(0), trunk.span(901)), (None, None));
        assert_eq!(
            [0, 1, 2550, 2551, 9000, 9001].map(|at| trunk.tick_at(at)),
            [0, 1, 255, 256, 900, 901]
        );
    }
}
