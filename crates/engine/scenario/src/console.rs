//! Choosing and setting up the machine for a game.

use sameframe_formats::{Content, Game, PadScript, limits, read_bytes};
use sameframe_machine::{Address, Button, Console, Machine};
use sameframe_oracle::{Error, Oracle, Result};
use xxhash_rust::xxh3::xxh3_64;
use {sameframe_megadrive as megadrive, sameframe_ps1 as ps1, sameframe_ps2 as ps2};

use crate::Scenario;
use crate::document::Node;
use crate::expression::Scope;

/// The keys of `[console]`, for all consoles together.
pub(crate) const KEYS: [&str; 9] =
    ["region", "pads", "sram", "tmss", "cards", "bios", "disc", "overlays", "load"];

/// Larger than any save, card or BIOS.
const MAX_SETUP_BYTES: u64 = 4 << 20;

/// The machine at power-on, and a hash of all but the game that it was made from.
pub(crate) fn set_up(
    scenario: &Scenario,
    game: &Game,
    input: &PadScript,
) -> Result<(Box<dyn Machine>, u64)> {
    let options = Options { table: scenario.document().get("console"), input, game };
    let bios =
        scenario.settings().bios.clone().or(options.get("bios").map(Node::path).transpose()?);
    if bios.is_some() && game.console() != Console::PlayStation {
        return Err(Error::bad_input(format!(
            "a BIOS is for PlayStation games, and this is for the {}",
            game.console().name()
        )));
    }
    let (mut machine, setup) = match game.console() {
        Console::MegaDrive => options.mega_drive()?,
        Console::PlayStation => {
            options.playstation(bios.map(|path| read_bytes(&path, MAX_SETUP_BYTES)).transpose()?)?
        }
        _ => options.playstation_2()?,
    };
    machine.set_fast_paths(!scenario.settings().plain);
    Ok((machine, xxh3_64(setup.as_bytes())))
}

/// Puts the scenario's saved state, overlays and RAM dumps into a machine that was just set up.
pub(crate) fn load_memory(scenario: &Scenario, oracle: &mut Oracle) -> Result<()> {
    let root = scenario.document();
    if let Some(state) = scenario.settings().state.clone().or(root.optional("state", Node::path)?) {
        oracle.load_state(state)?;
    }
    let Some(console) = root.get("console") else { return Ok(()) };
    for node in console.list("load") {
        node.expect_keys(&["file", "at", "byte_swapped"])?;
        let mut bytes = read_bytes(&node.require("file")?.path()?, limits::PROGRAM_BYTES)?;
        if node.optional("byte_swapped", Node::flag)? == Some(true) {
            bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
        }
        let at = Scope::default().address(node.require("at")?)?.fixed();
        let at = at.ok_or_else(|| node.error("`at` must be a number"))? as Address;
        oracle.write_bytes(at, &bytes).map_err(|error| {
            node.error(format_args!("the file does not fit at {at:#x}: {error}"))
        })?;
    }
    Ok(())
}

/// The static constructors of the overlays that `[console]` loads, which the game would call.
pub(crate) fn constructors(scenario: &Scenario) -> Result<Vec<Address>> {
    let mut functions = Vec::new();
    for node in
        scenario.document().get("console").map_or(&[][..], |console| console.list("overlays"))
    {
        functions.extend(ps2::static_constructors(&overlay(node)?)?);
    }
    Ok(functions)
}

fn overlay(node: &Node) -> Result<sameframe_formats::Overlay> {
    match Game::open(node.path()?)?.content {
        Content::Overlay(overlay) => Ok(overlay),
        _ => Err(node.error("this is not a Metrowerks overlay; for raw bytes use `load`")),
    }
}

/// A machine, and a description of its options.
type Built = Result<(Box<dyn Machine>, String)>;

struct Options<'a> {
    table: Option<&'a Node>,
    input: &'a PadScript,
    game: &'a Game,
}

