//! Structs, lists of objects, blocks and computed values.

use serde_json::{Value as Json, json};

use super::{Setup, ram, truth};
use crate::Verdict;

pub(super) const STATE: &str =
    "state = { at = 'count', type = 'State' }\n[structs.State]\ncount = 'u16'\nmore = 'i16[2]'";
pub(super) const RAM: &str = "ram = { at = 0xFF0000, bytes = 0x10000 }";

/// Four slots: a ring at 10, a dead one with 99 left in it, a crab at 30 and a ring at 40.
pub(super) fn objects(keys: &str) -> Setup {
    let fields = format!(
        "objects = {{ at = 0xFF0100, type = 'Object[4]', stride = 4, live = 'it.id != 0', label = 'it.id'{keys} }}\n\
         [structs.Object]\nid = {{ type = 'u8', names = {{ 1 = 'ring', 2 = 'crab' }} }}\nx = {{ type = 'i16', at = 2 }}\n\
         [[poke]]\nat = 0xFF0100\nbytes = '0100000A 00000063 0200001E 01000028'"
    );
    Setup::with_fields("", &fields)
}

pub(super) fn list(objects: &[(u8, i16)]) -> Option<Json> {
    Some(objects.iter().map(|(id, x)| json!({"id": id, "x": x})).collect())
}

pub(super) fn state(tick: u64) -> Json {
    let [count, clamped, early] = truth(tick);
    json!({"count": count, "more": [clamped, early]})
}

#[test]
fn a_struct_is_compared_as_members_or_as_bytes_and_a_part_is_named_as_in_c() {
    let setup = Setup::with_fields("", STATE);
    assert_eq!(setup.against(|tick, _| Some(state(tick))).unwrap().verdict, Verdict::Same);
    let unclamped = |tick: u64, _: &str| Some(json!({"count": tick, "more": [tick, tick.min(3)]}));
    setup.expect(
        setup.against(unclamped),
        &["tick 6: state.more[0] is 5 in the original and 6", "original   4   5   5", "0x214"],
    );
    setup.expect(
        setup.against(|_, _| Some(json!({"bytes": "AAEAAQAC"}))),
        &["tick 1: state.more[1] is 1 in the original and 2"],
    );
}

#[test]
fn data_that_does_not_fit_is_refused_by_name() {
    let setup = Setup::with_fields("", STATE);
    for (answer, words) in [
        (json!({"count": 1}), "`state.more[0]` is missing"),
        (json!({}), "`state.count` is missing"),
        (json!({"count": 1, "more": [1]}), "must be a list of 2"),
        (json!({"count": "one", "more": [1, 1]}), "`state.count` must be a number"),
        (json!({"bytes": "AAEA"}), "`state` has 3 bytes, and the scenario says 6"),
        (json!(7), "`state` must be an object"),
    ] {
        setup.expect(setup.against(|_, _| Some(answer.clone())), &["tick 1", words]);
    }
}

#[test]
fn a_field_that_does_not_fit_is_refused_with_its_line() {
    for (field, words) in [
        ("f = { at = 0xFF0000, type = 'u32[4]', stride = 2 }", "does not fit"),
        ("f = { at = 0xFFFF00, bytes = 0x200 }", "run past the end"),
        ("f = { at = 0xFF0000, bytes = 16, except = [[0xFF0008, 0xFF0020]] }", "outside the block"),
        ("f = { at = 0xFF0000, type = 'u8[4]', live = 'it.id' }", "no number of the object"),
        (
            "f = { at = 0xFF0000, type = 'u8[4]', live = 'u8(count)' }",
            "only numbers, symbols and members",
        ),
        ("count = {}", "the type of `count` is not known"),
    ] {
        let setup = Setup::with_fields("", field);
        setup.expect(setup.against(|_, _| None), &["s.toml, line 7", words]);
    }
}

#[test]
fn objects_that_are_not_live_are_not_compared_unless_only_one_side_has_them() {
    let setup = objects("");
    assert_eq!(
        setup.against(|_, _| list(&[(1, 10), (0, 5), (2, 30), (1, 40)])).unwrap().verdict,
        Verdict::Same
    );
    setup.expect(
        setup.against(|_, _| list(&[(1, 10), (0, 0), (2, 31), (1, 40)])),
        &["objects[2].x (id 2 (crab)) is 30"],
    );
    setup.expect(
        setup.against(|_, _| list(&[(1, 10), (2, 99), (2, 30), (1, 40)])),
        &["objects[1].id", "Only the port has"],
    );
    setup.expect(
        setup.against(|_, _| list(&[(1, 10), (0, 0), (2, 30)])),
        &["objects[3].id", "absent in the port", "Only the original"],
    );
}

