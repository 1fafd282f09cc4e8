//! Cue sheets as they are found: any letter case, stray quotes, Windows paths and stale file names.
//!
//! Tracks are numbered in the order that they come, and indexes above 1 are ignored.

use std::path::Path;
use std::sync::Arc;

use super::sector::{self, SECTORS_PER_SECOND, Stored};
use super::store::Store;
use super::{HEAD_BYTES, Layout, TrackKind, TrackSource};
use crate::cursor::Cursor;
use crate::error::quoted;
use crate::{Error, Result, limits, text};

struct CueFile {
    line: usize,
    name: String,
    big_endian: bool,
    tracks: Vec<CueTrack>,
}

/// Times are in sectors.
struct CueTrack {
    line: usize,
    kind: TrackKind,
    stored: Stored,
    stride: u64,
    index0: Option<u64>,
    index1: Option<u64>,
    pregap: u64,
    postgap: u64,
}

pub(crate) fn is_cue(file: &[u8]) -> bool {
    let Ok(text) = text::decode(file[..file.len().min(HEAD_BYTES)].to_vec(), limits::CUE_BYTES)
    else {
        return false;
    };
    let has = |command| text.lines().any(|line| split_command(line).0 == command);
    has("FILE") && has("TRACK")
}

pub(super) fn open(path: &Path) -> Result<Layout> {
    let files = parse(&text::read(path, limits::CUE_BYTES)?)?;
    let folder = crate::file::folder_of(path);
    let neighbours = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut neighbours: Vec<String> =
        neighbours.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    neighbours.sort();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    lay_out(&files, |index| {
        let as_written = folder.join(files[index].name.replace('\\', "/"));
        if as_written.is_file() {
            return Store::open(&as_written).map(Arc::new);
        }
        let renamed = || {
            names_after_sheet(&stem, index, files.len())
                .find_map(|name| position(&neighbours, &name))
        };
        let found = position(&neighbours, &files[index].name)
            .or_else(renamed)
            .ok_or_else(|| missing(&files[index]))?;
        Store::open(&folder.join(&neighbours[found])).map(Arc::new)
    })
}

pub(super) fn in_memory(sheet: Vec<u8>, contents: Vec<(String, Vec<u8>)>) -> Result<Layout> {
    let files = parse(&text::decode(sheet, limits::CUE_BYTES)?)?;
    let (names, stores): (Vec<_>, Vec<_>) =
        contents.into_iter().map(|(name, bytes)| (name, Arc::new(Store::Memory(bytes)))).unzip();
    lay_out(&files, |index| {
        let only = (files.len() == 1 && names.len() == 1).then_some(0);
        let found =
            position(&names, &files[index].name).or(only).ok_or_else(|| missing(&files[index]))?;
        Ok(stores[found].clone())
    })
}

fn position(names: &[String], wanted: &str) -> Option<usize> {
    let wanted = wanted.rsplit(['/', '\\']).next()?.to_lowercase();
    names.iter().position(|name| name.to_lowercase() == wanted)
}

/// People rename a sheet and its tracks together, and forget the names inside the sheet.
fn names_after_sheet(stem: &str, index: usize, count: usize) -> impl Iterator<Item = String> {
    let number = index + 1;
    let endings = match count {
        1 => vec![".bin".into(), ".img".into(), ".iso".into()],
        _ => vec![format!(" (Track {number}).bin"), format!(" (Track {number:02}).bin")],
    };
    endings.into_iter().map(move |ending| format!("{stem}{ending}"))
}

fn missing(file: &CueFile) -> Error {
    Error::new(format!("the track file {} is not beside the cue sheet", quoted(&file.name)))
        .at_line(file.line)
        .with_hint("put it there, or correct the FILE line")
}

fn split_command(line: &str) -> (String, &str) {
    let (command, rest) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    (command.to_ascii_uppercase(), rest.trim())
}

fn parse(text: &str) -> Result<Vec<CueFile>> {
    let mut files = Vec::new();
    for (line, content) in text::numbered_lines(text) {
        let (command, rest) = split_command(content);
        apply(&mut files, line, &command, rest).map_err(|e| e.at_line(line))?;
    }
    Ok(files)
}

fn apply(files: &mut Vec<CueFile>, line: usize, command: &str, rest: &str) -> Result<()> {
    let mut words = rest.split_whitespace().map(|word| word.trim_matches('"'));
    match command {
        "FILE" => files.push(parse_file(line, rest)?),
        "TRACK" => {
            let file = files.last_mut().ok_or_else(|| Error::new("TRACK comes before any FILE"))?;
            file.tracks.push(parse_track(line, words.nth(1).unwrap_or(""))?);
        }
        "INDEX" | "PREGAP" | "POSTGAP" => {
            let track =
                files.last_mut().and_then(|file| file.tracks.last_mut()).ok_or_else(|| {
                    Error::new(format!("{command} comes before this file's first TRACK"))
                        .with_hint("a track cannot span two files")
                })?;
            let index = if command == "INDEX" {
                words.next().and_then(|word| word.parse::<u8>().ok())
            } else {
                None
            };
            let time = parse_time(words.next().unwrap_or(""))?;
            match (command, index) {
                ("PREGAP", _) => track.pregap = time,
                ("POSTGAP", _) => track.postgap = time,
                (_, Some(0)) => track.index0 = Some(time),
                (_, Some(1)) => track.index1 = Some(time),
                _ => {}
            }
        }
        _ => {}
    }
    Ok(())
}