impl Options<'_> {
    fn get(&self, key: &str) -> Option<&Node> {
        self.table?.get(key)
    }

    fn allow(&self, keys: &[&str]) -> Result<()> {
        let entries = self.table.map_or(Ok(&[][..]), Node::entries)?;
        match entries.iter().find(|entry| {
            !keys.iter().chain(&["load"]).any(|key| key.eq_ignore_ascii_case(&entry.key))
        }) {
            Some(entry) => Err(entry.error(format_args!(
                "the {} has no `{}`",
                self.game.console().name(),
                entry.key
            ))),
            None => Ok(()),
        }
    }

    /// A choice for each of two ports or slots; those not listed keep their default.
    fn pair<T>(
        &self,
        key: &str,
        mut pair: [T; 2],
        read: impl Fn(&Node) -> Result<T>,
    ) -> Result<[T; 2]> {
        for (index, node) in self.get(key).map_or(&[][..], Node::items).iter().enumerate() {
            *pair
                .get_mut(index)
                .ok_or_else(|| node.error(format_args!("there are only two `{key}`")))? =
                read(node)?;
        }
        Ok(pair)
    }

    fn region<T: Copy>(&self, [japan, america, europe]: [T; 3]) -> Result<Option<T>> {
        let choices = [
            ("japan", japan),
            ("america", america),
            ("europe", europe),
            ("ntsc", america),
            ("pal", europe),
        ];
        let of_movie = self.input.movie().filter(|movie| movie.pal).map(|_| europe);
        Ok(self.get("region").map(|region| region.choice(&choices)).transpose()?.or(of_movie))
    }

    fn failed(&self, cause: impl std::fmt::Display) -> Error {
        Error::bad_input(cause.to_string()).context(self.game.path().display())
    }

    fn mega_drive(&self) -> Built {
        use megadrive::{Controller, Region};
        self.allow(&["region", "pads", "sram", "tmss"])?;
        // Some games misread a six-button pad, so one is plugged in only where the input needs it.
        let default = |port: usize| {
            let uses_more = |(_, pads): (u64, sameframe_machine::Pads)| {
                [Button::X, Button::Y, Button::Z, Button::Mode]
                    .iter()
                    .any(|&b| pads[port].buttons.contains(b))
            };
            let has_six = self.input.movie().is_some_and(|movie| movie.six_buttons[port])
                || self.input.runs().any(uses_more);
            if has_six { Controller::SixButton } else { Controller::ThreeButton }
        };
        let kinds = [
            ("3-button", Controller::ThreeButton),
            ("6-button", Controller::SixButton),
            ("none", Controller::None),
        ];
        let options = megadrive::Options {
            region: self.region([Region::Japan, Region::Americas, Region::Europe])?,
            controllers: self.pair("pads", [0, 1].map(default), |pad| pad.choice(&kinds))?,
            sram: self.get("sram").map(read_file).transpose()?,
            tmss: self.get("tmss").map(Node::flag).transpose()?.unwrap_or(false),
        };
        let machine = match &self.game.content {
            Content::MegaDrive(rom) => megadrive::MegaDrive::new(&rom.bytes, &options),
            Content::Elf(elf) => megadrive::MegaDrive::new(&rom_of(elf), &options),
            _ => return Err(self.failed("this is not a cartridge")),
        };
        Ok((Box::new(machine.map_err(|error| self.failed(error))?), format!("{options:?}")))
    }

    fn playstation(&self, bios: Option<Vec<u8>>) -> Built {
        use ps1::{CardSlot, Controller, Region};
        self.allow(&["region", "pads", "cards", "bios", "disc"])?;
        let kinds = [
            ("dualshock", Controller::DualShock),
            ("analog", Controller::Analog),
            ("digital", Controller::Digital),
            ("none", Controller::None),
        ];
        let card = |node: &Node| match node.text()? {
            "none" => Ok(CardSlot::Empty),
            "blank" => Ok(CardSlot::Blank),
            _ => read_file(node).map(CardSlot::Image),
        };
        let mut options = ps1::Options {
            region: self.region([Region::Japan, Region::America, Region::Europe])?,
            pads: self.pair("pads", Default::default(), |pad| pad.choice(&kinds))?,
            cards: self.pair("cards", Default::default(), card)?,
            bios,
            disc: None,
        };
        let mut setup = format!("{options:?}");
        if let Some(node) = self.get("disc") {
            let game = Game::open(node.path()?)?;
            setup += &game.sha1()?;
            let Content::Disc(disc) = game.content else {
                return Err(node.error("this is not a disc image"));
            };
            options.disc = Some(disc);
        }
        Ok((
            Box::new(
                ps1::PlayStation::new(self.game, &options).map_err(|error| self.failed(error))?,
            ),
            setup,
        ))
    }

    fn playstation_2(&self) -> Built {
        self.allow(&["overlays"])?;
        let mut machine = ps2::Ps2::new(self.game)?;
        for node in self.get("overlays").map_or(&[][..], Node::items) {
            machine.load_overlay(&overlay(node)?).map_err(|error| node.error(error))?;
        }
        Ok((Box::new(machine), String::new()))
    }
}

fn read_file(node: &Node) -> Result<Vec<u8>> {
    Ok(read_bytes(&node.path()?, MAX_SETUP_BYTES)?)
}

/// The cartridge that a linked 68000 program would be burnt to.
fn rom_of(elf: &sameframe_formats::Elf) -> Vec<u8> {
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
