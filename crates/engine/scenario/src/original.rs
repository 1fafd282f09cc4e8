//! A scenario's game, with its symbols and overlays.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use sameframe_formats::{Content, Game, Symbol, SymbolKind, Symbols};
use sameframe_machine::isa::Isa;
use sameframe_machine::{Address, Console, Machine};
use sameframe_oracle::{Error, ErrorKind, Result, suggestion};

use crate::Scenario;
use crate::document::Node;
use crate::expression::{Expr, Signature};

/// How much of an overlay's file identifies it. Its variables, which change, come after its code.
const SIGNATURE_BYTES: usize = 256;

/// A game and the names of its parts.
pub struct Original {
    pub game: Arc<Game>,
    pub symbols: Symbols,
    console: Console,
    isa: &'static dyn Isa,
    /// An idle machine, which knows the mirrors.
    mirrors: Mutex<Box<dyn Machine>>,
    overlays: Vec<(String, Arc<Signature>)>,
}

impl Original {
    /// Opens a scenario's game, and refuses one of the wrong version.
    pub(crate) fn open_game(
        scenario: &Scenario,
        open: fn(&Path) -> sameframe_formats::Result<Game>,
    ) -> Result<Arc<Game>> {
        let path = scenario.game_path()?;
        let game = open(&path).map_err(|error| match error.is_not_found() && scenario.settings().game.is_none() {
            true => Error::new(
                ErrorKind::NothingChecked,
                format!("the game {} is not on this machine; put it there, or give its place with --game", path.display()),
            ),
            false => error.into(),
        })?;
        if let Some(sha1) = scenario.document().get("sha1")
            && !game.matches_sha1(sha1.text()?).map_err(|error| sha1.error(error))?
        {
            return Err(sha1.error(format_args!(
                "{} has the SHA-1 {}, not {}: it is another version of the game",
                path.display(),
                game.sha1()?,
                sha1.text()?
            )));
        }
        Ok(Arc::new(game))
    }

    pub(crate) fn new(
        scenario: &Scenario,
        game: Arc<Game>,
        machine: Box<dyn Machine>,
    ) -> Result<Self> {
        let root = scenario.document();
        let mut symbols = match &game.content {
            Content::Elf(elf) => Symbols::from_bytes(game.path(), elf.bytes.to_vec())?,
            _ => Symbols::default(),
        };
        for node in root.list("symbols") {
            symbols.merge(read_symbols(node, &game)?);
        }
        for path in &scenario.settings().symbols {
            symbols.merge(Symbols::open(path)?);
        }
        let console = machine.info().console;
        symbols.set_address_mask(if console == Console::MegaDrive {
            0xFF_FFFF
        } else {
            0x1FFF_FFFF
        });
        let overlays = root
            .table("overlays")?
            .iter()
            .map(|node| Ok((node.key.clone(), Arc::new(signature(node, &game)?))));
        let overlays = overlays.collect::<Result<_>>()?;
        Ok(Self {
            game,
            symbols,
            console,
            isa: machine.isa(),
            mirrors: Mutex::new(machine),
            overlays,
        })
    }

    pub fn console(&self) -> Console {
        self.console
    }

