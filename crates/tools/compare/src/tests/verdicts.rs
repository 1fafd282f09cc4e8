//! Nothing that went uncompared passes as plainly the same.

use sameframe_testkit::counter::trace;
use serde_json::json;

use super::Setup;
use crate::{Side, TraceSide, Verdict};

fn true_rows() -> Vec<String> {
    trace(|_, _| {}).lines().map(String::from).collect()
}

fn rows(keep: impl Fn(usize) -> bool) -> String {
    true_rows()
        .iter()
        .enumerate()
        .filter(|&(tick, _)| tick == 0 || keep(tick))
        .map(|(_, row)| format!("{row}\n"))
        .collect()
}

#[test]
fn a_trace_that_ends_early_is_an_error_whatever_gave_the_length_and_whatever_its_gaps() {
    let setup = Setup::new("", "");
    setup.expect(
        setup.against_trace(&rows(|tick| (2..5).contains(&tick))),
        &["ends after tick 4", "has 10 ticks"],
    );
    std::fs::write(setup.path("in.pad"), "10 -\n").unwrap();
    setup.edit(|text| text.replace("ticks = 10", "input = 'in.pad'"));
    setup.expect(setup.against_trace(&rows(|tick| tick == 1)), &["ends after tick 1", "--ticks 1"]);
    setup.edit(|text| text.replace("input =", "align = ['count']\ninput ="));
    setup.expect(setup.against_trace(&rows(|tick| tick == 1)), &["ends after tick 1"]);
}

#[test]
fn a_difference_is_reported_even_if_the_trace_then_ends() {
    let setup = Setup::new("", "");
    let comparison = setup.against_trace("count,clamped,early\n1,1,7\n").unwrap();
    assert_eq!(comparison.verdict, Verdict::Differs);
    assert!(comparison.warnings[0].contains("ends after tick 1"), "{:?}", comparison.warnings);
}

#[test]
fn gaps_pass_only_in_part_and_not_at_all_if_strict() {
    let few_columns = "count,clamped\n".to_owned()
        + &(1..=10).map(|n| format!("{n},{}\n", n.min(5))).collect::<String>();
    for (trace, gap) in [
        (rows(|tick| tick != 4), "1 tick with no row"),
        (few_columns, "for want of a column: early"),
    ] {
        let (lenient, strict) = (Setup::new("", ""), Setup::new("strict = true", ""));
        lenient.expect(lenient.against_trace(&trace), &["same in part", gap]);
        assert!(strict.against_trace(&trace).is_err());
        strict.expect(strict.against_trace(&trace), &["strict", gap]);
    }
}

#[test]
fn rows_past_a_stop_or_the_ticks_given_are_no_gap() {
    let mut setup = Setup::new("strict = true", "");
    setup.settings.ticks = Some(4);
    assert_eq!(setup.against_trace(&rows(|_| true)).unwrap().verdict, Verdict::Same);
    let setup = Setup::new("strict = true\nstop = 'count == 3'", "");
    setup.expect(
        setup.against_trace(&rows(|_| true)),
        &["same on 2 ticks", "`stop` ended the run on tick 3 of 10"],
    );
}

#[test]
fn a_port_that_is_wrong_in_an_aligned_field_differs() {
    let setup = Setup::new("align = ['count']", "");
    let wrong = trace(|tick, row| row[0] += if tick > 2 { 300 } else { 0 });
    setup.expect(
        setup.against_trace(&wrong),
        &["differs on tick 3: count is 3 in the original and 303", "addq.w #1", "8 ticks"],
    );
    setup.expect(
        setup.against_trace(&trace(|tick, row| row[0] += 300 * i64::from(tick == 1))),
        &["same in part"],
    );
}

#[test]
fn ticks_and_rows_that_mostly_miss_each_other_differ_wherever_they_are() {
    let setup = Setup::new("align = ['count']", "");
    let wrong: String = (1..10).map(|tick| format!("{},0,0\n", tick + 300)).collect();
    let outcome = setup.against_trace(&format!("count,clamped,early\n10,5,3\n{wrong}"));
    assert_eq!(outcome.unwrap().verdict, Verdict::Differs);
}

#[test]
fn ticks_that_a_recording_lacks_are_no_fault_of_the_port() {
    let setup = Setup::new("align = ['count']", "");
    std::fs::write(setup.path("late.csv"), rows(|tick| tick > 8)).unwrap();
    std::fs::write(setup.path("port.csv"), rows(|_| true)).unwrap();
    let scenario = setup.scenario().unwrap();
    let original = TraceSide::original(&setup.path("late.csv"), &scenario).unwrap();
    let port = TraceSide::port(&setup.path("port.csv"), &scenario, original.schema()).unwrap();
    assert_eq!(setup.run(Box::new(original), Box::new(port)).unwrap().verdict, Verdict::SameInPart);
}

