//! Switching the console on as a scenario says.

use sameframe_formats::setup::{
    ConsoleOptions, Market, PadKind, PoweredOn, SaveMedium, Setup, SetupError,
};
use sameframe_formats::{Content, Game, PadScript};

use crate::{CardSlot, Controller, Options, PlayStation, Region};

/// This console's line of the registry.
pub const SETUP: Setup = Setup { keys: &["region", "pads", "cards", "bios", "disc"], power_on };

const PADS: [(PadKind, Controller); 4] = [
    (PadKind::DualShock, Controller::DualShock),
    (PadKind::Analog, Controller::Analog),
    (PadKind::Digital, Controller::Digital),
    (PadKind::None, Controller::None),
];

fn power_on(
    game: &Game,
    input: &PadScript,
    given: &ConsoleOptions,
) -> Result<PoweredOn, SetupError> {
    let pad = |port| given.pad(port, &PADS).map(Option::unwrap_or_default);
    let mut options = Options {
        region: given.market(input).map(|market| match market {
            Market::Japan => Region::Japan,
            Market::America => Region::America,
            Market::Europe => Region::Europe,
        }),
        pads: [pad(0)?, pad(1)?],
        cards: [card(&given.cards[0])?, card(&given.cards[1])?],
        bios: given.bios.as_deref().map(ConsoleOptions::read_file).transpose()?,
        disc: None,
    };
    let mut fingerprint = format!("{options:?}");
    if let Some(path) = &given.disc {
        let image = Game::open(path)?;
        fingerprint += &image.sha1()?;
        let Content::Disc(disc) = image.content else {
            return Err(SetupError::Key("disc", "this is not a disc image".into()));
        };
        options.disc = Some(disc);
    }
    let machine = Box::new(PlayStation::new(game, &options).map_err(SetupError::game)?);
    Ok(PoweredOn { machine, fingerprint, constructors: Vec::new() })
}

fn card(given: &Option<SaveMedium>) -> Result<CardSlot, SetupError> {
    Ok(match given {
        Some(SaveMedium::None) => CardSlot::Empty,
        Some(SaveMedium::Blank) | None => CardSlot::Blank,
        Some(SaveMedium::File(path)) => CardSlot::Image(ConsoleOptions::read_file(path)?),
    })
}
