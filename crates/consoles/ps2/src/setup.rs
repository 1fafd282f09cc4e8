//! Switching the console on as a scenario says.

use sameframe_formats::setup::{ConsoleOptions, PoweredOn, Setup, SetupError};
use sameframe_formats::{Content, Game, PadScript};

use crate::{Ps2, static_constructors};

/// This console's line of the registry.
pub const SETUP: Setup = Setup { keys: &["overlays"], power_on };

fn power_on(game: &Game, _: &PadScript, given: &ConsoleOptions) -> Result<PoweredOn, SetupError> {
    let mut machine = Ps2::new(game)?;
    let mut constructors = Vec::new();
    for path in &given.overlays {
        let Content::Overlay(overlay) = Game::open(path)?.content else {
            let cause =
                format!("{} is not a Metrowerks overlay; for raw bytes use `load`", path.display());
            return Err(SetupError::Key("overlays", cause));
        };
        machine
            .load_overlay(&overlay)
            .map_err(|error| SetupError::Key("overlays", error.to_string()))?;
        constructors.extend(static_constructors(&overlay)?);
    }
    Ok(PoweredOn { machine: Box::new(machine), fingerprint: String::new(), constructors })
}
