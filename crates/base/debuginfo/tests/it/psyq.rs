//! The file is built from psx-spx's description of the records. Expected offsets are C's for MIPS.

use crate::{Opened, layout, values};

fn record(value: u32, tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    [&value.to_le_bytes()[..], &[tag], &parts.concat()].concat()
}

fn text(text: &str) -> Vec<u8> {
    [&[text.len() as u8], text.as_bytes()].concat()
}

fn define(
    value: i32,
    [class, c_type]: [u16; 2],
    size: u32,
    lengths: &[u32],
    tag: &str,
    name: &str,
) -> Vec<u8> {
    let head = [&class.to_le_bytes()[..], &c_type.to_le_bytes(), &size.to_le_bytes()].concat();
    if lengths.is_empty() && tag.is_empty() {
        return record(value as u32, 0x94, &[&head, &text(name)]);
    }
    let count = (lengths.len() as u16).to_le_bytes();
    let lengths: Vec<u8> = lengths.iter().flat_map(|length| length.to_le_bytes()).collect();
    record(value as u32, 0x96, &[&head, &count, &lengths, &text(tag), &text(name)])
}

fn end(tag: &str, size: u32) -> Vec<u8> {
    define(size as i32, [102, 0], size, &[], tag, ".eos")
}

pub fn file() -> Vec<u8> {
    [
        b"MND\x01\0\0\0\0".to_vec(),
        record(0x8001_0000, 0x88, &[&[10, 0, 0, 0], &text("C:\\GAME\\MAIN.C")]),
        record(0x8001_0008, 0x80, &[]),
        record(0x8001_0010, 0x82, &[&[3]]),
        record(0x8001_0018, 0x86, &[&[5, 0, 0, 0]]),
        record(0x8001_0020, 0x8A, &[]),
        // typedef struct { short x, y; } Vec;
        define(0, [10, 8], 4, &[], "", ".0fake"),
        define(0, [8, 3], 0, &[], "", "x"),
        define(2, [8, 3], 0, &[], "", "y"),
        end(".0fake", 4),
        define(0, [13, 8], 4, &[], ".0fake", "Vec"),
        // In the next source file: enum { SAD = -1, CALM }, and union { long word; u_char low; }.
        define(0, [15, 10], 4, &[], "", ".1fake"),
        define(-1, [16, 11], 0, &[], "", "SAD"),
        define(0, [16, 11], 0, &[], "", "CALM"),
        end(".1fake", 4),
        define(0, [12, 9], 4, &[], "", ".0fake"),
        define(0, [11, 5], 0, &[], "", "word"),
        define(0, [11, 12], 0, &[], "", "low"),
        end(".0fake", 4),
        // struct Toy { unsigned id : 3; int lean : 5; enum mood; union u; char cells[2][3]; Toy *near[1]; }
        define(0, [10, 8], 24, &[], "", "Toy"),
        define(0, [18, 14], 3, &[], "", "id"),
        define(3, [18, 4], 5, &[], "", "lean"),
        define(4, [8, 10], 4, &[], ".1fake", "mood"),
        define(8, [8, 9], 4, &[], ".0fake", "u"),
        define(12, [8, 0xFC], 6, &[2, 3], "", "cells"),
        define(20, [8, 0x78], 4, &[1], "Toy", "near"),
        end("Toy", 24),
        define(0x8002_0000_u32 as i32, [2, 0x38], 96, &[4], "Toy", "toys"),
    ]
    .concat()
}

#[test]
fn type_records_give_structs_unions_bit_fields_and_enumerations() {
    let opened = Opened::new(&file(), false).unwrap();
    assert_eq!(layout(&opened.named("Vec")), ".x:i16@0 .y:i16@2");
    let toy =
        [0b1111_0101, 0, 0, 0, 255, 255, 255, 255, 1, 1, 0, 0, 1, 2, 3, 4, 5, 6, 0, 0, 16, 0, 0, 0];
    assert_eq!(
        values(&opened.named("struct Toy"), &toy, false),
        ".id=5 .lean=-2 .mood=-1 (SAD) .u.word=257 .u.low=1 .cells[0][0]=1 .cells[0][1]=2 .cells[0][2]=3 \
         .cells[1][0]=4 .cells[1][1]=5 .cells[1][2]=6 .near[0]=16 (0x10)"
    );
    assert_eq!(opened.member("toys", 3 * 24 + 15, 1), "toys[3].cells[1][0]");
    assert_eq!(opened.info.type_names(), ["Toy", "Vec"]);
}

#[test]
fn line_records_count_on_from_the_files_first() {
    let opened = Opened::new(&file(), false).unwrap();
    let lines = [4, 8, 0x14, 0x1C, 0x20].map(|offset| opened.line(0x8001_0000 + offset));
    assert_eq!(
        lines.map(|line| line.replace("C:\\GAME\\MAIN.C:", "")),
        ["10", "11", "14", "5", ""]
    );
}

/// `struct Loop { struct Loop inner[length]; }`, or with `c_type` an array of something else.
fn record_of_array(c_type: u16, length: u32) -> Vec<u8> {
    let member = define(0, [8, c_type], 4, &[length], "Loop", "inner");
    [file(), define(0, [10, 8], 4, &[], "", "Loop"), member, end("Loop", 4)].concat()
}

#[test]
fn an_impossible_type_is_refused_by_its_place() {
    for (c_type, length, cause) in [
        (0x38, 1, "a type holds itself, or nests over 64 deep"),
        (0x34, u32::MAX, "a type may hold at most"),
        (0x34, 2, "`inner` does not fit in its struct of 4 bytes"),
    ] {
        let opened = Opened::new(&record_of_array(c_type, length), false).unwrap();
        let message = opened.info.type_named("Loop").unwrap_err().to_string();
        assert!(message.starts_with("game.dbg, byte 0x") && message.contains(cause), "{message}");
        assert_eq!(opened.named("Vec").size(), 4);
    }
}

#[test]
fn two_structs_of_one_name_are_not_taken_for_each_other() {
    let other =
        [define(0, [10, 8], 1, &[], "", "Toy"), define(0, [8, 2], 0, &[], "", "c"), end("Toy", 1)];
    let opened = Opened::new(&[file(), other.concat()].concat(), false).unwrap();
    let message = opened.info.type_named("Toy").unwrap_err().to_string();
    assert!(message.contains("several definitions that differ, of 24 and 1 bytes"), "{message}");
    assert_eq!(opened.member("toys", 4, 4), "toys[0].mood");
}
