//! Our buttons on libretro's one pad, which is laid out like the Super Nintendo's.

use sameframe_machine::{Button, Console, Pad};

/// A pad as a core reads it.
#[derive(Debug, Clone, Copy, Default)]
pub struct RetroPad {
    pub buttons: u16,
    /// Left x and y, then right x and y.
    pub axes: [i16; 4],
}

impl RetroPad {
    pub fn new(pad: &Pad, console: Option<Console>) -> Self {
        let bits = pad
            .buttons
            .iter()
            .filter_map(|button| bit(button, console == Some(Console::MegaDrive)));
        let axes = pad.sticks.map(|position| (i16::from(position) - i16::from(Pad::CENTRE)) * 256);
        Self { buttons: bits.fold(0, |buttons, bit| buttons | 1 << bit), axes }
    }
}

/// Mega Drive cores put A, B and C along the bottom row and X, Y and Z along the top.
fn bit(button: Button, mega_drive: bool) -> Option<u8> {
    Some(match (button, mega_drive) {
        (Button::B, _) | (Button::Cross, false) => 0,
        (Button::A, true) | (Button::Y | Button::Square, false) => 1,
        (Button::Mode, true) | (Button::Select, false) => 2,
        (Button::Start, _) => 3,
        (Button::Up, _) => 4,
        (Button::Down, _) => 5,
        (Button::Left, _) => 6,
        (Button::Right, _) => 7,
        (Button::C, true) | (Button::A | Button::Circle, false) => 8,
        (Button::Y, true) | (Button::X | Button::Triangle, false) => 9,
        (Button::X, true) | (Button::L1, false) => 10,
        (Button::Z, true) | (Button::R1, false) => 11,
        (Button::L2, false) => 12,
        (Button::R2, false) => 13,
        (Button::L3, false) => 14,
        (Button::R3, false) => 15,
        _ => return None,
    })
}
