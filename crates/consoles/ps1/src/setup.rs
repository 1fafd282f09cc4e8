//! Switching the console on as a scenario says.

use sameframe_formats::setup::{
    ConsoleOptions, Market, PadKind, PoweredOn, SaveMedium, Setup, SetupError,
};
use sameframe_formats::{Game, MoviePad, PadScript};
use sameframe_machine::Button;

use crate::{CardSlot, Controller, Options, PlayStation, Region};

/// This console's line of the registry.
pub const SETUP: Setup = Setup {
    keys: &[
        "region",
        "pads",
        "cards",
        "bios",
        "disc",
        "more_discs",
        "cpu_speed",
        "disc_speed",
        "lag",
    ],
    power_on,
};

const PADS: [(PadKind, Controller); 6] = [
    (PadKind::DualShock, Controller::DualShock),
    (PadKind::ManualDualShock, Controller::ManualDualShock),
    (PadKind::Analog, Controller::Analog),
    (PadKind::Digital, Controller::Digital),
    (PadKind::Multitap, Controller::DualShock),
    (PadKind::None, Controller::None),
];

fn power_on(
    game: &Game,
    input: &PadScript,
    given: &ConsoleOptions,
) -> Result<PoweredOn, SetupError> {
    let multitaps = [0, 1].map(|port| match given.pads[port] {
        Some(kind) => kind == PadKind::Multitap,
        None => input.movie().is_some_and(|movie| movie.multitaps[port]),
    });
    // Beside a multitap, the second player's pad is in that unless the scenario says otherwise.
    let usual = |port| {
        if port == 1 && multitaps == [true, false] {
            Controller::None
        } else {
            pad_for(input, port)
        }
    };
    let pad = |port| given.pad(port, &PADS).map(|pad| pad.unwrap_or_else(|| usual(port)));
    let card = |slot: usize| card_for(given.cards[slot].as_ref(), input, slot);
    let mut options = Options {
        region: given.market(input).map(|market| match market {
            Market::Japan => Region::Japan,
            Market::America => Region::America,
            Market::Europe => Region::Europe,
        }),
        pads: [pad(0)?, pad(1)?],
        multitaps,
        cards: [card(0)?, card(1)?],
        bios: given.bios.as_deref().map(ConsoleOptions::read_file).transpose()?,
        disc: None,
        more_discs: Vec::new(),
        disc_percent: given.disc_percent,
    };
    let mut fingerprint = format!("{options:?}");
    let more = given.more_discs.iter().map(|path| ("more_discs", path));
    for (key, path) in given.disc.iter().map(|path| ("disc", path)).chain(more) {
        let image = Game::open(path)?;
        fingerprint += &format!("{:x}", image.digest()?);
        if image.discs().is_empty() {
            return Err(SetupError::Key(key, format!("{} is not a disc image", path.display())));
        }
        // A game that is a disc leaves no room for another in the drive.
        if key == "more_discs" || game.discs().is_empty() {
            options.more_discs.extend_from_slice(image.discs());
        }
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
