//! `sameframe carry`.

pub mod json;

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use sameframe::{Error, Result};
use sameframe_carry::{Answer, CarriedSymbol, Carry, Change, Kind, Row, Status};
use sameframe_formats::{Content, Game, SymbolKind, Symbols, declare_outputs, write_atomically};

use self::json::{AnswerJson, CarryJson, FunctionJson, hex};
use crate::output::{Exit, Output};
use crate::target::number;

/// How many symbols of each status are listed without `--all`.
const MAX_LISTED: usize = 12;
/// The widest that a name or an instruction pushes the next column.
const MAX_COLUMN_WIDTH: usize = 48;

/// Find one version's functions and data in another that has no symbols
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe carry us.elf jp.elf --out jp.sym\n  \
                        sameframe carry s3.bin sk.bin --symbols s3.lst --show Obj_Monitor")]
pub struct Args {
    /// The version whose symbols are known
    old: PathBuf,
    /// The version to find them in
    new: PathBuf,
    /// OLD's symbols, in any known format. An ELF's own are used too
    #[arg(long, value_name = "FILE")]
    symbols: Vec<PathBuf>,
    /// Write the symbols that were found, in splat's format
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Carry an address, such as Update+0x40, or a range inside one function, START..END
    #[arg(long, value_name = "WHERE")]
    at: Vec<String>,
    /// Print a function beside its new version
    #[arg(long, value_name = "FUNCTION")]
    show: Vec<String>,
    /// List every symbol
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_outputs(&args.out)?;
    let (old, new) = (Game::open(&args.old)?, Game::open(&args.new)?);
    let symbols = old_symbols(&old, &args.symbols, output)?;
    let has_symbols = symbols.iter().any(|symbol| symbol.kind != SymbolKind::Constant);
    if !has_symbols && args.at.is_empty() && args.show.is_empty() {
        return Err(Error::bad_input(format!(
            "{} has no symbols to carry; give them with --symbols",
            args.old.display()
        )));
    }
    let places = args.at.iter().map(|text| place(&symbols, text)).collect::<Result<Vec<_>>>()?;
    let shown = args.show.iter().map(|text| address(&symbols, text)).collect::<Result<Vec<_>>>()?;

    let carry = sameframe_scenario::carry_between(&old, &symbols, &new)?;
    let carried = carry.symbols();
    let mut object = CarryJson::of(&carried);
    let mut sections = Vec::new();
    if args.all || places.is_empty() && shown.is_empty() {
        sections.push(symbols_text(&carried, args.all));
    }
    for (name, (start, end)) in args.at.iter().zip(places) {
        let (json, text) = carry_place(&carry, name, start, end);
        object.addresses.push(json);
        sections.push(text);
    }
    for (name, at) in args.show.iter().zip(shown) {
        let answer = carry.address(at);
        let rows = carry.side_by_side(at).unwrap_or_default();
        object.functions.push(FunctionJson::of(name, &rows));
        sections.push(format!("{}{}", line(name, 0, at, &answer), rows_text(&rows)));
    }
    if let Some(out) = &args.out {
        write_splat(&carry, out)?;
    }
    output.result(&object, sections.join("\n"));
    Ok(Exit::Done)
}

fn old_symbols(game: &Game, files: &[PathBuf], output: &Output) -> Result<Symbols> {
    let mut symbols = match &game.content {
        Content::Elf(elf) => Symbols::from_bytes(game.path(), elf.bytes.to_vec())?,
        _ => Symbols::default(),
    };
    for file in files {
        symbols.merge(Symbols::open(file)?);
    }
    output.warn(symbols.warnings());
    // Several files may name the same thing.
    let mut seen = HashSet::new();
    Ok(symbols
        .iter()
        .filter(|&symbol| seen.insert((&symbol.name, symbol.address)))
        .cloned()
        .collect())
}

pub fn write_splat(carry: &Carry, path: &Path) -> Result<()> {
    Ok(write_atomically(path, carry.new_symbols().to_splat())?)
}

/// A number, a symbol, or a symbol plus or minus a number.
fn address(symbols: &Symbols, text: &str) -> Result<u32> {
    let text = text.trim();
    let unknown = match (symbols.lookup(text), number(text)) {
        (Ok(symbol), _) => return Ok(symbol.address),
        (_, Ok(value)) => {
            return u32::try_from(value)
                .map_err(|_| Error::bad_input(format!("`{text}` is not an address")));
        }
        (Err(error), _) => error,
    };
    let (name, offset) = text.split_at(text.rfind(['+', '-']).ok_or(unknown)?);
    let offset = number(&format!("0{offset}")).map_err(Error::bad_input)?;
    Ok(symbols.lookup(name.trim())?.address.wrapping_add(offset as u32))
}

/// An address, and the end if it is a range.
fn place(symbols: &Symbols, text: &str) -> Result<(u32, Option<u32>)> {
    let Some((start, end)) = text.split_once("..") else {
        return Ok((address(symbols, text)?, None));
    };
    let (start, end) = (address(symbols, start)?, address(symbols, end)?);
    if start >= end {
        return Err(Error::bad_input(format!("the range `{text}` does not end after it starts")));
    }
    Ok((start, Some(end)))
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
