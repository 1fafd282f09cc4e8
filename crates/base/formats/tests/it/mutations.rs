//! Damaged files are read or refused, and never panic. `SAMEFRAME_MUTATIONS` sets how many are tried of each.

use fastrand::Rng;
use sameframe_formats::{Content, Disc, Game, PadScript, Radix, Result, Symbols, Trace};

use crate::fixtures::*;
use crate::{input, symbols, traces};

fn mutate(rng: &mut Rng, file: &mut Vec<u8>) {
    const AWKWARD: [&[u8]; 12] = [
        b"\xFF\xFF\xFF\xFF",
        b"\0\0\0\0",
        b"\xFF\xFF\xFF\x7F",
        b"\n",
        b"\"",
        b",",
        b" ",
        b"|",
        b":",
        b"-",
        b"99999999999999999999",
        "é".as_bytes(),
    ];
    // Fields are rarely zero, and padding always is.
    let Some(at) = (0..200)
        .filter(|_| !file.is_empty())
        .map(|_| rng.usize(..file.len()))
        .find(|&at| file[at] != 0)
    else {
        return;
    };
    let piece = AWKWARD[rng.usize(..AWKWARD.len())];
    match rng.u8(..8) {
        0 => file.truncate(at),
        1 => drop(file.splice(at..at, piece.to_vec())),
        2 => drop(file.drain(at..file.len().min(at + rng.usize(1..12)))),
        3..6 => file[at..].iter_mut().zip(piece).for_each(|(byte, new)| *byte = *new),
        _ => file[at] = rng.u8(..),
    }
}

fn survives(files: &[Vec<u8>], read: impl Fn(Vec<u8>) -> Result<()>) {
    let rounds = std::env::var("SAMEFRAME_MUTATIONS").map_or(400, |count| count.parse().unwrap());
    let (mut accepted, mut refused) = (0, 0);
    for (seed, clean) in (0..).zip(files) {
        read(clean.clone()).unwrap();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..rounds {
            let mut file = clean.clone();
            (0..rng.u8(1..5)).for_each(|_| mutate(&mut rng, &mut file));
            *if read(file).is_ok() { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 0 && refused > 0, "the damage should reach both outcomes");
}

fn explore(disc: &Disc) -> Result<()> {
    disc.read_raw(disc.sector_count() - 1)?;
    disc.files()?.iter().try_for_each(|file| disc.extract(file).map(drop))?;
    disc.boot().map(drop)
}

#[test]
fn damaged_games() {
    let files = [
        rom()[..0x400].to_vec(),
        ps_exe(),
        elf(0x8001_0000, 0),
        iso(),
        raw_track(),
        zip(&[("a", &ps_exe())]),
    ];
    survives(&files, |file| match Game::from_bytes("x", file)?.content {
        Content::Disc(disc) => explore(&disc),
        Content::MegaDrive(rom) => {
            let _ = (rom.header(), rom.checksum());
            Ok(())
        }
        _ => Ok(()),
    });
}

#[test]
fn damaged_cue_sheets() {
    let sheet = "FILE \"a\" BINARY\nTRACK 1 MODE2/2352\nINDEX 1 0:0:0\nTRACK 2 AUDIO\nPREGAP 0:1:0\nINDEX 0 0:0:23\nINDEX 1 0:0:23";
    let track = raw_track();
    survives(&[sheet.into()], |sheet| {
        explore(&Disc::from_cue_and_files("x", sheet, vec![("a".into(), track.clone())])?)
    });
}

#[test]
fn damaged_symbol_files() {
    use symbols::*;
    let mut files = [SPLAT, GNU_MAP, PSYQ_MAP, AS_LISTING, ASM68K_LISTING, GHIDRA, NM, NOCASH]
        .map(Vec::from)
        .to_vec();
    files.extend([psyq_sym(), elf(0, 0), include_bytes!("../data/mdebug.elf").into()]);
    survives(&files, |file| {
        let symbols = Symbols::from_bytes("x", file)?;
        let _ = (symbols.lookup("main"), symbols.describe(u32::MAX), symbols.to_splat());
        Ok(())
    });
}

#[test]
fn damaged_input() {
    survives(&[input::SCRIPT.into(), gmv(0, &[1; 9]), p2m2([1; 6])], |file| {
        PadScript::from_bytes("x", file).map(drop)
    });
    let log = "LogKey:#Reset|#P1 LStick X|P1 △|\n|.|  128,.|\n|r|    0,△|";
    let stored = |log: Vec<u8>| bk2("Platform PSX", &String::from_utf8_lossy(&log));
    survives(&[log.into()], |log| PadScript::from_bytes("x", stored(log)).map(drop));
}

#[test]
fn damaged_traces() {
    survives(&[traces::CSV.into(), b"{\"tick\":1,\"x\":\"0x1\"}\n{\"tick\":2}".into()], |file| {
        Trace::from_bytes("x", file)?.read(&["tick", "x"], Radix::Decimal)?.ticks(0).map(drop)
    });
}
