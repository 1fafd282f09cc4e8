//! Saved states to go back to: close together near the latest, and ever further apart away from it.

/// A bounded number of states in order of time, which may count cycles or ticks.
///
/// Going back by any distance costs a replay in proportion to that distance. Thinning never drops
/// the first state or the last.
#[derive(Clone)]
pub struct History<S> {
    states: Vec<(u64, S)>,
    capacity: usize,
}

impl<S> History<S> {
    pub fn new(capacity: usize) -> Self {
        Self { states: Vec::new(), capacity }
    }

    /// Each state with its time, oldest first.
    pub fn states(&self) -> &[(u64, S)] {
        &self.states
    }

    /// How many states are of `time` or earlier.
    pub fn count_until(&self, time: u64) -> usize {
        self.states.partition_point(|&(saved, _)| saved <= time)
    }

    /// Adds a state after all of its time or earlier. If that is one too many, it drops another,
    /// and gives it with the state that came before it.
    pub fn insert(&mut self, time: u64, state: S) -> Option<(S, &mut S)> {
        self.states.insert(self.count_until(time), (time, state));
        if self.states.len() <= self.capacity {
            return None;
        }
        let index =
            (1..self.states.len() - 1).min_by_key(|&index| self.cost_of_dropping(index, time))?;
        let (_, dropped) = self.states.remove(index);
        Some((dropped, &mut self.states[index - 1].1))
    }

    /// The gap that a state would leave, for its distance from `focus`.
    fn cost_of_dropping(&self, index: usize, focus: u64) -> u128 {
        let (before, after) = (self.states[index - 1].0, self.states[index + 1].0);
        let distance = focus.abs_diff(focus.clamp(before, after));
        (u128::from(after - before) << 32) / (u128::from(distance) + 1)
    }

    /// Forgets what follows `time`, and gives the last state that is left.
    pub fn back_to(&mut self, time: u64) -> Option<&(u64, S)> {
        self.states.truncate(self.count_until(time));
        self.states.last()
    }

    /// Takes out the oldest state.
    pub fn pop_oldest(&mut self) -> Option<(u64, S)> {
        (!self.states.is_empty()).then(|| self.states.remove(0))
    }

    /// Takes out the latest state.
    pub fn pop(&mut self) -> Option<(u64, S)> {
        self.states.pop()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_of_states_keeps_a_near_one_for_every_distance() {
        let (mut history, end) = (History::new(128), 216_000);
        for time in (0..=end).step_by(8) {
            history.insert(time, ());
        }
        assert_eq!(history.states().len(), 128);
        for distance in [10, 100, 1000, 10_000, 100_000, end] {
            let &(found, ()) = history.back_to(end - distance).unwrap();
            assert!(end - distance - found <= 8 + distance / 4, "{found} for {distance}");
        }
    }

    #[test]
    fn states_added_in_the_middle_crowd_out_distant_ones_but_not_the_ends() {
        let mut history = History::new(32);
        for time in (0..=31).map(|n| n * 1000).chain(15_001..15_009) {
            history.insert(time, ());
        }
        let times: Vec<u64> = history.states().iter().map(|&(time, ())| time).collect();
        assert!(times.is_sorted());
        assert_eq!((times.len(), times[0], times[31]), (32, 0, 31_000));
        assert!(times.contains(&15_007) && times.contains(&15_008));
    }

    #[test]
    fn a_dropped_state_is_handed_to_the_one_before_it() {
        let mut history = History::new(4);
        for time in 0..50 {
            if let Some((dropped, before)) = history.insert(time, vec![time]) {
                before.extend(dropped);
            }
        }
        let all = history.states().iter().flat_map(|(_, times)| times.iter().copied());
        assert!(all.eq(0..50));
    }
}
