use sameframe_formats::{Game, MoviePad, PadScript, Result};
use sameframe_machine::{Button, Pad, Pads};

use crate::assert_refused;
use crate::fixtures::*;

pub const SCRIPT: &str = "60 -\n30 right # run\n 1 right cross | left\n2 lx=0 ry=255\n";

fn read(file: Vec<u8>) -> Result<PadScript> {
    PadScript::from_bytes("movie", file)
}

#[test]
fn ticks_count_from_one_and_nothing_is_held_after_the_end() {
    let script = PadScript::parse(SCRIPT).unwrap();
    assert_eq!(script.pads_at(60), Pads::default());
    assert_eq!(script.pads_at(61), [Pad::holding(&[Button::Right]), Pad::default()]);
    assert_eq!(
        script.pads_at(91),
        [Pad::holding(&[Button::Right, Button::Cross]), Pad::holding(&[Button::Left])]
    );
    assert_eq!(script.pads_at(93)[0].sticks, [0, 128, 128, 255]);
    assert_eq!(script.pads_at(94), Pads::default());
    assert_eq!(script.to_string(), "60 -\n30 right\n1 right cross | left\n2 lx=0 ry=255\n");
}

#[test]
fn a_mistake_in_a_script_is_refused_by_line_and_never_taken_for_a_title() {
    assert_refused(PadScript::parse("1 -\n5 rihgt"), &["line 2", "did you mean `right`?"]);
    assert_refused(PadScript::parse("right 30\n5 -"), &["line 1", "not a count"]);
    assert_refused(PadScript::parse("1 lx=256"), &["0 to 255"]);
    assert_refused(PadScript::parse("1 a | b | c"), &["two pads"]);
    assert_refused(PadScript::parse("just words"), &["line 1"]);
}

/// The columns are those that BizHawk's Octoshock and Nymashock cores write.
#[test]
fn a_bk2_movie_changes_discs() {
    let octoshock = "LogKey:#Disc Select|Open|Close|Reset|\n|    1,...|\n|    1,O..|\n|    2,...|\n|    2,.C.|\n|    2,...|";
    let nymashock = "LogKey:#Disk Index|Open Tray|Close Tray|\n|    0,..|\n|    0,O.|\n|    1,..|\n|    1,.C|\n|    1,..|";
    for log in [octoshock, nymashock] {
        let script = read(bk2("Platform PSX", log)).unwrap();
        assert_eq!(script.to_string(), "1 -\n1 disc1\n2 disc2\n1 -\n");
    }
}

#[test]
fn a_bk2_movie_takes_its_columns_from_the_log_key() {
    let log = "[Input]\r\nLogKey:#Power|Reset|#P1 Up|P1 X|P1 Z|#P2 A|\r\n|..|U..|.|\r\n|.r|.X.|A|\r\n[/Input]";
    let script = read(bk2("Platform GEN", log)).unwrap();
    assert_eq!(script.to_string(), "1 up\n1 x | a\n");
    assert_eq!(script.movie().unwrap().six_buttons, [true, false]);
    assert_eq!(
        script.warnings(),
        ["movie: the movie presses `Reset` on frame 2, which is not played"]
    );

    let log = "LogKey:#P1 Left Stick Left / Right|P1 D-Pad Up|P1 △|P1 X|\n|32768,...|\n|65535,U△X|";
    assert_eq!(
        read(bk2("Platform PSX", log)).unwrap().to_string(),
        "1 -\n1 up cross triangle lx=255\n"
    );
    assert_refused(read(bk2("", "LogKey:#P1 A|\n|..|")), &["line 2", "does not fit"]);
}

#[test]
fn a_movie_knows_its_rom_by_any_of_three_hashes() {
    let game = Game::from_bytes("a.md", rom()).unwrap();
    // From Python's zlib and hashlib.
    for hash in
        ["DF8BA561", "9B180E22E7D5246D0AD85444B01CD1C0", "a790b3c7e0aa7d75fe6df5e3949ebf5e4dac3035"]
    {
        let movie_of =
            |hash: &str| read(bk2(&format!("Platform GEN\nSHA1 {hash}"), "LogKey:#P1 A|")).unwrap();
        assert_eq!(movie_of(hash).movie().unwrap().was_made_for(&game), Some(true));
        let warnings = movie_of(&"0".repeat(hash.len())).warnings_for(&game);
        assert!(
            warnings[0].contains("another ROM than a.md") && warnings[1].contains("lag"),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_clear_bit_is_a_held_button_but_an_unwritten_port_holds_nothing() {
    assert_eq!(
        read(gmv(0, &[0xF7, 0x7F, 0xDE, 0xFF, 0xFF, 0xFF])).unwrap().to_string(),
        "1 right x | start y\n1 -\n"
    );
    assert_eq!(read(gmv(0x20, &[0xFF, 0xFF, 0])).unwrap().to_string(), "1 -\n");
    assert_eq!(
        read(p2m2([0xEF, 0xBF, 127, 127, 0, 127])).unwrap().to_string(),
        "1 up cross lx=0\n"
    );
}

#[test]
fn a_movie_that_starts_from_a_state_is_refused() {
    let mut from_state = p2m2([0; 6]);
    from_state[569] = 1;
    for file in [gmv(0x40, &[]), bk2("StartsFromSavestate True", ""), from_state] {
        assert_refused(read(file), &["save state", "power-on"]);
    }
}

/// The keys, numbers and defaults are those of BizHawk's Octoshock and Nymashock.
#[test]
fn a_playstation_movie_gives_its_analog_button_pads_and_cards() {
    use MoviePad::{Absent, Digital, DualShock};
    let movie = |button: &str, settings: &str| {
        let log = format!("LogKey:#P1 LStick X|P1 {button}|\n|  128,.|\n|  128,M|");
        let files = [
            ("Header.txt", &b"Platform PSX"[..]),
            ("Input Log.txt", log.as_bytes()),
            ("SyncSettings.json", settings.as_bytes()),
        ];
        let script = read(zip(&files)).unwrap();
        assert_eq!(script.to_string(), "1 -\n1 analog\n");
        let movie = script.movie().unwrap();
        (movie.pads.map(Option::unwrap), movie.cards, script.warnings().join("\n"))
    };
    assert_eq!(movie("Analog", "{}"), ([DualShock, Absent], [None; 2], String::new()));
    let octoshock = r#"{"o":{"FIOConfig":{"Memcards":[false,true],"Devices8":[2,0,0,0,1,0,0,0]}}}"#;
    assert_eq!(
        movie("MODE", octoshock),
        ([DualShock, Digital], [Some(false), Some(true)], String::new())
    );
    let (_, cards, warnings) =
        movie("Analog", r#"{"o":{"MednafenValues":{},"PortDevices":{"1":"mouse"}}}"#);
    assert_eq!(cards, [Some(true), Some(false)]);
    assert!(warnings.contains("`mouse` in port 2"), "{warnings}");
}
