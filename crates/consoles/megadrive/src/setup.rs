//! Switching the console on as a scenario says.

use sameframe_formats::setup::{
    ConsoleOptions, Market, PadKind, PoweredOn, SaveMedium, Setup, SetupError,
};
use sameframe_formats::{Content, Elf, Game, PadScript};
use sameframe_machine::Button;

use crate::{Controller, MegaDrive, Options, Region};

/// This console's line of the registry.
pub const SETUP: Setup =
    Setup { keys: &["region", "pads", "sram", "tmss", "cpu_speed", "lag"], power_on };

const PADS: [(PadKind, Controller); 3] = [
    (PadKind::ThreeButton, Controller::ThreeButton),
    (PadKind::SixButton, Controller::SixButton),
    (PadKind::None, Controller::None),
];

fn power_on(
    game: &Game,
    input: &PadScript,
    given: &ConsoleOptions,
) -> Result<PoweredOn, SetupError> {
    let pad = |port| given.pad(port, &PADS).map(|pad| pad.unwrap_or_else(|| pad_for(input, port)));
    let options = Options {
        region: given.market(input).map(|market| match market {
            Market::Japan => Region::Japan,
            Market::America => Region::Americas,
            Market::Europe => Region::Europe,
        }),
        controllers: [pad(0)?, pad(1)?],
        sram: match &given.sram {
            Some(SaveMedium::File(path)) => Some(ConsoleOptions::read_file(path)?),
            Some(SaveMedium::None | SaveMedium::Blank) | None => None,
        },
        no_sram: given.sram == Some(SaveMedium::None),
        tmss: given.tmss,
    };
    let machine = match &game.content {
        Content::MegaDrive(rom) => MegaDrive::new(&rom.bytes, &options),
        Content::Elf(elf) => MegaDrive::new(&rom_of(elf), &options),
        _ => return Err(SetupError::game("this is not a cartridge")),
    };
    let machine = Box::new(machine.map_err(SetupError::game)?);
    Ok(PoweredOn { machine, fingerprint: format!("{options:?}"), constructors: Vec::new() })
}

/// Some games misread a six-button pad, so one is plugged in only where the input needs it.
fn pad_for(input: &PadScript, port: usize) -> Controller {
    let uses = |button| input.runs().any(|(_, pads)| pads[port].buttons.contains(button));
    let has_six = input.movie().is_some_and(|movie| movie.six_buttons[port])
        || [Button::X, Button::Y, Button::Z, Button::Mode].into_iter().any(uses);
    if has_six { Controller::SixButton } else { Controller::ThreeButton }
}

/// The cartridge that a linked 68000 program would be burnt to.
fn rom_of(elf: &Elf) -> Vec<u8> {
    const CARTRIDGE_SPACE: usize = 0xA0_0000;
    let mut rom = Vec::new();
    for segment in elf.segments.iter().filter(|segment| !segment.data.is_empty()) {
        let (start, end) =
            (segment.load_address as usize, segment.load_address as usize + segment.data.len());
        if end <= CARTRIDGE_SPACE {
            rom.resize(rom.len().max(end), 0);
            rom[start..end].copy_from_slice(&segment.data);
        }
    }
    rom
}
