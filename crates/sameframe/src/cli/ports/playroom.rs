//! The `playroom` port: `sameframe_mechanics::playroom` under the names of the sample's scenario.

use std::path::{Path, PathBuf};

use sameframe::{Button, Error, Event, Input, Port, Result, Saveable, Value};
use sameframe_mechanics::playroom::{self, Game, Level, Original, Rules};
use sameframe_samples::playroom as sample;

const MAX_LEVEL_BYTES: u64 = 16 << 20;

/// The native playroom, for samples/playroom/playroom.toml
#[derive(clap::Args)]
pub struct Options {
    /// A level file to play in place of the house
    #[arg(long, value_name = "FILE")]
    level: Option<PathBuf>,
}

impl Options {
    pub fn port(self) -> Result<Box<dyn Port>> {
        let port = PlayroomPort { game: start(self.level.as_deref())?, rules: &Original };
        Ok(Box::new(Saveable::new(port)))
    }
}

/// Starts a level file, or else the house.
pub fn start(file: Option<&Path>) -> Result<Game> {
    let Some(file) = file else { return Game::new(Level::house()).map_err(Error::other) };
    let text = sameframe_formats::text::read(file, MAX_LEVEL_BYTES)?;
    (Level::from_toml(&text).and_then(Game::new))
        .map_err(|error| Error::bad_input(format!("{}: {error}", file.display())))
}

#[derive(Clone)]
pub struct PlayroomPort<'a> {
    pub game: Game,
    pub rules: &'a dyn Rules,
}

impl Port for PlayroomPort<'_> {
    fn step(&mut self, input: &Input) -> Result<()> {
        let pad = input.pads[0];
        let held =
            |name: &str| Button::from_name(name).is_some_and(|button| pad.buttons.contains(button));
        let [left_x, left_y, ..] = pad.sticks;
        self.game.step_with(playroom::Input::from_pad(held, [left_x, left_y]), self.rules);
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        sample::field(&self.game, name).map(Value::from)
    }

    fn events(&self) -> Vec<Event> {
        let named = self.game.events().iter().filter_map(|&event| sample::event(event));
        named.map(|(name, argument)| Event::new(name, argument)).collect()
    }
}
