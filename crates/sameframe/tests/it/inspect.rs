//! The commands that look into a game, on our samples with their symbols withheld.
//! Expected addresses are from each sample's `.sym`, which its compiler made, and values from its source.

use sameframe_samples::field;
use serde_json::{Value as Json, json};

use crate::program::{Scratch, counter};

const GAME: &[u8] = include_bytes!("../../../../samples/playroom/playroom.exe");
const SYMBOLS: &str = include_str!("../../../../samples/playroom/playroom.sym");

fn playroom() -> Scratch {
    let scenario = format!(
        "game = 'game.exe'\ninput = 'walk.pad'\ntick = '{:#x}'\n[fields]\nz = {{ at = '{:#x}', type = 'i32' }}\n",
        symbol("frame_done"),
        symbol("player") + 8
    );
    Scratch::with(&[
        ("game.exe", GAME),
        ("walk.pad", b"2 -\n14 up\n16 -\n"),
        ("walk.toml", scenario.as_bytes()),
    ])
}

fn symbol(name: &str) -> u32 {
    let line = SYMBOLS.lines().find_map(|line| line.strip_prefix(&format!("{name} = 0x"))).unwrap();
    u32::from_str_radix(&line[..8], 16).unwrap()
}

fn address(json: &Json) -> u32 {
    u32::from_str_radix(&json["address"].as_str().unwrap()[2..], 16).unwrap()
}

fn ask(scratch: &Scratch, line: &str) -> Json {
    scratch.run(&line.split(' ').chain(["--json"]).collect::<Vec<_>>()).json(0)
}

#[test]
fn survey_finds_the_loop_in_main_and_writes_symbols_that_can_be_read_back() {
    let scratch = playroom();
    let report = ask(&scratch, "survey game.exe --ticks 80 --out game.sym");
    assert!((symbol("main")..symbol("main") + 80).contains(&address(&report["loops"][0])));
    // A frame acts on the pad that the frame before read.
    assert_eq!(report["pad"]["latency"], 1);
    let names: Vec<_> = report["symbols"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| (own["name"].clone(), address(own)))
        .collect();
    assert_eq!(names, [(json!("rsin"), symbol("sine"))]);
    scratch.run(&["disasm", "game.exe", "rsin", "--symbols", "game.sym"]).expect(0, &["jr ra"]);
    scratch.write("game.sym", scratch.read("game.sym").replace("rsin", "my_sine"));
    ask(&scratch, "survey walk.toml --out game.sym");
    assert!(
        scratch.read("game.sym").contains("my_sine") && !scratch.read("game.sym").contains("rsin")
    );
}

