//! Text as people save it gives the same result as clean text.

use sameframe_formats::{PadScript, Radix, Symbols, text};

use crate::fixtures::gzip;
use crate::{assert_refused, input, symbols, traces};

fn as_saved(clean: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{FEFF}{clean}");
    let padded = |line| format!("{line}  \n\n");
    vec![
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end_matches('\x1A').lines().map(padded).collect::<String>().into(),
        [b"Caf\xE9 zone, second try\n\n", clean.as_bytes()].concat(),
        gzip(clean.as_bytes()),
    ]
}

#[test]
fn a_trace_reads_the_same() {
    let clean = traces::CSV;
    let read =
        |file: Vec<u8>| traces::cells(file, &["tick", "x", "speed"], Radix::Decimal).unwrap();
    let from_spreadsheets = [
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        clean.to_uppercase(),
        clean.replace('\n', ",,\n,,,,,\n"),
        format!("sep=;\nRun 3;;;\n{}", clean.replace(',', ";")),
        clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
    ];
    for file in as_saved(clean).into_iter().chain(from_spreadsheets.map(String::into_bytes)) {
        assert_eq!(read(file), read(clean.into()));
    }
}

#[test]
fn a_pad_script_reads_the_same() {
    let clean = input::SCRIPT;
    let read = |file: Vec<u8>| PadScript::from_bytes("x", file).unwrap().to_string();
    let typed = [
        clean.to_uppercase(),
        clean.replace(' ', "\t"),
        clean.replace(' ', ";"),
        clean.replace("t c", "t+c"),
    ];
    for file in as_saved(clean).into_iter().chain(typed.map(String::into_bytes)) {
        assert_eq!(read(file), read(clean.into()));
    }
}

#[test]
fn a_symbol_file_reads_the_same() {
    use symbols::*;
    let read =
        |file: Vec<u8>| Symbols::from_bytes("x", file).unwrap().iter().cloned().collect::<Vec<_>>();
    for clean in [SPLAT, GNU_MAP, PSYQ_MAP, AS_LISTING, ASM68K_LISTING, GHIDRA, NM, NOCASH] {
        for file in as_saved(clean) {
            assert_eq!(read(file), read(clean.into()));
        }
    }
}

#[test]
fn a_file_past_its_limit_is_refused_packed_or_not() {
    assert_eq!(text::decode(gzip(&[b'a'; 1000]), 1000).unwrap().len(), 1000);
    assert_refused(text::decode(gzip(&[b'a'; 1001]), 1000), &["limit of 1000 bytes"]);
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(2 << 20).unwrap();
    assert_refused(text::read(file.path(), 1 << 20), &["limit of 1 MiB"]);
    #[cfg(unix)]
    assert_refused(text::read("/dev/zero".as_ref(), 1 << 20), &["/dev/zero", "a device"]);
}

/// The bytes are those of Python's `shift_jis` and `cp1252` codecs.
#[test]
fn legacy_and_mixed_encodings_give_the_text_that_was_typed() {
    let decode = |bytes: &[u8]| text::decode(bytes.into(), 1000).unwrap();
    assert_eq!(
        decode(b"x = 1 // \x83\x76\x83\x8C\x83\x43\x83\x84\x81\x5B\x82\xCC\x88\xCA\x92\x75\n"),
        "x = 1 // プレイヤーの位置\n"
    );
    assert_eq!(decode(b"game = 'caf\xE9.bin'\n"), "game = 'café.bin'\n");
    assert_eq!(decode(b"game = '\xC3\xA9.bin'\n# caf\xE9\n"), "game = 'é.bin'\n# café\n");
}
