//! `input`: a file, a folder of scripts, or `{ random = SEED }`.

use std::path::PathBuf;

use sameframe_formats::PadScript;
use sameframe_machine::Button::*;
use sameframe_oracle::Result;

use crate::Scenario;
use crate::document::{Node, Place};
use crate::expression::{Formula, Scope};
use crate::random::{Control, Dice, RandomInput};

const DEFAULT_TICKS: u64 = 3600;
const MAX_TICKS: u64 = 10_000_000;
const DEFAULT_CHANCE: u64 = 25;

#[derive(Clone, Debug)]
pub(crate) enum InputSpec {
    File(PathBuf),
    Random(RandomSpec),
}

#[derive(Clone, Debug)]
pub(crate) struct RandomSpec {
    place: Place,
    seed: Formula,
    ticks: Option<u64>,
    input: RandomInput,
}

impl InputSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        if !node.is_table() {
            return node.path().map(Self::File);
        }
        node.expect_keys(&["random", "ticks", "buttons", "hold"])?;
        // A console ignores the buttons that it lacks.
        let usual =
            [Up, Down, Left, Right, A, B, C, Cross, Circle, Square, Triangle, L1, R1, L2, R2];
        let usual = usual.map(|button| (Control::of(button), DEFAULT_CHANCE));
        Ok(Self::Random(RandomSpec {
            place: node.place(),
            seed: Formula::read(node.require("random")?)?,
            ticks: node.optional("ticks", Node::count)?,
            input: RandomInput {
                chances: node.optional("buttons", chances)?.unwrap_or(usual.into()),
                hold: node.optional("hold", hold)?.unwrap_or(1..=40),
            },
        }))
    }
}

fn chances(node: &Node) -> Result<Vec<(Control, u64)>> {
    let control = |node: &Node, name: &str| Control::named(name).map_err(|cause| node.error(cause));
    let chances: Vec<_> = if node.is_table() {
        let entry = |entry: &Node| Ok((control(entry, &entry.key)?, entry.integer(0..=100)?));
        node.entries()?.iter().map(entry).collect::<Result<_>>()?
    } else {
        let item = |item: &Node| Ok((control(item, item.text()?)?, DEFAULT_CHANCE));
        node.items().iter().map(item).collect::<Result<_>>()?
    };
    for (index, &(one, chance)) in chances.iter().enumerate() {
        for &(other, own) in &chances[..index] {
            if other == one {
                return Err(node.error(format_args!("`{one}` is named twice")));
            } else if Some(other) == one.opposite() && chance + own > 100 {
                return Err(node.error(format_args!(
                    "`{other}` and `{one}` are never held together, so their chances may add up to 100 at most"
                )));
            }
        }
    }
    Ok(chances)
}

fn hold(node: &Node) -> Result<std::ops::RangeInclusive<u64>> {
    let ends: Vec<u64> =
        node.items().iter().map(|end| end.integer(1..=MAX_TICKS)).collect::<Result<_>>()?;
    match ends[..] {
        [only] => Ok(only..=only),
        [least, most] if least <= most => Ok(least..=most),
        _ => Err(node.error("`hold` is a number of ticks, or the fewest and the most: [1, 40]")),
    }
}

impl RandomSpec {
    pub fn script(&self, scenario: &Scenario) -> Result<PadScript> {
        let seed = Scope::new(None, &scenario.parameters()).constant(&self.seed)?;
        match self.ticks.or(scenario.ticks()).unwrap_or(DEFAULT_TICKS) {
            ticks @ ..=MAX_TICKS => Ok(self.input.script(&mut Dice::new(seed as u64), ticks)),
            _ => Err(self
                .place
                .error(format_args!("random input may have at most {MAX_TICKS} ticks"))),
        }
    }
}