fn parse_file(line: usize, rest: &str) -> Result<CueFile> {
    let (name, kind) = rest
        .rsplit_once(char::is_whitespace)
        .filter(|_| !rest.ends_with('"'))
        .unwrap_or((rest, ""));
    let kind = kind.to_ascii_uppercase();
    if matches!(kind.as_str(), "MP3" | "OGG" | "FLAC" | "AIFF") {
        return Err(Error::new(format!("{kind} tracks cannot be read"))
            .with_hint("convert them to WAVE or BINARY"));
    }
    let name = name.trim().trim_matches(['"', '\'', '“', '”']).to_owned();
    Ok(CueFile { line, name, big_endian: kind == "MOTOROLA", tracks: Vec::new() })
}

fn parse_track(line: usize, mode: &str) -> Result<CueTrack> {
    let (kind, stored, stride) = match mode.to_ascii_uppercase().as_str() {
        "AUDIO" => (TrackKind::Audio, Stored::Raw, 2352),
        "CDG" => (TrackKind::Audio, Stored::Raw, 2448),
        "MODE1/2352" => (TrackKind::Mode1, Stored::Raw, 2352),
        "MODE2/2352" | "CDI/2352" => (TrackKind::Mode2, Stored::Raw, 2352),
        "MODE2/2336" | "CDI/2336" => (TrackKind::Mode2, Stored::FromSubheader, 2336),
        "MODE1/2048" | "MODE2/2048" => (TrackKind::Mode2, Stored::Data, 2048),
        _ => {
            return Err(Error::new(format!("{} is not a kind of track", quoted(mode)))
                .with_hint("PlayStation discs have MODE2/2352 and AUDIO"));
        }
    };
    Ok(CueTrack { line, kind, stored, stride, index0: None, index1: None, pregap: 0, postgap: 0 })
}

fn parse_time(time: &str) -> Result<u64> {
    let parts: Option<Vec<u64>> =
        time.split(':').map(|part| part.parse::<u16>().ok().map(u64::from)).collect();
    match parts.as_deref() {
        Some([minutes, seconds, frames]) => {
            Ok((minutes * 60 + seconds) * u64::from(SECTORS_PER_SECOND) + frames)
        }
        _ => {
            Err(Error::new(format!("{} is not a time", quoted(time)))
                .with_hint("write it as MM:SS:FF"))
        }
    }
}

impl CueTrack {
    /// The first stored sector and index 1, counted from the start of the file.
    fn indexes(&self) -> Result<(u64, u64)> {
        let start = self
            .index1
            .or(self.index0)
            .ok_or_else(|| Error::new("the track has no INDEX 01").at_line(self.line))?;
        Ok((self.index0.map_or(start, |index0| index0.min(start)), start))
    }
}

fn lay_out(files: &[CueFile], open: impl Fn(usize) -> Result<Arc<Store>>) -> Result<Layout> {
    let mut layout = Layout::default();
    for (index, file) in files.iter().enumerate().filter(|(_, file)| !file.tracks.is_empty()) {
        let store = open(index)?;
        let head = store.head()?;
        let (mut offset, end) = wave_samples(&head).unwrap_or((0, store.len()));
        for (position, track) in file.tracks.iter().enumerate() {
            // Sheets written by hand often misstate the data track, whose own bytes do not.
            let detected =
                sector::detect(&head).filter(|_| position == 0 && track.kind != TrackKind::Audio);
            let (kind, stored, stride) =
                detected.unwrap_or((track.kind, track.stored, track.stride));
            let stored = if file.big_endian && kind == TrackKind::Audio {
                Stored::BigEndianAudio
            } else {
                stored
            };
            let (first, start) = track.indexes()?;
            let first = if position == 0 { 0 } else { first };
            let left = end.min(store.len()).saturating_sub(offset).div_ceil(stride);
            let sectors = match file.tracks.get(position + 1) {
                Some(next) => next.indexes()?.0.checked_sub(first).ok_or_else(|| {
                    Error::new("the track starts before the one above it").at_line(next.line)
                })?,
                None => left,
            };
            if sectors > left || left == 0 {
                let error =
                    Error::new(format!("{} is too short for the tracks in it", quoted(&file.name)));
                return Err(error
                    .at_line(track.line)
                    .with_hint("it may be cut short, or belong to another sheet"));
            }
            let source = TrackSource {
                offset,
                sectors,
                stored_pregap: start - first,
                absent_pregap: track.pregap,
                absent_postgap: track.postgap,
                ..TrackSource::whole(store.clone(), kind, stored, stride)
            };
            layout.push(source).map_err(|e| e.at_line(track.line))?;
            offset += sectors * stride;
        }
    }
    Ok(layout)
}

/// Where the samples of a WAVE file start and end.
fn wave_samples(head: &[u8]) -> Option<(u64, u64)> {
    let mut chunks = head.starts_with(b"RIFF").then(|| Cursor::new(head, 12))?;
    loop {
        let (id, size) = (chunks.take(4)?, chunks.u32()?);
        if id == b"data" {
            return Some((chunks.position as u64, chunks.position as u64 + u64::from(size)));
        }
        chunks.skip((size as usize).next_multiple_of(2))?;
    }
}
