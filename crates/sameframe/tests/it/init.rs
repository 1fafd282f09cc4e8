//! `sameframe init`. The expected address is `Level_Frame` in `samples/tube/tube.sym`.

use crate::program::Scratch;

fn with_game() -> Scratch {
    Scratch::with(&[("my \u{e9} game.bin", include_bytes!("../../../../samples/tube/tube.bin"))])
}

#[test]
fn the_c_skeleton_builds_and_is_compared_with_the_games_frame_counter() {
    let scratch = with_game();
    scratch
        .run(&["init", "my \u{e9} game.bin", "--language", "c", "--out", "port"])
        .expect(0, &["port.c"]);
    assert!(scratch.read("port/scenario.toml").contains(r#"frames = { at = "0xFF0000""#));
    let built = std::process::Command::new("cc")
        .args(["-o", "port", "port.c"])
        .current_dir(scratch.path("port"))
        .status();
    assert!(built.unwrap().success());
    let ran = scratch.run(&["compare", "port/scenario.toml", "--port", "port/port", "--json"]);
    // The skeleton keeps up with the counter, and differs once the player moves.
    let report = ran.json(1);
    assert!(
        report["first"]["field"] == "x" && report["first"]["tick"].as_u64() > Some(60),
        "{report}"
    );
}

#[test]
fn nothing_is_written_if_any_file_is_in_the_way() {
    let scratch = with_game();
    scratch.write("port.py", "mine");
    scratch
        .run(&["init", "my \u{e9} game.bin", "--language", "python"])
        .expect(2, &["port.py is already there"]);
    assert_eq!(
        (scratch.read("port.py").as_str(), scratch.path("scenario.toml").exists()),
        ("mine", false)
    );
}
