//! `survey`: a first look at a game with no symbols.

mod library;
pub(crate) mod loops;
mod overlays;
pub(crate) mod pad;

use std::path::{Path, PathBuf};

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_formats::{Symbol, SymbolKind, Symbols, write_atomically};
use sameframe_oracle::Result;
use sameframe_scenario::Session;
use sameframe_types::plural;
use sameframe_why::Hex;
use serde::Serialize;

use self::library::Name;
use self::loops::Loop;
use self::overlays::Overlay;
use self::pad::PadUse;
use crate::xrefs::code_map;
use crate::{Answer, Ask, Playback, listing};

const MAX_KEPT_BYTES: u64 = 1 << 30;

/// Find a game's main loop, its functions, where it reads the pad, and its library routines by name
#[derive(clap::Args)]
pub struct Survey {
    /// Write the symbols, in splat's format. Those that the file already has are kept
    #[arg(long, value_name = "SYMBOLS")]
    out: Option<PathBuf>,
    /// Also take names from this program, which has symbols and was built with the same libraries
    #[arg(long, value_name = "ELF")]
    like: Vec<PathBuf>,
    /// Also take names from this file of byte signatures, or from each in this folder
    #[arg(long, value_name = "JSON")]
    signatures: Vec<PathBuf>,
    /// The most lines to print of each list
    #[arg(long, value_name = "N", default_value_t = 30)]
    limit: usize,
}

#[derive(Serialize)]
struct Report {
    /// Likeliest first.
    loops: Vec<Loop>,
    functions: Vec<Hex>,
    pad: Option<PadUse>,
    overlays: Vec<Overlay>,
    /// Library routines.
    symbols: Vec<Name>,
}

impl Ask for Survey {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let mut overlays = overlays::Watcher::default();
        let mut sightings = loops::find(playback, |session| overlays.look(session))?;
        let mut session =
            sightings.first_mut().map_or(&mut playback.session, |main| &mut main.session).fork();
        let loops: Vec<_> = sightings.into_iter().map(|own| own.found).collect();
        let mut seen = Hints {
            routines: loops.iter().filter_map(|own| Some(own.routine?.0)).collect(),
            executed: loops.iter().map(|own| own.address.0).collect(),
            ..Hints::default()
        };
        if loops.is_empty() {
            // The program may have exited, which leaves no calls in progress to start from.
            let stored = Program::from_game(&session.original().game);
            seen.routines.extend(stored.into_iter().flat_map(|program| program.entries));
        }
        let map = code_map(&session, seen);
        let report = Report {
            functions: map.routines().iter().map(|routine| Hex(routine.entry)).collect(),
            pad: loops.first().and_then(|main| pad::find(&mut session, main.address.0)),
            overlays: overlays.finish(),
            symbols: library::name_routines(&mut session, &map, &self.like, &self.signatures)?,
            loops,
        };
        if report.loops.is_empty() && report.functions.is_empty() {
            return Err(listing::nothing_found(
                "no code was found; check with `run --screenshot` that the game runs",
            ));
        }
        let mut lines = self.lines(&report, session.original().console().description().has_video);
        if let Some(path) = &self.out {
            write_atomically(
                path,
                with_names_in(path, symbols(&report, &map, &session))?.to_splat(),
            )?;
            lines.push(format!("The symbols are in {}.", path.display()));
        }
        Ok(Answer {
            warnings: playback.session.take_warnings(),
            ..Answer::new(&report, lines.join("\n"))
        })
    }
}

impl Survey {
    fn lines(&self, report: &Report, has_video: bool) -> Vec<String> {
        let mut lines = vec![match report.loops.first() {
            Some(main) => format!(r#"The main loop is at {0}. In a scenario, write tick = "{0}"."#, main.address),
            None if !has_video => "This console's frames are not modelled, so no main loop was looked for.".into(),
            None => "No loop repeats once a frame. If the game is still running by then, give more --ticks, or --input that leads into it.".into(),
        }];
        lines.extend(listing::first_lines(
            report.loops.iter().map(|own| format!("  {own}")),
            self.limit,
        ));
        let no_pad =
            || report.loops.first().map(|_| "No button changed anything in that loop.".into());
        lines.extend(report.pad.as_ref().map(PadUse::to_string).or_else(no_pad));
        lines.extend(report.overlays.iter().map(Overlay::to_string));
        let functions = plural(report.functions.len() as u64, "function");
        lines.push(match report.symbols.len() as u64 {
            0 => format!("Found {functions}, and recognised no library routine."),
            named => {
                format!("Found {functions}, and recognised {}:", plural(named, "library routine"))
            }
        });
        lines.extend(listing::first_lines(
            report
                .symbols
                .iter()
                .map(|own| format!("  {:>10}  {:20}  by {}", own.address, own.name, own.evidence)),
            self.limit,
        ));
        lines
    }
}

/// Names that the user has come first, then library routines', and then ones made from addresses.
fn symbols(report: &Report, map: &CodeMap, session: &Session) -> Symbols {
    let function = |routine: &sameframe_codemap::Routine| {
        let own = session.original().symbols.at(routine.entry).map(|symbol| symbol.name.clone());
        let library = || {
            report
                .symbols
                .iter()
                .find(|own| own.address.0 == routine.entry)
                .map(|own| own.name.clone())
        };
        Symbol::new(
            own.or_else(library).unwrap_or(format!("func_{:08X}", routine.entry)),
            routine.entry,
            SymbolKind::Function,
        )
    };
    let unmapped = report
        .symbols
        .iter()
        .filter(|own| map.routine(own.address.0).is_none())
        .map(|own| Symbol::new(&own.name, own.address.0, SymbolKind::Function));
    let main = report
        .loops
        .first()
        .map(|main| Symbol::new("main_loop", main.address.0, SymbolKind::Label));
    map.routines().iter().map(function).chain(unmapped).chain(main).collect()
}

/// The file may hold an earlier survey's symbols, which the user has since renamed and added to.
fn with_names_in(path: &Path, found: Symbols) -> Result<Symbols> {
    let is_written = path
        .metadata()
        .is_ok_and(|file| file.is_file() && (1..MAX_KEPT_BYTES).contains(&file.len()));
    let Some(bytes) = is_written.then(|| std::fs::read(path).ok()).flatten() else {
        return Ok(found);
    };
    let kept = Symbols::from_bytes(path, bytes).map_err(|error| {
        error.with_hint("it would be replaced by the symbols, so choose another name for --out")
    })?;
    let is_new = |own: &&Symbol| kept.at(own.address).is_none() && kept.lookup(&own.name).is_err();
    Ok(kept.iter().chain(found.iter().filter(is_new)).cloned().collect())
}
