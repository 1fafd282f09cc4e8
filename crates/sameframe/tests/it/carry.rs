//! `sameframe carry` on our PS2 sample. Expected addresses are the linker's, for the second volume.

use sameframe_formats::Symbols;
use sameframe_samples::field::{VOLUME_1, VOLUME_2, VOLUME_2_ANSWERS};

use crate::program::Scratch;

fn volumes() -> Scratch {
    Scratch::with(&[("1.elf", VOLUME_1), ("2.elf", VOLUME_2)])
}

fn answer(name: &str) -> u32 {
    Symbols::from_bytes("answers", VOLUME_2_ANSWERS).unwrap().lookup(name).unwrap().address
}

#[test]
fn symbols_and_a_range_are_given_as_json_and_as_a_splat_file() {
    let scratch = volumes();
    let range = "interNoizBegin..interNoizEnd";
    let json = scratch
        .run(&[
            "carry", "1.elf", "2.elf", "--out", "2.sym", "--at", range, "--at", "rand+8", "--json",
        ])
        .json(0);
    let symbol = |name: &str| {
        json["symbols"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
    };
    assert_eq!([&symbol("Disp")["kind"], &symbol("Disp")["status"]], ["function", "changed"]);
    assert_eq!(symbol("count")["new"], format!("{:#x}", answer("count")));
    assert!(symbol("boxLesson")["new"].is_null());
    assert_eq!(json["addresses"][0]["new_end"], format!("{:#x}", answer("interNoizEnd")));
    assert_eq!(json["addresses"][1]["new"], format!("{:#x}", answer("rand") + 8));
    let written = Symbols::open(scratch.path("2.sym")).unwrap();
    assert_eq!(written.lookup("SetNoiz").unwrap().address, answer("SetNoiz"));
}

#[test]
fn bad_requests_name_their_cause() {
    let scratch = volumes();
    scratch.run(&["carry", "2.elf", "1.elf"]).expect(2, &["2.elf", "--symbols"]);
    scratch.run(&["carry", "1.elf", "2.elf", "--show", "Dsp"]).expect(2, &["Disp"]);
    scratch.run(&["carry", "1.elf", "2.elf", "--at", "Disp+8..Disp"]).expect(2, &["range"]);
    scratch.run(&["carry", "1.elf", "2.elf", "--out", "2.elf"]).expect(2, &["an input"]);
    scratch.write("tube.bin", sameframe_samples::tube::CARTRIDGE);
    scratch.run(&["carry", "1.elf", "tube.bin"]).expect(2, &["tube.bin", "R5900", "one processor"]);
}
