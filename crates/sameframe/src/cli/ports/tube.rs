//! The `tube` port: Tube Runners, tick by tick, and calls of the retail routine.

mod retail;

use std::path::PathBuf;

use sameframe::{Button, Data, Error, Input, Port, PortCall, PortReply, Result, Saveable, Value};
use sameframe_formats::Content;
use sameframe_mechanics::tube::{ArtSet, Behaviour};
use sameframe_samples::tube::{Buttons, Game};

/// The mesh tube: plays our Mega Drive sample, and answers calls of the retail routine
#[derive(clap::Args)]
pub struct Options {
    /// Mend the original's fault, and so differ from it
    #[arg(long)]
    fixed: bool,
    /// Your Sonic & Knuckles image, whose art tables calls of the retail routine need
    #[arg(long, value_name = "ROM")]
    game: Option<PathBuf>,
}

impl Options {
    pub fn port(self) -> Result<Box<dyn Port>> {
        let behaviour = if self.fixed { Behaviour::Fixed } else { Behaviour::Faithful };
        let mut port = TubePort::new(behaviour);
        if let Some(path) = &self.game {
            let unfit = |cause: String| Error::bad_input(format!("{}: {cause}", path.display()));
            let Content::MegaDrive(rom) = sameframe_formats::Game::open(path)?.content else {
                return Err(unfit("this is not a Mega Drive cartridge".into()));
            };
            port.retail_art = Some(
                ArtSet::from_sonic_and_knuckles(&rom.bytes)
                    .map_err(|error| unfit(error.to_string()))?,
            );
        }
        Ok(Box::new(Saveable::new(port)))
    }
}

#[derive(Clone)]
pub struct TubePort {
    game: Game,
    behaviour: Behaviour,
    retail_art: Option<ArtSet>,
}

impl TubePort {
    pub fn new(behaviour: Behaviour) -> Self {
        Self { game: Game::new(behaviour), behaviour, retail_art: None }
    }
}

impl Port for TubePort {
    fn step(&mut self, input: &Input) -> Result<()> {
        self.game.step(input.pads.map(|pad| Buttons {
            left: pad.buttons.contains(Button::Left),
            right: pad.buttons.contains(Button::Right),
            b: pad.buttons.contains(Button::B),
            start: pad.buttons.contains(Button::Start),
        }));
        Ok(())
    }

    fn call(&mut self, call: &PortCall) -> Result<PortReply> {
        match (call.function.as_str(), &self.retail_art) {
            ("tube", Some(art)) => {
                retail::call(&call.args, art, self.behaviour).map(PortReply::new)
            }
            ("tube", None) => Err(Error::bad_input(
                "the art tables are in the game: run `sameframe port tube --game ROM`",
            )),
            (other, _) => Err(Error::bad_input(format!(
                "the tube port has the function `tube`, and no `{other}`"
            ))),
        }
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.game.field(name).map(Value::from)
    }

    fn data(&self, name: &str) -> Option<Data<'_>> {
        self.field(name).map(Data::Number).or_else(|| Some(Data::of(&self.game.list(name)?)))
    }
}