#[test]
fn a_row_long_after_the_one_before_is_still_compared() {
    let setup = Setup::with_fields("", "clamped = { at = 'clamped', type = 'i16' }");
    setup.edit(|text| text.replace("ticks = 10", ""));
    setup.expect(setup.against_trace("tick,clamped\n1,1\n36005,0\n"), &["differs on tick 36005"]);
    setup.expect(setup.against_trace("tick,clamped\n1,1\n99999999999,0\n"), &["`tick` column"]);
}

#[test]
fn a_misspelt_column_and_an_empty_mask_are_errors() {
    let setup = Setup::new("", "");
    setup.expect(
        setup.against_trace(&rows(|_| true).replace("clamped", "clmaped")),
        &["`clmaped`", "`clamped`", "misspelling"],
    );
    let setup = Setup::new("", "f = { at = 'count', type = 'u8', mask = 0xFF00 }");
    setup.expect(setup.against(|_, _| None), &["line 10", "leaves no bits"]);
}

#[test]
fn a_field_that_never_changes_and_a_mask_that_hides_a_missing_wrap_are_pointed_out() {
    let setup = Setup::new(
        "",
        "still = { at = 0xFF8000, type = 'u16' }\nlow = { at = 'count', type = 'u16', mask = 7 }",
    );
    let comparison = setup
        .against(|tick, name| {
            [("still", 0), ("low", tick)].iter().find(|own| own.0 == name).map(|own| json!(own.1))
        })
        .unwrap();
    assert_eq!(comparison.account.never_changed, ["still"]);
    assert!(
        comparison.warnings[0].contains("on tick 8 the port's `low` is 8"),
        "{:?}",
        comparison.warnings
    );
}

#[test]
fn the_self_test_names_each_field_in_which_a_wrong_value_would_pass() {
    let accept = "[[accept]]\nfield = 'clamped'\nreason = 'r'\nwithin = 1";
    let mut setup = Setup::new("ignore = ['early']", accept);
    setup.options.self_test = true;
    let comparison = setup.against(|_, _| None).unwrap();
    let report = comparison.self_test.as_ref().unwrap();
    assert_eq!(
        report.unnoticed.iter().map(|own| &own.field).collect::<Vec<_>>(),
        ["early", "clamped"]
    );
    assert!(comparison.verdict == Verdict::FailsSelfTest && report.planted == 3);
}

/// One random harm to a trace's lines, whose last column is the events'.
fn damage(lines: &mut Vec<String>, random: &mut fastrand::Rng) {
    let row = random.usize(1..lines.len());
    let mut change_cell = |line: usize, column: usize, change: &dyn Fn(&str) -> String| {
        let mut cells: Vec<_> = lines[line].split(',').map(String::from).collect();
        cells[column] = change(&cells[column]);
        lines[line] = cells.join(",");
    };
    match random.u8(..9) {
        0 => change_cell(row, random.usize(1..4), &|cell| {
            (cell.parse::<i64>().unwrap() + 1).to_string()
        }),
        1 => change_cell(row, random.usize(1..4), &|_| String::new()),
        2 => change_cell(0, random.usize(1..5), &|name| format!("{name}x")),
        3 => change_cell(0, random.usize(1..5), &|_| "unknown".into()),
        4 => {
            let events = ["", "clamp(99)", "clamp(1) clamp(1)", "other(1)"][random.usize(..4)];
            change_cell(row, 4, &|_| events.into());
        }
        5 => lines.truncate(row),
        6 => drop(lines.remove(row)),
        7 => lines.swap(row, row % 10 + 1),
        _ => lines.insert(row, lines[row].clone()),
    }
}

#[test]
fn a_damaged_trace_is_never_plainly_the_same() {
    let mut random = fastrand::Rng::with_seed(12);
    for top in ["", "align = ['count']"] {
        let setup = Setup::new(top, "[events]\nclamp = { args = ['d0.w'] }");
        let whole = setup.record();
        assert_eq!(setup.against_trace(&whole).unwrap().verdict, Verdict::Same);
        for _ in 0..150 {
            let mut lines: Vec<_> = whole.lines().map(String::from).collect();
            damage(&mut lines, &mut random);
            let outcome = setup.against_trace(&lines.join("\n"));
            assert!(
                outcome.map_or(true, |comparison| comparison.verdict != Verdict::Same),
                "{top}\n{lines:#?}"
            );
        }
    }
}
