//! Work on several cores, with its results in order.

use std::sync::atomic::{AtomicUsize, Ordering};

use sameframe_oracle::Result;

/// Each of `workers` gets a thread, and takes items until none are left.
pub(crate) fn map<W: Send, I: Sync, T: Send>(
    workers: &mut [W],
    items: &[I],
    work: impl Fn(&mut W, &I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let take_all = |worker: &mut W| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .map_while(|index| Some((index, work(worker, items.get(index)?))))
            .collect::<Vec<_>>()
    };
    let Some((own, others)) = workers.split_first_mut() else { return Ok(Vec::new()) };
    let mut results = std::thread::scope(|scope| {
        let others = others.iter_mut().take(items.len().saturating_sub(1));
        let threads: Vec<_> = others.map(|worker| scope.spawn(|| take_all(worker))).collect();
        let mut results = take_all(own);
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
