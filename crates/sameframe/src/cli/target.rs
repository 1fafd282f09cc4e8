//! The options that every command with a scenario or a port shares.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use sameframe::{Error, Port, Result, Settings};
use sameframe_compare::{PortSide, Side};
use sameframe_formats::{declare_input, declare_outputs, remove_stale_report};
use sameframe_port::PipePort;
use sameframe_scenario::Scenario;
use sameframe_scenario::schema::Schema;

/// Overrides of what a scenario says.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Overriding the scenario")]
pub struct Overrides {
    /// How many ticks to run
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// A pad script or movie; for compare, coverage, explore and lint, also a folder of scripts
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// The game file, wherever the scenario says that it is
    #[arg(long, value_name = "FILE")]
    pub game: Option<PathBuf>,
    /// More symbols, in any known format
    #[arg(long, value_name = "FILE")]
    pub symbols: Vec<PathBuf>,
    /// Start from a state that `run --save-state` wrote
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// Run your own dump of a PlayStation BIOS in place of the replacement
    #[arg(long, value_name = "FILE")]
    pub bios: Option<PathBuf>,
    /// Run only this one of the scenario's [versions]
    #[arg(long, value_name = "NAME")]
    pub game_version: Option<String>,
    /// Set a parameter; several values (20,30 or 0..9, both ends included) make a sweep
    #[arg(long, value_name = "NAME=VALUES", value_parser = named_values)]
    pub set: Vec<(String, Vec<i64>)>,
    /// Use the plain interpreter: no recompiling, idle skipping or cached start
    #[arg(long)]
    pub plain: bool,
    /// Play the start again, even if its state is cached
    #[arg(long)]
    pub no_cache: bool,
}

impl Overrides {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.ticks = self.ticks;
        settings.plain = self.plain;
        settings.no_cache = self.no_cache;
        settings.input.clone_from(&self.input);
        settings.game.clone_from(&self.game);
        settings.symbols.clone_from(&self.symbols);
        settings.state.clone_from(&self.state);
        settings.bios.clone_from(&self.bios);
        settings.version.clone_from(&self.game_version);
        settings.parameters.clone_from(&self.set);
        settings
    }

    /// The one run that a game or scenario file describes.
    pub fn load(&self, target: &Path) -> Result<Scenario> {
        Scenario::load(target, &self.settings())
    }
}

/// Each run of a target: one for each version, value of a parameter, and script in a folder.
pub fn load_runs(target: &Path, settings: &Settings) -> Result<Vec<Scenario>> {
    let runs = Scenario::load_all(target, settings)?.into_iter().map(Scenario::for_each_script);
    Ok(runs.collect::<Result<Vec<_>>>()?.concat())
}

/// A whole number in decimal, or in hex after `0x` or `$`.
pub fn number(text: &str) -> Result<i64, String> {
    let expr = sameframe_scenario::expression::Scope::default().parse(text).ok();
    expr.and_then(|expr| expr.fixed()).ok_or_else(|| format!("`{text}` is not a number"))
}

/// How long a call may take.
#[derive(clap::Args, Clone, Default)]
pub struct Budget {
    /// The cycles after which a call is given up, whatever the scenario says
    #[arg(long, value_name = "CYCLES", value_parser = cycles)]
    budget: Option<u64>,
}

impl Budget {
    pub fn settings(&self, overrides: &Overrides) -> Settings {
        let mut settings = overrides.settings();
        settings.budget = self.budget;
        settings
    }
}

fn cycles(text: &str) -> Result<u64, String> {
    let cycles = u64::try_from(number(text)?).ok().filter(|cycles| (1..=1 << 40).contains(cycles));
    cycles.ok_or_else(|| "give a number of cycles, from 1 to 2^40".into())
}

/// `NAME=1,2,5..9`.
pub fn named_values(text: &str) -> Result<(String, Vec<i64>), String> {
    const MAX_VALUES: usize = 10_000;
    let (name, list) = text.split_once('=').ok_or("write NAME=VALUE")?;
    let mut values = Vec::new();
    for item in list.split(',') {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        values.extend((number(first)?..=number(last)?).take(MAX_VALUES + 1));
        if values.len() > MAX_VALUES {
            return Err(format!("a sweep may have at most {MAX_VALUES} values"));
        }
    }
    Ok((name.trim().into(), values))
}

/// How long a port may take.
#[derive(clap::Args, Clone, Default)]
pub struct Timeout {
    /// The seconds that the port has for each answer, and three times as many to start [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Timeout {
    /// Starts a port, and greets it for this scenario.
    pub fn port_side(
        &self,
        command_line: &str,
        scenario: &Scenario,
        schema: &Arc<Schema>,
    ) -> Result<Box<dyn Side>> {
        let port: Box<dyn Port> = Box::new(self.spawn(command_line)?);
        Ok(Box::new(PortSide::start(port, command_line, scenario, schema)?))
    }

    pub fn spawn(&self, command_line: &str) -> Result<PipePort> {
        declare_port(command_line)?;
        PipePort::spawn(command_line, self.timeout.unwrap_or(PipePort::DEFAULT_TIMEOUT))
    }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|&seconds| seconds > 0.0 && seconds <= 1e6);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a number of seconds, above 0 and up to 1000000".into())
}

/// Names a command's reports before its work starts, and removes an earlier run's.
pub fn declare_reports<'a>(paths: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Result<()> {
    paths.clone().into_iter().try_for_each(|path| remove_stale_report(path))?;
    // A run that fails early may never learn of all its inputs, and still writes its reports.
    let is_other_file = |path: &&PathBuf| {
        let is_named_so = path.extension().is_some_and(|own| {
            ["html", "htm", "xml"].iter().any(|known| own.eq_ignore_ascii_case(known))
        });
        !is_named_so
            && !path.starts_with("/dev")
            && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
    };
    match paths.clone().into_iter().find(is_other_file) {
        Some(path) => Err(Error::bad_input(format!(
            "{} is no report, so it is kept in case it is an input of this run; choose another name for the output",
            path.display()
        ))),
        None => Ok(declare_outputs(paths)?),
    }
}

/// For a command line that cannot be parsed: removes the earlier reports that it names.
pub fn remove_reports_named(args: &[OsString]) {
    let words: Vec<_> =
        args.iter().filter_map(|arg| arg.to_str()).flat_map(|arg| arg.splitn(2, '=')).collect();
    for pair in words.windows(2).filter(|pair| ["--junit", "--report"].contains(&pair[0])) {
        _ = remove_stale_report(Path::new(pair[1]));
    }
}

/// Protects the files that a port's command line names, such as its program.
pub fn declare_port(command_line: &str) -> Result<()> {
    let words = command_line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let suffixes = ["", std::env::consts::EXE_SUFFIX];
    let mut files = words.flat_map(|word| suffixes.map(|suffix| format!("{word}{suffix}")));
    Ok(files.try_for_each(|file| declare_input(Path::new(&file)))?)
}

pub fn create_folder(folder: &Path) -> Result<()> {
    Ok(std::fs::create_dir_all(folder)
        .map_err(|error| sameframe_formats::Error::io(folder, &error))?)
}
