//! The options with which a command's scenario is loaded.

use std::path::{Path, PathBuf};

use sameframe::{Result, Settings};
use sameframe_scenario::Scenario;

use crate::values::{cycles, named_values};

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
