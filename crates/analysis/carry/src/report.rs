//! What `carry` prints.

pub mod json;

use std::fmt::Write;

use self::json::{AnswerJson, FunctionJson, hex};
use crate::{Answer, CarriedSymbol, Carry, Change, Kind, Offsets, Row, Status};

/// How many symbols of each status are listed without `--all`.
const MAX_LISTED: usize = 12;
/// The widest that a name or an instruction pushes the next column.
const MAX_COLUMN_WIDTH: usize = 48;

pub fn show_function(carry: &Carry, name: &str, at: u32) -> (FunctionJson, String) {
    let rows = carry.side_by_side(at).unwrap_or_default();
    (
        FunctionJson::of(name, &rows),
        format!("{}{}", line(name, 0, at, &carry.address(at)), rows_text(&rows)),
    )
}

pub fn offsets_text(name: &str, offsets: &Offsets) -> String {
    let text = offsets.used.iter().fold(format!("offsets of {name}"), |text, own| {
        let new = own.new.map_or("?".into(), hex);
        text + &format!(
            "\n{:9} {:>6} -> {new:6} {} bytes  {}",
            own.status,
            hex(own.old),
            own.width,
            own.evidence
        )
    });
    offsets.strides.iter().fold(text, |text, own| {
        let new = own.new.map_or("?".into(), hex);
        text + &format!(
            "\n{:9} {:>6} -> {new:6} between the items of an array",
            "stride",
            hex(own.old)
        )
    })
}

pub fn carry_place(
    carry: &Carry,
    name: &str,
    start: u32,
    end: Option<u32>,
) -> (AnswerJson, String) {
    let Some(end) = end else {
        let answer = carry.address(start);
        return (AnswerJson::of(name, start, &answer), line(name, 0, start, &answer));
    };
    let answer = carry.range(start..end);
    let new = answer.new.zip(answer.size).map(|(start, size)| (start, start.wrapping_add(size)));
    let json = AnswerJson::of(name, start, &answer).with_ends(end, new.map(|(_, end)| end));
    let new = new.map_or("?".into(), |(start, end)| format!("{start:#x}..{end:#x}"));
    (
        json,
        format!("{:9} {name}  {start:#x}..{end:#x} -> {new}  {}", answer.status, answer.evidence),
    )
}

fn line(name: &str, width: usize, old: u32, answer: &Answer) -> String {
    let mut text = format!("{:9} {name:width$}  {old:#x}", answer.status);
    if let Some(new) = answer.new {
        _ = write!(text, " -> {new:#x}");
    }
    _ = write!(text, "  {}", answer.evidence);
    if !answer.candidates.is_empty() {
        _ = write!(
            text,
            " ({})",
            answer.candidates.iter().copied().map(hex).collect::<Vec<_>>().join(", ")
        );
    }
    text
}

pub fn symbols_text(symbols: &[CarriedSymbol], all: bool) -> String {
    let mut lines = Vec::new();
    for status in Status::ALL.into_iter().filter(|&status| all || status != Status::Same) {
        let mut matching: Vec<_> =
            symbols.iter().filter(|symbol| symbol.answer.status == status).collect();
        matching.sort_by_key(|symbol| (symbol.kind == Kind::Data, symbol.old.address));
        let unlisted =
            matching.split_off(if all { matching.len() } else { matching.len().min(MAX_LISTED) });
        let width = matching
            .iter()
            .map(|symbol| symbol.old.name.len())
            .max()
            .unwrap_or(0)
            .min(MAX_COLUMN_WIDTH);
        lines.extend(
            matching
                .iter()
                .map(|symbol| line(&symbol.old.name, width, symbol.old.address, &symbol.answer)),
        );
        if !unlisted.is_empty() {
            lines.push(format!("{status:9} ... and {} more, which --all lists", unlisted.len()));
        }
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines
        .push(Status::ALL.iter().fold(" ".repeat(9), |text, status| format!("{text} {status:>9}")));
    for (title, kind) in [("functions", Kind::Function), ("data", Kind::Data)] {
        let count = |status| {
            symbols
                .iter()
                .filter(|symbol| symbol.kind == kind && symbol.answer.status == status)
                .count()
        };
        lines.push(
            Status::ALL
                .into_iter()
                .fold(format!("{title:9}"), |text, status| format!("{text} {:>9}", count(status))),
        );
    }
    lines.join("\n")
}

fn change_mark(row: &Row) -> char {
    match row.change {
        Change::Same => ' ',
        Change::Edited => '~',
        Change::Removed => '-',
        Change::Added => '+',
    }
}

fn rows_text(rows: &[Row]) -> String {
    let cell = |cell: &Option<(u32, String)>| {
        cell.as_ref().map_or(String::new(), |(at, text)| format!("{at:8x}  {text}"))
    };
    let width =
        rows.iter().map(|row| cell(&row.old).len()).max().unwrap_or(0).min(MAX_COLUMN_WIDTH + 10);
    rows.iter().fold(String::new(), |text, row| {
        text + format!("\n{:width$} {} {}", cell(&row.old), change_mark(row), cell(&row.new))
            .trim_end()
    })
}
