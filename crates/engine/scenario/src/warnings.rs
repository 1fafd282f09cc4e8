//! What the user should hear after a run.

use std::cmp::Reverse;

use crate::plan::TickRule;
use crate::{Runner, Session};

const MAX_NOTICES: usize = 8;

impl<R: Runner> Session<R> {
    /// Doubts about the run's files, parts of the scenario that never fired, the machine's notices, and a hang.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let doubts = [std::mem::take(&mut self.warnings), self.script.timing.warnings()].concat();
        [doubts, self.never_fired(), self.take_notices(), Vec::from_iter(self.hang())].concat()
    }

    /// A game that still arrives at the end of its ticks is not stuck.
    fn hang(&mut self) -> Option<String> {
        let may_be_stuck = match self.script.plan.tick {
            TickRule::VSyncs(_) => true,
            TickRule::Arrival(_) | TickRule::Poll => self.script.is_mid_tick(),
            TickRule::Call(_) | TickRule::Thread(..) => false,
        };
        R::debuggable(self).filter(|_| may_be_stuck)?.explain_hang()
    }

    fn never_fired(&self) -> Vec<String> {
        let (plan, hits) = (&self.script.plan, &self.script.hits);
        let pokes = unfired(&plan.pokes, &hits.pokes)
            .map(|poke| format!("{}: this poke or patch was never made", poke.write.place));
        let of_calls = plan.events.iter().map(|event| (&event.place, &event.name));
        let of_devices = plan.device_events.iter().map(|event| (&event.place, &event.name));
        let events: Vec<_> = of_calls.chain(of_devices).collect();
        let events = unfired(&events, &hits.events)
            .map(|(place, name)| format!("{place}: the event `{name}` never happened"));
        let stubs = unfired(&plan.stubs, &hits.stubs).map(|stub| {
            format!("{}: the stub `{}` was never called", stub.call.place, stub.call.name)
        });
        pokes.chain(events).chain(stubs).collect()
    }

    fn take_notices(&mut self) -> Vec<String> {
        let mut notices = self.runner.take_notices();
        notices.sort_by_key(|notice| Reverse(notice.kind));
        let mut lines = Vec::new();
        for notice in notices.iter().take(MAX_NOTICES) {
            let name = self.name_of(notice.pc).map_or(String::new(), |name| format!(" {name}"));
            let times =
                if notice.count > 1 { format!(", {} times", notice.count) } else { String::new() };
            lines.push(format!("{} (at {:#x}{name}{times})", notice.message, notice.pc));
        }
        if notices.len() > MAX_NOTICES {
            lines.push(format!(
                "{} more such places; `sameframe lint` lists them",
                notices.len() - MAX_NOTICES
            ));
        }
        lines
    }
}

fn unfired<'a, T>(parts: &'a [T], hits: &[u64]) -> impl Iterator<Item = &'a T> {
    parts.iter().zip(hits).filter(|&(_, &hits)| hits == 0).map(|(part, _)| part)
}
