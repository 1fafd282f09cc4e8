//! `sameframe core-host`, the child process that holds a libretro core, and the options that start one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sameframe::{Error, Result};
use sameframe_compare::{GameSide, Side};
use sameframe_libretro::{CoreEmulator, CoreProcess, Settings};
use sameframe_scenario::{Core, Scenario, Session};

use crate::output::{Exit, Output};

/// For one frame, or for loading a game, which may mean reading a whole disc.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Hold a libretro core for another sameframe process
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> Result<Exit> {
    sameframe_libretro::serve()
}

// Only the command line can name a core: it is native code, which a scenario must never get to run.
#[derive(clap::Args)]
#[command(next_help_heading = "Another emulator")]
pub struct CoreOptions {
    /// Run the game in this libretro core. It shows memory between frames, so hooks and `why` are not available
    #[arg(long, value_name = "PATH")]
    pub core: Option<PathBuf>,
    /// One of the core's options, or host.system, host.device, host.ram_base, host.ram_word or host.endian
    #[arg(long, value_name = "KEY=VALUE", requires = "core")]
    core_option: Vec<String>,
}

impl CoreOptions {
    /// Starts a scenario in the core if there is one, and otherwise in our own oracle.
    pub fn side(&self, scenario: &Scenario) -> Result<Box<dyn Side>> {
        Ok(match &self.core {
            Some(core) => Box::new(GameSide::new(self.start(core, scenario)?)),
            None => GameSide::start(scenario)?,
        })
    }

    pub fn start(&self, core: &Path, scenario: &Scenario) -> Result<Session<Core>> {
        if scenario.settings().bios.is_some() {
            let hint = "give its folder with --core-option host.system=DIR";
            return Err(Error::bad_input(format!("a core finds its BIOS by name: {hint}")));
        }
        sameframe_formats::declare_input(core)?;
        Session::start_in_core(scenario, |game| {
            Ok(Box::new(CoreEmulator::new(self.process(core, game.path())?, game.console())))
        })
    }

    pub fn process(&self, core: &Path, game: &Path) -> Result<CoreProcess> {
        let mut settings = Settings::new(core, game);
        self.core_option.iter().try_for_each(|option| settings.set(option)).map_err(core_failed)?;
        let mut host = Command::new(std::env::current_exe().map_err(Error::other)?);
        host.arg("core-host");
        CoreProcess::start(host, &settings, TIMEOUT).map_err(core_failed)
    }
}

fn core_failed(error: sameframe_libretro::Error) -> Error {
    Error::bad_input(error.to_string())
}
