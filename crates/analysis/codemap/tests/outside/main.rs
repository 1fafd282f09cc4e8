//! Recovery without symbols, against what the programs' own builders say is code.

use std::collections::BTreeSet;
use std::path::Path;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_formats::{Game, SymbolKind, Symbols};
use sameframe_testkit::{Need, game, run, test};

const SONIC_AND_KNUCKLES: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const PS2_ENGINE: &str = "34cb51662486159ed9f9a392864adfa7cd1119e0";

fn recover(path: &Path) -> CodeMap {
    CodeMap::recover(&Program::from_game(&Game::open(path).unwrap()).unwrap(), &Hints::default())
}

fn listing() -> Need {
    let path = game(SONIC_AND_KNUCKLES)?.with_file_name("sonic3k.lst");
    if path.is_file() { Ok(path) } else { Err("sonic3k.lst beside the ROM".into()) }
}

/// The addresses of an AS listing's lines that hold a 68000 instruction.
fn listed_instructions(listing: &str) -> BTreeSet<u32> {
    let instruction = |line: &str| {
        let (address, rest) = line.split_once('/')?.1.split_once(" : ")?;
        let (bytes, source) = rest.split_at_checked(20)?;
        let mut words =
            source.split_whitespace().skip(usize::from(!source.starts_with(char::is_whitespace)));
        let is_word = bytes
            .split(' ')
            .next()
            .is_some_and(|word| word.len() == 4 && u16::from_str_radix(word, 16).is_ok());
        let is_data = |word: &str| {
            ["dc", "ds", "binclude"].iter().any(|data| word.to_lowercase().starts_with(data))
        };
        (is_word && !is_data(words.next()?))
            .then(|| u32::from_str_radix(address.trim(), 16).ok())?
    };
    listing.lines().filter_map(instruction).collect()
}

fn main() {
    run(vec![
        test(
            "sonic_and_knuckles_is_recovered_as_its_listing_has_it",
            [game(SONIC_AND_KNUCKLES), listing()],
            |[rom, listing]| {
                let listed =
                    listed_instructions(&String::from_utf8_lossy(&std::fs::read(listing).unwrap()));
                let found: BTreeSet<u32> =
                    recover(&rom).steps().iter().map(|step| step.address()).collect();
                let right = found.intersection(&listed).count();
                println!("{right} of {} listed, {} others", listed.len(), found.len() - right);
                assert!(right * 100 >= listed.len() * 99 && right * 1000 >= found.len() * 998);
            },
        ),
        test(
            "a_ps2_programs_functions_are_found_without_its_symbols",
            [game(PS2_ENGINE)],
            |[elf]| {
                let (map, symbols) = (recover(&elf), Symbols::open(&elf).unwrap());
                let functions = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
                let functions: BTreeSet<u32> = functions.map(|symbol| symbol.address).collect();
                let found = functions.iter().filter(|&&entry| map.routine(entry).is_some()).count();
                println!(
                    "{found} of {} functions, among {} routines",
                    functions.len(),
                    map.routines().len()
                );
                assert!(found * 100 >= functions.len() * 97);
            },
        ),
    ]);
}
