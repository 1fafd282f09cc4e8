use std::f64::consts::TAU;
use std::hint::black_box;

use sameframe_math::libgte::*;
use sameframe_math::{Angle, Angles, Matrix, SineTable, Vector};

/// Recorded from Sony's code in programs linked with each table.
#[test]
fn heading_1430_gives_the_recorded_way() {
    for (table, way) in
        [(SineTable::Standard, [3333, 0, -2394]), (SineTable::Old, [3329, 0, -2394])]
    {
        let body = matrix_normal(&rot_matrix(Angles::new(0, 1430, 0), table)).unwrap();
        assert_eq!(apply_matrix_lv(&body, Vector::new(0, 0, 4096)).to_array(), way);
    }
}

/// Expected values are the host's floating-point functions, which the tables do not use.
#[test]
fn every_table_entry_is_its_formula_rounded() {
    let steps = |radians: f64| (radians * 4096.0 / TAU).round() as i32;
    for i in -4096..=4096 {
        let radians = f64::from(i) * TAU / 4096.0;
        assert_eq!(rsin(Angle(i)), (4096.0 * radians.sin()).round() as i32);
        assert_eq!(rcos(Angle(i)), (4096.0 * radians.cos()).round() as i32);
        assert_eq!(Angle::asin(i).0, steps((f64::from(i) / 4096.0).asin()));
        assert_eq!(Angle::acos(i).0, steps((f64::from(i) / 4096.0).acos()));
    }
    for i in -1024..=1024 {
        assert_eq!(Angle::atan2(i, -1024).0, steps(f64::from(i).atan2(-1024.0)));
        assert_eq!(Angle::atan2(1024, i).0, steps(1024f64.atan2(i.into())));
    }
    for i in 0..1024 {
        assert_eq!(ratan2(i, 1024).0, steps(((f64::from(i) + 0.375) / 1024.0).atan()));
    }
}

#[test]
fn folding_keeps_the_sign_of_a_half_turn() {
    let folded = [2048, -2048, 2049, -2049, 6144, i32::MIN].map(|angle| Angle(angle).folded().0);
    assert_eq!(folded, [2048, -2048, -2047, 2047, 2048, 0]);
}

/// The recorder saw Sony's routine raise the CPU's overflow exception on such sums.
#[test]
fn normalising_reports_a_sum_of_squares_that_overflows() {
    assert!(vector_normal(Vector::new(32767, 32767, 0)).is_ok());
    assert_eq!(vector_normal(Vector::new(-32768, -32768, 0)), Err(Overflow));
}

/// Tests run with overflow checks, so any arithmetic that debug and release disagree on would panic.
#[test]
fn extreme_inputs_never_panic() {
    const EDGES: [i32; 9] = [i32::MIN, -32769, -32768, -1, 0, 1, 32767, 1 << 21, i32::MAX];
    for (a, b, c) in
        EDGES.iter().flat_map(|&a| EDGES.iter().flat_map(move |&b| EDGES.map(|c| (a, b, c))))
    {
        let (v, w) = (Vector::new(a, b, c), Vector::new(c, a, b));
        let m = Matrix::from_rows([v.saturated(), w.saturated(), v.truncated()]);
        assert!(ratan2(a, b).0.abs() <= 2048 && Angle::atan2(a, b).0.abs() <= 2048);
        assert!(square_root0(a) >= 0 && square_root12(a) >= 0 && Angle::asin(a).0.abs() <= 1024);
        assert!(v.length() >= a.unsigned_abs());
        black_box((v + w, v - w, -v, v * a, v >> b as u32, v[c as usize], -Angle(a) - Angle(b)));
        black_box((outer_product0(v, w), outer_product12(v, w), mul_matrix0(&m, &m)));
        black_box((apply_matrix_lv(&m, v), matrix_normal(&m).ok(), vector_normal_s(v).ok()));
        for table in [SineTable::Standard, SineTable::Old] {
            let whole = [rot_matrix, rot_matrix_gte, rot_matrix_yxz, rot_matrix_zyx];
            black_box(whole.map(|routine| routine(Angles::new(a, b, c), table)));
            black_box(
                [rot_matrix_x, rot_matrix_y, rot_matrix_z].map(|turn| turn(Angle(a), &m, table)),
            );
        }
    }
}

/// The figures are from Sony's code in the homebrew psx-asteroids, run in the oracle.
#[test]
fn csin_and_ccos_keep_their_errors() {
    let both = |angle| {
        [sameframe_math::libgte::csin, sameframe_math::libgte::ccos]
            .map(|own| own(sameframe_math::Angle(angle)))
    };
    let wanted =
        [[-56, 4095], [683, 4038], [4094, 56], [-56, -4095], [-4094, -56], [55, 4095], [4034, 701]];
    assert_eq!([0, 100, 1024, 2047, 3072, -1, 5000].map(both), wanted);
}