#[test]
fn objects_can_be_matched_by_identity_with_unported_kinds_left_out() {
    let setup = objects(", key = 'it.id', unported = ['crab']");
    setup.expect(
        setup.against(|_, _| list(&[(1, 10), (1, 40)])),
        &["same on 10", "unported kinds of objects (id 2 (crab))"],
    );
    let comparison = setup.against(|_, _| list(&[(1, 10), (1, 41)])).unwrap();
    let first = comparison.first.unwrap();
    assert_eq!(
        (&*first.field, first.port_field.as_deref()),
        ("objects[3].x", Some("objects[1].x"))
    );
    setup.expect(setup.against(|_, _| list(&[(1, 10), (1, 40), (1, 50)])), &["Only the port has"]);
}

#[test]
fn a_linked_list_ends_at_a_null_pointer_and_a_counted_one_at_its_count() {
    let fields = "linked = { at = 0xFF0100, type = 'Node[9]', next = 'it.next' }\n\
        counted = { at = 0xFF0100, type = 'u8[9]', count = 'u16(early)' }\nsecond = { value = 'linked[1].x * 2', type = 'u8' }\n\
        [structs.Node]\nx = 'u16'\nnext = 'u32'\n[[poke]]\nat = 0xFF0100\nbytes = '0005 00FF0108 0000 0081 00000000'";
    let setup = Setup::with_fields("ignore = ['linked[*].next']", fields);
    let answer = |last: u8| {
        move |tick: u64, name: &str| match name {
            "linked" => Some(json!([{"x": 5}, {"x": last}])),
            "counted" => Some(json!([0, 5, 0][..tick.min(3) as usize])),
            _ => Some(json!(2)),
        }
    };
    assert_eq!(setup.against(answer(0x81)).unwrap().verdict, Verdict::Same);
    assert_eq!(json!(setup.against(answer(0x82)).unwrap().first.unwrap().address), "0xff0108");
}

#[test]
fn a_byte_of_a_block_is_named_by_its_symbol_and_the_dead_stack_is_left_out() {
    let setup = Setup::with_fields("", RAM);
    setup.expect(
        setup.against(|tick, _| ram(tick, |_| {})),
        &["same on 10", "the dead stack, last at ram[0xfdfe..0xfe00]"],
    );
    setup.expect(
        setup.against(|tick, _| ram(tick, |ram| ram[3] = tick as u8)),
        &["tick 6: ram[0x3] (clamped+0x1) is 5"],
    );
    // A variable just below the stack is no part of it.
    setup.expect(setup.against(|tick, _| ram(tick, |ram| ram[0xFDF0] = 1)), &["ram[0xfdf0]"]);
    let setup = Setup::with_fields(
        "",
        &RAM.replace(" }", ", dead_stack = 'compare', except = [['clamped', 'clamped + 2']] }"),
    );
    setup.expect(setup.against(|tick, _| ram(tick, |ram| ram[3] = 9)), &["tick 1: ram[0xfdfe]"]);
}

#[test]
fn patterns_pick_parts_to_ignore_to_compare_or_to_accept() {
    let wrong = |_, _: &str| list(&[(1, 11), (0, 0), (2, 33), (1, 40)]);
    let first = |setup: &Setup| setup.against(wrong).unwrap().first.map(|first| first.field);
    let mut setup = objects("");
    setup.settings.ignore = vec!["objects[0]".into()];
    assert_eq!(first(&setup).unwrap(), "objects[2].x");
    setup.settings.only = vec!["objects[*].id".into()];
    assert_eq!(first(&setup), None);
    setup.settings.only = vec!["objects[*].y".into()];
    setup.expect(setup.against(wrong), &["--only", "matches no field", "objects[0].id"]);
    let setup = objects("");
    setup.edit(|text| {
        format!("{text}\n[[accept]]\nfield = 'objects[*].x'\nreason = 'r'\nwithin = 2")
    });
    assert_eq!(first(&setup).unwrap(), "objects[2].x");
}

#[test]
fn a_computed_value_is_traced_to_the_operand_that_was_written_last() {
    let setup = Setup::new("", "gap = { value = 'count - clamped', type = 'i16' }");
    setup.expect(
        setup.against(|_, name| (name == "gap").then(|| json!(0))),
        &["tick 6: gap is 1", "0x214"],
    );
}

#[test]
fn the_self_test_plants_in_each_member_and_in_blocks() {
    let mut setup = objects("");
    setup.options.self_test = true;
    setup.settings.ignore = vec!["objects[*].x".into()];
    let report = setup
        .against(|_, _| list(&[(1, 10), (0, 0), (2, 30), (1, 40)]))
        .unwrap()
        .self_test
        .unwrap();
    assert_eq!(
        (report.planted, &*report.unnoticed[0].field, report.unnoticed.len()),
        (2, "objects[*].x", 1)
    );
    let mut setup = Setup::with_fields("", RAM);
    setup.options.self_test = true;
    assert_eq!(setup.against(|tick, _| ram(tick, |_| {})).unwrap().verdict, Verdict::Same);
}
