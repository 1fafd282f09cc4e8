//! Independent differences, their followers, and both sides' writes.

use sameframe_scenario::Session;
use serde_json::json;

use super::whole_state::RAM;
use super::{Setup, ram};
use crate::{Comparison, GameSide};

/// Each independent difference, with its followers after it.
fn causes(comparison: &Comparison) -> Vec<Vec<&str>> {
    let each = comparison.differences.iter();
    each.map(|own| {
        [&*own.field].into_iter().chain(own.followers.iter().map(|tally| &*tally.field)).collect()
    })
    .collect()
}

#[test]
fn what_follows_from_a_wrong_value_is_folded_under_it_and_a_second_mistake_is_not() {
    let setup = Setup::new("", "");
    // It counts twice on tick 2, which `clamped` follows at once and `early` a tick later.
    let port = |early_from_tick_8: u64| {
        move |tick: u64, name: &str| {
            let count = tick + u64::from(tick >= 2);
            let early = if tick >= 8 { early_from_tick_8 } else { tick.min(2) };
            Some(json!(
                [count, count.min(5), early]
                    [["count", "clamped", "early"].iter().position(|&own| own == name)?]
            ))
        }
    };
    assert_eq!(causes(&setup.against(port(2)).unwrap()), [["count", "clamped", "early"]]);
    let wrong_twice = |tick: u64, name: &str| match name {
        "clamped" => Some(json!(tick)),
        "early" if tick >= 8 => Some(json!(0)),
        _ => None,
    };
    assert_eq!(causes(&setup.against(wrong_twice).unwrap()), [["clamped"], ["early"]]);
    setup.expect(setup.against(wrong_twice), &["the mistake may be the same:\n  tick 8: early"]);
}

#[test]
fn of_the_bytes_that_differ_on_one_tick_the_cause_comes_first() {
    let setup = Setup::with_fields(
        "",
        "low = { at = 'clamped', bytes = 2 }\nhigh = { at = 'count', bytes = 2 }",
    );
    let comparison = setup.against(|tick, _| Some(json!([0, tick + 1]))).unwrap();
    assert_eq!(causes(&comparison), [["high[0x1]", "low[0x1]"]]);
}

/// `loop` writes the three words with an instruction for each, and the port is wrong in two, on different ticks.
#[test]
fn bytes_of_one_variable_that_one_routine_writes_are_one_mistake() {
    let differences = |variables: &str| {
        let setup = Setup::with_fields("", RAM);
        let symbols = format!("loop = 0x204; // type:func\ndone = 0x22A;\n{variables}");
        std::fs::write(setup.path("counter.sym"), symbols).unwrap();
        let spoil = |tick: u64, ram: &mut [u8]| {
            ram[5] += u8::from(tick == 2);
            ram[3] += u8::from(tick == 7);
        };
        let comparison = setup.against(|tick, _| ram(tick, |ram| spoil(tick, ram))).unwrap();
        comparison.differences.into_iter().map(|own| own.field).collect::<Vec<_>>()
    };
    assert_eq!(differences("table = 0xFF0000; // size:6"), ["ram[0x5]"]);
    let apart = "count = 0xFF0000;\nclamped = 0xFF0002;\nearly = 0xFF0004; // size:2";
    assert_eq!(differences(apart), ["ram[0x5]", "ram[0x3]"]);
}

#[test]
fn when_only_the_port_wrote_the_originals_next_write_is_given() {
    let setup = Setup::with_fields(
        "",
        &format!("{RAM}\n[[poke]]\nat = 'count'\ntype = 'u16'\nvalue = 0\ntick = 9"),
    );
    let outcome = setup.against(|tick, _| ram(tick, |ram| ram[5] += u8::from(tick >= 6)));
    setup.expect(
        outcome,
        &["tick 6: ram[0x5]", "The original next changes it on tick 9, to 4, at 0x224"],
    );
}

#[test]
fn against_another_build_the_changed_instruction_and_its_writes_are_named() {
    let setup = Setup::with_fields("", RAM);
    let mut rom = std::fs::read(setup.path("counter.bin")).unwrap();
    rom[0x307] = 4;
    std::fs::write(setup.path("other.bin"), rom).unwrap();
    let other =
        Session::start(&setup.scenario().unwrap().with_other_game(&setup.path("other.bin")))
            .unwrap();
    let outcome = setup.run(setup.game().unwrap(), Box::new(GameSide::new(other)));
    setup.expect(
        outcome,
        &[
            "differ at 0x306 clamp+0x6",
            "`moveq #5,d0` is `moveq #4,d0`",
            "The port's:",
            "  4  loop",
        ],
    );
}
