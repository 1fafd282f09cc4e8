//! The digital pad and the DualShock, as the serial port sees them (psx-spx, "Controllers").
//!
//! Left out: the motors, and the watchdog that resets a DualShock after a second of silence.

use sameframe_machine::Button;
use serde::{Deserialize, Serialize};

/// What is plugged into a controller port.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Controller {
    /// Nothing.
    None,
    /// The original pad, which has no sticks and no configuration mode.
    Digital,
    /// A DualShock that starts in digital mode, as a real one does. Moving a stick presses its ANALOG
    /// button, unless the game has locked the mode.
    #[default]
    DualShock,
    /// A DualShock that starts in analog mode.
    Analog,
    /// A DualShock that starts in digital mode, and stays so when a stick moves.
    ManualDualShock,
}

pub(crate) const READ: u8 = 0x42;
const CONFIGURE: u8 = 0x43;
const SET_MODE: u8 = 0x44;
const MAP_MOTORS: u8 = 0x4D;
const WIRE_ORDER: [Button; 16] = {
    use Button::*;
    [Select, L3, R3, Start, Up, Right, Down, Left, L2, R2, L1, R1, Triangle, Circle, Cross, Square]
};
const STICK_BUTTONS: u16 = 0b110;
const CENTRED: [u8; 4] = [0x80; 4];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pad {
    kind: Controller,
    /// The buttons held, in the order of the wire.
    held: u16,
    /// Right X and Y, then left X and Y.
    sticks: [u8; 4],
    analog: bool,
    /// The ANALOG button acts as it goes down.
    #[serde(default)]
    analog_button_held: bool,
    locked: bool,
    configuring: bool,
    motor_map: [u8; 6],
    command: u8,
    /// The answer to the command under way, from the ID byte on.
    reply: [u8; 8],
}

impl Pad {
    pub fn new(kind: Controller) -> Self {
        Pad {
            kind,
            held: 0,
            sticks: CENTRED,
            analog: kind == Controller::Analog,
            analog_button_held: false,
            locked: false,
            configuring: false,
            motor_map: [0xFF; 6],
            command: 0,
            reply: [0; 8],
        }
    }

    pub fn is_present(&self) -> bool {
        self.kind != Controller::None
    }

    pub fn set_input(&mut self, input: &sameframe_machine::Pad) {
        let bit = |(bit, &button)| u16::from(input.buttons.contains(button)) << bit;
        self.held = WIRE_ORDER.iter().enumerate().map(bit).sum();
        let [left_x, left_y, right_x, right_y] = input.sticks;
        self.sticks = [right_x, right_y, left_x, left_y];
        let is_held = input.buttons.contains(Button::Analog);
        let was_held = std::mem::replace(&mut self.analog_button_held, is_held);
        if self.locked || self.kind == Controller::Digital {
            return;
        }
        if is_held && !was_held {
            self.analog = !self.analog;
        } else if self.kind == Controller::DualShock && self.sticks != CENTRED {
            self.analog = true;
        }
    }

    /// Exchanges byte `index` after the address. Returns the answer, and whether the pad asks for more.
    pub fn exchange(&mut self, index: u8, sent: u8) -> (u8, bool) {
        let index = usize::from(index);
        if index == 0 && !self.begin(sent) {
            return (self.id(), false);
        }
        let length = 2 + 2 * usize::from(self.reply[0] & 0xF);
        let Some(&answer) = self.reply.get(index) else { return (0xFF, false) };
        if index >= 2 {
            self.take_parameter(index - 2, sent);
        }
        (answer, index + 1 < length)
    }

    fn id(&self) -> u8 {
        match (self.configuring, self.analog) {
            (true, _) => 0xF3,
            (false, true) => 0x73,
            (false, false) => 0x41,
        }
    }

    fn begin(&mut self, command: u8) -> bool {
        let usable = if self.analog || self.configuring { u16::MAX } else { !STICK_BUTTONS };
        let [low, high] = (!(self.held & usable)).to_le_bytes();
        let [a, b, c, d] = self.sticks;
        let inputs = [low, high, a, b, c, d];
        let data = match (self.configuring, command) {
            (_, READ) => inputs,
            (false, CONFIGURE) if self.kind != Controller::Digital => inputs,
            (true, 0x45) => [1, 2, u8::from(self.analog), 2, 1, 0],
            (true, MAP_MOTORS) => self.motor_map,
            (true, 0x40..=0x4F) => [0; 6],
            _ => return false,
        };
        self.command = command;
        (self.reply[0], self.reply[1]) = (self.id(), 0x5A);
        self.reply[2..].copy_from_slice(&data);
        true
    }

