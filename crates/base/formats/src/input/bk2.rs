//! BizHawk's movies: a zip file whose `Input Log.txt` has a row for each frame, in the columns of its `LogKey`.

use std::collections::BTreeMap;

use sameframe_machine::{Button, Pads};

use super::{Movie, MoviePad, PadScript, bk2_settings, starts_from};
use crate::error::quoted;
use crate::packed::Zip;
use crate::{Console, Error, Result, limits, text};

const SETTINGS: &str = "SyncSettings.json";
const MAX_COLUMNS: usize = 1000;

enum Column {
    Button(usize, Button),
    Stick(usize, usize),
    /// Whether pressing it opens the lid, or closes it.
    Lid(bool),
    /// Which disc is chosen, with the number that the first has.
    Disc(i32),
    /// Reset or a third pad: nothing that a pad script can say.
    Other,
}

pub(super) fn read(bytes: &[u8]) -> Result<PadScript> {
    let mut zip = Zip::new(bytes)?;
    let has_settings = zip.find(SETTINGS).is_some();
    let mut text_of = |name: &str| {
        let entry = zip.find(name).ok_or_else(|| {
            Error::new(format!("this zip file has no `{name}`, so it is not a .bk2 movie"))
        })?;
        text::decode(zip.read(&entry, limits::INPUT_BYTES)?, limits::INPUT_BYTES)
    };
    let mut movie = read_header(&text_of("Header.txt")?)?;
    let log = text_of("Input Log.txt")?;
    let key = log.lines().find_map(|line| line.strip_prefix("LogKey:"));
    let key = key.ok_or_else(|| {
        Error::new("the movie's input log has no LogKey line")
            .with_hint("save it again from BizHawk")
    })?;
    let names: Vec<&str> =
        key.split(['#', '|']).filter(|name| !name.is_empty()).take(MAX_COLUMNS).collect();
    let columns: Vec<Column> =
        names.iter().map(|name| column(name, movie.console).unwrap_or(Column::Other)).collect();
    for column in &columns {
        if let Column::Button(port, Button::Z) = column {
            movie.six_buttons[*port] = true;
        }
    }

    let mut warnings = Vec::new();
    if movie.console == Some(Console::PlayStation) {
        movie.pads = [0, 1].map(|port| Some(pad_of_columns(&columns, port)));
        if has_settings {
            warnings = bk2_settings::apply(&text_of(SETTINGS)?, &mut movie);
        }
    }

    let mut script = PadScript { warnings, ..PadScript::of_movie(movie) };
    let mut rows =
        Rows { columns, wide_sticks: false, is_lid_open: false, ignored: BTreeMap::new() };
    for (number, row) in text::numbered_lines(&log).filter(|(_, line)| line.starts_with('|')) {
        let pads = rows.read(row, script.ticks() + 1).ok_or_else(|| {
            Error::new(format!("the row {} does not fit the LogKey", quoted(row)))
                .at(format!("Input Log.txt, line {number}"))
        })?;
        script.push(1, pads);
    }
    for (index, frame) in rows.ignored {
        script.warnings.push(format!(
            "the movie presses {} on frame {frame}, which is not played",
            quoted(names[index])
        ));
    }
    Ok(script)
}

/// A movie has columns for just what was plugged in.
fn pad_of_columns(columns: &[Column], port: usize) -> MoviePad {
    if columns.iter().any(|column| matches!(*column, Column::Stick(own, _) if own == port)) {
        MoviePad::DualShock
    } else if columns.iter().any(|column| matches!(*column, Column::Button(own, _) if own == port))
    {
        MoviePad::Digital
    } else {
        MoviePad::Absent
    }
}

