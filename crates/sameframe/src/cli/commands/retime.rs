//! `sameframe retime`.

use std::path::PathBuf;

use sameframe::{Error, Result, Settings};
use sameframe_formats::{MAY_DRIFT, PadScript, declare_outputs, write_atomically};
use sameframe_retime::retime;
use sameframe_scenario::{Scenario, Session};

use super::core_host::CoreOptions;
use crate::output::{Exit, Output};

/// Turn a movie into input that stays in step, by following the emulator that recorded it
#[derive(clap::Args)]
#[command(
    mut_arg("core", |core| core.required(true).help("The libretro core of the emulator that recorded it")),
    after_help = "Example:\n  sameframe retime run.bk2 --game game.bin --core genesis_plus_gx_libretro.so --out run.pad"
)]
pub struct Args {
    /// A movie, or a pad script with a row for each of the core's frames
    movie: PathBuf,
    /// The game that it was recorded on
    #[arg(long, value_name = "FILE")]
    game: PathBuf,
    /// Where to write the input
    #[arg(long, value_name = "OUT.pad")]
    out: PathBuf,
    #[command(flatten)]
    libretro: CoreOptions,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    declare_outputs([&args.out])?;
    let mut settings = Settings::default();
    settings.input = Some(args.movie.clone());
    let scenario = Scenario::load(&args.game, &settings)?;
    if !scenario.is_bare_game() {
        return Err(Error::bad_input("--game is the game's own file, and not a scenario"));
    }
    let mut session = Session::start(&scenario)?;
    output.warn(session.take_warnings().iter().filter(|&warning| warning != MAY_DRIFT));
    let movie: PadScript = session.input().script().as_ref().clone();
    if movie.ticks() == 0 {
        return Err(Error::bad_input(format!("{} has no frames in it", args.movie.display())));
    }
    let core =
        args.libretro.process(&args.libretro.core.clone().unwrap_or_default(), &args.game)?;
    let mut progress = output.progress(args.movie.display().to_string(), Some(movie.ticks()));
    let (retiming, report) =
        retime(session.into_oracle(), core, &movie, move |frame| progress.set(frame))?;
    if report.lost.is_none() {
        write_atomically(&args.out, movie.retimed_text(&retiming))?;
    }
    output.result(&report, &report);
    Ok(if report.lost.is_none() { Exit::Done } else { Exit::Differs })
}
