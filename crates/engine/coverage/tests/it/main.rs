//! Coverage of a small program. Expected values are worked out from its listing.

#[path = "../../../oracle/tests/it/cartridge.rs"]
mod cartridge;

use sameframe_coverage::{Coverage, Never, Scope};
use sameframe_oracle::{Limit, Oracle, Tooling};

#[rustfmt::skip]
fn program() -> Oracle {
    cartridge::boot(&[
        0x4A40, // 200  tst.w d0
        0x6702, // 202  beq.s 206
        0x6102, // 204  bsr.s 208
        0x60F8, // 206  bra.s 200
        0x6B02, // 208  bmi.s 20C
        0x4E71, // 20A  nop
        0x4E75, // 20C  rts
    ])
}

#[test]
fn a_run_is_new_only_if_a_branch_goes_a_new_way() {
    let mut oracle = program();
    let scope = Scope { entries: &[0x200], excluded: &[], max_routines: 10 };
    let mut coverage = Coverage::new(oracle.machine(), &scope);
    let mut run_with = |d0| {
        oracle.set_register("d0", d0).unwrap();
        oracle.observe(&mut coverage, Limit::VSyncs(1)).unwrap();
        (coverage.end_run(), coverage.unreached().collect::<Vec<_>>())
    };
    let at_first = vec![(0x202, Never::FallenThrough), (0x208, Never::Reached)];
    assert_eq!(run_with(0), (true, at_first.clone()));
    assert_eq!(run_with(0), (false, at_first));
    assert_eq!(run_with(1), (true, vec![(0x208, Never::Taken)]));
    assert_eq!(run_with(0x8000), (true, vec![]));
}

#[test]
fn routines_that_are_excluded_or_past_the_limit_do_not_count() {
    let oracle = program();
    let branches = |excluded: &[u32], max_routines| {
        Coverage::new(oracle.machine(), &Scope { entries: &[0x200], excluded, max_routines })
            .branches()
    };
    assert_eq!([branches(&[], 10), branches(&[0x208], 10), branches(&[], 1)], [2, 1, 1]);
}
