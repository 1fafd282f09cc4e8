//! Which controls matter, as trials show, and random input that is made of those.

use sameframe_formats::setup::PadKind;
use sameframe_machine::{Button, Pads};
use sameframe_oracle::{Error, Result};
use sameframe_scenario::Session;
use sameframe_scenario::random::{Control, ControlKind, Dice, RandomInput};
use serde::{Deserialize, Serialize};

use crate::script::Script;

/// A script that holds one of these has another pad plugged in, unless the scenario chooses the pads.
const CHANGE_THE_PAD: [Button; 5] = [Button::X, Button::Y, Button::Z, Button::Mode, Button::Analog];
/// These pause a game or leave it, by custom, so they are only ever tapped.
const MENU_BUTTONS: [Button; 3] = [Button::Start, Button::Select, Button::Mode];
/// The directions and three more.
const SECOND_PAD_BUTTONS: usize = 7;
/// So many trips hold all controls alike, since trials see only the screens on which they were made.
const PLAIN_PERCENT: u64 = 25;
const TAP_TICKS: u64 = 3;
/// A tap at a trip's end leaves the game this long to answer.
const ANSWER_TICKS: u64 = 24;

/// When a trip taps one of the controls that are not held.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Taps {
    #[default]
    Never,
    AtStart,
    AtEnd,
    /// Seldom, or often where input does nothing.
    AtRandom,
}

/// What kind of input a trip plays.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// Favours what raised the `toward` value.
    pub climbs: bool,
    pub taps: Taps,
}

/// What one control did, against the same ticks with no input.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effect {
    pub changes_memory: bool,
    pub halts_game: bool,
    /// The sign of what it did to the `toward` value.
    pub gain: i64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Tally {
    mattered: u64,
    halted: u64,
    gain: i64,
}

/// What has been learnt, for each of the controls.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lessons {
    tallies: Vec<Tally>,
    /// Trials in which any control mattered.
    trials: u64,
    /// Ticks that never ended, while a control was being tapped.
    pub lost_taps: u64,
    /// How many bytes a tick changes where input matters: a moving average.
    pub activity: usize,
    /// A button that does nothing has been seen to change no byte at all.
    pub is_noise_free: bool,
}

impl Lessons {
    pub fn learn(&mut self, effects: &[Effect]) {
        self.tallies.resize_with(effects.len(), Tally::default);
        self.trials += u64::from(effects.iter().any(|effect| effect.changes_memory));
        for (tally, effect) in self.tallies.iter_mut().zip(effects) {
            tally.mattered += u64::from(effect.changes_memory);
            tally.halted += u64::from(effect.halts_game);
            tally.gain += effect.gain;
        }
    }

    pub fn note_activity(&mut self, bytes: usize) {
        self.activity = if self.activity == 0 { bytes } else { (7 * self.activity + bytes) / 8 };
    }
}

/// The controls that the user named, or else all of the first pad's and the second's directions and main buttons.
pub(crate) fn choose(session: &Session, named: &[Control]) -> Result<Vec<Control>> {
    use Button::*;
    let pads = session.scenario().spec().console.options.pads;
    let changes_pad = |own: &&Control| {
        pads[own.pad].is_none() && own.button().is_some_and(|b| CHANGE_THE_PAD.contains(&b))
    };
    if let Some(control) = named.iter().find(changes_pad) {
        return Err(Error::bad_input(format!(
            "a script that holds `{control}` gets another kind of pad; choose one with `pads` under [console]"
        )));
    }
    let pad = session.original().console().description().pad;
    let is_tried = |button: &Button| match button {
        // Few games read the first two, and the last changes the pad's own mode.
        L3 | R3 | Analog => false,
        _ => !CHANGE_THE_PAD.contains(button) || pads[0] == Some(PadKind::SixButton),
    };
    let buttons = || pad.buttons().iter().filter(|button| is_tried(button));
    let first = buttons().map(|&button| Control::of(button));
    let sticks = (0..pad.sticks()).map(|stick| Control { pad: 0, kind: ControlKind::Stick(stick) });
    let second = buttons().filter(|&&button| button != Start).take(SECOND_PAD_BUTTONS);
    let second = second.map(|&button| Control { pad: 1, ..Control::of(button) });
    Ok(if named.is_empty() { first.chain(sticks).chain(second).collect() } else { named.to_vec() })
}

#[derive(Clone, Copy)]
pub(crate) struct Controls<'a> {
    pub all: &'a [Control],
    pub lessons: &'a Lessons,
    /// The user named them, so they matter whatever the trials say.
    pub are_named: bool,
}

