//! `find`: where a value lives, by experiment.

pub(crate) mod by_button;
mod by_value;
mod ranking;

use std::str::FromStr;

use sameframe_machine::{Address, Button};
use sameframe_oracle::Result;
use sameframe_scenario::expression::parse_number;
use sameframe_types::{Primitive, Value};
use sameframe_why::Hex;
use serde::Serialize;

use crate::place::Named;
use crate::{Answer, Ask, Playback, listing};

/// Find where a value lives: by how buttons move it, by what it equals, or by when it changes
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("test").required(true).multiple(true))]
pub struct Find {
    /// It rises while this button is held
    #[arg(long, value_name = "BUTTON", group = "test", value_parser = button)]
    rises: Option<Button>,
    /// It falls while this button is held
    #[arg(long, value_name = "BUTTON", group = "test", value_parser = button)]
    falls: Option<Button>,
    /// It is this number as --tick ends; or NUMBER@TICK, which may be given several times
    #[arg(long, value_name = "NUMBER", group = "test", allow_hyphen_values = true, conflicts_with_all = ["rises", "falls"])]
    equals: Vec<Reading>,
    /// It changes on just the ticks on which this expression does, up to --tick
    #[arg(long, value_name = "EXPR", group = "test", conflicts_with_all = ["rises", "falls", "equals"])]
    changes_with: Option<String>,
    /// The tick from which buttons are held [default: the start, and then later ticks until something is found]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
    /// The most lines to print
    #[arg(long, value_name = "N", default_value_t = 10)]
    limit: usize,
}

fn button(name: &str) -> Result<Button, String> {
    let hint = || sameframe_types::suggestion(name, Button::ALL.iter().map(|button| button.name()));
    Button::from_name(name).ok_or_else(|| format!("no button is called that; {}", hint()))
}

/// A number, and the tick on which it was seen.
#[derive(Clone, Copy)]
struct Reading(i64, Option<u64>);

impl FromStr for Reading {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text| parse_number(text).ok();
        let read = || match text.split_once('@') {
            Some((value, tick)) => Some(Self(number(value)?, Some(tick.parse().ok()?))),
            None => Some(Self(number(text)?, None)),
        };
        read().ok_or_else(|| "write a whole number, or NUMBER@TICK".into())
    }
}

/// A variable that passes a test.
#[derive(Clone, Copy, Debug)]
struct Match {
    at: Address,
    primitive: Primitive,
    /// How well it fits; more is better.
    score: u32,
}

#[derive(Serialize)]
pub(crate) struct Candidate {
    #[serde(flatten)]
    pub place: Named,
    #[serde(rename = "type")]
    pub ty: &'static str,
    value: Value,
    writer: Option<Hex>,
    /// Whether a value that is written into it stays, as it does not in a copy.
    pub keeps_its_value: bool,
    /// How many of the others changed when it was changed.
    pub copies: usize,
    #[serde(skip)]
    score: u32,
}

#[derive(Serialize)]
pub(crate) struct Found {
    tick: u64,
    /// Likeliest first.
    pub candidates: Vec<Candidate>,
}

impl Ask for Find {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let found = self.search(playback)?;
        let line = |own: &Candidate| {
            let role = match (own.keeps_its_value, own.copies) {
                (false, _) => "set anew on each tick".into(),
                (true, 0) => "keeps its value".into(),
                (true, copies) => format!("keeps its value, and moves {copies} of the others"),
            };
            format!("{:28}  {:3}  {:>11}  {role}", own.place, own.ty, own.value)
        };
        let lines = listing::first_lines(found.candidates.iter().map(line), self.limit);
        Ok(Answer::new(&found, format!("As tick {} ends:\n{}", found.tick, lines.join("\n"))))
    }
}

impl Find {
    fn search(&self, playback: &mut Playback) -> Result<Found> {
        let (found, hint) = match &self.changes_with {
            Some(expression) => (
                Some(by_value::changing_with(playback, expression, self.tick)?),
                "try fewer ticks, or another expression",
            ),
            None if !self.equals.is_empty() => (
                Some(by_value::equal_to(playback, &self.equals, self.tick)?),
                "a game may keep it scaled, one less, or as decimal digits; try --changes-with or --rises",
            ),
            None => (
                by_button::search(playback, [self.rises, self.falls], self.tick)?
                    .map(|own| own.found),
                "try the buttons the other way round, or start where the player can move, with --input and --tick; `run --screenshot` shows the screen",
            ),
        };
        found
            .filter(|found| !found.candidates.is_empty())
            .ok_or_else(|| listing::nothing_found(format!("no variable passes the test; {hint}")))
    }
}
