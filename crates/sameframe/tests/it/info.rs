//! `info`, on our samples, whose sources give the expected values.

use sameframe_samples::tube;

use crate::program::Scratch;

#[test]
fn each_file_is_told_by_its_content() {
    let files: [(&str, &[u8]); 5] = [
        ("mega-drive-rom", tube::CARTRIDGE),
        ("scenario", tube::SCENARIO.as_bytes()),
        ("symbols", tube::SYMBOLS.as_bytes()),
        ("pad-script", tube::PAD_SCRIPT.as_bytes()),
        ("trace", b"tick,x\n1,5\n"),
    ];
    for (kind, bytes) in files {
        assert_eq!(
            Scratch::with(&[("file.iso", bytes)]).run(&["info", "file.iso", "--json"]).json(0)["kind"],
            kind
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_gets_its_own_readers_complaint() {
    let scratch =
        Scratch::with(&[("a.pad", b"1 -\n2 rihgt\n"), ("notes.txt", b"Dear reader,\nhello.\n")]);
    scratch.run(&["info", "a.pad"]).expect(2, &["a.pad, line 2", "did you mean `right`?"]);
    scratch.run(&["info", "notes.txt"]).expect(2, &["notes.txt", "this text is not"]);
    scratch.run(&["info", "absent.bin"]).expect(2, &["absent.bin: no such file"]);
}

#[test]
fn a_byte_swapped_cartridge_is_written_plain_but_never_over_itself() {
    let swapped: Vec<u8> = (0..tube::CARTRIDGE.len()).map(|n| tube::CARTRIDGE[n ^ 1]).collect();
    let scratch = Scratch::with(&[("a.bin", &swapped)]);
    scratch.run(&["info", "a.bin", "--out", "b.bin"]).expect(0, &["byte-swapped"]);
    assert!(std::fs::read(scratch.path("b.bin")).unwrap() == tube::CARTRIDGE);
    scratch.run(&["info", "a.bin", "--out", "a.bin"]).expect(2, &["is an input"]);
}

#[test]
fn a_discs_file_is_listed_and_extracted() {
    // ECMA-119: the volume descriptor in sector 16, whose root is sector 17, which lists a file in sector 18.
    let record = |name: &[u8], lba: u8, size: u8, flags: u8| {
        let mut record = [&[0; 33], name].concat();
        (record[0], record[2], record[10], record[25], record[32]) =
            (record.len() as u8, lba, size, flags, name.len() as u8);
        record
    };
    let mut iso = vec![0; 19 * 2048];
    let mut put = |offset: usize, bytes: &[u8]| iso[offset..][..bytes.len()].copy_from_slice(bytes);
    put(16 * 2048, b"\x01CD001");
    put(16 * 2048 + 156, &record(&[0], 17, 255, 2));
    put(17 * 2048, &record(b"PSX.EXE;1", 18, 5, 0));
    put(18 * 2048, b"hello");
    let scratch = Scratch::with(&[("a.iso", &iso)]);
    let listing = scratch.run(&["info", "a.iso", "--json"]).json(0);
    assert_eq!(listing["files"], serde_json::json!([{"path": "PSX.EXE", "lba": 18, "size": 5}]));
    scratch.run(&["info", "a.iso", "--extract", "psx.exe"]).expect(0, &["written"]);
    assert_eq!(scratch.read("PSX.EXE"), "hello");
    scratch.run(&["info", "a.iso", "--extract", "psx.exe"]).expect(2, &["is here already"]);
    scratch.run(&["info", "a.iso", "--extract", "psx.ex"]).expect(2, &["did you mean `PSX.EXE`?"]);
}

#[test]
fn a_cue_sheet_s_track_is_never_replaced_by_an_output() {
    let scratch = Scratch::with(&[]);
    let track = include_bytes!("../../../../samples/ps1-tests/overlays.iso");
    scratch.write("track.iso", track);
    scratch.write("g.cue", "FILE \"track.iso\" BINARY\nTRACK 01 MODE1/2048\nINDEX 01 00:00:00\n");
    scratch
        .run(&["info", "g.cue", "--extract", "SYSTEM.CNF", "--out", "track.iso"])
        .expect(2, &["track.iso", "is an input"]);
    scratch.run(&["info", "track.iso"]).expect(0, &["SYSTEM.CNF"]);
}
