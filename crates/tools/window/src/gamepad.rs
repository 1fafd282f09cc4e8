//! The first two gamepads, as the console's. Buttons go by their place on the pad.

use gilrs::{Axis, Button as Physical, Gamepad, Gilrs};
use sameframe_machine::{Button, Pad, Pads};

use crate::controls::Layout;

/// A stick that leans less than this is at rest.
const DEAD_ZONE: f32 = 0.15;

/// A physical button, and what it is on the PlayStation and on the Mega Drive.
const BUTTONS: [(Physical, Button, Option<Button>); 16] = [
    (Physical::DPadUp, Button::Up, Some(Button::Up)),
    (Physical::DPadDown, Button::Down, Some(Button::Down)),
    (Physical::DPadLeft, Button::Left, Some(Button::Left)),
    (Physical::DPadRight, Button::Right, Some(Button::Right)),
    (Physical::Start, Button::Start, Some(Button::Start)),
    (Physical::Select, Button::Select, Some(Button::Mode)),
    (Physical::West, Button::Square, Some(Button::A)),
    (Physical::South, Button::Cross, Some(Button::B)),
    (Physical::East, Button::Circle, Some(Button::C)),
    (Physical::North, Button::Triangle, Some(Button::Y)),
    (Physical::LeftTrigger, Button::L1, Some(Button::X)),
    (Physical::RightTrigger, Button::R1, Some(Button::Z)),
    (Physical::LeftTrigger2, Button::L2, None),
    (Physical::RightTrigger2, Button::R2, None),
    (Physical::LeftThumb, Button::L3, None),
    (Physical::RightThumb, Button::R3, None),
];

/// Without the system's gamepad service there are none, and the keyboard still works.
pub struct Gamepads(Option<Gilrs>);

impl Gamepads {
    pub fn open() -> Self {
        Self(Gilrs::new().ok())
    }

    pub fn read(&mut self, layout: Layout) -> Pads {
        let mut pads = Pads::default();
        if let Some(gilrs) = self.0.as_mut().filter(|_| layout != Layout::Watching) {
            while gilrs.next_event().is_some() {}
            for (pad, (_, gamepad)) in pads.iter_mut().zip(gilrs.gamepads()) {
                *pad = pad_of(&gamepad, layout);
            }
        }
        pads
    }
}

fn pad_of(gamepad: &Gamepad, layout: Layout) -> Pad {
    let held = BUTTONS.iter().filter(|(physical, ..)| gamepad.is_pressed(*physical));
    let leans = [
        gamepad.value(Axis::LeftStickX),
        -gamepad.value(Axis::LeftStickY),
        gamepad.value(Axis::RightStickX),
        -gamepad.value(Axis::RightStickY),
    ];
    if layout.has_sticks() {
        let axis = |lean: f32| {
            if lean.abs() < DEAD_ZONE { Pad::CENTRE } else { (128.0 + lean * 128.0) as u8 }
        };
        return Pad {
            buttons: held.map(|&(_, button, _)| button).collect(),
            sticks: leans.map(axis),
        };
    }
    let [x, y, ..] = leans;
    let pushed = [(-x, Button::Left), (x, Button::Right), (-y, Button::Up), (y, Button::Down)];
    let buttons = (held.filter_map(|&(.., button)| button))
        .filter(|button| layout == Layout::SixButton || !crate::original::SIX_ONLY.contains(button))
        .chain(pushed.into_iter().filter(|&(lean, _)| lean > 0.5).map(|(_, button)| button));
    Pad { buttons: buttons.collect(), ..Pad::default() }
}
