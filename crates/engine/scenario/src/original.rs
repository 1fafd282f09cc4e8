//! A scenario's game, with its symbols and overlays.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use sameframe_formats::{Content, Game, Symbol, SymbolKind, Symbols, limits, read_bytes};
use sameframe_machine::isa::Isa;
use sameframe_machine::{Address, Console, Emulator, Machine};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::suggestion;

use crate::Scenario;
use crate::expression::{Expr, OverlayMark};
use crate::spec::{MarkSource, OverlaySpec, SymbolFile};

/// How much of an overlay's file identifies it. Its variables, which change, come after its code.
const MARK_BYTES: usize = 256;

/// A game and the names of its parts.
pub struct Original {
    pub game: Arc<Game>,
    pub symbols: Symbols,
    console: Console,
    /// An idle machine, which knows the registers and the mirrors. A core has none to give.
    idle: Option<(&'static dyn Isa, Mutex<Box<dyn Machine>>)>,
    overlays: Vec<(String, Arc<OverlayMark>)>,
}

impl Original {
    /// Opens a scenario's game, and refuses one of the wrong version.
    pub(crate) fn open_game(
        scenario: &Scenario,
        open: fn(&Path) -> sameframe_formats::Result<Game>,
    ) -> Result<Arc<Game>> {
        let path = scenario.game_path();
        let game = match open(path) {
            Err(error) if error.is_not_found() && scenario.given_game().is_none() => {
                let cause = format!(
                    "the game {} is not on this machine; put it there, or give its place with --game",
                    path.display()
                );
                return Err(Error::new(ErrorKind::NothingChecked, cause));
            }
            opened => opened?,
        };
        if let Some(sha1) =
            scenario.spec().game.sha1.as_ref().filter(|_| !scenario.is_on_other_game())
            && !game.matches_sha1(&sha1.value).map_err(|error| sha1.place.error(error))?
        {
            return Err(sha1.place.error(format_args!(
                "{} has the SHA-1 {}, not {}: it is another version of the game",
                path.display(),
                game.sha1()?,
                sha1.value
            )));
        }
        Ok(Arc::new(game))
    }

    pub(crate) fn new(
        scenario: &Scenario,
        game: Arc<Game>,
        console: Console,
        idle: Option<Box<dyn Machine>>,
    ) -> Result<Self> {
        let spec = &scenario.spec().game;
        let mut symbols = match &game.content {
            Content::Elf(elf) => Symbols::from_bytes(game.path(), elf.bytes.to_vec())?,
            _ => Symbols::default(),
        };
        for file in &spec.symbols {
            symbols.merge(read_symbols(file, &game)?);
        }
        for path in &scenario.settings().symbols {
            symbols.merge(Symbols::open(path)?);
        }
        symbols.set_address_mask(console.description().address_mask);
        let mark = |overlay: &OverlaySpec| {
            Ok((overlay.name.clone(), Arc::new(read_mark(overlay, &game)?)))
        };
        let overlays = spec.overlays.iter().map(mark).collect::<Result<_>>()?;
        let idle = idle.map(|machine| (machine.isa(), Mutex::new(machine)));
        Ok(Self { game, symbols, console, idle, overlays })
    }

    pub fn console(&self) -> Console {
        self.console
    }

    pub(crate) fn isa(&self) -> Option<&'static dyn Isa> {
        self.idle.as_ref().map(|&(isa, _)| isa)
    }

    pub(crate) fn canonical(&self, at: Address) -> Address {
        let Some((_, machine)) = &self.idle else { return at };
        machine.lock().unwrap_or_else(PoisonError::into_inner).canonical(at)
    }

    pub(crate) fn overlay(&self, name: &str) -> Result<Arc<OverlayMark>, String> {
        self.mark(name).cloned().ok_or_else(|| {
            format!(
                "unknown overlay `{name}`; {}",
                suggestion(name, self.overlays.iter().map(|(known, _)| known.as_str()))
            )
        })
    }

