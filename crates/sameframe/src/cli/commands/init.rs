//! `sameframe init`.

mod skeleton;

use std::path::{Component, Path, PathBuf};

use sameframe::{Error, Result, Settings, Value};
use sameframe_formats::{Game, write_atomically};
use sameframe_inspect::Playback;
use sameframe_inspect::outline::{Outline, Variable};
use sameframe_scenario::{Scenario, Session};
use serde_json::json;

use self::skeleton::Language;
use crate::files::create_folder;
use crate::output::{Exit, Output};

const SCENARIO: &str = "scenario.toml";
const INPUT: &str = "input.pad";
const WAY_IN: &str = "start.pad";

const INPUT_TEXT: &str = "\
# A count of ticks, then the buttons held; `-` is none, and `|` comes before the second pad.
 60 -
120 right
120 left
 60 down
 60 up
180 -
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

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let game = Game::open(&args.game)?;
    let names = [SCENARIO, INPUT, WAY_IN].into_iter().chain(args.language.file_names());
    if let Some(taken) =
        names.map(|name| args.out.join(name)).find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Error::bad_input(format!(
            "{} is already there, so nothing was written; choose another folder with --out",
            taken.display()
        )));
    }
    let outline = outline(&args.game, output)?;

    let mut paths = Vec::new();
    let mut write = |name: &str, text: &str| {
        paths.push(args.out.join(name));
        write_atomically(&args.out.join(name), text)
    };
    create_folder(&args.out)?;
    let commands = args.language.commands();
    write(
        SCENARIO,
        &scenario_text(
            &portable(&path_from(&args.out, &args.game)?),
            &game.sha1()?,
            &outline,
            commands,
        ),
    )?;
    write(INPUT, INPUT_TEXT)?;
    if outline.way_in.ticks() > 0 {
        write(WAY_IN, &format!("# From power-on into the game, in VSyncs.\n{}", outline.way_in))?;
    }
    let values = first_values(&args.out.join(SCENARIO)).unwrap_or_else(|error| {
        output.warn(&[format!(
            "the scenario does not yet reach a tick, so give it a `tick`: {error}"
        )]);
        Vec::new()
    });
    for (name, text) in args.language.files(&outline.variables, &values) {
        write(name, &text)?;
    }

    let listing: String = paths.iter().map(|path| format!("wrote {}\n", path.display())).collect();
    // The PowerShell that comes with Windows has no `&&`.
    let shown = if cfg!(windows) { commands.replace(" && ", "\n  ") } else { commands.into() };
    output.result(
        &json!({"files": paths, "command": commands}),
        format!(
            "{listing}\nIn that folder, run:\n  {shown}\n\nThe skeleton only counts ticks. When the game does \
             more, that shows where, and which instruction did it."
        ),
    );
    Ok(Exit::Done)
}

/// It has at least one variable.
fn outline(game: &Path, output: &Output) -> Result<Outline> {
    let scenario = Scenario::load(game, &Settings::default())?;
    let mut playback = Playback::new(&scenario, |_| {})?;
    let console = playback.session.original().console().description();
    // A machine with no video has no frames, and a game that crashes still deserves its scenario.
    let found = console.has_video.then(|| Outline::of(&mut playback)).transpose();
    let mut outline = found
        .inspect_err(|error| output.warn(&[error.to_string()]))
        .ok()
        .flatten()
        .unwrap_or_default();
    if outline.variables.is_empty() {
        outline.variables.push(Variable::placeholder(&playback.session)?);
    }
    Ok(outline)
}

/// The fields as the first tick ends, from which the skeleton starts.
fn first_values(scenario: &Path) -> Result<Vec<Value>> {
    let mut session = Session::start(&Scenario::load(scenario, &Settings::default())?)?;
    session.play(1)?;
    if session.ticks() == 0 {
        return Err(Error::bad_input("the program ends first"));
    }
    Ok(session.row().to_vec())
}

fn scenario_text(game: &str, sha1: &str, outline: &Outline, commands: &str) -> String {
    // A JSON string is a TOML string too.
    let game = json!(game);
    let mut lines = vec![
        format!("# {commands}\ngame = {game}\nsha1 = \"{sha1}\"\ninput = \"{INPUT}\""),
        "strict = true # fail if any field or tick goes uncompared".into(),
        "# symbols = [\"game.sym\"] # then addresses can be names; `sameframe survey --out` writes some".into(),
        match outline.main_loop {
            Some(at) => format!("tick = \"{at:#X}\" # the top of the game's loop, where one step ends"),
            None => "# tick = \"main_loop\" # where one step of the game ends; by default, each VSync".into(),
        },
    ];
    if outline.latency > 0 {
        lines.push(format!(
            "latency = {} # the game sees a button so many ticks late",
            outline.latency
        ));
    }
    if outline.way_in.ticks() > 0 {
        lines.push(format!(
            "\n[[start]]\ninput = \"{WAY_IN}\"\nvsyncs = {}",
            outline.way_in.ticks()
        ));
    }
    lines.extend(outline.main_loop.map(|at| format!("\n[[start]]\nreach = \"{at:#X}\"")));
    lines.push("\n[fields]".into());
    lines.extend(outline.variables.iter().map(|Variable { name, at, ty, evidence }| {
        format!("# {evidence}\n{name} = {{ at = \"{at:#X}\", type = \"{ty}\" }}")
    }));
    lines.join("\n") + "\n"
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

/// With forward slashes, and without the prefix that `canonicalize` adds on Windows.
fn portable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if !cfg!(windows) {
        return text.into();
    }
    text.replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").replace('\\', "/")
}
