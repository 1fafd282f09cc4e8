//! The `glider` port, which can be told the original's count of VSyncs, and can be set.

use sameframe::{Ability, Button, Data, Error, Input, Port, Result, Value};
use sameframe_samples::glider::Game;

#[derive(Default)]
pub struct GliderPort {
    game: Game,
    vsync_count: Option<u16>,
}

impl Port for GliderPort {
    fn give(&mut self, _name: &str, count: Data) -> Result<()> {
        count.parse().map(|count| self.vsync_count = Some(count))
    }

    fn step(&mut self, input: &Input) -> Result<()> {
        self.game.step(input.pads[0].buttons.contains(Button::Right), self.vsync_count);
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        match name {
            "speed" => Some(self.game.speed.into()),
            "distance" => Some(self.game.distance.into()),
            _ => None,
        }
    }

    fn can(&self, ability: Ability) -> bool {
        ability == Ability::Set
    }

    fn set(&mut self, name: &str, value: Data) -> Result<()> {
        match name {
            "speed" => self.game.speed = value.parse()?,
            "distance" => self.game.distance = value.parse()?,
            _ => return Err(Error::bad_input(format!("the glider has no field `{name}`"))),
        }
        Ok(())
    }
}
