//! Which parts of a plan each address and tick sets off, so that a stop costs no more in a long scenario.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_oracle::Breakpoints;

use crate::plan::{Plan, TickRule};

/// Positions in one of a plan's lists, by a key.
pub(super) struct Index<K>(Vec<(K, usize)>);

impl<K: Ord + Copy> Index<K> {
    fn of<T>(items: &[T], key: impl Fn(&T) -> Option<K>) -> Self {
        let keyed = items.iter().enumerate().filter_map(|(index, item)| Some((key(item)?, index)));
        let mut entries: Vec<_> = keyed.collect();
        entries.sort_unstable();
        Self(entries)
    }

    /// In the list's order.
    #[inline]
    pub fn get(&self, key: K) -> impl Iterator<Item = usize> {
        let first = self.0.partition_point(|&(own, _)| own < key);
        self.0[first..].iter().take_while(move |&&(own, _)| own == key).map(|&(_, index)| index)
    }

    fn keys(&self) -> impl Iterator<Item = K> {
        self.0.iter().map(|&(key, _)| key)
    }
}

pub(super) struct Triggers {
    pub breakpoints: Arc<Breakpoints>,
    pub pokes: Index<Address>,
    pub events: Index<Address>,
    pub stubs: Index<Address>,
    pub pokes_from_tick: Index<u64>,
}

impl Triggers {
    pub fn of(plan: &Plan) -> Self {
        let pokes = Index::of(&plan.pokes, |poke| Some(poke.spot()?.address));
        let events = Index::of(&plan.events, |event| Some(event.address()));
        let stubs = Index::of(&plan.stubs, |stub| Some(stub.call.address()));
        let mut traps: Vec<_> = pokes.keys().chain(events.keys()).chain(stubs.keys()).collect();
        traps.extend(plan.start.iter().filter_map(|step| Some(step.reach.as_ref()?.address)));
        match &plan.tick {
            TickRule::Arrival(arrival) => traps.push(arrival.spot.address),
            TickRule::Thread(_, yields) => traps.extend(yields.iter().map(|spot| spot.address)),
            TickRule::VSyncs(_) | TickRule::Call(_) | TickRule::Poll => {}
        }
        let devices = plan.device_events.iter().map(|logged| logged.device).collect();
        Self {
            breakpoints: Arc::new(Breakpoints { traps, watches: Vec::new(), devices }),
            pokes,
            events,
            stubs,
            pokes_from_tick: Index::of(&plan.pokes, |poke| Some(*poke.ticks()?.start())),
        }
    }
}