    fn take_parameter(&mut self, position: usize, value: u8) {
        let description = match (self.command, position, value) {
            (0x46, 0, 0) => [1, 2, 0, 0x0A],
            (0x46, 0, 1) => [1, 1, 1, 0x14],
            (0x47, 0, 0) => [2, 0, 1, 0],
            (0x48, 0, 0 | 1) => [0, 0, 1, 0],
            (0x4C, 0, 0) => [0, 4, 0, 0],
            (0x4C, 0, 1) => [0, 7, 0, 0],
            _ => return self.configure(position, value),
        };
        self.reply[4..].copy_from_slice(&description);
    }

    fn configure(&mut self, position: usize, value: u8) {
        match (self.command, position, value) {
            (CONFIGURE, 0, 0 | 1) => self.configuring = value == 1,
            (SET_MODE, 0, 0 | 1) => self.analog = value == 1,
            (SET_MODE, 1, _) => self.locked = value & 3 == 3,
            (MAP_MOTORS, ..) => self.motor_map[position] = value,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sameframe_machine::Pad as Input;

    /// Sends `command` and zeros until the pad stops asking.
    fn ask(pad: &mut Pad, command: &[u8]) -> Vec<u8> {
        let mut answers = Vec::new();
        loop {
            let (answer, more) =
                pad.exchange(answers.len() as u8, command.get(answers.len()).copied().unwrap_or(0));
            answers.push(answer);
            if !more {
                return answers;
            }
        }
    }

    // Expected bytes in these tests: psx-spx, "Controllers - Configuration Commands".
    #[test]
    fn a_dualshock_is_switched_to_analog_in_configuration_mode() {
        let mut pad = Pad::new(Controller::DualShock);
        pad.set_input(&Input::holding(&[Button::Cross, Button::L3]));
        assert_eq!(ask(&mut pad, &[0x43, 0, 1]), [0x41, 0x5A, 0xFF, 0xBF]);
        assert_eq!(ask(&mut pad, &[0x44, 0, 1, 3]), [0xF3, 0x5A, 0, 0, 0, 0, 0, 0]);
        assert_eq!(ask(&mut pad, &[0x45]), [0xF3, 0x5A, 1, 2, 1, 2, 1, 0]);
        assert_eq!(ask(&mut pad, &[0x46, 0, 1]), [0xF3, 0x5A, 0, 0, 1, 1, 1, 0x14]);
        assert_eq!(ask(&mut pad, &[0x43, 0, 0]).len(), 8);
        assert_eq!(ask(&mut pad, &[0x42]), [0x73, 0x5A, 0xFD, 0xBF, 0x80, 0x80, 0x80, 0x80]);
    }

    #[test]
    fn a_digital_pad_refuses_configuration() {
        assert_eq!(ask(&mut Pad::new(Controller::Digital), &[0x43, 0, 1]), [0x41]);
    }

    #[test]
    fn a_stick_selects_analog_mode_unless_the_game_locked_it() {
        let (mut free, mut locked) =
            (Pad::new(Controller::DualShock), Pad::new(Controller::DualShock));
        for command in [&[0x43, 0, 1][..], &[0x44, 0, 0, 3], &[0x43, 0, 0]] {
            ask(&mut locked, command);
        }
        free.set_input(&Input { sticks: [3, 4, 1, 2], ..Input::default() });
        locked.set_input(&Input { sticks: [3, 4, 1, 2], ..Input::default() });
        assert_eq!(ask(&mut free, &[0x42]), [0x73, 0x5A, 0xFF, 0xFF, 1, 2, 3, 4]);
        assert_eq!(ask(&mut locked, &[0x42]), [0x41, 0x5A, 0xFF, 0xFF]);
    }

    /// psx-spx: the ID is 0x41 in digital mode and 0x73 in analog mode, and the button toggles them.
    #[test]
    fn each_press_of_the_analog_button_changes_the_mode() {
        let pressed = Input::holding(&[Button::Analog]);
        let moved = Input { sticks: [0; 4], ..Input::default() };
        let ids = |kind| {
            let mut pad = Pad::new(kind);
            [moved, pressed, pressed, moved, pressed].map(|input| {
                pad.set_input(&input);
                ask(&mut pad, &[0x42])[0]
            })
        };
        assert_eq!(ids(Controller::ManualDualShock), [0x41, 0x73, 0x73, 0x73, 0x41]);
        assert_eq!(ids(Controller::Digital), [0x41; 5]);
    }
}
