//! Pairs the instructions of two versions of a routine, in order.
//!
//! The best-scoring alignment is found from each end, and only what both agree on is kept: where code
//! repeats, which copy is the new one cannot be told, and a guess would carry a wrong address.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::body::Line;

/// Larger tables are first cut at instructions that occur once on each side.
const MAX_CELLS: usize = 1 << 20;
/// What a break in a run of paired instructions costs.
const GAP: i32 = 3;
const IMPOSSIBLE: i32 = i32::MIN / 2;

/// Indexes of paired lines, both ascending.
pub(crate) type Alignment = Vec<(usize, usize)>;

/// `agreement` says how much two lines' uses speak for (above 0) or against pairing them.
pub(crate) fn align(
    old: &[Line],
    new: &[Line],
    agreement: &dyn Fn(&Line, &Line) -> i32,
) -> Alignment {
    let score = |i: usize, j: usize| {
        let (a, b) = (&old[i], &new[j]);
        if a.outline != b.outline {
            return IMPOSSIBLE;
        }
        let likeness = 2 + 2 * i32::from(a.loose == b.loose) + i32::from(a.exact == b.exact);
        likeness + if a.uses.is_empty() { 0 } else { agreement(a, b) }
    };
    let mut alignment = Alignment::new();
    let mut pending = vec![(0..old.len(), 0..new.len())];
    while let Some((a, b)) = pending.pop() {
        if a.len() * b.len() <= MAX_CELLS {
            alignment.extend(agreed(&a, &b, &score));
        } else if let Some((i, j)) = middle_anchor(old, new, &a, &b) {
            alignment.push((i, j));
            pending.extend([(a.start..i, b.start..j), (i + 1..a.end, j + 1..b.end)]);
        }
    }
    alignment.sort_unstable();
    alignment
}

fn agreed(a: &Range<usize>, b: &Range<usize>, score: &impl Fn(usize, usize) -> i32) -> Alignment {
    let (rows, columns) = (a.len(), b.len());
    let scores: Vec<i32> = a.clone().flat_map(|i| b.clone().map(move |j| score(i, j))).collect();
    let forwards = best(rows, columns, |cell| scores[cell]);
    let backwards = best(rows, columns, |cell| scores[scores.len() - 1 - cell]);
    let is_agreed = |&(i, j): &(usize, usize)| {
        backwards.binary_search(&(rows - 1 - i, columns - 1 - j)).is_ok()
    };
    forwards.into_iter().filter(is_agreed).map(|(i, j)| (a.start + i, b.start + j)).collect()
}

/// Gotoh's alignment, with a cost for opening a gap and none for its length. Ties go to late pairs.
fn best(rows: usize, columns: usize, score: impl Fn(usize) -> i32) -> Alignment {
    let width = columns + 1;
    // For each pair of prefixes: the best total that ends in a pair, and the best that ends in a gap.
    let mut table = vec![(IMPOSSIBLE, -GAP); (rows + 1) * width];
    table[0] = (0, -GAP);
    let then_gap = |(paired, gapped): (i32, i32)| gapped.max(paired - GAP);
    for i in 1..=rows {
        for j in 1..=columns {
            let at = i * width + j;
            let diagonal = table[at - width - 1];
            let paired =
                (diagonal.0.max(diagonal.1) + score((i - 1) * columns + j - 1)).max(IMPOSSIBLE);
            table[at] = (paired, then_gap(table[at - width]).max(then_gap(table[at - 1])));
        }
    }
    let (mut i, mut j, mut in_gap) = (rows, columns, false);
    let mut pairs = Alignment::new();
    while i > 0 && j > 0 {
        let at = i * width + j;
        let (paired, gapped) = table[at];
        in_gap = paired - if in_gap { GAP } else { 0 } < gapped;
        if !in_gap {
            (i, j) = (i - 1, j - 1);
            pairs.push((i, j));
        } else if then_gap(table[at - width]) == gapped {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    pairs.reverse();
    pairs
}

/// The middle one of the runs of four instructions that occur once in each range.
fn middle_anchor(
    old: &[Line],
    new: &[Line],
    a: &Range<usize>,
    b: &Range<usize>,
) -> Option<(usize, usize)> {
    let unique = |lines: &[Line], range: &Range<usize>| {
        let mut places = FxHashMap::<[u64; 4], Option<usize>>::default();
        for (run, index) in lines[range.clone()].windows(4).zip(range.start..) {
            let key = std::array::from_fn(|n| run[n].loose);
            places.entry(key).and_modify(|place| *place = None).or_insert(Some(index));
        }
        places
    };
    let in_new = unique(new, b);
    let mut anchors: Alignment =
        unique(old, a).iter().filter_map(|(key, &i)| Some((i?, (*in_new.get(key)?)?))).collect();
    // A block that has moved ranks differently on the two sides, and is passed over.
    anchors.sort_unstable();
    let mut by_new: Vec<_> = anchors.iter().map(|&(_, j)| j).collect();
    by_new.sort_unstable();
    let cost = |&(rank, &(_, j)): &(usize, &(usize, usize))| {
        (
            by_new.partition_point(|&other| other < j).abs_diff(rank),
            rank.abs_diff(anchors.len() / 2),
        )
    };
    anchors.iter().enumerate().min_by_key(cost).map(|(_, &anchor)| anchor)
}

/// How long the unbroken run of pairs is that each pair is in.
pub(crate) fn run_lengths(alignment: &Alignment) -> impl Iterator<Item = usize> {
    let runs = alignment.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b);
    runs.flat_map(|run| std::iter::repeat_n(run.len(), run.len()))
}
