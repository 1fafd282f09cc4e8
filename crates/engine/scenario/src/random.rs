//! Random input: runs of ticks, in each of which every control is held or not.

use std::fmt;
use std::ops::RangeInclusive;

use sameframe_formats::PadScript;
use sameframe_machine::{Button, Pad, Pads};
use sameframe_types::suggestion;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Seeded numbers. They come from a hash that is specified, so no release changes a seed's input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dice {
    seed: u64,
    rolls: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, rolls: 0 }
    }

    pub fn roll(&mut self) -> u64 {
        self.rolls += 1;
        xxh3_64_with_seed(&self.rolls.to_le_bytes(), self.seed)
    }

    pub fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        range.start() + self.roll() % (range.end() - range.start() + 1)
    }

    pub fn chance(&mut self, percent: u64) -> bool {
        self.roll() % 100 < percent
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.roll() as usize % items.len().max(1))
    }
}

/// A button or a stick of one of the pads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    pub pad: usize,
    pub kind: ControlKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlKind {
    Button(Button),
    /// 0 is the left one.
    Stick(usize),
}

const STICKS: [&str; 2] = ["left_stick", "right_stick"];
const OPPOSITES: [[Button; 2]; 2] = [[Button::Left, Button::Right], [Button::Up, Button::Down]];

impl Control {
    /// A button of the first pad.
    pub fn of(button: Button) -> Self {
        Self { pad: 0, kind: ControlKind::Button(button) }
    }

    /// `right` or `left_stick`, with `2:` before it for the second pad.
    pub fn named(name: &str) -> Result<Self, String> {
        let (pad, name) = name.trim().strip_prefix("2:").map_or((0, name.trim()), |name| (1, name));
        let stick = STICKS.iter().position(|stick| stick.eq_ignore_ascii_case(name));
        let kind =
            Button::from_name(name).map(ControlKind::Button).or(stick.map(ControlKind::Stick));
        kind.map(|kind| Self { pad, kind }).ok_or_else(|| {
            let names = Button::ALL.iter().map(|button| button.name()).chain(STICKS);
            format!("unknown button `{name}`; {}", suggestion(name, names))
        })
    }

    pub fn button(self) -> Option<Button> {
        if let ControlKind::Button(button) = self.kind { Some(button) } else { None }
    }

    /// A stick is pushed to the given place.
    pub fn hold(self, pads: &mut Pads, place: [u8; 2]) {
        match self.kind {
            ControlKind::Button(button) => pads[self.pad].buttons.insert(button),
            ControlKind::Stick(stick) => {
                pads[self.pad].sticks[2 * stick..][..2].copy_from_slice(&place)
            }
        }
    }

    pub fn release(self, pads: &mut Pads) {
        let buttons = &mut pads[self.pad].buttons;
        match self.kind {
            ControlKind::Button(button) => {
                *buttons = buttons.iter().filter(|&own| own != button).collect()
            }
            ControlKind::Stick(_) => self.hold(pads, [Pad::CENTRE; 2]),
        }
    }

    /// All that are not at rest.
    pub fn held_in(pads: Pads) -> impl Iterator<Item = Self> {
        pads.into_iter().enumerate().flat_map(|(pad, own)| {
            let sticks =
                (0..2).filter(move |stick| own.sticks[2 * stick..][..2] != [Pad::CENTRE; 2]);
            let kinds =
                own.buttons.iter().map(ControlKind::Button).chain(sticks.map(ControlKind::Stick));
            kinds.map(move |kind| Self { pad, kind })
        })
    }

    /// The direction that a real pad cannot hold together with this one.
    pub fn opposite(self) -> Option<Self> {
        let button = self.button()?;
        let pair = OPPOSITES.iter().find(|pair| pair.contains(&button))?;
        Some(Self { kind: ControlKind::Button(pair[usize::from(pair[0] == button)]), ..self })
    }
}

impl fmt::Display for Control {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self.kind {
            ControlKind::Button(button) => button.name(),
            ControlKind::Stick(stick) => STICKS[stick],
        };
        write!(f, "{}{name}", if self.pad == 1 { "2:" } else { "" })
    }
}

/// A way to play at random.
#[derive(Clone, Debug)]
pub struct RandomInput {
    /// How often each control is held, in percent.
    pub chances: Vec<(Control, u64)>,
    /// The ticks in a run.
    pub hold: RangeInclusive<u64>,
}

impl RandomInput {
    /// A longer script from the same dice begins with the shorter one.
    pub fn script(&self, dice: &mut Dice, ticks: u64) -> PadScript {
        let mut script = PadScript::default();
        while script.ticks() < ticks {
            let length = dice.within(self.hold.clone());
            script.push(length.min(ticks - script.ticks()), self.pads(dice));
        }
        script
    }

    /// Opposite directions share one roll, so each keeps its chance and they never meet.
    fn pads(&self, dice: &mut Dice) -> Pads {
        let (mut pads, mut shared) = (Pads::default(), Vec::<(Control, u64, u64)>::new());
        for &(control, chance) in &self.chances {
            let earlier = shared.iter().find(|&&(other, ..)| Some(other) == control.opposite());
            let (roll, from) =
                earlier.map_or_else(|| (dice.roll() % 100, 0), |&(_, roll, to)| (roll, to));
            shared.push((control, roll, chance));
            if (from..from + chance).contains(&roll) {
                let [x, y, is_full, ..] = dice.roll().to_le_bytes();
                let to_edge = |axis: u8| [0, Pad::CENTRE, 255][usize::from(axis % 3)];
                control.hold(&mut pads, if is_full < 128 { [x, y].map(to_edge) } else { [x, y] });
            }
        }
        pads
    }
}

// The expected shares are the chances that the test asks for.
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buttons_keep_their_chances_and_opposites_never_meet() {
        let chances = [(Button::Right, 70), (Button::Left, 20), (Button::A, 50)];
        let input =
            RandomInput { chances: chances.map(|(b, c)| (Control::of(b), c)).into(), hold: 1..=1 };
        let script = input.script(&mut Dice::new(1), 20_000);
        let ticks_with = |buttons: &[Button]| -> u64 {
            let has = |pads: &Pads| buttons.iter().all(|&button| pads[0].buttons.contains(button));
            script.runs().filter(|(_, pads)| has(pads)).map(|(ticks, _)| ticks).sum()
        };
        assert!(
            chances
                .iter()
                .all(|&(button, chance)| ticks_with(&[button]).abs_diff(200 * chance) < 300)
        );
        assert_eq!(ticks_with(&[Button::Left, Button::Right]), 0);
    }
}
