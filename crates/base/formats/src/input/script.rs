//! Pad scripts: on each line a count of ticks, then the buttons held, with `|` before the second pad.

use std::fmt;

use sameframe_machine::{Button, Pad, Pads};

use super::PadScript;
use crate::error::quoted;
use crate::{Error, Result, text};
use sameframe_types::nearest_name;

pub(super) fn parse(text: &str) -> Result<PadScript> {
    let mut script = PadScript::default();
    let mut title = None;
    for (number, line) in text::numbered_lines(text) {
        let line = line.split('#').next().unwrap_or_default().trim_matches(is_separator);
        if line.is_empty() {
            continue;
        }
        match parse_run(line) {
            Ok((ticks, pads)) => script.push(ticks, pads),
            Err(error) if script.runs.is_empty() && is_title(line) => {
                title.get_or_insert((number, line, error));
            }
            Err(error) => return Err(error.at_line(number)),
        }
    }
    match title {
        Some((number, _, error)) if script.runs.is_empty() => return Err(error.at_line(number)),
        Some((number, line, _)) => {
            script.warnings.push(format!("line {number}, {}, was taken as a title", quoted(line)))
        }
        None if script.runs.is_empty() => {
            script.warnings.push("the script is empty, so nothing is pressed".into())
        }
        None => {}
    }
    Ok(script)
}

/// Spreadsheets put commas, semicolons and quotes between the words, and people write `right+cross`.
fn is_separator(c: char) -> bool {
    c.is_whitespace() || matches!(c, ',' | ';' | '+' | '"')
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|word| !word.is_empty())
}

/// A mistyped run must never pass for a title, so a title starts with a letter and holds mostly other words.
fn is_title(line: &str) -> bool {
    let is_input =
        |word: &str| word == "-" || word.contains('=') || Button::from_name(word).is_some();
    let others =
        words(line).filter(|word| !is_input(word) && word.starts_with(char::is_alphabetic)).count();
    line.starts_with(char::is_alphabetic) && (others > 1 || !words(line).any(is_input))
}

fn parse_run(line: &str) -> Result<(u64, Pads)> {
    let (count, held) =
        line.split_at(line.find(|c| is_separator(c) || c == '|').unwrap_or(line.len()));
    let ticks = count.parse::<u32>().map_err(|_| {
        Error::new(format!("{} is not a count of ticks", quoted(count)))
            .with_hint("a line looks like `30 right cross`")
    })?;
    let mut pads = Pads::default();
    for (port, held) in held.split('|').enumerate() {
        let pad = pads
            .get_mut(port)
            .ok_or_else(|| Error::new("there are only two pads, so only one `|`"))?;
        words(held).try_for_each(|word| hold(pad, word))?;
    }
    Ok((ticks.into(), pads))
}

fn hold(pad: &mut Pad, word: &str) -> Result<()> {
    if let Some((name, value)) = word.split_once('=') {
        let axis = Pad::STICK_NAMES.iter().position(|stick| stick.eq_ignore_ascii_case(name));
        let axis = axis.ok_or_else(|| {
            Error::new(format!("unknown stick {}", quoted(name)))
                .with_hint("the sticks are lx, ly, rx and ry")
        })?;
        let position = text::strip_prefix_any_case(value, "0x")
            .map_or_else(|| value.parse(), |hex| u8::from_str_radix(hex, 16));
        pad.sticks[axis] = position.map_err(|_| {
            Error::new(format!("{} is not a stick's position", quoted(value)))
                .with_hint("it goes from 0 to 255, and rests at 128")
        })?;
    } else if !matches!(word, "-" | "–" | "—") {
        pad.buttons.insert(Button::from_name(word).ok_or_else(|| unknown_button(word))?);
    }
    Ok(())
}

fn unknown_button(word: &str) -> Error {
    let names = || Button::ALL.iter().map(|button| button.name());
    let hint = match nearest_name(word, names()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("the buttons are {}", names().collect::<Vec<_>>().join(", ")),
    };
    Error::new(format!("unknown button {}", quoted(word))).with_hint(hint)
}

pub(super) fn write_run(f: &mut fmt::Formatter<'_>, ticks: u64, pads: &Pads) -> fmt::Result {
    write!(f, "{ticks}")?;
    write_pad(f, &pads[0])?;
    if pads[1] != Pad::default() {
        f.write_str(" |")?;
        write_pad(f, &pads[1])?;
    }
    writeln!(f)
}

fn write_pad(f: &mut fmt::Formatter<'_>, pad: &Pad) -> fmt::Result {
    if *pad == Pad::default() {
        return f.write_str(" -");
    }
    pad.buttons.iter().try_for_each(|button| write!(f, " {}", button.name()))?;
    let mut moved =
        Pad::STICK_NAMES.iter().zip(pad.sticks).filter(|&(_, position)| position != Pad::CENTRE);
    moved.try_for_each(|(name, position)| write!(f, " {name}={position}"))
}
