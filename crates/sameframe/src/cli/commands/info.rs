//! `sameframe info`.

mod games;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use sameframe::{Error, Result, Settings};
use sameframe_formats::{
    Content, Game, PadScript, Radix, SymbolKind, Symbols, Trace, limits, text, write_atomically,
};
use sameframe_scenario::Scenario;
use sameframe_types::nearest_name;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::output::{Exit, Output};

/// Say what a file is: a game, disc, scenario, symbol file, pad script, movie or trace
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe info game.cue\n  sameframe info game.cue --extract SLUS_000.67 --out main.exe"
)]
pub struct Args {
    /// The file, which is told by its content
    file: PathBuf,
    /// Copy this file out of a disc: to --out, or else under its own name here
    #[arg(long, value_name = "PATH")]
    extract: Option<String>,
    /// Write a plain form: of a ROM its plain image, of symbols splat's text, of a movie a pad script
    #[arg(long, value_name = "OUT")]
    out: Option<PathBuf>,
}

/// What is known of a file, for JSON and for reading.
#[derive(Default)]
struct Facts {
    json: Map<String, Json>,
    lines: Vec<String>,
    warnings: Vec<String>,
    /// What `--out` writes.
    plain: Option<Vec<u8>>,
}

impl Facts {
    fn of_kind(kind: &str) -> Self {
        let mut facts = Self::default();
        facts.add("kind", kind);
        facts
    }

    fn add(&mut self, key: &str, value: impl Serialize + Display) {
        self.add_shown(key, &value, &value);
    }

    fn add_address(&mut self, key: &str, address: u32) {
        self.add(key, format!("{address:#x}"));
    }

    fn add_shown(&mut self, key: &str, value: impl Serialize, shown: impl Display) {
        self.json.insert(key.into(), json!(value));
        let shown = shown.to_string().replace(char::is_control, " ");
        self.lines.push(format!("{:<14}{shown}", key.replace('_', " ")).trim_end().into());
    }

    /// A list, shown with a line for each item.
    fn add_list(&mut self, key: &str, items: &[impl Serialize + Display]) {
        self.add_shown(key, items, items.len());
        self.lines.extend(items.iter().map(|item| format!("  {item}")));
    }
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let mut facts = match &args.extract {
        Some(path) => extract(&args.file, path)?,
        None => describe(&args.file)?,
    };
    let own_name = facts
        .json
        .get("extracted")
        .and_then(|path| path.as_str()?.rsplit('/').next())
        .map(PathBuf::from);
    if let Some(out) = args.out.as_ref().or(own_name.as_ref()) {
        let no_form = || {
            Error::bad_input(
                "--out is for ROMs, executables, symbols and movies, or goes with --extract",
            )
        };
        let plain = facts.plain.take().ok_or_else(no_form)?;
        if args.out.is_none() && out.exists() {
            return Err(Error::bad_input(format!(
                "{} is here already; name the output with --out",
                out.display()
            )));
        }
        write_atomically(out, plain)?;
        facts.add("written", out.display().to_string());
    }
    output.warn(&facts.warnings);
    output.result(&facts.json, facts.lines.join("\n"));
    Ok(Exit::Done)
}

fn extract(image: &Path, path: &str) -> Result<Facts> {
    let Content::Disc(disc) = Game::open(image)?.content else {
        return Err(Error::bad_input(format!(
            "{} is not a disc, so nothing can be extracted",
            image.display()
        )));
    };
    let Some(file) = disc.find(path)?.filter(|file| !file.is_directory) else {
        let files = disc.files()?;
        let paths =
            || files.iter().filter(|file| !file.is_directory).map(|file| file.path.as_str());
        let in_a_folder = paths()
            .find(|known| known.to_uppercase().ends_with(&format!("/{}", path.to_uppercase())));
        let hint = in_a_folder
            .or_else(|| nearest_name(path, paths()))
            .map(|near| format!("did you mean `{near}`?"));
        let hint = hint.unwrap_or_else(|| "`sameframe info` lists its files".into());
        return Err(Error::bad_input(format!("{} has no file `{path}`; {hint}", image.display())));
    };
    let (mut facts, bytes) = (Facts::of_kind("disc"), disc.extract(&file)?);
    facts.add("extracted", &file.path);
    facts.add("size", bytes.len());
    Ok(Facts { plain: Some(bytes), ..facts })
}

