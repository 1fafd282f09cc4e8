use sameframe_formats::Cell::{Bits, Empty, Float, Integer};
use sameframe_formats::{Cell, Radix, Result, Trace, TraceWriter};

use crate::assert_refused;

pub const CSV: &str = "tick,x,note,speed\n1,1024,start,-17\n2,1030,,5\n";

pub fn cells(file: impl Into<Vec<u8>>, names: &[&str], radix: Radix) -> Result<Vec<Cell>> {
    let table = Trace::from_bytes("t.csv", file)?.read(names, radix)?;
    Ok((0..table.rows() * names.len())
        .map(|n| table.cell(n / names.len(), n % names.len()))
        .collect())
}

fn xs(file: &str) -> Result<Vec<Cell>> {
    cells(file, &["x"], Radix::Decimal)
}

#[test]
fn only_the_columns_asked_for_have_to_be_numbers() {
    assert_eq!(
        cells(CSV, &["speed", "x"], Radix::Decimal).unwrap(),
        [-17, 1024, 5, 1030].map(Integer)
    );
    assert_refused(
        cells(CSV, &["note"], Radix::Decimal),
        &["t.csv, line 2, column `note`", "`start`"],
    );
    assert_refused(
        cells(CSV, &["sped"], Radix::Decimal),
        &["no column `sped`", "did you mean `speed`?"],
    );
}

#[test]
fn every_type_of_field_fits() {
    let values =
        xs("x,y\n18446744073709551615,0\n-9223372036854775808,0\n1e-05,0\n,0\n0x1F,0\n-inf,0")
            .unwrap();
    assert_eq!(
        values,
        [
            Integer(u64::MAX.into()),
            Integer(i64::MIN.into()),
            Float(0.00001),
            Empty,
            Bits(31),
            Float(f64::NEG_INFINITY)
        ]
    );
    assert!(matches!(xs("x\n-0").unwrap()[..], [Float(zero)] if zero.is_sign_negative()));
}

#[test]
fn hexadecimal_is_read_only_when_asked_for() {
    assert_eq!(
        cells("x\nFE8B\n0050\n1E05", &["x"], Radix::Hexadecimal).unwrap(),
        [0xFE8B, 0x50, 0x1E05].map(Bits)
    );
    assert_refused(xs("x\n0050\n\n\n1E05"), &["line 5", "hexadecimal"]);
}

#[test]
fn a_separator_that_could_mean_two_things_is_refused() {
    assert_eq!(xs("tick;x\n1;0,125\n2;1,5").unwrap(), [Float(0.125), Float(1.5)]);
    for file in ["tick;x\n1;1.024", "tick;x\n1;1,024", "tick,x\n1,\"1,024\""] {
        assert_refused(xs(file), &["line 2", "thousands separator"]);
    }
    assert_refused(xs("tick,x\n1,1,024"), &["line 2", "3 cells"]);
}

#[test]
fn a_trace_of_the_wrong_shape_is_refused() {
    assert_refused(xs(""), &["empty"]);
    assert_refused(xs("1,2\n3,4"), &["no header"]);
    assert_refused(xs("x,x\n1,2"), &["several columns"]);
    assert_refused(xs("tick,x\n1,2\n2"), &["line 3", "cut short"]);
    let table =
        Trace::from_bytes("t", "tick\n1\n3\n3").unwrap().read(&["tick"], Radix::Decimal).unwrap();
    assert_refused(table.ticks(0), &["line 4", "tick 3 comes after tick 3"]);
}

#[test]
fn json_lines_mix_numbers_and_hexadecimal_strings() {
    let values = xs("{\"frame\":-1}\n{\"x\":\"0x50\"}\n\n{\"x\":80}").unwrap();
    assert_eq!(values, [Empty, Bits(80), Integer(80)]);
}

#[test]
fn a_written_trace_appears_only_when_finished_and_holds_no_formula() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    let mut writer = TraceWriter::create(&path, ["=cmd()", "a,b"]).unwrap();
    writer.row(1, [-5, 7]).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    writer.finish().unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "tick,'=cmd(),\"a,b\"\n1,-5,7\n");
    assert_eq!(Trace::open(&path).unwrap().columns(), ["tick", "=cmd()", "a,b"]);
}

#[test]
fn a_column_of_text_has_a_cell_for_each_row() {
    let trace = Trace::from_bytes("t", "x,events\n1,sound(14) hint(29 3)\n\n2,\n3").unwrap();
    assert_eq!(trace.read_text("events").unwrap(), ["sound(14) hint(29 3)", "", ""]);
    assert_eq!(trace.read(&["x"], Radix::Decimal).unwrap().rows(), 3);
}

#[test]
fn columns_may_be_padded_with_spaces_unless_one_is_empty() {
    let padded = "  tick     x     y  events\n     1    10   -20\n     2   300     4  jump\n";
    assert_eq!(cells(padded, &["y", "x"], Radix::Decimal).unwrap(), [-20, 10, 4, 300].map(Integer));
    assert_eq!(xs("tick x\n   1    7\n").unwrap(), [Integer(7)]);
    assert_refused(xs("tick   x   y\n   1   2   3\n   2       3\n"), &["line 3", "use commas"]);
}

#[test]
fn json_is_never_read_as_csv() {
    assert_eq!(xs("// run 3\n{\"x\":5}\n").unwrap(), [Integer(5)]);
    assert_refused(xs("```json\n{\"x\":5}\n"), &["line 1", "not a JSON object"]);
    assert_refused(xs("[\n  {\"x\":5}\n]\n"), &["JSON array"]);
}
