//! Text as people save it: gzipped or not, in UTF-8, UTF-16 or a legacy encoding, with any line ending.

use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::{Error, Result, packed, read_bytes};

/// Guessing an encoding is slow, and this much text is plenty.
const MAX_GUESSED_BYTES: usize = 1 << 16;

/// Reads a text file of at most `limit` bytes. Lines end in `\n`, and no byte-order mark is left.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    decode(read_bytes(path, limit)?, limit).map_err(|e| e.in_file(path))
}

/// As [`read`], for bytes that are already in memory.
pub fn decode(bytes: Vec<u8>, limit: u64) -> Result<String> {
    let bytes = packed::gunzip(bytes, limit)?;
    let mut text = match bytes.as_slice() {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => {
            return Err(Error::new("this text is in UTF-32").with_hint("save it as UTF-8"));
        }
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0xFF, 0, ..] => utf16(&bytes, UTF_16LE)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0xFF, ..] => utf16(&bytes, UTF_16BE)?,
        _ => String::from_utf8(bytes).unwrap_or_else(|error| legacy(error.as_bytes())),
    };
    // DOS tools end a file with Ctrl-Z, and disc images pad one with zeros.
    text.truncate(text.trim_end_matches(['\x1A', '\0']).len());
    if let Some(zero) = text.find('\0') {
        let line = 1 + text[..zero].matches('\n').count();
        return Err(not_text().with_hint(format!(
            "line {line} has a zero byte; check that it is the file you meant"
        )));
    }
    // Marks are also found in the middle of files that were joined with `cat`.
    if text.contains('\u{FEFF}') {
        text = text.replace('\u{FEFF}', "");
    }
    if text.contains('\r') {
        text = unix_line_endings(text);
    }
    Ok(text)
}

fn not_text() -> Error {
    Error::new("this is binary data, not text").with_hint("check that it is the file you meant")
}

fn utf16(bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let whole_units = &bytes[..bytes.len() & !1];
    let text = encoding.decode_without_bom_handling_and_without_replacement(whole_units);
    text.map(String::from).ok_or_else(not_text)
}

/// Lines that are valid UTF-8 stay so, since one file may have been through two editors.
fn legacy(bytes: &[u8]) -> String {
    // This is about to be refused, and every game is tried as a scenario first.
    let has_inner_zero = |pair: &[u8]| pair[0] == 0 && !matches!(pair[1], 0 | 0x1A);
    if let Some(zero) = bytes.windows(2).position(has_inner_zero) {
        return String::from_utf8_lossy(&bytes[..zero + 2]).into();
    }
    let lines = || bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let others = lines().filter(|line| str::from_utf8(line).is_err());
    let sample: Vec<u8> = others.flatten().copied().take(MAX_GUESSED_BYTES).collect();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample, sample.len() < MAX_GUESSED_BYTES);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    let decode = |line| match str::from_utf8(line) {
        Ok(text) => text.into(),
        Err(_) => encoding.decode_without_bom_handling(line).0,
    };
    lines().map(decode).collect()
}

/// Works in place, since a trace may be hundreds of megabytes.
fn unix_line_endings(text: String) -> String {
    let mut bytes = text.into_bytes();
    let mut after_return = false;
    bytes.retain_mut(|byte| {
        let keep = !(after_return && *byte == b'\n');
        after_return = *byte == b'\r';
        if after_return {
            *byte = b'\n';
        }
        keep
    });
    String::from_utf8(bytes).expect("only ASCII bytes were changed")
}

/// The lines of `text`, numbered from 1.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines())
}

/// A fixed-width field of a binary header, without its padding.
pub(crate) fn from_padded(bytes: &[u8]) -> String {
    let printable = |&b: &u8| if b.is_ascii_graphic() { char::from(b) } else { ' ' };
    let text: String = bytes.iter().take_while(|&&b| b != 0).map(printable).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` without `prefix`, in whatever letter case.
pub(crate) fn strip_prefix_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
