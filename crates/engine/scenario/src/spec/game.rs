//! The game's file, its symbols and its overlays.

use std::path::PathBuf;

use sameframe_machine::Address;
use sameframe_oracle::Result;

use crate::document::{Located, Node};
use crate::expression::{Formula, Scope};

#[derive(Clone, Debug)]
pub(crate) struct GameSpec {
    /// Missing only if the command line gives one.
    pub path: Option<PathBuf>,
    pub sha1: Option<Located<String>>,
    pub symbols: Vec<SymbolFile>,
    pub overlays: Vec<OverlaySpec>,
}

/// One item of `symbols`.
#[derive(Clone, Debug)]
pub(crate) struct SymbolFile {
    pub path: PathBuf,
    /// The overlay that all of its symbols are in.
    pub overlay: Option<String>,
    /// The other version of the game that it is for.
    pub carry_from: Option<PathBuf>,
    /// The structs whose offsets are that version's, each with the pointers that lead to one there.
    pub structs: Vec<Located<(String, Vec<String>)>>,
}

/// How to tell that an overlay is resident.
#[derive(Clone, Debug)]
pub(crate) struct OverlaySpec {
    pub name: String,
    pub at: Address,
    pub source: MarkSource,
}

#[derive(Clone, Debug)]
pub(crate) enum MarkSource {
    Bytes(Vec<u8>),
    File(PathBuf),
    DiscFile(Located<String>),
}

impl GameSpec {
    pub(super) fn read(root: &Node) -> Result<Self> {
        Ok(Self {
            path: root.optional("game", Node::path)?,
            sha1: root.optional("sha1", Node::located_text)?,
            symbols: root.each("symbols", SymbolFile::read)?,
            overlays: root.each_entry("overlays", OverlaySpec::read)?,
        })
    }
}

impl SymbolFile {
    fn read(node: &Node) -> Result<Self> {
        if !node.is_table() {
            return Ok(Self {
                path: node.path()?,
                overlay: None,
                carry_from: None,
                structs: Vec::new(),
            });
        }
        node.expect_keys(&["file", "overlay", "carry", "structs"])?;
        if let (Some(structs), None) = (node.get("structs"), node.get("carry")) {
            return Err(
                structs.error("`structs` needs `carry`, the version that their offsets are from")
            );
        }
        let carried = |own: &Node| {
            let pointers = own.items().iter().map(|name| name.text().map(String::from));
            Ok(Located {
                value: (own.key.clone(), pointers.collect::<Result<_>>()?),
                place: own.place(),
            })
        };
        // An ELF that is carried from holds its own symbols.
        let file =
            node.get("file").or(node.get("carry")).map_or_else(|| node.require("file"), Ok)?;
        Ok(Self {
            path: file.path()?,
            overlay: node.optional("overlay", Node::text)?.map(String::from),
            carry_from: node.optional("carry", Node::path)?,
            structs: node.each_entry("structs", carried)?,
        })
    }
}

impl OverlaySpec {
    fn read(node: &Node) -> Result<Self> {
        node.expect_keys(&["at", "bytes", "file", "disc_file"])?;
        let at =
            node.optional("at", Formula::read)?.and_then(|at| Scope::default().constant(&at).ok());
        let at = at.ok_or_else(|| node.error("an overlay needs `at`, its address as a number"))?;
        let source = match (node.get("file"), node.get("disc_file")) {
            (Some(file), _) => MarkSource::File(file.path()?),
            (None, Some(file)) => MarkSource::DiscFile(file.located_text()?),
            (None, None) => MarkSource::Bytes(node.require("bytes")?.bytes()?),
        };
        Ok(Self { name: node.key.clone(), at: at as Address, source })
    }
}
