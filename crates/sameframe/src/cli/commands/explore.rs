//! `sameframe explore`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use sameframe::Result;
use sameframe_explore::{Progress, Request, explore};
use sameframe_scenario::Scenario;
use sameframe_scenario::random::Control;

use crate::against::Against;
use crate::output::{Exit, Output};
use crate::target::Overrides;
use crate::values::seconds;

/// Play the game to find the inputs on which a port is wrong, and leave scripts that cover what was reached
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sameframe explore run.toml --port ./my-port --budget 300000 --toward x --out found"
)]
pub struct Args {
    /// A scenario; or, with no port, a game
    scenario: PathBuf,
    /// How many ticks the original may play while searching. Shrinking a script takes more
    #[arg(long, value_name = "TICKS")]
    budget: u64,
    /// The folder for cover/*.pad and differs/*.pad. A search that was stopped goes on from it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A value to make as large as possible: `x`, `-y`, `level * 0x10000 + i16(v_player + 8)`
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    toward: Option<String>,
    /// Also search on from a script, a movie or a folder of scripts, such as another search's
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// Use only these: `left,right,c`, `left_stick`, `2:a` [default: learn which matter]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = Control::named)]
    buttons: Vec<Control>,
    /// Stop searching after this long, and report
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    seconds: Option<Duration>,
    /// Stop searching as soon as anything has been found, and report only that
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    against: Against,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(args: Args, output: &Output) -> Result<Exit> {
    let deadline = args.seconds.map(|seconds| Instant::now() + seconds);
    let scenario = Scenario::load(&args.scenario, &args.overrides.settings())?;
    let mut bar = output.progress(scenario.name(), Some(args.budget));
    let exploration = args.against.with_subject(|subject| {
        let request = Request {
            scenario: &scenario,
            subject,
            budget: args.budget,
            seed: args.seed,
            toward: args.toward.as_deref(),
            controls: &args.buttons,
            recordings: &args.from,
            out: &args.out,
            jobs: args.against.jobs(),
            deadline,
            stops_at_first: args.fail_fast,
        };
        explore(&request, &mut |progress| bar.tell(progress.ticks, news(progress)))
    })?;
    drop(bar);
    output.warn(&exploration.warnings);
    output.result(&exploration, &exploration);
    Ok(match exploration.findings.is_empty() {
        false => Exit::Differs,
        true if exploration.port.is_some() && exploration.ticks_compared == 0 => {
            Exit::NothingChecked
        }
        true => Exit::Done,
    })
}

fn news(Progress { reached, toward, findings, .. }: Progress) -> String {
    let toward = toward.map_or(String::new(), |value| format!(", highest {value}"));
    format!("{reached} blocks and ways{toward}, {findings} found")
}
