//! `sameframe run`.

use std::path::PathBuf;

use sameframe::{Console, Error, ErrorKind, Result};
use sameframe_compare::TraceRecorder;
use sameframe_formats::write_atomically;
use sameframe_oracle::Tooling;
use sameframe_scenario::{Advance, Session};
use serde_json::{Map, json};

use super::core_host::Cores;
use crate::output::{Exit, Output};
use crate::target::{Overrides, check_output, create_folder};

/// Ten seconds of a game with no script.
const DEFAULT_TICKS: u64 = 600;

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
    cores: Cores,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let scenario = args.overrides.load(&args.target)?;
    for path in [&args.trace, &args.screenshot, &args.save_state].into_iter().flatten() {
        check_output(path, &scenario.files())?;
    }
    if args.cores.core.is_some() && (args.save_state.is_some() || args.saves.is_some()) {
        return Err(Error::bad_input(
            "--save-state and --saves need sameframe's own oracle, and not a core",
        ));
    }
    let mut session = args.cores.start(&scenario)?;
    session.oracle_mut().set_drawing(args.draw);
    let mut recorder =
        args.trace.as_deref().map(|path| TraceRecorder::create(path, &scenario)).transpose()?;
    let played = play(&mut session, recorder.as_mut(), output);
    let tty = session.oracle().tty();
    if !tty.is_empty() {
        output.text(tty.strip_suffix('\n').unwrap_or(&tty));
    }
    output.warn(session.take_warnings());
    let (ticks, exit_status) = played?;
    recorder.map(TraceRecorder::finish).transpose()?;
    save(&args, &mut session)?;

    let (vsyncs, hash) =
        (session.oracle().vsyncs(), format!("{:016x}", session.oracle_mut().state_hash()));
    let fields = || scenario.fields().iter().zip(session.row());
    let ending =
        exit_status.map_or(String::new(), |status| format!("; exited with status {status}"));
    let summary = format!("{ticks} ticks, {vsyncs} VSyncs, state hash {hash}{ending}");
    let lines: Vec<_> = fields()
        .map(|(format, &value)| format!("{} = {}", format.name, format.show(value)))
        .chain([summary])
        .collect();
    let values: Map<_, _> =
        fields().map(|(format, value)| (format.name.clone(), json!(value))).collect();
    let object = json!({"ticks": ticks, "vsyncs": vsyncs, "state_hash": hash, "tty": tty, "exit_status": exit_status, "fields": values});
    output.result(&object, lines.join("\n"));
    Ok(Exit::Done)
}

/// The ticks played, and the program's status if it ended.
fn play(
    session: &mut Session,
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
            recorder.record(played + 1, session.row(), session.events())?;
        }
    }
    if planned.is_none()
        && session.scenario().is_bare_game()
        && session.oracle().console() == Console::PlayStation2
    {
        let cause = format!(
            "the program had not exited after {} emulated seconds, and is at {:#x}; give --ticks to run it for a set time",
            DEFAULT_TICKS / 60,
            session.oracle().pc()
        );
        return Err(Error::new(ErrorKind::GuestFault, cause));
    }
    Ok((length, None))
}

fn save(args: &Args, session: &mut Session) -> Result<()> {
    let oracle = session.oracle_mut();
    if let Some(path) = &args.screenshot {
        let no_picture = || {
            Error::bad_input(
                "there is no picture: no frame has been finished, or this is the PS2, whose GS is not modelled",
            )
        };
        write_atomically(path, sameframe_html::png(&oracle.picture().ok_or_else(no_picture)?))?;
    }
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
