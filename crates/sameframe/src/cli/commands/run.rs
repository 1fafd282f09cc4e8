//! `sameframe run`.

use std::fmt;
use std::path::{Path, PathBuf};

use sameframe::{Error, ErrorKind, Oracle, Result};
use sameframe_compare::{TraceRecorder, to_data};
use sameframe_formats::{declare_outputs, write_atomically};
use sameframe_inspect::DEFAULT_TICKS;
use sameframe_oracle::Tooling;
use sameframe_scenario::schema::{Sample, Shape};
use sameframe_scenario::{Advance, PixelSource, Runner, Sampler, Session};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::core_host::CoreOptions;
use crate::files::create_folder;
use crate::output::{Exit, Output};
use crate::target::Overrides;

pub const NO_PICTURE: &str =
    "there is no picture: no frame has been finished, or this console's video is not modelled";

/// Of a larger struct or array, only --json has the values.
const MAX_NUMBERS_SHOWN: usize = 32;

/// Run the original, and print what it printed, its fields and its state hash
#[derive(clap::Args)]
#[command(after_help = "Example:\n  sameframe run game.bin --ticks 600 --screenshot title.png")]
pub struct Args {
    /// A game or a scenario
    target: PathBuf,
    /// Record the fields and events of every tick
    #[arg(long, value_name = "OUT.csv")]
    trace: Option<PathBuf>,
    /// Save the last picture
    #[arg(long, value_name = "OUT.png")]
    screenshot: Option<PathBuf>,
    /// Say what drew this pixel of the last picture
    #[arg(long, num_args = 2, value_names = ["X", "Y"], conflicts_with = "core", action = clap::ArgAction::Set)]
    pixel: Vec<u32>,
    /// Save the state at the end, for --state
    #[arg(long, value_name = "OUT")]
    save_state: Option<PathBuf>,
    /// Write the battery RAM or memory cards into this folder
    #[arg(long, value_name = "DIR")]
    saves: Option<PathBuf>,
    /// Draw every frame, and not only when a picture is asked for
    #[arg(long)]
    draw: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    libretro: CoreOptions,
}

/// Where a run of the original ended.
#[derive(Serialize)]
pub struct Ran {
    ticks: u64,
    vsyncs: u64,
    state_hash: String,
    tty: String,
    exit_status: Option<i32>,
    fields: Map<String, Json>,
    #[serde(skip)]
    field_lines: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixel: Option<PixelSource>,
}