#[test]
fn survey_takes_names_from_signatures_and_refuses_a_file_that_holds_none() {
    let scratch = playroom();
    let at = symbol("try_move");
    let bytes = ask(&scratch, &format!("peek game.exe {at:#x} --bytes 48 --tick 0"))["value"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut words: Vec<_> = (0..48).map(|index| &bytes[2 * index..2 * index + 2]).collect();
    words[5] = "??";
    scratch.write(
        "lib.json",
        json!([{"sig": words.join(" "), "labels": [{"name": "Move", "offset": 0}]}]).to_string(),
    );
    let report = ask(&scratch, "survey walk.toml --signatures lib.json");
    assert!(
        report["symbols"]
            .as_array()
            .unwrap()
            .iter()
            .any(|own| own["name"] == "Move" && address(own) == at)
    );
    scratch
        .run(&["survey", "walk.toml", "--signatures", "walk.pad"])
        .expect(2, &["walk.pad", "not a list of signatures"]);
    std::fs::create_dir(scratch.path("empty")).unwrap();
    scratch.run(&["survey", "walk.toml", "--signatures", "empty"]).expect(2, &["no `.json` files"]);
}

/// The true addresses are the linker's. The program has no frames, and has exited by then.
#[test]
fn survey_takes_names_from_another_build() {
    let scratch = Scratch::with(&field::FILES);
    let report = ask(&scratch, "survey volume2.elf --like volume1.elf");
    let names = report["symbols"].as_array().unwrap();
    for own in names {
        let line = format!("{} = 0x{:08X};", own["name"].as_str().unwrap(), address(own));
        assert!(field::VOLUME_2_ANSWERS.lines().any(|known| known == line), "{line}");
    }
    assert!(names.iter().any(|own| own["name"] == "openBox"), "{names:?}");
}

#[test]
fn find_puts_a_variable_before_its_copies() {
    let scratch = playroom();
    for (test, offset) in [
        ("game.exe --rises right --falls left", 0),
        ("walk.toml --changes-with z", 8),
        ("walk.toml --equals 4096@1 --equals 6306@30", 8),
    ] {
        assert_eq!(
            address(&ask(&scratch, &format!("find {test}"))["candidates"][0]),
            symbol("player") + offset,
            "{test}"
        );
    }
    scratch.run(&["find", "walk.toml", "--equals", "123456789"]).expect(3, &["no variable", "try"]);
    scratch.run(&["find", "walk.toml", "--rises", "rihgt"]).expect(2, &["right"]);
}

#[test]
fn peek_shows_a_value_its_history_and_saves_memory() {
    let scratch = playroom();
    let typed = format!("peek walk.toml {:#x} --type i32[3] --tick 1", symbol("player"));
    assert_eq!(ask(&scratch, &typed)["value"], json!([5120, -480, 4096]));
    assert_eq!(ask(&scratch, "peek walk.toml z --type u16 --tick 1")["value"], 4096);
    scratch
        .run(&["peek", "walk.toml", "z", "--history", "--from", "9", "--tick", "8"])
        .expect(2, &["no tick from 9"]);
    let history = ask(&scratch, "peek walk.toml z --history");
    let history = history["history"].as_array().unwrap();
    let last = history.last().unwrap();
    assert_eq!(
        (history.len(), &last["value"], &last["last_tick"]),
        (14, &json!(4096 + 13 * 170), &json!(32))
    );
    assert!((symbol("try_move")..symbol("try_move") + 0x200).contains(&address(&last["writer"])));
    for (memory, bytes) in [("ram", 2 << 20), ("vram", 1 << 20)] {
        ask(&scratch, &format!("peek walk.toml {memory} --out memory.bin"));
        assert_eq!(std::fs::read(scratch.path("memory.bin")).unwrap().len(), bytes);
    }
    scratch.run(&["peek", "walk.toml", "vram", "--bytes", "0"]).expect(2, &["at least 1"]);
    scratch.run(&["peek", "walk.toml", "ram", "--out", "game.exe"]).expect(2, &["game.exe"]);
    scratch
        .run(&["peek", "walk.toml", "0x12345678"])
        .expect(2, &["no memory at 0x12345678", "ram at 0x80000000"]);
}

#[test]
fn log_lists_calls_writes_and_drawing_with_a_count_of_the_rest() {
    let scratch = playroom();
    let lines = |line: String| -> Vec<Json> {
        let ran = scratch.run(&line.split(' ').chain(["--json"]).collect::<Vec<_>>());
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let calls = lines(format!("log walk.toml --calls {:#x} --args 1 --tick 2", symbol("sine")));
    let results: Vec<_> =
        calls.iter().filter(|own| own["args"] == json!([1024])).map(|own| &own["result"]).collect();
    assert!(!results.is_empty() && results.iter().all(|result| **result == 4096));
    let top_of_loop = symbol("main") + 0x28;
    assert_eq!(lines(format!("log walk.toml --calls {top_of_loop:#x} --tick 5")).len(), 5);
    assert_eq!(lines("log walk.toml --writes z --from 2".into()).len(), 13);
    assert!(lines("log walk.toml --device gpu".into()).iter().any(|own| own["packet"].is_string()));
    scratch
        .run(&["log", "walk.toml", "--device", "gpu", "--limit", "2"])
        .expect(0, &["more; raise --limit"]);
    scratch.run(&["log", "walk.toml", "--device", "psg"]).expect(2, &["no device `psg`"]);
}

#[test]
fn xrefs_gives_a_functions_callers_and_a_draft_that_a_scenario_takes() {
    let (scratch, player) = (playroom(), symbol("player"));
    let function = ask(&scratch, &format!("xrefs walk.toml {:#x}", symbol("play_frame") + 8));
    assert_eq!(address(&function), symbol("play_frame"));
    assert_eq!(function["callers"][0]["calls"], 32);
    assert!(
        function["callees"]
            .as_array()
            .unwrap()
            .iter()
            .any(|own| address(own) == symbol("player_think"))
    );
    let data = ask(&scratch, &format!("xrefs walk.toml {player:#x} --bytes 16"));
    scratch.write("walk.toml", scratch.read("walk.toml") + data["draft"].as_str().unwrap());
    let record = ask(&scratch, &format!("peek walk.toml {player:#x} --type Record --tick 1"));
    assert_eq!(record["value"], json!({"at_00": 5120, "at_04": -480, "at_08": 4096, "at_0c": 0}));
}

#[test]
fn a_warm_run_answers_as_a_fresh_one_in_any_order_and_after_an_error() {
    let scratch = playroom();
    let mut inspector =
        sameframe::Scenario::load(scratch.path("walk.toml")).unwrap().inspect().unwrap();
    for tick in [300, 7, 260, 12] {
        assert!(
            inspector
                .ask("peek", &json!({"expression": "z", "tik": 1}))
                .unwrap_err()
                .to_string()
                .contains("`tick`")
        );
        let warm = inspector.ask("why", &json!({"field": "z", "tick": tick})).unwrap();
        assert_eq!(warm, ask(&scratch, &format!("why walk.toml --field z --tick {tick}")));
    }
}

/// Each word of the program is stored inverted, before a loop that turns it back.
fn packed(exe: &[u8]) -> Vec<u8> {
    let word = |at: usize| u32::from_le_bytes(exe[at..at + 4].try_into().unwrap());
    let (entry, start, size) = (word(0x10), word(0x18), word(0x1C));
    let end = start + size;
    let load = |register: u32, value: u32| {
        [
            0x3C00_0000 | register << 16 | value >> 16,
            0x3400_0000 | register << 21 | register << 16 | value & 0xFFFF,
        ]
    };
    // lw t2,0(t0); addiu t0,t0,4; nor t2,t2,zero; bne t0,t1,-4; sw t2,-4(t0); j entry; nop
    let unpack = [
        0x8D0A_0000,
        0x2508_0004,
        0x0140_5027,
        0x1509_FFFC,
        0xAD0A_FFFC,
        0x0800_0000 | (entry & 0x0FFF_FFFF) >> 2,
        0,
    ];
    let mut bytes = exe[..0x800].to_vec();
    bytes.extend(exe[0x800..][..size as usize].iter().map(|byte| !byte));
    bytes.extend(
        [&load(8, start)[..], &load(9, end), &unpack]
            .concat()
            .iter()
            .flat_map(|own| own.to_le_bytes()),
    );
    bytes.resize(0x1000 + size as usize, 0);
    bytes[0x10..0x14].copy_from_slice(&end.to_le_bytes());
    bytes[0x1C..0x20].copy_from_slice(&(size + 0x800).to_le_bytes());
    bytes
}

#[test]
fn survey_and_carry_see_through_a_packer() {
    let scratch = playroom();
    scratch.write("packed.exe", packed(GAME));
    scratch.write("game.sym", SYMBOLS);
    let report = ask(&scratch, "survey packed.exe --ticks 80");
    assert_eq!(address(&report["symbols"][0]), symbol("sine"));
    assert!(!report["overlays"].as_array().unwrap().is_empty());
    scratch
        .run(&["carry", "game.exe", "packed.exe", "--symbols", "game.sym", "--out", "new.sym"])
        .expect(0, &[]);
    assert!(scratch.read("new.sym").contains(&format!("try_move = 0x{:X};", symbol("try_move"))));
}

#[test]
fn help_lists_the_commands_by_task() {
    let help = Scratch::with(&[]).run(&["--help"]).stdout;
    let looking = help.split("Look into a game:").nth(1).unwrap().split("\n\n").next().unwrap();
    assert!(
        looking.contains("  peek ")
            && !looking.contains("  explore ")
            && !help.contains("core-host")
    );
}

/// The addresses are from the listing in testkit's `counter.rs`.
#[test]
fn disasm_shows_a_function_or_a_range() {
    let scratch = counter("", "");
    let texts = |at| {
        let listing = scratch.run(&["disasm", "s.toml", at, "--json"]).json(0);
        listing["instructions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line["address"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("clamp"), ["0x300", "0x304", "0x306", "0x308"]);
    assert_eq!(texts("0x204..0x210"), ["0x204", "0x20a"]);
}