    fn mark(&self, overlay: &str) -> Option<&Arc<OverlayMark>> {
        self.overlays
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(overlay))
            .map(|(_, mark)| mark)
    }

    /// A symbol's address, tied to its overlay if the scenario says how to tell that one.
    /// `overlay::0x…` ties a bare address.
    pub(crate) fn symbol(&self, name: &str) -> Result<Expr, String> {
        let qualified =
            name.split_once("::").and_then(|(overlay, rest)| Some((self.mark(overlay)?, rest)));
        let bare = qualified
            .and_then(|(_, rest)| Address::from_str_radix(rest.strip_prefix("0x")?, 16).ok());
        let (address, mark) = match bare {
            Some(address) => (address.into(), qualified.map(|(mark, _)| mark)),
            None => {
                let unqualified = |error| {
                    qualified.and_then(|(_, rest)| self.symbols.lookup(rest).ok()).ok_or(error)
                };
                let symbol = self
                    .symbols
                    .lookup(name)
                    .or_else(unqualified)
                    .map_err(|error| error.to_string())?;
                let own = symbol.overlay.as_deref().and_then(|overlay| self.mark(overlay));
                (symbol.address.into(), qualified.map(|(mark, _)| mark).or(own))
            }
        };
        let address = Expr::Constant(address);
        Ok(mark.map_or(address.clone(), |mark| Expr::Resident(mark.clone(), Arc::new(address))))
    }

    /// Where the function at `start` ends: by its size, or else at the next function.
    pub fn symbol_end(&self, start: Address) -> Option<Address> {
        let own = self.symbols.at(start)?;
        let is_boundary = |next: &&Symbol| {
            let is_inner_label = own.kind == SymbolKind::Function && next.kind == SymbolKind::Label;
            next.address > own.address
                && next.kind != SymbolKind::Constant
                && !is_inner_label
                && next.overlay == own.overlay
        };
        let next =
            || self.symbols.iter().filter(is_boundary).map(|next| next.address - own.address).min();
        Some(start.wrapping_add(own.size.filter(|&size| size > 0).or_else(next)?))
    }

    /// `name` or `name+0x10`, among the symbols of resident code.
    pub fn name(&self, emulator: &dyn Emulator, at: Address) -> Option<String> {
        let is_resident = |symbol: &Symbol| {
            let mark = symbol.overlay.as_deref().and_then(|overlay| self.mark(overlay));
            mark.is_none_or(|mark| mark.is_present(emulator))
        };
        Some(match self.symbols.locate_where(emulator.canonical(at), is_resident)? {
            (symbol, 0) => symbol.name.clone(),
            (symbol, offset) => format!("{}+{offset:#x}", symbol.name),
        })
    }
}

fn read_symbols(file: &SymbolFile, game: &Game) -> Result<Symbols> {
    let mut symbols = Symbols::open(&file.path)?;
    if let Some(old) = &file.carry_from {
        symbols = sameframe_carry::carry_symbols(&Game::open(old)?, &symbols, game)?;
    }
    if file.overlay.is_some() {
        let in_overlay = |symbol: &Symbol| Symbol {
            overlay: file.overlay.as_deref().map(Into::into),
            ..symbol.clone()
        };
        symbols = symbols.iter().map(in_overlay).collect();
    }
    Ok(symbols)
}

fn read_mark(overlay: &OverlaySpec, game: &Game) -> Result<OverlayMark> {
    let mut bytes = match (&overlay.source, &game.content) {
        (MarkSource::Bytes(bytes), _) => {
            return Ok(OverlayMark { at: overlay.at, bytes: bytes.clone() });
        }
        (MarkSource::File(path), _) => read_bytes(path, limits::PROGRAM_BYTES)?,
        (MarkSource::DiscFile(name), Content::Disc(disc)) => {
            let missing =
                || name.place.error("the disc has no such file; `sameframe info` lists them");
            disc.read_file(&disc.find(&name.value)?.ok_or_else(missing)?)?
        }
        (MarkSource::DiscFile(name), _) => {
            return Err(name.place.error("the game is not a disc; use `file`"));
        }
    };
    bytes.truncate(MARK_BYTES);
    Ok(OverlayMark { at: overlay.at, bytes })
}
