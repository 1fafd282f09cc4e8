//! `sameframe init`.

use std::path::{Component, Path, PathBuf};

use sameframe::{Error, Limit, Oracle, Result};
use sameframe_formats::{Game, write_atomically};
use sameframe_machine::{Region, RegionKind};
use sameframe_oracle::Tooling;
use serde_json::json;

use crate::output::{Exit, Output};
use crate::target::create_folder;

/// A game is given this long to start, and then its memory is watched for this many VSyncs.
const STARTING_VSYNCS: u64 = 120;
const COUNTED_VSYNCS: u64 = 20;

const INPUT: &str = "\
# A count of ticks, then the buttons held; `-` is none, and `|` comes before the second pad.
240 -
  5 start
115 -
240 right
";

/// Write a scenario, a pad script and the skeleton of a port for a game
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe init game.bin --language c --out my-port")]
pub struct Args {
    /// A ROM, an executable or a disc image
    game: PathBuf,
    /// The language of the port
    #[arg(long, value_enum, default_value_t = Language::Rust)]
    language: Language,
    /// The folder to write in. No file is ever overwritten
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    C,
    Python,
}

impl Language {
    fn files(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Rust => &[
                ("Cargo.toml", include_str!("../skeletons/Cargo.toml.in")),
                ("src/main.rs", include_str!("../skeletons/main.rs.in")),
            ],
            Self::C => &[
                ("port.c", include_str!("../skeletons/port.c")),
                ("sameframe.h", sameframe_c::HEADER),
            ],
            Self::Python => &[("port.py", include_str!("../skeletons/port.py"))],
        }
    }

    /// What builds the port and compares it, from its folder.
    fn commands(self) -> &'static str {
        match self {
            Self::Rust => "cargo build && sameframe compare scenario.toml --port \"cargo run -q\"",
            Self::C => "cc -o port port.c && sameframe compare scenario.toml --port ./port",
            Self::Python => "sameframe compare scenario.toml --port \"python3 port.py\"",
        }
    }
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let game = Game::open(&args.game)?;
    let names = ["scenario.toml", "input.pad"]
        .into_iter()
        .chain(args.language.files().iter().map(|file| file.0));
    let paths: Vec<_> = names.map(|name| args.out.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::bad_input(format!(
            "{} is already there, so nothing was written; choose another folder with --out",
            taken.display()
        )));
    }

    let mut oracle = sameframe::open(&args.game)?;
    let ram = oracle.machine().regions().into_iter().find(|region| region.kind == RegionKind::Ram);
    let ram =
        ram.ok_or_else(|| Error::bad_input("this machine has no RAM to take a field from"))?;
    // A machine with no video has no frames to count, and a game that crashes still deserves its scenario.
    let has_frames = game.console().description().has_video;
    let counter = has_frames.then(|| find_counter(&mut oracle, ram).ok().flatten()).flatten();

    for folder in paths.iter().filter_map(|path| path.parent()) {
        create_folder(folder)?;
    }
    let scenario = scenario_text(
        &path_from(&args.out, &args.game)?,
        &game.sha1()?,
        counter,
        ram,
        args.language,
    );
    let texts = [scenario.as_str(), INPUT]
        .into_iter()
        .chain(args.language.files().iter().map(|file| file.1));
    for (path, text) in paths.iter().zip(texts) {
        write_atomically(path, text)?;
    }

    let listing: String = paths.iter().map(|path| format!("wrote {}\n", path.display())).collect();
    let (folder, commands) = (args.out.display(), args.language.commands());
    output.result(
        &json!({"files": paths, "command": commands}),
        format!(
            "{listing}\nIn {folder}, run:\n  {commands}\n\nThe skeleton only counts ticks. If the game counts \
             differently, that shows where, and which instruction did it."
        ),
    );
    Ok(Exit::Done)
}

/// The address of a halfword that grows by one in every VSync.
fn find_counter(oracle: &mut Oracle, ram: Region) -> Result<Option<u32>> {
    oracle.run(Limit::VSyncs(STARTING_VSYNCS))?;
    let mut candidates = Vec::new();
    for at in (0..ram.length).step_by(2).map(|offset| ram.start + offset) {
        candidates.push((at, oracle.read::<u16>(at)?));
    }
    for elapsed in 1..=COUNTED_VSYNCS as u16 {
        oracle.run(Limit::VSyncs(1))?;
        candidates.retain(|&(at, first)| {
            oracle.read::<u16>(at).is_ok_and(|now| now == first.wrapping_add(elapsed))
        });
    }
    Ok(candidates.first().map(|&(at, _)| at))
}

fn scenario_text(
    game: &Path,
    sha1: &str,
    counter: Option<u32>,
    ram: Region,
    language: Language,
) -> String {
    let about = match counter {
        Some(_) => "It grows by one in every VSync once the game is running.",
        None => {
            "This is only the start of RAM: no frame counter was found. Give it a real address."
        }
    };
    // A JSON string is a TOML string too.
    let (game, at, commands) =
        (json!(game.to_string_lossy()), counter.unwrap_or(ram.start), language.commands());
    format!(
        r#"# {commands}
game = {game}
sha1 = "{sha1}"
input = "input.pad"
ticks = 600
strict = true # fail if any field or tick goes uncompared
# symbols = ["game.map"]  # then addresses can be names
# tick = "main_loop"      # where one step of the game ends; by default, each VSync

[fields]
# {about}
frames = {{ at = "{at:#X}", type = "u16" }}
# x = {{ at = "player + 0x10", type = "i16" }}
"#
    )
}

/// The way from a folder to a file, so that the two can move together.
fn path_from(folder: &Path, file: &Path) -> Result<PathBuf> {
    let real = |path: &Path| {
        path.canonicalize()
            .map_err(|error| Error::bad_input(format!("{}: {error}", path.display())))
    };
    // The file keeps its own name: a link to a cue sheet has its tracks beside the link.
    let parent =
        file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let (folder, file) = (real(folder)?, real(parent)?.join(file.file_name().unwrap_or_default()));
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    if !folder.components().take(shared).any(|part| matches!(part, Component::Normal(_))) {
        return Ok(file);
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(file.components().skip(shared)).collect())
}