impl Ran {
    pub fn of(session: &mut Session<impl Runner>, ticks: u64, exit_status: Option<i32>) -> Self {
        let state_hash = format!("{:016x}", session.runner_mut().state_hash());
        let mut samples = Vec::new();
        Sampler::default().read(session, &mut samples);
        let fields = || session.schema().fields.iter().zip(&samples);
        let emulator = session.context().emulator;
        Self {
            ticks,
            vsyncs: emulator.vsyncs(),
            state_hash,
            tty: tty(session),
            exit_status,
            fields: fields()
                .map(|(field, sample)| (field.name.clone(), json!(to_data(&field.shape, sample))))
                .collect(),
            field_lines: fields()
                .map(|(field, sample)| format!("{} = {}\n", field.name, show(&field.shape, sample)))
                .collect(),
            pixel: None,
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ticks, {} VSyncs, state hash {}", self.ticks, self.vsyncs, self.state_hash)?;
        self.exit_status
            .iter()
            .try_for_each(|status| write!(f, "; exited with status {status}"))?;
        self.pixel.iter().try_for_each(|pixel| write!(f, "\n{pixel}"))
    }
}

fn show(shape: &Shape, sample: &Sample) -> String {
    match (shape, sample) {
        (_, Sample::Number(value)) => shape.number(0).show(*value),
        (_, Sample::Picture(frame)) => frame.digest(),
        (Shape::Objects(objects), _) if objects.is_list && objects.may_be_short => {
            let view = objects.view(sample);
            let live = (0..view.slots()).filter(|&slot| view.is_live(slot)).count();
            format!("{live} live of {}", objects.capacity)
        }
        (Shape::Objects(objects), _) if shape.parts() <= MAX_NUMBERS_SHOWN => {
            objects.view(sample).to_json().to_string()
        }
        (Shape::Block(block), _) => format!("{} bytes", block.length),
        _ => format!("{} numbers", shape.parts()),
    }
}

fn tty(session: &Session<impl Runner>) -> String {
    String::from_utf8_lossy(&session.context().emulator.tty()).into_owned()
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_outputs([&args.trace, &args.screenshot, &args.save_state].into_iter().flatten())?;
    let scenario = args.overrides.load(&args.target)?;
    match &args.libretro.core {
        Some(_) if args.save_state.is_some() || args.saves.is_some() => Err(Error::bad_input(
            "--save-state and --saves need sameframe's own oracle, and not a core",
        )),
        Some(core) => run_session(args.libretro.start(core, &scenario)?, &args, output),
        None => {
            let mut session = Session::start(&scenario)?;
            session.oracle_mut().set_drawing(args.draw);
            run_session(session, &args, output)
        }
    }
}

fn run_session(mut session: Session<impl Runner>, args: &Args, output: &Output) -> Result<Exit> {
    let create = |path| TraceRecorder::create(path, &mut session);
    let mut recorder = args.trace.as_deref().map(create).transpose()?;
    let played = play(&mut session, recorder.as_mut(), output);
    let tty = tty(&session);
    if !tty.is_empty() {
        output.text(tty.strip_suffix('\n').unwrap_or(&tty));
    }
    output.warn(session.take_warnings());
    let (ticks, exit_status) = played?;
    recorder.map(TraceRecorder::finish).transpose()?;
    if let Some(path) = &args.screenshot {
        save_screenshot(session.runner_mut(), path)?;
    }
    if let Ok(oracle) = session.runner_mut().as_oracle() {
        save_machine(oracle, args)?;
    }
    let mut ran = Ran::of(&mut session, ticks, exit_status);
    if let (&[x, y], Some(session)) = (&args.pixel[..], Runner::debuggable(&mut session)) {
        let none = || {
            Error::bad_input(format!("{x}, {y} is outside the picture, or nothing has drawn it"))
        };
        ran.pixel = Some(session.explain_pixel(x, y).ok_or_else(none)?);
    }
    output.result(&ran, format_args!("{}{ran}", ran.field_lines));
    Ok(Exit::Done)
}

/// The ticks played, and the program's status if it ended.
fn play(
    session: &mut Session<impl Runner>,
    mut recorder: Option<&mut TraceRecorder>,
    output: &Output,
) -> Result<(u64, Option<i32>)> {
    let planned = session.planned_ticks();
    let length = planned.unwrap_or(DEFAULT_TICKS);
    let mut progress = output.progress(session.scenario().name(), Some(length));
    for played in 0..length {
        match session.tick()? {
            Advance::TickEnded => progress.set(played + 1),
            Advance::Exited(status) => return Ok((played, Some(status))),
            Advance::Paused | Advance::Stopped => return Ok((played, None)),
        }
        if let Some(recorder) = &mut recorder {
            recorder.record(session)?;
        }
    }
    // With no video, a bare program is run for what it prints, and so is expected to end.
    let has_video = session.original().console().description().has_video;
    if planned.is_none()
        && session.scenario().is_bare_game()
        && !has_video
        && let Ok(oracle) = session.runner_mut().as_oracle()
    {
        let cause = format!(
            "the program had not exited after {} emulated seconds, and is at {:#x}; give --ticks to run it for a set time",
            DEFAULT_TICKS / 60,
            oracle.pc()
        );
        return Err(Error::new(ErrorKind::GuestFault, cause));
    }
    Ok((length, None))
}

fn save_screenshot(runner: &mut impl Runner, path: &Path) -> Result<()> {
    let picture = runner.picture().ok_or_else(|| Error::bad_input(NO_PICTURE))?;
    Ok(write_atomically(path, sameframe_html::png(&picture))?)
}

fn save_machine(oracle: &mut Oracle, args: &Args) -> Result<()> {
    if let Some(path) = &args.save_state {
        oracle.save_state(path)?;
    }
    if let Some(folder) = &args.saves {
        create_folder(folder)?;
        for save in oracle.machine().saves() {
            let extension = if save.name == "sram" { "srm" } else { "mcr" };
            write_atomically(&folder.join(save.name).with_extension(extension), &save.bytes)?;
        }
    }
    Ok(())
}