impl Controls<'_> {
    fn tally(&self, index: usize) -> Tally {
        self.lessons.tallies.get(index).copied().unwrap_or_default()
    }

    pub fn is_tapped(&self, index: usize) -> bool {
        let tally = self.tally(index);
        self.all[index].button().is_some_and(|button| MENU_BUTTONS.contains(&button))
            || (tally.halted >= 2 && 2 * tally.halted >= tally.mattered)
    }

    /// A trial can miss a small effect, so all of the second pad is tried once any of it has mattered.
    fn has_second_player(&self) -> bool {
        (0..self.all.len()).any(|index| self.all[index].pad == 1 && self.tally(index).mattered > 0)
    }

    /// How much it is worth holding, in percent.
    fn weight(&self, index: usize) -> u64 {
        match (self.tally(index).mattered, self.lessons.trials) {
            _ if self.is_tapped(index) => 0,
            _ if self.are_named => 100,
            (0, _) if self.all[index].pad == 1 && !self.has_second_player() => 0,
            (0, trials) => 20 + 80 / (1 + trials),
            (mattered, trials) => 50 + 50 * mattered / trials,
        }
    }

    fn those(&self, is_one: impl Fn(usize) -> bool) -> Vec<Control> {
        (0..self.all.len()).filter(|&index| is_one(index)).map(|index| self.all[index]).collect()
    }

    pub fn tapped(&self) -> Vec<Control> {
        self.those(|index| self.is_tapped(index))
    }

    pub fn held(&self) -> Vec<Control> {
        self.those(|index| self.weight(index) > 0)
    }

    pub fn mattering(&self) -> Vec<Control> {
        self.those(|index| !self.is_tapped(index) && self.tally(index).mattered > 0)
    }

    /// Input for one trip, with habits of its own.
    pub fn input(&self, dice: &mut Dice, ticks: u64, style: Style, is_deaf: bool) -> Script {
        let is_plain = !style.climbs && dice.chance(PLAIN_PERCENT);
        let habits = if is_plain { self.plain_habits() } else { self.habits(dice, style.climbs) };
        let script = habits.script(dice, ticks).runs().collect();
        self.with_taps(script, dice, style.taps, is_deaf)
    }

    fn plain_habits(&self) -> RandomInput {
        RandomInput {
            chances: self.held().into_iter().map(|own| (own, 25)).collect(),
            hold: 1..=40,
        }
    }

    fn habits(&self, dice: &mut Dice, climbs: bool) -> RandomInput {
        let lead = self.lead(dice, climbs);
        let busyness = dice.pick(&[0, 30, 100, 100, 150]).copied().unwrap_or(100);
        let chance = |(index, &control): (usize, &Control)| {
            let usual =
                dice.pick(&[0, 10, 25, 40]).copied().unwrap_or(0) * self.weight(index) * busyness
                    / 10_000;
            match lead {
                Some(lead) if lead.0 == control => (control, lead.1),
                Some(lead) if lead.0.opposite() == Some(control) => (control, (100 - lead.1) / 2),
                _ if control.opposite().is_some() => (control, usual.min(50)),
                _ => (control, usual),
            }
        };
        let chances = self.all.iter().enumerate().map(chance).collect();
        let longest = dice.pick(&[6, 16, 32, 32, 64]).copied().unwrap_or(32);
        RandomInput { chances, hold: 1..=longest }
    }

    fn with_taps(&self, script: Script, dice: &mut Dice, taps: Taps, is_deaf: bool) -> Script {
        let ticks = script.ticks();
        let (chance, count, when) = match taps {
            Taps::Never => return script,
            Taps::AtStart => (100, 1, 1..=TAP_TICKS),
            Taps::AtEnd => {
                let tick = ticks.saturating_sub(ANSWER_TICKS);
                (100, 1, tick..=tick)
            }
            Taps::AtRandom => {
                (if is_deaf { 70 } else { 10 }, dice.within(1..=2), 1..=ticks / 3 + 1)
            }
        };
        // A tick that never ends takes as long as thousands that do.
        let taps =
            if dice.chance(chance / (1 + self.lessons.lost_taps).pow(2)) { count } else { 0 };
        let tapped = self.tapped();
        (0..taps).fold(script, |script, _| match dice.pick(&tapped) {
            Some(&control) => with_tap(&script, control, dice.within(when.clone())),
            None => script,
        })
    }

    /// A control to hold for most of a trip, and its chance.
    fn lead(&self, dice: &mut Dice, climbs: bool) -> Option<(Control, u64)> {
        let best = (0..self.all.len()).map(|index| self.tally(index).gain).max().unwrap_or(0);
        let gaining = self
            .those(|index| best > 0 && 2 * self.tally(index).gain > best && !self.is_tapped(index));
        let choices = match dice.chance(if climbs { 80 } else { 25 }) && !gaining.is_empty() {
            true => gaining,
            false => {
                self.those(|index| self.weight(index) >= 50 && self.all[index].opposite().is_some())
            }
        };
        let lead = *dice.pick(&choices).filter(|_| climbs || dice.chance(70))?;
        Some((lead, dice.pick(&[65, 85, 100]).copied()?))
    }
}

fn with_tap(script: &Script, control: Control, after: u64) -> Script {
    let mut pads = Pads::default();
    control.hold(&mut pads, [0; 2]);
    let runs = script
        .slice(0..after)
        .chain([(TAP_TICKS, pads)])
        .chain(script.slice(after + TAP_TICKS..u64::MAX));
    runs.collect::<Script>().first(script.ticks())
}
