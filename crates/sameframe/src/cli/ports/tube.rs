//! The `tube` port: Tube Runners, tick by tick.

use sameframe::{Button, Input, Port, Result, Value};
use sameframe_mechanics::tube::Behaviour;
use sameframe_samples::tube::{Buttons, Game};

/// The mesh tube: plays our Mega Drive sample
#[derive(clap::Args)]
pub struct Options {
    /// Mend the original's fault, and so differ from it
    #[arg(long)]
    fixed: bool,
}

impl Options {
    pub fn port(self) -> Result<Box<dyn Port>> {
        let behaviour = if self.fixed { Behaviour::Fixed } else { Behaviour::Faithful };
        Ok(Box::new(TubePort::new(behaviour)))
    }
}

pub struct TubePort {
    game: Game,
}

impl TubePort {
    pub fn new(behaviour: Behaviour) -> Self {
        Self { game: Game::new(behaviour) }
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

    fn field(&self, name: &str) -> Option<Value> {
        self.game.field(name).map(Value::from)
    }
}
