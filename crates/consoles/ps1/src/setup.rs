//! Switching the console on as a scenario says.

use sameframe_formats::setup::{
    ConsoleOptions, Market, PadKind, PoweredOn, SaveMedium, Setup, SetupError,
};
use sameframe_formats::{Content, Game, MoviePad, PadScript};
use sameframe_machine::Button;

use crate::{CardSlot, Controller, Options, PlayStation, Region};

/// This console's line of the registry.
pub const SETUP: Setup = Setup { keys: &["region", "pads", "cards", "bios", "disc"], power_on };

const PADS: [(PadKind, Controller); 5] = [
    (PadKind::DualShock, Controller::DualShock),
    (PadKind::ManualDualShock, Controller::ManualDualShock),
    (PadKind::Analog, Controller::Analog),
    (PadKind::Digital, Controller::Digital),
    (PadKind::None, Controller::None),
];

fn power_on(
    game: &Game,
    input: &PadScript,
    given: &ConsoleOptions,
) -> Result<PoweredOn, SetupError> {
    let pad = |port| given.pad(port, &PADS).map(|pad| pad.unwrap_or_else(|| pad_for(input, port)));
    let card = |slot: usize| card_for(given.cards[slot].as_ref(), input, slot);
    let mut options = Options {
        region: given.market(input).map(|market| match market {
            Market::Japan => Region::Japan,
            Market::America => Region::America,
            Market::Europe => Region::Europe,
        }),
        pads: [pad(0)?, pad(1)?],
        cards: [card(0)?, card(1)?],
        bios: given.bios.as_deref().map(ConsoleOptions::read_file).transpose()?,
        disc: None,
    };
    let mut fingerprint = format!("{options:?}");
    if let Some(path) = &given.disc {
        let image = Game::open(path)?;
        fingerprint += &image.digest()?.to_string();
        let Content::Disc(disc) = image.content else {
            return Err(SetupError::Key("disc", "this is not a disc image".into()));
        };
        options.disc = Some(disc);
    }
    let machine = Box::new(PlayStation::new(game, &options).map_err(SetupError::game)?);
    Ok(PoweredOn { machine, fingerprint, constructors: Vec::new() })
}

/// The pad that a movie was recorded with, or that a script's ANALOG button needs.
fn pad_for(input: &PadScript, port: usize) -> Controller {
    match input.movie().and_then(|movie| movie.pads[port]) {
        Some(MoviePad::Absent) => Controller::None,
        Some(MoviePad::Digital) => Controller::Digital,
        Some(MoviePad::DualShock) => Controller::ManualDualShock,
        None if input.ever_holds(port, Button::Analog) => Controller::ManualDualShock,
        None => Controller::default(),
    }
}

fn card_for(
    given: Option<&SaveMedium>,
    input: &PadScript,
    slot: usize,
) -> Result<CardSlot, SetupError> {
    let movie_had_none = input.movie().is_some_and(|movie| movie.cards[slot] == Some(false));
    Ok(match given {
        Some(SaveMedium::None) => CardSlot::Empty,
        None if movie_had_none => CardSlot::Empty,
        Some(SaveMedium::Blank) | None => CardSlot::Blank,
        Some(SaveMedium::File(path)) => CardSlot::Image(ConsoleOptions::read_file(path)?),
    })
}
