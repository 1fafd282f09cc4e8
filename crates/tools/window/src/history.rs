//! Saved states to rewind to: close together in the recent past, and ever further apart before it.

/// The ticks between recent states.
const SPACING: u64 = 8;
const MOST_STATES: usize = 128;

pub struct History<S>(Vec<(u64, S)>);

impl<S> History<S> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// Keeps the state after `tick`, if one is due.
    pub fn offer(&mut self, tick: u64, save: impl FnOnce() -> Option<S>) {
        if self.0.last().is_none_or(|&(last, _)| tick >= last + SPACING) {
            self.0.extend(save().map(|state| (tick, state)));
        }
        if self.0.len() > MOST_STATES {
            // The one to drop leaves the smallest gap for its age.
            let loss = |&index: &usize| {
                (self.0[index + 1].0 - self.0[index - 1].0) * 1024 / (tick - self.0[index].0)
            };
            if let Some(index) = (1..self.0.len() - 1).min_by_key(loss) {
                self.0.remove(index);
            }
        }
    }

    /// Forgets what follows `tick`, and gives the last state that is left.
    pub fn back_to(&mut self, tick: u64) -> Option<&(u64, S)> {
        self.0.truncate(self.0.partition_point(|&(saved, _)| saved <= tick));
        self.0.last()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_play_keeps_few_states_and_reaches_the_start() {
        let mut history = History::new();
        (0..=216_000).for_each(|tick| history.offer(tick, || Some(())));
        assert_eq!(history.0.len(), MOST_STATES);
        assert_eq!(history.back_to(215_990).unwrap().0, 215_984);
        assert!(history.back_to(108_000).unwrap().0 > 80_000);
        assert_eq!(history.back_to(0).unwrap().0, 0);
    }
}