/// Each reader is tried in turn, the strictest first. If all refuse, the extension says whose complaint to pass on.
fn describe(path: &Path) -> Result<Facts> {
    type Reader = (&'static [&'static str], fn(&Path) -> Result<Facts>);
    const READERS: [Reader; 4] = [
        (&["toml"], scenario),
        (&["sym", "syms", "map", "lst"], symbols),
        (&["pad", "bk2", "gmv", "p2m2"], input),
        (&["csv", "tsv", "jsonl"], trace),
    ];
    let mut complaint = match Game::open(path) {
        Ok(game) => return games::describe(&game),
        Err(error) if !has_content(path) => return Err(error.into()),
        Err(error) if error.is_unknown_format() && is_text(path) => unknown_text(path),
        Err(error) => Error::from(error),
    };
    let name = path.to_string_lossy().to_lowercase();
    let extension = name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default();
    for (extensions, read) in READERS {
        match read(path) {
            Ok(facts) => return Ok(facts),
            Err(error) if extensions.contains(&extension) => complaint = error,
            Err(_) => {}
        }
    }
    Err(complaint)
}

fn is_text(path: &Path) -> bool {
    text::read(path, limits::PROGRAM_BYTES).is_ok()
}

fn unknown_text(path: &Path) -> Error {
    Error::bad_input(format!(
        "{}: this text is not a scenario, symbol file, pad script, trace or cue sheet that sameframe \
         can read; your own symbols can be written as `name = 0x80010000;`, one a line",
        path.display()
    ))
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| if file.is_file() { file.len() > 0 } else { !file.is_dir() })
}

fn scenario(path: &Path) -> Result<Facts> {
    let runs = Scenario::load_all(path, &Settings::default())?;
    let first = runs
        .first()
        .filter(|first| !first.is_bare_game())
        .ok_or_else(|| Error::bad_input("this is not a scenario"))?;
    let fields: Vec<&str> = first.fields().iter().map(|field| field.name.as_str()).collect();
    let mut facts = Facts::of_kind("scenario");
    facts.add("game", first.game_path().display().to_string());
    facts.add("runs", runs.len());
    facts.add_shown("fields", &fields, fields.join(", "));
    Ok(facts)
}

fn symbols(path: &Path) -> Result<Facts> {
    let symbols = Symbols::open(path)?;
    if symbols.is_empty() {
        return Err(Error::bad_input(format!("{} has no symbols in it", path.display())));
    }
    let mut facts = Facts::of_kind("symbols");
    facts.add("format", symbols.format());
    count_symbols(&mut facts, &symbols);
    Ok(Facts { plain: Some(symbols.to_splat().into()), ..facts })
}

fn count_symbols(facts: &mut Facts, symbols: &Symbols) {
    let count = |kind| symbols.iter().filter(|symbol| symbol.kind == kind).count();
    facts.add("symbols", symbols.len());
    facts.add("functions", count(SymbolKind::Function));
    facts.add("data", count(SymbolKind::Data));
    facts.add("labels", count(SymbolKind::Label));
    facts.add("constants", count(SymbolKind::Constant));
    facts.warnings.extend_from_slice(symbols.warnings());
}

fn input(path: &Path) -> Result<Facts> {
    let script = PadScript::open(path)?;
    if script.movie().is_none() && script.ticks() == 0 {
        return Err(Error::bad_input(format!("{} has no ticks in it", path.display())));
    }
    let mut facts = Facts::of_kind(if script.movie().is_some() { "movie" } else { "pad-script" });
    if let Some(movie) = script.movie() {
        facts.add("format", movie.format);
        facts.add("console", movie.console.map_or("another", |console| console.name()));
        facts.add("game", &movie.game_name);
        facts.add_shown("rom_hash", &movie.rom_hash, movie.rom_hash.as_deref().unwrap_or("none"));
        facts.add("video", if movie.pal { "PAL" } else { "NTSC" });
    }
    facts.add("ticks", script.ticks());
    Ok(Facts {
        plain: Some(script.to_string().into()),
        warnings: script.warnings().to_vec(),
        ..facts
    })
}

fn trace(path: &Path) -> Result<Facts> {
    let trace = Trace::open(path)?;
    let columns = trace.columns();
    // Any text has lines; a trace has a column of numbers.
    let numbers = |column: &&str| {
        [Radix::Decimal, Radix::Hexadecimal]
            .into_iter()
            .find_map(|radix| trace.read(&[column], radix).ok())
    };
    let rows =
        columns.iter().take(8).find_map(numbers).map(|table| table.rows()).filter(|&rows| rows > 0);
    let rows = rows
        .ok_or_else(|| Error::bad_input(format!("{} has no column of numbers", path.display())))?;
    let mut facts = Facts::of_kind("trace");
    facts.add("rows", rows);
    facts.add_shown("columns", &columns, columns.join(", "));
    Ok(facts)
}
