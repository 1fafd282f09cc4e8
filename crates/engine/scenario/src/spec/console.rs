//! `[console]`: how the machine is set up before it is switched on.

use std::path::PathBuf;

use sameframe_formats::setup::{ConsoleOptions, Market, PadKind, SaveMedium};
use sameframe_machine::Address;
use sameframe_oracle::Result;

use crate::document::{Content, Located, Node, Place};
use crate::expression::{Formula, Scope};

/// For all consoles together. Which of them a console has is known only with the game.
const KEYS: &[&str] = &[
    "region",
    "pads",
    "sram",
    "tmss",
    "cards",
    "bios",
    "disc",
    "more_discs",
    "overlays",
    "load",
    "cpu_speed",
    "disc_speed",
    "lag",
];

const MARKETS: [(&str, Market); 5] = [
    ("japan", Market::Japan),
    ("america", Market::America),
    ("europe", Market::Europe),
    ("ntsc", Market::America),
    ("pal", Market::Europe),
];

#[derive(Clone, Debug, Default)]
pub struct ConsoleSpec {
    pub options: ConsoleOptions,
    /// The keys that gave `options`, in lower case.
    pub(crate) keys: Vec<Located<String>>,
    pub(crate) dumps: Vec<Dump>,
    pub(crate) timing: TimingSpec,
}

/// How the scenario departs from the console's timing while it runs.
#[derive(Clone, Debug)]
pub(crate) struct TimingSpec {
    pub cpu_percent: u32,
    pub has_lag: bool,
    /// Of the key `lag`.
    pub place: Option<Place>,
}

impl Default for TimingSpec {
    fn default() -> Self {
        Self { cpu_percent: 100, has_lag: true, place: None }
    }
}

impl TimingSpec {
    pub fn is_the_consoles(&self) -> bool {
        self.cpu_percent == 100 && self.has_lag
    }
}

/// A file to put into memory.
#[derive(Clone, Debug)]
pub(crate) struct Dump {
    pub place: Place,
    pub path: PathBuf,
    pub at: Address,
    pub is_byte_swapped: bool,
}

impl ConsoleSpec {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let entries = node.expect_keys(KEYS)?.entries()?;
        let key =
            |entry: &Node| Located { value: entry.key.to_ascii_lowercase(), place: entry.place() };
        Ok(Self {
            options: ConsoleOptions {
                region: node.optional("region", |region| region.choice(&MARKETS))?,
                pads: pair(node, "pads", |pad| pad.choice(&PadKind::NAMES))?,
                sram: node.optional("sram", save_medium)?,
                tmss: node.optional("tmss", Node::flag)?.unwrap_or(false),
                cards: pair(node, "cards", save_medium)?,
                bios: node.optional("bios", Node::path)?,
                disc: node.optional("disc", Node::path)?,
                more_discs: node.each("more_discs", Node::path)?,
                disc_percent: node.optional("disc_speed", speed)?,
                overlays: node.each("overlays", Node::path)?,
            },
            keys: entries.iter().map(key).filter(|key| key.value != "load").collect(),
            dumps: node.each("load", Dump::read)?,
            timing: TimingSpec {
                cpu_percent: node.optional("cpu_speed", speed)?.unwrap_or(100),
                has_lag: node.optional("lag", Node::flag)?.unwrap_or(true),
                place: node.get("lag").map(Node::place),
            },
        })
    }
}

/// A multiple of the console's own speed, in hundredths.
fn speed(node: &Node) -> Result<u32> {
    let times = match node.content {
        Content::Integer(times) => times as f64,
        Content::Float(times) => times,
        _ => f64::NAN,
    };
    if !(0.1..=16.0).contains(&times) {
        let key = &node.key;
        return Err(node.error(format_args!(
            "`{key}` is a number from 0.1 to 16, where 1 is the console's own"
        )));
    }
    Ok((times * 100.0).round() as u32)
}

/// A choice for each of two ports or slots.
fn pair<T>(table: &Node, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<[Option<T>; 2]> {
    let items = table.list(key);
    match items.get(2) {
        Some(third) => Err(third.error(format_args!("there are only two `{key}`"))),
        None => Ok([items.first().map(&read).transpose()?, items.get(1).map(&read).transpose()?]),
    }
}

fn save_medium(node: &Node) -> Result<SaveMedium> {
    match node.text()? {
        "none" => Ok(SaveMedium::None),
        "blank" => Ok(SaveMedium::Blank),
        _ => node.path().map(SaveMedium::File),
    }
}

impl Dump {
    fn read(node: &Node) -> Result<Self> {
        node.expect_keys(&["file", "at", "byte_swapped"])?;
        Ok(Self {
            place: node.place(),
            path: node.require("file")?.path()?,
            at: Scope::default().constant(&Formula::read(node.require("at")?)?)? as Address,
            is_byte_swapped: node.optional("byte_swapped", Node::flag)?.unwrap_or(false),
        })
    }
}
