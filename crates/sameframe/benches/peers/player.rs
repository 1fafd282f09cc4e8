//! The input that keeps a game in play, the same for both sides of a row.

use sameframe::{Button, Pad, Pads};
use serde::{Deserialize, Serialize};

/// Gets through the menus, and then runs mostly to the right, jumping.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Player {
    /// The frames on which Start is pressed. With none, nothing is ever pressed.
    pub starts: Vec<u64>,
}

impl Player {
    pub fn pads(&self, frame: u64) -> Pads {
        let mut pad = Pad::default();
        if self.starts.iter().any(|&start| (start..start + 4).contains(&frame)) {
            pad.buttons.insert(Button::Start);
        } else if self.starts.last().is_some_and(|&start| frame >= start + 60) {
            pad.buttons.insert(match frame % 400 {
                ..280 => Button::Right,
                280..360 => Button::Left,
                _ => Button::Up,
            });
            if frame % 90 < 15 {
                pad.buttons.insert(Button::C);
            }
        }
        [pad, Pad::default()]
    }
}
