//! Expected values follow from the listing of the counter cartridge, or from the test's own.

mod hangs;

use std::path::Path;

use sameframe_formats::Game;
use sameframe_testkit::counter;
use sameframe_types::Value;

use crate::{Scenario, Session, Settings};

fn start(top: &str, rest: &str) -> Session {
    let folder = counter::folder(top, rest);
    Session::start(&Scenario::load(&folder.path().join("s.toml"), &Settings::default()).unwrap())
        .unwrap()
}

/// A PS-X EXE of these words, which starts with the first at 0x80010000.
fn ps_exe(words: &[u32]) -> Vec<u8> {
    let header = [0, 0, 0x8001_0000, 0, 0x8001_0000, 0x800].map(u32::to_le_bytes);
    let mut file = [b"PS-X EXE", header.as_flattened()].concat();
    file.resize(0x800, 0);
    file.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    file.resize(0x1000, 0);
    file
}

fn parse(text: &str) -> Result<Vec<Scenario>, String> {
    let text = format!("game = 'absent.bin'\n{text}");
    Scenario::parse_all(Path::new("s.toml"), &text, &Settings::default()).map_err(|e| e.to_string())
}

#[test]
fn every_table_is_checked_as_the_file_is_read_with_no_game() {
    for (text, message) in [
        (
            "[functions.f]\nretruns = 'i32'",
            "line 3: unknown key `retruns` in `f`; did you mean `returns`?",
        ),
        ("[functions.f]\nargs = [{ type = 'u8', regster = 'd0' }]", "did you mean `register`?"),
        ("[structs.S]\nx = { type = 'u8', offset = 1 }", "line 3: unknown key `offset`"),
        ("[lint]\naccept = [{ at = 1, why = 'x' }]", "line 3: unknown key `why`"),
        ("[console]\nregion = 'mars'", "line 3: unknown region `mars`"),
        ("[overlays]\ntown = { bytes = '00' }", "line 3: an overlay needs `at`"),
        ("[[accept]]\nfunction = 'f'\nreason = 'r'\nwithin = 1", "line 3: unknown function `f`"),
        ("stop = '1 +'", "line 2: `1 +` ends where a number or a name should be"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_sweep_has_every_choice_once_with_the_last_parameter_changing_fastest() {
    let runs = parse("[parameters]\na = [1, 2]\nfixed = 9\nb = [5, 6, 7]").unwrap();
    let names: Vec<_> = runs.iter().map(|run| run.name().replace("s.toml ", "")).collect();
    assert_eq!(names.join(""), "(a=1, b=5)(a=1, b=6)(a=1, b=7)(a=2, b=5)(a=2, b=6)(a=2, b=7)");
    assert_eq!(runs[4].parameters(), [("a".into(), 2), ("fixed".into(), 9), ("b".into(), 6)]);
}

#[test]
fn pokes_that_are_due_together_are_made_in_the_scenarios_order() {
    let pokes = "[[poke]]\nfield = 'count'\nvalue = 'count * 2'\ntick = 3\n\
                 [[poke]]\nfield = 'count'\nvalue = 'count + 10'\ntick = 2\nlast_tick = 3";
    let mut session = start("", pokes);
    session.play(4).unwrap();
    assert_eq!(session.row()[0], Value::from((1 + 10 + 1) * 2 + 10 + 1 + 1));
}

#[test]
fn checkpoints_branch_and_each_keeps_its_own_past() {
    let mut session = start("", "");
    session.play(2).unwrap();
    let fork_point = session.checkpoint();
    session.play(8).unwrap();
    let (trunk, trunk_hash) = (session.checkpoint(), session.oracle_mut().state_hash());

    session.restore(&fork_point).unwrap();
    session.oracle_mut().write(0xFF_0000, 50u16).unwrap();
    session.play(5).unwrap();
    let branch = session.checkpoint();

    let last_write_of_early = |session: &mut Session| session.explain(2, None).writer.unwrap().tick;
    session.restore(&trunk).unwrap();
    assert_eq!((session.ticks(), session.oracle_mut().state_hash()), (8, trunk_hash));
    assert_eq!(last_write_of_early(&mut session), 3);
    let mut fork = session.fork();
    fork.restore(&branch).unwrap();
    assert_eq!((fork.ticks(), fork.row()[0]), (5, 53.into()));
    assert_eq!(last_write_of_early(&mut fork), 2);
}

#[test]
#[rustfmt::skip]
fn an_unpacker_that_takes_over_a_second_is_waited_for() {
    let unpacker = ps_exe(&[
        0x3C08_1F80,              //       lui t0, 0x1F80
        0x3C09_8002,              //       lui t1, 0x8002
        0x3C0A_03E0, 0x354A_0008, //       li t2, the word of `jr ra`
        0x352B_0118,              //       ori t3, t1, 4 * 70
        0x8D02_1070, 0,           // wait: lw v0, I_STAT
        0x3042_0001,              //       andi v0, the vertical blank
        0x1040_FFFC, 0,           //       beqz v0, wait
        0xAD2A_0000,              //       sw t2, (t1)
        0x2529_0004,              //       addiu t1, 4
        0x152B_FFF8, 0xAD00_1070, //       bne t1, t3, wait; sw zero, I_STAT
        0x1000_FFFF,              //       b *
    ]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("packed.exe");
    std::fs::write(&path, unpacker).unwrap();
    let program = crate::unpacked_program(&Game::open(&path).unwrap()).unwrap();
    assert_eq!(program.read(0x8002_0000 + 4 * 69, 4), Some(0x03E0_0008));
}

/// `rand` leaves 9 in d0, where power-on has another value.
#[test]
fn a_called_tick_keeps_its_registers_for_any_expression_that_names_one() {
    let rest = "is_other = { value = 'exists(1 / (d0 - 9))' }\n[versions.called]\ntick = { call = 'rand' }";
    let mut session = start("", rest);
    assert_eq!(session.row()[3], 1.into());
    session.play(1).unwrap();
    assert_eq!(session.row()[3], 0.into());
}

/// The bits are IEEE 754's.
#[test]
fn a_whole_number_among_a_stubs_floats_is_a_float() {
    let session = start("", "[stubs]\nrand = { returns = [1, 0.5] }\nroll = { returns = [1, 2] }");
    let returns: Vec<_> = session.stubs().iter().map(|stub| &stub.returns[..]).collect();
    assert_eq!(returns, [[0x3F80_0000, 0x3F00_0000], [1, 2]]);
}
