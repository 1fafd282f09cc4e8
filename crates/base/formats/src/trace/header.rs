//! Finding a CSV file's header and delimiter, below any title that a person has put above it.

use std::cmp::Reverse;

use crate::{Error, Result};

const DELIMITERS: [Delimiter; 6] = [
    Delimiter::Byte(b','),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b'|'),
    Delimiter::Byte(b' '),
    Delimiter::Padding,
];
pub(super) const LINES_SEARCHED: usize = 50;

#[derive(Debug, Clone)]
pub(super) struct Header {
    pub line: usize,
    /// The offset of the next line.
    pub end: usize,
    pub delimiter: Delimiter,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Delimiter {
    Byte(u8),
    /// Any number of spaces, as `printf("%8d")` leaves. No cell can then be empty.
    Padding,
}

impl Delimiter {
    fn byte(self) -> u8 {
        match self {
            Self::Byte(byte) => byte,
            Self::Padding => b' ',
        }
    }

    /// Whether a row of `width` cells leaves no doubt about which column each is in.
    pub fn allows_width(self, width: usize, names: &[String]) -> bool {
        let lacks_events =
            || width + 1 == names.len() && names[width].eq_ignore_ascii_case("events");
        width == names.len() || self == Self::Padding && lacks_events()
    }
}

/// The rows of a text.
pub(super) struct Rows<'a> {
    reader: csv::Reader<&'a [u8]>,
    delimiter: Delimiter,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter.byte())
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self { reader, delimiter }
    }

    /// False at the end.
    pub fn read(&mut self, record: &mut csv::StringRecord) -> Result<bool> {
        let has_more = self.reader.read_record(record).map_err(|e| Error::new(e.to_string()))?;
        if self.delimiter == Delimiter::Padding {
            let position = record.position().cloned();
            *record = record.iter().filter(|cell| !cell.is_empty()).collect();
            record.set_position(position);
        }
        Ok(has_more)
    }
}

fn cells(line: &str, delimiter: Delimiter) -> Vec<String> {
    let mut record = csv::StringRecord::new();
    _ = Rows::new(line, delimiter).read(&mut record);
    record.iter().map(|cell| cell.trim().trim_matches('"').to_owned()).collect()
}

fn looks_numeric(cell: &str) -> bool {
    let digits = cell.trim_start_matches(['-', '+', '$', '.']);
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_hexdigit() || "xX.,+-".contains(c))
}

/// `FE8B` may be a value, but is not ruled out as a name: `d6` is a good one.
fn may_be_value(cell: &str) -> bool {
    looks_numeric(cell) || (cell.len() > 1 && cell.bytes().all(|b| b.is_ascii_hexdigit()))
}

/// The header is a line with no numbers. Of several, it is the one with `tick`, else the widest above numbers.
pub(super) fn find(text: &str) -> Result<(Vec<String>, Header)> {
    let ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end, line))
    });
    let says_something = |line: &str| {
        !line.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c)).is_empty()
    };
    let lines =
        (1..).zip(ends).filter(|(_, (_, line))| says_something(line) && !line.starts_with('#'));
    let lines: Vec<(usize, (usize, &str))> = lines.take(LINES_SEARCHED).collect();

    let candidates = lines.iter().enumerate().flat_map(|(index, &(line, (end, content)))| {
        let next = lines.get(index + 1).map_or("", |(_, (_, next))| next);
        DELIMITERS.into_iter().enumerate().filter_map(move |(preference, delimiter)| {
            let (names, values) = (cells(content, delimiter), cells(next, delimiter));
            let is_whole = |name: &String| !name.contains([',', ';', '\t']) && name != "|";
            let width = names.iter().filter(|name| !name.is_empty()).count();
            let fits = delimiter.allows_width(values.len(), &names);
            let is_spaced = delimiter.byte() == b' ';
            let has_padding = names.iter().rev().skip(1).any(String::is_empty);
            let starts_with_number = names
                .first()
                .is_some_and(|name| name.split([',', ';', '\t', ' ']).any(looks_numeric));
            if names.iter().any(|name| looks_numeric(name))
                || (names.len() == 1 && starts_with_number)
                || (is_spaced && (!fits || has_padding))
            {
                return None;
            }
            let has_tick = names.iter().any(|name| name.eq_ignore_ascii_case("tick")) && !is_spaced;
            let above_numbers =
                values.iter().any(|value| may_be_value(value)) && (fits || width > 1);
            let score = (
                has_tick,
                names.iter().all(is_whole),
                above_numbers,
                width,
                Reverse((line, preference)),
            );
            Some((score, names, Header { line, end, delimiter }))
        })
    });
    let first_is_data = lines.first().is_some_and(|(_, (_, line))| {
        line.split([',', ';', '\t']).all(|cell| looks_numeric(cell.trim()))
    });
    match candidates.max_by_key(|(score, ..)| *score).filter(|_| !first_is_data) {
        Some((_, mut names, header)) => {
            // Undoes the writer's guard against formulas.
            names
                .iter_mut()
                .filter(|name| name.starts_with('\''))
                .for_each(|name| *name = name[1..].to_owned());
            Ok((names, header))
        }
        None if lines.is_empty() => Err(Error::new("the trace is empty")),
        None => Err(Error::new("the trace has no header")
            .with_hint("its first line should name the columns, as in `tick,x,y`")),
    }
}
