//! Switching on the machine for a scenario's game.

use sameframe_formats::setup::{PoweredOn, SetupError};
use sameframe_formats::{Game, PadScript, limits, read_bytes};
use sameframe_oracle::{Error, Result};

use crate::{Runner, Scenario};

pub(crate) fn power_on(scenario: &Scenario, game: &Game, input: &PadScript) -> Result<PoweredOn> {
    let (spec, name) = (&scenario.spec().console, game.console().name());
    let about_game = |cause: String| Error::bad_input(cause).context(game.path().display());
    let setup = sameframe_registry::setup(game.console())
        .ok_or_else(|| about_game("only a libretro core can run this game; give --core".into()))?;
    if let Some(key) = spec.keys.iter().find(|key| !setup.keys.contains(&key.value.as_str())) {
        return Err(key.place.error(format_args!("the {name} has no `{}`", key.value)));
    }
    let mut options = spec.options.clone();
    if let Some(bios) = &scenario.settings().bios {
        if !setup.keys.contains(&"bios") {
            return Err(about_game(format!("this game is for the {name}, which takes no BIOS")));
        }
        options.bios = Some(bios.clone());
    }
    let mut powered = (setup.power_on)(game, input, &options).map_err(|error| match error {
        SetupError::Key(key, cause)
            if let Some(given) = spec.keys.iter().find(|given| given.value == key) =>
        {
            given.place.error(cause)
        }
        SetupError::Key(_, cause) | SetupError::Game(cause) => about_game(cause),
        SetupError::File(error) => error.into(),
    })?;
    powered.machine.set_fast_paths(!scenario.settings().plain);
    Ok(powered)
}

/// Puts the scenario's RAM dumps into a machine that was just switched on.
pub(crate) fn load_dumps(scenario: &Scenario, runner: &mut impl Runner) -> Result<()> {
    for dump in &scenario.spec().console.dumps {
        let mut bytes = read_bytes(&dump.path, limits::PROGRAM_BYTES)?;
        if dump.is_byte_swapped {
            bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
        }
        runner.write_bytes(dump.at, &bytes).map_err(|error| {
            dump.place.error(format_args!("the file does not fit at {:#x}: {error}", dump.at))
        })?;
    }
    Ok(())
}

/// A warning for each key of `[console]` that a core knows nothing of.
pub(crate) fn unused_by_a_core(scenario: &Scenario) -> impl Iterator<Item = String> {
    scenario.spec().console.keys.iter().map(|key| {
        format!("{}: `{}` is not passed on to a core; use --core-option", key.place, key.value)
    })
}
