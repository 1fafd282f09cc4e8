//! Measures sameframe and its peers turn and turn about, as CPU time, and prints a Markdown table.
//!
//! Each measurement runs in a process of its own, so that none inherits another's caches or memory.
//! `docs/speed.md` gives the method.

mod commands;
mod cores;
mod ee_loop;
mod guest;
mod ours;
mod piped;
mod player;
mod rows;
mod unicorn;
mod usage;
mod work;

use std::error::Error;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::Parser;

use rows::Row;
use work::{Sample, Work};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Cores print on standard output too.
const ANSWER: &str = "sample: ";

/// Real games are found by their SHA-1 in the folder that SAMEFRAME_GAMES names.
#[derive(Parser)]
struct Arguments {
    /// Measure only the rows whose name holds one of these, in any letter case
    rows: Vec<String>,
    /// PicoDrive's libretro core, built as docs/speed.md says
    #[arg(long, value_name = "PATH")]
    picodrive: Option<PathBuf>,
    /// PCSX-ReARMed's libretro core, built with its recompiler
    #[arg(long, value_name = "PATH")]
    pcsx_rearmed: Option<PathBuf>,
    /// Unicorn 2's shared library
    #[arg(long, value_name = "PATH")]
    unicorn: Option<PathBuf>,
    /// The sameframe program of an older release
    #[arg(long, value_name = "PATH")]
    older_sameframe: Option<PathBuf>,
    /// Turns for each side; the fastest counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Multiplies the length of every run
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Print each side's work, which `--measure` repeats under a profiler
    #[arg(long)]
    verbose: bool,
    /// Do this one piece of work in this process
    #[arg(long, value_name = "JSON")]
    measure: Option<String>,
    /// Given by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(work) = &arguments.measure {
        let sample = serde_json::from_str::<Work>(work)?.measure()?;
        println!("\n{ANSWER}{}", serde_json::to_string(&sample)?);
    } else if arguments.bench {
        println!("| Work | sameframe | Beside | Its figure | Result |\n|---|---|---|---|---|");
        let is_wanted = |row: &Row| {
            let name = row.name.to_lowercase();
            arguments.rows.is_empty()
                || arguments.rows.iter().any(|part| name.contains(&part.to_lowercase()))
        };
        for row in rows::all(&arguments).into_iter().filter(is_wanted) {
            println!("| {} | {} |", row.name, cells(&row, &arguments)?.join(" | "));
        }
    }
    Ok(())
}

fn cells(row: &Row, arguments: &Arguments) -> Result<[String; 4]> {
    let (mut ours, mut theirs) = (None, None);
    for _ in 0..arguments.rounds {
        for (work, best) in [(&row.ours, &mut ours), (&row.theirs, &mut theirs)] {
            if let Ok(work) = work {
                let sample = measure_apart(work, arguments.verbose)?;
                *best = Some(
                    best.filter(|best: &Sample| best.seconds < sample.seconds).unwrap_or(sample),
                );
            }
        }
    }
    let figure = |work: &rows::Side, sample: Option<Sample>| match (work, sample) {
        (Err(missing), _) => format!("not measured: needs {missing}"),
        (_, sample) => sample.map(|sample| row.unit.show(sample)).unwrap_or_default(),
    };
    let result = match (ours, theirs) {
        (Some(ours), Some(theirs)) if ours.answer != theirs.answer => {
            return Err(format!("{}: the two sides computed different answers", row.name).into());
        }
        (Some(ours), Some(theirs)) => row.ratio.show(ours, theirs),
        _ => String::new(),
    };
    Ok([figure(&row.ours, ours), row.beside.into(), figure(&row.theirs, theirs), result])
}

fn measure_apart(work: &Work, verbose: bool) -> Result<Sample> {
    let (program, work) = (std::env::current_exe()?, serde_json::to_string(work)?);
    if verbose {
        eprintln!("{} --measure '{work}'", program.display());
    }
    let output = Command::new(program).args(["--measure", &work]).stdin(Stdio::null()).output()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    match printed.lines().find_map(|line| line.strip_prefix(ANSWER)) {
        Some(answer) => Ok(serde_json::from_str(answer)?),
        None => Err(format!(
            "{work} failed ({}): {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
        .into()),
    }
}