    pub fn isa(&self) -> &'static dyn Isa {
        self.isa
    }

    pub(crate) fn canonical(&self, at: Address) -> Address {
        self.mirrors.lock().unwrap_or_else(PoisonError::into_inner).canonical(at)
    }

    pub(crate) fn overlay(&self, name: &str) -> Result<Arc<Signature>, String> {
        self.signature(name).cloned().ok_or_else(|| {
            format!(
                "unknown overlay `{name}`; {}",
                suggestion(name, self.overlays.iter().map(|(known, _)| known.as_str()))
            )
        })
    }

    fn signature(&self, overlay: &str) -> Option<&Arc<Signature>> {
        self.overlays
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(overlay))
            .map(|(_, signature)| signature)
    }

    /// A symbol's address, tied to its overlay if the scenario says how to tell that one.
    /// `overlay::0x…` ties a bare address.
    pub(crate) fn symbol(&self, name: &str) -> Result<Expr, String> {
        let qualified = name
            .split_once("::")
            .and_then(|(overlay, rest)| Some((self.signature(overlay)?, rest)));
        let bare = qualified
            .and_then(|(_, rest)| Address::from_str_radix(rest.strip_prefix("0x")?, 16).ok());
        let (address, signature) = match bare {
            Some(address) => (address.into(), qualified.map(|(signature, _)| signature)),
            None => {
                let unqualified = |error| {
                    qualified.and_then(|(_, rest)| self.symbols.lookup(rest).ok()).ok_or(error)
                };
                let symbol = self
                    .symbols
                    .lookup(name)
                    .or_else(unqualified)
                    .map_err(|error| error.to_string())?;
                let own = symbol.overlay.as_deref().and_then(|overlay| self.signature(overlay));
                (symbol.address.into(), qualified.map(|(signature, _)| signature).or(own))
            }
        };
        let address = Expr::Constant(address);
        Ok(signature.map_or(address.clone(), |signature| {
            Expr::Resident(signature.clone(), Arc::new(address))
        }))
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
    pub fn name(&self, machine: &dyn Machine, at: Address) -> Option<String> {
        let is_resident = |symbol: &Symbol| {
            symbol.overlay.as_deref().and_then(|overlay| self.signature(overlay)).is_none_or(
                |signature| {
                    let mut found = vec![0; signature.bytes.len()];
                    machine.peek(signature.at, &mut found).is_ok() && found == signature.bytes
                },
            )
        };
        Some(match self.symbols.locate_where(machine.canonical(at), is_resident)? {
            (symbol, 0) => symbol.name.clone(),
            (symbol, offset) => format!("{}+{offset:#x}", symbol.name),
        })
    }
}

/// One item of `symbols`: a file, a file of one overlay, or another version's file, carried.
fn read_symbols(node: &Node, game: &Game) -> Result<Symbols> {
    if !node.is_table() {
        return Ok(Symbols::open(node.path()?)?);
    }
    node.expect_keys(&["file", "overlay", "carry"])?;
    let mut symbols = Symbols::open(
        node.get("file").or(node.get("carry")).map_or_else(|| node.require("file"), Ok)?.path()?,
    )?;
    if let Some(old) = node.get("carry") {
        symbols = sameframe_carry::carry_symbols(&Game::open(old.path()?)?, &symbols, game)?;
    }
    if let Some(overlay) = node.optional("overlay", Node::text)? {
        symbols = symbols
            .iter()
            .map(|symbol| Symbol { overlay: Some(overlay.into()), ..symbol.clone() })
            .collect();
    }
    Ok(symbols)
}

fn signature(node: &Node, game: &Game) -> Result<Signature> {
    node.expect_keys(&["at", "bytes", "file", "disc_file"])?;
    let at = node
        .optional("at", |at| Ok(crate::expression::Scope::default().address(at)?.fixed()))?
        .flatten();
    let at = at
        .map(|at| at as Address)
        .ok_or_else(|| node.error("an overlay needs `at`, its address as a number"));
    let mut bytes = match (node.get("file"), node.get("disc_file"), &game.content) {
        (Some(file), ..) => {
            sameframe_formats::read_bytes(&file.path()?, sameframe_formats::limits::PROGRAM_BYTES)?
        }
        (_, Some(file), Content::Disc(disc)) => {
            let found = disc.find(file.text()?)?.ok_or_else(|| {
                file.error("the disc has no such file; `sameframe info` lists them")
            })?;
            disc.read_file(&found)?
        }
        (_, Some(file), _) => return Err(file.error("the game is not a disc; use `file`")),
        _ => return Ok(Signature { at: at?, bytes: node.require("bytes")?.bytes()? }),
    };
    bytes.truncate(SIGNATURE_BYTES);
    Ok(Signature { at: at?, bytes })
}