fn read_header(header: &str) -> Result<Movie> {
    let value = |key: &str| {
        let mut pairs = header.lines().filter_map(|line| line.trim().split_once(' '));
        pairs.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    };
    let is_set =
        |key| value(key).is_some_and(|value| value.eq_ignore_ascii_case("true") || value == "1");
    if is_set("StartsFromSavestate") {
        return Err(starts_from("a save state"));
    }
    if is_set("StartsFromSaveRam") {
        return Err(starts_from("saved RAM"));
    }
    let console = match value("Platform").map(str::to_ascii_uppercase).as_deref() {
        Some("GEN") => Some(Console::MegaDrive),
        Some("PSX") => Some(Console::PlayStation),
        _ => None,
    };
    // The key is `SHA1` whatever the hash is.
    let hash = value("SHA1").or_else(|| value("MD5")).and_then(|hash| hash.rsplit(':').next());
    let rom_hash = hash
        .filter(|hash| hash.len() <= 64 && hash.bytes().all(|b| b.is_ascii_hexdigit()))
        .map(str::to_ascii_lowercase);
    let game_name = value("GameName")
        .unwrap_or_default()
        .chars()
        .filter(|c| !c.is_control())
        .take(200)
        .collect();
    Ok(Movie { game_name, rom_hash, pal: is_set("PAL"), ..Movie::new("bk2", console) })
}

/// The names are those of BizHawk's Genesis Plus GX, Octoshock and Nymashock cores.
fn column(name: &str, console: Option<Console>) -> Option<Column> {
    let (port, name) = match name.split_once(' ') {
        Some(("P1", name)) => (0, name),
        Some(("P2", name)) => (1, name),
        _ => (0, name),
    };
    let name = name.to_lowercase();
    let button = match name.trim_start_matches("d-pad ") {
        "lstick x" | "left stick left / right" => return Some(Column::Stick(port, 0)),
        "lstick y" | "left stick up / down" => return Some(Column::Stick(port, 1)),
        "rstick x" | "right stick left / right" => return Some(Column::Stick(port, 2)),
        "rstick y" | "right stick up / down" => return Some(Column::Stick(port, 3)),
        "x" | "×" | "✕" if console == Some(Console::PlayStation) => Button::Cross,
        "mode" if console == Some(Console::PlayStation) => Button::Analog,
        "open" | "open tray" => return Some(Column::Lid(true)),
        "close" | "close tray" => return Some(Column::Lid(false)),
        "disc select" => return Some(Column::Disc(1)),
        "disk index" => return Some(Column::Disc(0)),
        "△" => Button::Triangle,
        "□" => Button::Square,
        "○" => Button::Circle,
        "left stick, button" | "left stick button" => Button::L3,
        "right stick, button" | "right stick button" => Button::R3,
        name => Button::from_name(name)?,
    };
    Some(Column::Button(port, button))
}

struct Rows {
    columns: Vec<Column>,
    /// Some cores log sticks in 16 bits. That shows on the first frame, where they rest near 32768.
    wide_sticks: bool,
    is_lid_open: bool,
    /// For each column that is not played, the first frame after power-on that presses it.
    ignored: BTreeMap<usize, u64>,
}

impl Rows {
    fn read(&mut self, mut row: &str, frame: u64) -> Option<Pads> {
        let mut pads = Pads::default();
        let (was_lid_open, mut disc) = (self.is_lid_open, None);
        for (index, column) in self.columns.iter().enumerate() {
            row = row.trim_start_matches('|');
            // An axis is a padded number and a comma; a button is one character.
            let axis = row
                .split_once(',')
                .and_then(|(number, rest)| Some((number.trim_start().parse::<i32>().ok()?, rest)));
            if let Some((position, rest)) = axis {
                if let Column::Stick(port, stick) = *column {
                    self.wide_sticks |= frame == 1 && position > 255;
                    pads[port].sticks[stick] =
                        (position >> if self.wide_sticks { 8 } else { 0 }).clamp(0, 255) as u8;
                } else if let Column::Disc(first) = *column {
                    disc = usize::try_from(position.saturating_sub(first)).ok();
                }
                row = rest;
                continue;
            }
            let mut marks = row.chars();
            match (marks.next()?, column) {
                ('.' | ' ', _) => {}
                (_, Column::Button(port, button)) => pads[*port].buttons.insert(*button),
                (_, Column::Lid(opens)) => self.is_lid_open = *opens,
                _ if frame > 1 => drop(self.ignored.entry(index).or_insert(frame)),
                _ => {}
            }
            row = marks.as_str();
        }
        // The row that closes the lid may be the first to name the new disc.
        if self.is_lid_open || was_lid_open {
            let button = disc.and_then(|disc| Button::DISCS.get(disc));
            pads[0].buttons.insert(*button.unwrap_or(&Button::Disc1));
        }
        row.trim_end().trim_matches('|').is_empty().then_some(pads)
    }
}
