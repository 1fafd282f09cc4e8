//! Which key is which button. Keys go by their place on the keyboard, and have their US names.

use sameframe_machine::Button;
use winit::keyboard::KeyCode as Key;

/// The pad that the keyboard stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Playroom,
    PlayStation,
    ThreeButton,
    SixButton,
    /// A movie is playing, and cannot be taken over.
    Watching,
}

impl Layout {
    pub(crate) fn button(self, key: Key) -> Option<Button> {
        let (sony, six) = (self.has_sticks(), self == Self::SixButton);
        let has_drive = self == Self::PlayStation;
        Some(match key {
            _ if self == Self::Watching => return None,
            Key::ArrowUp | Key::KeyW => Button::Up,
            Key::ArrowDown | Key::KeyS => Button::Down,
            Key::ArrowLeft | Key::KeyA => Button::Left,
            Key::ArrowRight | Key::KeyD => Button::Right,
            Key::Enter => Button::Start,
            Key::Space if sony => Button::Cross,
            Key::ShiftLeft | Key::ShiftRight if sony => Button::Square,
            Key::KeyE if sony => Button::Triangle,
            Key::KeyF if sony => Button::Circle,
            Key::KeyZ if sony => Button::L1,
            Key::KeyX if sony => Button::R1,
            Key::Digit1 if sony => Button::L2,
            Key::Digit2 if sony => Button::R2,
            Key::Digit3 if sony => Button::L3,
            Key::Digit4 if sony => Button::R3,
            Key::KeyQ if sony => Button::Select,
            Key::F1 if has_drive => Button::Disc1,
            Key::F2 if has_drive => Button::Disc2,
            Key::F3 if has_drive => Button::Disc3,
            Key::F4 if has_drive => Button::Disc4,
            Key::F5 if has_drive => Button::Disc5,
            Key::KeyZ => Button::A,
            Key::KeyX => Button::B,
            Key::KeyC | Key::Space if !sony => Button::C,
            Key::Digit1 if six => Button::X,
            Key::Digit2 if six => Button::Y,
            Key::Digit3 if six => Button::Z,
            Key::KeyQ if six => Button::Mode,
            _ => return None,
        })
    }

    pub(crate) fn has_sticks(self) -> bool {
        matches!(self, Self::Playroom | Self::PlayStation)
    }

    /// Keys, and what they do.
    pub(crate) fn help(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Playroom => &[
                ("Arrows/WASD", "run"),
                ("Shift", "walk"),
                ("Space", "jump"),
                ("E", "use, while standing still"),
                ("Z X", "turn the camera"),
            ],
            Self::PlayStation => &[
                ("Arrows", "pad"),
                ("Space", "cross"),
                ("Shift", "square"),
                ("E", "triangle"),
                ("F", "circle"),
                ("Z X", "L1 R1"),
                ("1 2", "L2 R2"),
                ("Enter", "start"),
                ("Q", "select"),
                ("F1-F5", "disc"),
            ],
            Self::ThreeButton => &[("Arrows", "pad"), ("Z X C", "A B C"), ("Enter", "start")],
            Self::SixButton => &[
                ("Arrows", "pad"),
                ("Z X C", "A B C"),
                ("1 2 3", "X Y Z"),
                ("Enter", "start"),
                ("Q", "mode"),
            ],
            Self::Watching => &[("Movie", "the pad's keys do nothing")],
        }
    }
}

/// What is done to the game, and not in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Pause,
    Step,
    Rewind,
    Overlay,
    Quit,
}

impl Command {
    pub const HELP: &[(&str, &str)] = &[
        ("P", "pause"),
        ("N", "step"),
        ("Backspace", "rewind"),
        ("O", "overlay"),
        ("Esc", "quit"),
    ];

    pub fn of(key: Key) -> Option<Self> {
        Some(match key {
            Key::KeyP => Self::Pause,
            Key::KeyN => Self::Step,
            Key::Backspace => Self::Rewind,
            Key::KeyO => Self::Overlay,
            Key::Escape => Self::Quit,
            _ => return None,
        })
    }
}

/// The keys that are down, and those that went down since the last tick, so that no tap is lost.
#[derive(Default)]
pub struct Keyboard {
    held: Vec<Key>,
    tapped: Vec<Key>,
}

impl Keyboard {
    pub fn press(&mut self, key: Key) {
        for keys in [&mut self.held, &mut self.tapped] {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }

    pub fn release(&mut self, key: Key) {
        self.held.retain(|&held| held != key);
    }

    pub fn holds(&self, command: Command) -> bool {
        self.held.iter().any(|&key| Command::of(key) == Some(command))
    }

    /// The keys of the next tick.
    pub fn take(&mut self) -> Vec<Key> {
        self.tapped.drain(..).chain(self.held.iter().copied()).collect()
    }
}
