//! Damaged files are read or refused, and never panic. `SAMEFRAME_MUTATIONS` sets how many are tried of each.

use fastrand::Rng;
use object::{Object, ObjectSection};

use crate::dwarf::{C_FILES, CPP_FILES, PERIOD_FILES, is_big_endian};
use crate::{Opened, as_listing, psyq};

/// Asks for everything, and gives the complaints.
fn complaints(opened: &Opened) -> Vec<String> {
    let named = opened.info.type_names().into_iter().map(|name| opened.info.type_named(name));
    let globals = opened.symbols.iter().map(|symbol| {
        for offset in [0, 7, 30] {
            opened.info.member_name(symbol, offset, 1 + offset % 4);
            opened.line(symbol.address.wrapping_add(offset));
        }
        opened.info.type_of(symbol)
    });
    let mut errors = Vec::new();
    for found in named.chain(globals) {
        match found {
            Ok(Some(ty)) if ty.numbers() < 10_000 => {
                drop(crate::values(&ty, &vec![0xA5; ty.size() as usize], false))
            }
            Ok(_) => {}
            Err(error) => errors.push(error.to_string()),
        }
    }
    errors.extend(opened.info.warnings());
    errors
}

#[test]
fn any_damage_is_survived_and_named_by_file_and_place() {
    let rounds = std::env::var("SAMEFRAME_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    let others = [(psyq::file(), false), (as_listing::LISTING.into(), true)];
    let elfs = C_FILES.into_iter().chain(CPP_FILES).map(|elf| (elf.to_vec(), is_big_endian(elf)));
    let period = PERIOD_FILES.map(|elf| (elf.to_vec(), is_big_endian(elf)));
    for (seed, (clean, is_big_endian)) in (0..).zip(elfs.chain(others).chain(period)) {
        let (mut rng, mut refused) = (Rng::with_seed(seed), 0);
        let usual = complaints(&Opened::new(&clean, is_big_endian).unwrap());
        for _ in 0..rounds {
            let mut file = clean.clone();
            for _ in 0..rng.u8(1..5) {
                let bytes = [rng.u8(..), rng.u8(..40), 0xFF, b'9'];
                file[rng.usize(..clean.len())] = bytes[rng.usize(..4)];
            }
            let Ok(opened) = Opened::new(&file, is_big_endian) else { continue };
            let found = complaints(&opened);
            assert!(found.iter().all(|message| message.starts_with("game.dbg, ")), "{found:?}");
            refused += usize::from(found.len() > usual.len());
        }
        assert!(refused > 0, "the damage should be noticed in file {seed}");
    }
}

#[test]
fn a_type_that_damage_may_have_hidden_is_not_called_unknown() {
    let mut file = C_FILES[0].to_vec();
    let elf = object::read::elf::ElfFile32::<object::Endianness>::parse(C_FILES[0]).unwrap();
    let (start, _) = elf.section_by_name(".debug_info").unwrap().file_range().unwrap();
    // The first entry follows the unit's header of 11 bytes, and no abbreviation has this number.
    file[start as usize + 11] = 0x7F;
    let message =
        Opened::new(&file, false).unwrap().info.type_named("Toy").unwrap_err().to_string();
    assert!(
        message.starts_with("game.dbg, .debug_info+0x0: the debug information is damaged"),
        "{message}"
    );
}
