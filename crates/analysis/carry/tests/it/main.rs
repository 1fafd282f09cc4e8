//! `carry` on our own samples. Expected addresses come from the linker's symbols for the new build.

use sameframe_carry::{Carry, Change, Status};
use sameframe_codemap::Program;
use sameframe_formats::{Game, SymbolKind, Symbols};
use sameframe_samples::{field, tube};

struct Volumes {
    carry: Carry,
    answers: Symbols,
}

impl Volumes {
    fn new() -> Self {
        let [old, new] = [field::VOLUME_1, field::VOLUME_2]
            .map(|elf| Program::from_game(&Game::from_bytes("volume", elf).unwrap()).unwrap());
        let symbols = Symbols::from_bytes("volume", field::VOLUME_1).unwrap();
        let answers = Symbols::from_bytes("answers", field::VOLUME_2_ANSWERS).unwrap();
        Self { carry: Carry::new(&old, &symbols, &new).unwrap(), answers }
    }

    fn old(&self, name: &str) -> u32 {
        self.carry.old_symbols().lookup(name).unwrap().address
    }

    fn answer(&self, name: &str) -> Option<u32> {
        self.answers.lookup(name).ok().map(|symbol| symbol.address)
    }
}

#[test]
fn the_second_volume_gets_no_wrong_name_and_every_function() {
    let volumes = Volumes::new();
    for symbol in volumes.carry.symbols() {
        let (name, answer) = (&symbol.old.name, &symbol.answer);
        if symbol.old.kind == SymbolKind::Function {
            let status = if name == "Disp" { Status::Changed } else { Status::Same };
            assert_eq!(answer.status, status, "{name}: {}", answer.evidence);
        }
        assert!(answer.new.is_none() || answer.new == volumes.answer(name), "{name}: {answer:x?}");
    }
    let status = |name| volumes.carry.address(volumes.old(name)).status;
    let statuses = ["interNoiz", "volume", "firstEvents", "boxLesson"].map(status);
    assert_eq!(statuses, [Status::Same, Status::Changed, Status::Changed, Status::Missing]);
}

#[test]
fn a_block_that_grew_gets_its_new_end() {
    let volumes = Volumes::new();
    let old = volumes.old("interNoizBegin")..volumes.old("interNoizEnd");
    let block = volumes.carry.range(old.clone());
    assert_eq!((block.status, block.new), (Status::Changed, volumes.answer("interNoizBegin")));
    assert_eq!(
        block.new.zip(block.size).map(|(start, size)| start + size),
        volumes.answer("interNoizEnd")
    );
    assert!(block.size > Some(old.end - old.start));
}

#[test]
fn an_address_inside_an_unchanged_function_or_variable_keeps_its_offset() {
    let volumes = Volumes::new();
    for (name, offset) in [("SetNoiz", 0x20), ("noise", 0x14)] {
        let expected = volumes.answer(name).map(|at| at + offset);
        assert_eq!(volumes.carry.address(volumes.old(name) + offset).new, expected, "{name}");
    }
    assert_eq!(volumes.carry.address(0x1234).status, Status::Missing);
    let across_two = volumes.carry.range(volumes.old("initNoiz")..volumes.old("drawNoiz"));
    assert_eq!(across_two.status, Status::Missing);
}

#[test]
fn side_by_side_shows_the_call_that_was_added_by_its_carried_name() {
    let volumes = Volumes::new();
    let rows = volumes.carry.side_by_side(volumes.old("Disp")).unwrap();
    let shake = rows
        .iter()
        .find(|row| row.new.as_ref().is_some_and(|(_, text)| text.contains("cameraShake")));
    assert_ne!(shake.unwrap().change, Change::Same);
    let unchanged = volumes.carry.side_by_side(volumes.old("rand")).unwrap();
    assert!(unchanged.iter().all(|row| row.change == Change::Same));
}

fn carry_cartridge(new: &[u8]) -> Carry {
    let symbols = Symbols::from_bytes("tube.sym", tube::SYMBOLS).unwrap();
    Carry::new(&Program::from_cartridge(tube::CARTRIDGE), &symbols, &Program::from_cartridge(new))
        .unwrap()
}

#[test]
fn one_patched_instruction_changes_one_function() {
    let symbols = carry_cartridge(tube::FIXED_CARTRIDGE).symbols();
    for symbol in &symbols {
        assert!(symbol.answer.new.is_none_or(|new| new == symbol.old.address), "{symbol:x?}");
    }
    let functions = symbols.iter().filter(|symbol| symbol.old.kind == SymbolKind::Function);
    let unlike = functions.filter(|symbol| symbol.answer.status != Status::Same);
    let unlike: Vec<_> =
        unlike.map(|symbol| (symbol.old.name.as_str(), symbol.answer.status)).collect();
    assert_eq!(unlike, [("Tube_Update", Status::Changed)]);
}

#[test]
fn nothing_is_found_in_noise_or_in_nothing() {
    let mut noise = vec![0; tube::CARTRIDGE.len()];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    for image in [&noise[..], &[]] {
        assert!(carry_cartridge(image).new_symbols().is_empty());
    }
}
