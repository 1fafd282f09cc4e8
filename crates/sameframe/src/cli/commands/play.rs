//! `sameframe play`.

use std::path::{Path, PathBuf};

use sameframe::{Error, Result};
use sameframe_compare::{GameSide, Lockstep, Options, Side};
use sameframe_formats::{PadScript, write_atomically};
use sameframe_oracle::Tooling;
use sameframe_scenario::{Scenario, Session};
use sameframe_window::{Deck, Ending, OriginalStage, PairStage, PlayroomStage, Stage, Window};
use serde::Serialize;

use super::run::Ran;
use crate::against::Timeout;
use crate::output::{Exit, Output};
use crate::target::Overrides;

/// The options that mean nothing to the native playroom.
const FOR_ORIGINALS: [&str; 9] =
    ["port", "game", "symbols", "state", "bios", "game_version", "set", "plain", "no_cache"];

/// Play the native playroom, an original, or an original beside its port, in a window
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("for_originals").args(FOR_ORIGINALS).multiple(true).requires("target"),
    after_help = "A script plays until you press one of the pad's keys. With --ticks, the window opens \
                  paused on that tick.\n\nExamples:\n  sameframe play\n  \
                  sameframe play game.bin --record run.pad\n  \
                  sameframe play scenario.toml --port ./my-port\n  \
                  sameframe play --input run.pad --screenshot end.png"
)]
pub struct Args {
    /// A game or a scenario [default: the native playroom]
    target: Option<PathBuf>,
    /// A level file for the native playroom, in place of the house
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    level: Option<PathBuf>,
    /// Play this port too, show both sides' fields, and pause at the first difference
    #[arg(long, value_name = "CMD")]
    port: Option<String>,
    /// Save the input as a pad script, without what was rewound
    #[arg(long, value_name = "OUT.pad")]
    record: Option<PathBuf>,
    /// Open no window: play the input, and save the picture
    #[arg(long, value_name = "OUT.png")]
    screenshot: Option<PathBuf>,
    /// Begin with the playroom's boxes and probes shown, or an original's fields hidden
    #[arg(long)]
    overlay: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    sameframe_formats::declare_outputs(args.record.iter().chain(&args.screenshot))?;
    let Some(target) = &args.target else { return play_playroom(&args, output) };
    let scenario = args.overrides.load(target)?;
    let script = PadScript::clone(scenario.input()?.script());
    if script.movie().is_some() && args.record.is_some() {
        return Err(Error::bad_input(
            "a movie goes by VSyncs and sets up the console, so it cannot be recorded as a pad script",
        ));
    }
    let mut run = Run::new(&args, script, scenario.ticks())?;
    match &args.port {
        Some(command) => play_pair(&mut run, &scenario, command, output),
        None => play_original(&mut run, &scenario, output),
    }
}

/// One game in play: its input, and where its pictures and its recording go.
struct Run<'a> {
    args: &'a Args,
    deck: Deck,
    window: Option<Window>,
}

impl<'a> Run<'a> {
    fn new(args: &'a Args, script: PadScript, length: Option<u64>) -> Result<Self> {
        for path in [&args.record, &args.screenshot].into_iter().flatten() {
            // Finding this out on closing the window would lose the play.
            if path.is_dir()
                || path.parent().is_some_and(|folder| !Path::new(".").join(folder).is_dir())
            {
                let path = path.display();
                return Err(Error::bad_input(format!(
                    "{path}: give a file in a folder that exists"
                )));
            }
        }
        let whole = args.screenshot.is_some().then(|| length.unwrap_or(script.ticks().max(1)));
        let mut deck = Deck::new(script, args.overlay);
        if let Some(ticks) = args.overrides.ticks.or(whole) {
            deck.cue(ticks);
        }
        Ok(Self { args, deck, window: args.screenshot.is_none().then(Window::open).transpose()? })
    }

    fn start(&self, scenario: &Scenario) -> Result<Session> {
        let mut session = Session::start(scenario)?;
        session.oracle_mut().set_drawing(self.window.is_some());
        Ok(session)
    }

    /// The recording is saved even if the game or the port fails.
    fn play(&mut self, stage: &mut impl Stage) -> Result<Ending> {
        let ending = match (&mut self.window, &self.args.screenshot) {
            (Some(window), _) => self.deck.play(stage, window),
            (None, path) => self.deck.screenshot(stage).and_then(|picture| {
                path.iter()
                    .try_for_each(|path| write_atomically(path, sameframe_html::png(&picture)))?;
                Ok(Ending::Closed)
            }),
        };
        if let Some(path) = &self.args.record {
            write_atomically(path, self.deck.recording().to_string())?;
        }
        ending
    }
}

/// Where a game of the native playroom ended.
#[derive(Serialize)]
struct Played {
    ticks: u64,
    won: bool,
    fields: PlayerFields,
}

#[derive(Serialize)]
struct PlayerFields {
    x: i32,
    y: i32,
    z: i32,
    heading: i64,
    health: i64,
}

fn play_playroom(args: &Args, output: &Output) -> Result<Exit> {
    let mut stage = PlayroomStage::new(crate::ports::playroom::start(args.level.as_deref())?);
    let script =
        args.overrides.input.as_ref().map(PadScript::open).transpose()?.unwrap_or_default();
    output.warn(script.warnings());
    Run::new(args, script, None)?.play(&mut stage)?;

    let player = stage.game().player();
    let (at, heading) = (player.position, player.heading.0);
    let fields = PlayerFields {
        x: at.x,
        y: at.y,
        z: at.z,
        heading: heading.into(),
        health: player.health.into(),
    };
    let played = Played { ticks: stage.game().frame().into(), won: stage.game().is_won(), fields };
    let goal = if played.won { "; the goal was reached" } else { "" };
    let text = format!(
        "{} ticks, ending at ({}, {}, {}) with heading {heading}{goal}",
        played.ticks, at.x, at.y, at.z
    );
    output.result(&played, text);
    Ok(Exit::Done)
}

fn play_original(run: &mut Run, scenario: &Scenario, output: &Output) -> Result<Exit> {
    let mut stage = OriginalStage::new(run.start(scenario)?);
    run.play(&mut stage)?;

    let mut session = stage.into_session();
    output.warn(session.take_warnings());
    let ran = Ran::of(&mut session, run.deck.recording().ticks(), None);
    output.result(&ran, &ran);
    Ok(Exit::Done)
}

fn play_pair(run: &mut Run, scenario: &Scenario, command: &str, output: &Output) -> Result<Exit> {
    loop {
        let original = Box::new(GameSide::new(run.start(scenario)?));
        let port = run.args.timeout.port_side(command, scenario, original.schema())?;
        let lockstep = Lockstep::new(scenario, original, port, Options::default())?;
        let mut stage = PairStage::new(scenario, lockstep);
        if run.play(&mut stage)? == Ending::Closed {
            let mut comparison = stage.finish()?;
            super::compare::excuse_bundled_port(&mut comparison, command);
            output.warn(&comparison.warnings);
            output.result(&comparison, &comparison);
            return Ok(comparison.status.into());
        }
    }
}
