use sameframe_math::gte::{self, Gte, command, control, data, flag};

/// The two quotients that psx-spx gives as reaching 0x20000, and its rule for overflow.
#[test]
fn division_saturates_without_overflow_where_psx_spx_says() {
    assert_eq!(gte::divide(0xFE3F, 0x7F20), Some(0x1FFFF));
    assert_eq!(gte::divide(0xF015, 0x780B), Some(0x1FFFF));
    assert_eq!(
        [gte::divide(2, 1), gte::divide(0, 0), gte::divide(1, 1)],
        [None, None, Some(0x10000)]
    );
}

/// Against true division.
#[test]
fn division_is_never_more_than_three_out() {
    for depth in 1..=u16::MAX {
        for h in [1, 300, depth / 3, depth, depth.saturating_add(depth - 1)] {
            let Some(quotient) = gte::divide(h, depth) else { continue };
            let exact = (u32::from(h) << 16) / u32::from(depth);
            assert!(quotient.abs_diff(exact) <= 3, "{h} / {depth}");
        }
    }
}

/// psx-spx: the sum is tested against 44 bits, and MAC keeps what is left after wrapping.
#[test]
fn a_sum_beyond_44_bits_wraps_and_sets_its_flag() {
    let mut gte = Gte::new();
    gte.write_control(control::TRY, 0x7FFF_FFFF);
    gte.write_control(control::RT13RT21, 0x1000 << 16);
    gte.write_data(data::VXY0, 1);
    gte.execute(command::MVMVA | command::SF);
    assert_eq!((gte.read_data(data::MAC2), gte.read_data(data::IR2)), (0x8000_0000, 0xFFFF_8000));
    let flags = flag::ERROR | flag::MAC1_POSITIVE >> 1 | flag::IR1 >> 1;
    assert_eq!(gte.read_control(control::FLAG), flags);
}

/// Overflow checks are on, so this also shows that no register contents make a command panic.
#[test]
fn any_state_survives_every_command_and_a_trip_through_words() {
    const EDGES: [u32; 7] = [0, 0x7FFF_7FFF, 0x8000_8000, 0x7FFF_FFFF, 0x8000_0000, !0, 0x1000];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..20_000 {
        let word = |_| EDGES.get(random.usize(..10)).copied().unwrap_or_else(|| random.u32(..));
        let mut gte = Gte::from_words(&std::array::from_fn(word));
        let (before, command) = (gte.clone(), random.u32(..));
        gte.execute(command);
        assert_eq!(Gte::from_words(&gte.to_words()), gte);
        assert!(gte::cycles(command) > 0 || gte == before);
    }
}
