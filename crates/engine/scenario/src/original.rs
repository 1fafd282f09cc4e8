//! A scenario's game, with its symbols and overlays.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use sameframe_debuginfo::{DebugInfo, SourceLine};
use sameframe_formats::{Content, Game, Symbol, SymbolKind, Symbols, limits, read_bytes};
use sameframe_machine::isa::Isa;
use sameframe_machine::{Address, Console, Emulator, Machine};
use sameframe_oracle::{Error, ErrorKind, Result};
use sameframe_types::{Type, suggestion};

use crate::Scenario;
use crate::carried::Carried;
use crate::expression::{Expr, OverlayMark};
use crate::spec::{MarkSource, OverlaySpec, SymbolFile};

/// How much of an overlay's file identifies it. Its variables, which change, come after its code.
const MARK_BYTES: usize = 256;

/// It knows the registers and the mirrors.
type IdleMachine = (&'static dyn Isa, Mutex<Box<dyn Machine>>);

/// A game and the names of its parts.
pub struct Original {
    pub game: Arc<Game>,
    pub symbols: Symbols,
    debug_info: DebugInfo,
    /// The versions that its symbols were carried from.
    pub(crate) carried: Vec<Carried>,
    /// It stands in for the scenario's game, so what it says of itself wins over what is carried to it.
    is_other_build: bool,
    console: Console,
    /// A core has none to give.
    idle: Option<IdleMachine>,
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
        let (files, paths) = match &scenario.other_symbols[..] {
            [] => (&spec.symbols[..], &scenario.settings().symbols[..]),
            own => (&[][..], own),
        };
        let mut carried = Vec::new();
        for file in files {
            let mut read = read_symbols(file, &game, &mut carried)?;
            if file.carry_from.is_some() && scenario.is_on_other_game() {
                read =
                    read.iter().filter(|own| symbols.lookup(&own.name).is_err()).cloned().collect();
            }
            symbols.merge(read);
        }
        for path in paths {
            symbols.merge(Symbols::open(path)?);
        }
        symbols.set_address_mask(console.description().address_mask);
        let debug_info =
            DebugInfo::new(&symbols, console.is_big_endian(), console.description().max_alignment);
        let mark = |overlay: &OverlaySpec| {
            Ok((overlay.name.clone(), Arc::new(read_mark(overlay, &game)?)))
        };
        let overlays = spec.overlays.iter().map(mark).collect::<Result<_>>()?;
        let idle = idle.map(|machine| (machine.isa(), Mutex::new(machine)));
        let is_other_build = scenario.is_on_other_game();
        Ok(Self { game, symbols, debug_info, carried, is_other_build, console, idle, overlays })
    }

    pub fn console(&self) -> Console {
        self.console
    }

    pub(crate) fn isa(&self) -> Option<&'static dyn Isa> {
        self.idle.as_ref().map(|&(isa, _)| isa)
    }

    /// The first instruction after power-on.
    pub fn entry(&self) -> Option<Address> {
        let (_, machine) = self.idle.as_ref()?;
        Some(machine.lock().unwrap_or_else(PoisonError::into_inner).pc())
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
            let is_inner_label = own.kind == SymbolKind::Function && next.kind == SymbolKind::Label
                || next.offset_in_library_object().is_some();
            next.address > own.address
                && next.kind != SymbolKind::Constant
                && !is_inner_label
                && next.overlay == own.overlay
        };
        let next =
            || self.symbols.iter().filter(is_boundary).map(|next| next.address - own.address).min();
        Some(start.wrapping_add(own.size.filter(|&size| size > 0).or_else(next)?))
    }

    /// The type that the debug information calls `Toy`, `struct Toy` or `game::Toy`.
    pub fn type_named(&self, name: &str) -> Result<Option<Type>> {
        match self.carried.iter().find(|old| old.has_struct(name) && !self.has_own_type(name)) {
            Some(old) if let Some(ty) = old.declared_type(name)? => Ok(Some(ty)),
            _ => Ok(self.debug_info.type_named(name)?),
        }
    }

    /// Whether it is another build, whose own debug information has this type.
    pub(crate) fn has_own_type(&self, name: &str) -> bool {
        self.is_other_build && self.debug_info.type_named(name).is_ok_and(|ty| ty.is_some())
    }

    /// A sentence on the members that are left out of carried types, if any are.
    pub(crate) fn unplaced_members(&self) -> Option<String> {
        let is_carried = |member: &String| {
            member.rsplit_once('.').is_some_and(|(name, _)| !self.has_own_type(name))
        };
        let members: Vec<_> =
            self.carried.iter().flat_map(Carried::unplaced_members).filter(is_carried).collect();
        (!members.is_empty()).then(|| {
            format!(
                "no paired code shows where these members are in {}, so their structs go without them: {}",
                self.game.path().display(),
                members.join(", ")
            )
        })
    }

    /// The names of the debug information's types, for suggestions.
    pub fn type_names(&self) -> Vec<&str> {
        self.debug_info.type_names()
    }

    /// The type of a variable. `None` if no symbol has this name, or its type is not known.
    pub fn type_of_global(&self, name: &str) -> Result<Option<Type>> {
        let Ok(symbol) = self.symbols.lookup(name) else { return Ok(None) };
        Ok(self.debug_info.type_of(symbol)?)
    }

    /// The line that the code at an address came from, if that is sure whichever overlay is resident.
    pub fn source_line(&self, at: Address) -> Option<SourceLine> {
        self.debug_info.source_line(at, None)
    }

    /// The line that the code now at an address came from.
    pub fn resident_source_line(&self, emulator: &dyn Emulator, at: Address) -> Option<SourceLine> {
        let overlay = self.locate(emulator, at).and_then(|(symbol, _)| symbol.overlay.as_deref());
        self.debug_info.source_line(emulator.canonical(at), overlay)
    }

    /// The damage that has been found in the debug information, which is read only as it is needed.
    pub fn debug_warnings(&self) -> Vec<String> {
        self.debug_info.warnings()
    }

    /// `name` or `name+0x10`, among the symbols of resident code. Where a variable's type is known,
    /// `toys[3].pos.x`.
    pub fn name(&self, emulator: &dyn Emulator, at: Address) -> Option<String> {
        self.name_of_bytes(emulator, at, 1)
    }

    /// As [`Self::name`], for the smallest member that holds all of `length` bytes.
    pub fn name_of_bytes(
        &self,
        emulator: &dyn Emulator,
        at: Address,
        length: u32,
    ) -> Option<String> {
        let (symbol, offset) = self.locate(emulator, at)?;
        // A device's register is no part of the one before it.
        if offset != 0 && emulator.peek(at, &mut [0]).is_err() {
            return None;
        }
        let member = match symbol.kind {
            SymbolKind::Function => None,
            _ => self.debug_info.member_name(symbol, offset, length),
        };
        Some(member.unwrap_or_else(|| symbol.describe(offset)))
    }

    fn locate(&self, emulator: &dyn Emulator, at: Address) -> Option<(&Symbol, u32)> {
        let is_resident = |symbol: &Symbol| {
            let mark = symbol.overlay.as_deref().and_then(|overlay| self.mark(overlay));
            mark.is_none_or(|mark| mark.is_present(emulator))
        };
        self.symbols.locate_where(emulator.canonical(at), is_resident)
    }
}

fn read_symbols(file: &SymbolFile, game: &Game, carried: &mut Vec<Carried>) -> Result<Symbols> {
    let mut symbols = Symbols::open(&file.path)?;
    if let Some(old) = &file.carry_from {
        let old = Carried::new(file, &Game::open(old)?, &symbols, game)?;
        symbols = old.carry.new_symbols();
        carried.push(old);
    }
    Ok(match &file.overlay {
        Some(overlay) => symbols.in_overlay(overlay),
        None => symbols,
    })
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
