//! Naming library routines. A name that two routines could have is given to neither.

mod behaviour;
mod signatures;
mod sony;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sameframe_carry::Carry;
use sameframe_codemap::CodeMap;
use sameframe_formats::{Game, SymbolKind, Symbols};
use sameframe_machine::{Address, Console};
use sameframe_oracle::Result;
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub(super) struct Name {
    pub name: String,
    pub address: Hex,
    pub evidence: &'static str,
}

impl Name {
    fn new(name: &str, at: Address, evidence: &'static str) -> Self {
        Self { name: name.into(), address: Hex(at), evidence }
    }
}

pub(super) fn name_routines(
    session: &mut Session,
    map: &CodeMap,
    builds: &[PathBuf],
    signature_files: &[PathBuf],
) -> Result<Vec<Name>> {
    let mut sources = Vec::new();
    for build in builds {
        sources.push(carried_from(build, map)?);
    }
    sources.push(signatures::find(signature_files, map)?);
    if session.original().console() == Console::PlayStation {
        sources.extend([
            behaviour::find(session, map),
            sony::by_strings(map),
            sony::by_bios_calls(session, map),
        ]);
    }
    // An earlier source wins both the address and the name.
    let mut names = BTreeMap::<Hex, Name>::new();
    for source in sources {
        let is_sure = |own: &&Name| {
            source.iter().all(|other| (other.name == own.name) == (other.address == own.address))
        };
        let taken: std::collections::HashSet<_> =
            names.values().map(|own| own.name.clone()).collect();
        for own in source.iter().filter(is_sure).filter(|own| !taken.contains(&own.name)) {
            names.entry(own.address).or_insert_with(|| own.clone());
        }
    }
    Ok(names.into_values().collect())
}

fn carried_from(build: &Path, map: &CodeMap) -> Result<Vec<Name>> {
    let carry = Carry::new(
        &sameframe_scenario::unpacked_program(&Game::open(build)?)?,
        &Symbols::open(build)?,
        map.program(),
    )?;
    let symbols = carry.new_symbols();
    let functions = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    Ok(functions.map(|symbol| Name::new(&symbol.name, symbol.address, "another build")).collect())
}
