//! `sameframe lint`, on our sample cartridge.

use sameframe_samples::tube::{FILES, FIXED_CARTRIDGE};

use crate::program::Scratch;

#[test]
fn a_finding_is_status_1_and_a_clean_game_status_0() {
    let scratch = Scratch::with(&FILES);
    scratch.write("fixed.bin", FIXED_CARTRIDGE);
    let finding = &scratch.run(&["lint", "tube.bin", "--json"]).json(1)["findings"][0];
    assert_eq!(
        (finding["kind"].as_str(), finding["register"].as_str()),
        (Some("clobber"), Some("d6"))
    );
    scratch.run(&["lint", "fixed.bin"]).expect(0, &["no findings", "Reached"]);
    scratch.run(&["lint", "tube.bin", "--seen"]).expect(2, &["--ticks"]);
    scratch.run(&["lint", "tube.bin", "--seen", "--ticks", "0"]).expect(3, &["Replayed 0 ticks"]);
}

#[test]
fn a_scenario_gives_values_names_and_a_page() {
    let scratch = Scratch::with(&FILES);
    let ran = scratch.run(&["lint", "tube.toml", "--ticks", "300", "--report", "lint.html"]);
    ran.expect(1, &["d6 was $", "not 3", "Load_Player_Art"]);
    assert!(scratch.read("lint.html").contains("moveq #3,d6"));
}

#[test]
fn a_folder_of_scripts_is_proved_by_the_one_that_reaches_the_fault() {
    let scratch = Scratch::with(&FILES);
    std::fs::create_dir(scratch.path("cover")).unwrap();
    scratch.write("cover/a.pad", scratch.read("tube.pad"));
    scratch.write("cover/b.pad", "60 - | -\n");
    let report =
        scratch.run(&["lint", "tube.toml", "--input", "cover", "--ticks", "60", "--json"]).json(1);
    let run = report["findings"][0]["proof"]["input"]["run"].as_str().unwrap();
    assert!(run.contains("a.pad"), "{run}");
}
