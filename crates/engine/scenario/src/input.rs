//! What each side holds on each tick. Latency is applied here, and nowhere else.

use std::collections::VecDeque;
use std::sync::Arc;

use sameframe_formats::PadScript;
use sameframe_machine::Pads;

/// A pad script or movie, over which pads that become known only during the run can be laid.
#[derive(Clone, Debug)]
pub struct InputSource {
    script: Arc<PadScript>,
    /// How many ticks later than the original the port is given each input.
    latency: i64,
    /// Ticks and their pads, as far back as the latency can reach.
    played: VecDeque<(u64, Pads)>,
}

impl InputSource {
    pub(crate) fn new(script: PadScript, latency: i64) -> Self {
        Self { script: Arc::new(script), latency, played: VecDeque::new() }
    }

    pub fn script(&self) -> &Arc<PadScript> {
        &self.script
    }

    /// A movie's rows are VSyncs, so what it holds on a tick is known only once that has ended.
    pub fn is_movie(&self) -> bool {
        self.script.movie().is_some()
    }

    /// Says what the player holds on `tick`, whatever the script says. Ticks must come in order.
    pub fn play(&mut self, tick: u64, pads: Pads) {
        let reach = self.latency.unsigned_abs();
        self.played.retain(|&(earlier, _)| earlier < tick && tick - earlier <= reach);
        self.played.push_back((tick, pads));
    }

    pub fn for_original(&self, tick: u64) -> Pads {
        self.held(tick.saturating_add_signed(self.latency.min(0)))
    }

    pub fn for_port(&self, tick: u64) -> Pads {
        self.held(tick.saturating_add_signed(-self.latency.max(0)))
    }

    fn held(&self, tick: u64) -> Pads {
        let played = self.played.iter().find(|&&(own, _)| own == tick);
        played.map_or_else(|| self.script.pads_at(tick), |&(_, pads)| pads)
    }
}

#[cfg(test)]
mod tests {
    use sameframe_machine::{Button, Pad};

    use super::*;

    /// The ticks on which the original and the port hold a button that the player held on tick 2.
    fn pressed_on(latency: i64, is_live: bool) -> [Vec<u64>; 2] {
        let press = [Pad::holding(&[Button::A]), Pad::default()];
        let script = if is_live { "9 -" } else { "1 -\n1 a" };
        let mut input = InputSource::new(PadScript::parse(script).unwrap(), latency);
        let mut ticks = [Vec::new(), Vec::new()];
        for tick in 1..9 {
            if is_live {
                input.play(tick, if tick == 2 { press } else { Pads::default() });
            }
            ticks[0].extend((input.for_original(tick) == press).then_some(tick));
            ticks[1].extend((input.for_port(tick) == press).then_some(tick));
        }
        ticks
    }

    #[test]
    fn latency_delays_one_side_alike_for_a_script_and_for_live_play() {
        for is_live in [false, true] {
            assert_eq!(pressed_on(0, is_live), [[2], [2]]);
            assert_eq!(pressed_on(3, is_live), [[2], [5]]);
            assert_eq!(pressed_on(-3, is_live), [[5], [2]]);
        }
    }
}
