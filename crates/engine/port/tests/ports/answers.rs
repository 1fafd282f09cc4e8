//! What a port's answers can hold, in both modes, and what is said of wrong ones.

use std::process::Command;

use sameframe_machine::Picture;
use sameframe_port::{Data, PipePort, Port};
use sameframe_testkit::{Trial, program, test};
use sameframe_types::Value;
use serde_json::json;

use crate::world::{FIELDS, World};
use crate::{Built, agree, hello, input, served, spawn, start};

pub fn tests() -> Vec<Trial> {
    let header = |name: &str, compiler, flags: &'static str| {
        test(
            format!("the_header_gives_every_kind_of_field_as_{name}"),
            [program(compiler)],
            move |[cc]| {
                gives_every_kind_of_field(&Built::new(&cc, flags).command(""));
            },
        )
    };
    vec![
        header("c99", "cc", "-std=c99"),
        header("cpp", "c++", "-std=c++11 -x c++ -DSAMEFRAME_SAVE_BY_FORK"),
        test("serve_gives_every_kind_of_field", [], |[]| gives_every_kind_of_field(&served())),
        #[cfg(target_os = "linux")]
        test("tracking_pages_misses_no_change", [program("cc")], |[cc]| tracks_pages(&cc)),
        test("the_plain_forms_are_read", [], |[]| plain_forms()),
        test("a_wrong_answer_names_the_field_and_tick", [], |[]| wrong_answers()),
        test("all_of_a_ps2s_ram_fits_a_line", [], |[]| ps2_ram()),
        test("only_a_port_that_allows_it_is_sent_ticks_ahead", [], |[]| ahead()),
        test("saved_requests_replay_with_plain_answers", [], |[]| saved_requests()),
    ]
}

fn gives_every_kind_of_field(command: &str) {
    // The request for bulk mode is swapped for one that does nothing.
    let filter = r#"(read l; echo "$l"; read l; echo '{"op":"set"}'; cat)"#;
    let mut plain = start(&format!("{filter} | {command}"));
    agree(&mut plain, &mut World::new(), 1..40);
    assert_eq!(plain.changed_bytes("ram"), None);

    let (mut port, mut world) = (start(command), World::new());
    agree(&mut port, &mut world, [1]);
    for tick in 2..300 {
        let Some(Data::Bytes(before)) = world.data("ram") else { panic!() };
        let mut patched = before.to_vec();
        port.foresee(tick, &mut |tick| Some(input(tick).pads));
        agree(&mut port, &mut world, [tick]);
        let Some(Data::Bytes(now)) = world.data("ram") else { panic!() };
        let changed = port.changed_bytes("ram").unwrap();
        changed.iter().for_each(|run| patched[run.clone()].copy_from_slice(&now[run.clone()]));
        assert!(patched == *now && changed.iter().map(|run| run.len()).sum::<usize>() < 200);
    }
}

/// The reference is the port's own sum over its memory.
#[cfg(target_os = "linux")]
fn tracks_pages(cc: &std::path::Path) {
    let built = Built::from_source(include_str!("pages.c"), cc, "-O2 -DSAMEFRAME_SAVE_BY_FORK");
    let names = ["own", "own_sum", "overlap", "overlap_sum", "shared", "shared_sum"];
    let mut port = spawn(&built.command(""));
    port.start(&hello(&names)).unwrap();
    for tick in 1..=140 {
        match tick {
            70 => port.save(0).unwrap(),
            80 => port.restore(0).unwrap(),
            _ => {}
        }
        port.step(&input(tick)).unwrap();
        for [block, sum] in names.as_chunks().0 {
            let Some(Data::Bytes(bytes)) = port.data(block) else { panic!() };
            let own: i64 = bytes.iter().zip(0..).map(|(&byte, at)| at * i64::from(byte)).sum();
            assert_eq!(port.field(sum), Some(own.into()), "{block}, tick {tick}");
        }
    }
}

/// A port that gives these answers to steps, whatever it is asked.
fn scripted(answers: &str) -> PipePort {
    let mut port = spawn(&format!(r#"echo '{{"protocol":1}}'; {answers}; cat >/dev/null"#));
    port.start(&hello(&["a", "b", "c", "d"])).unwrap();
    port
}

/// The base64 is from RFC 4648, and the floats are as Python's `json.dumps` prints them.
fn plain_forms() {
    let mut port = scripted(
        r#"echo '{"fields":{"d":-Infinity,"c":[{"NaN":NaN},null],"a":{"bytes":"Zm9vYg=="},"b":{"picture":{"width":1,"height":2,"rgb":"Zm9vYmFy"}}}}'"#,
    );
    port.step(&input(1)).unwrap();
    let picture = Picture { width: 1, height: 2, pixels: vec![0x666F6F, 0x626172] };
    assert_eq!(port.data("a"), Some(Data::bytes(b"foob")));
    assert_eq!(port.data("b"), Some(Data::picture(&picture)));
    assert_eq!(port.data("c"), Some(Data::of(&json!([{"NaN": "NaN"}, null]))));
    assert_eq!(port.field("d"), Some(Value::Float(f32::NEG_INFINITY)));
}

fn wrong_answers() {
    for (answer, words) in [
        (r#"{"fields":{"b":{"bytes":"Zm9v!"}}}"#, "not base64"),
        (
            r#"{"fields":{"b":{"picture":{"width":2,"height":2,"rgb":"Zm9v"}}}}"#,
            "needs 12 bytes, not 3",
        ),
        (r#"{"fields":{"b":{"picture":{"rgb":"Zm9v"}}}}"#, "a picture must be like"),
        (r#"{"bulk":{"b":{"size":99999999999}}}"#, "all of it must be sent"),
        (r#"{"bulk":{"b":{"count":99999999999,"items":[[0,1]]}}}"#, "all of it must be sent"),
        (r#"{"bulk":{"b":{"size":1,"runs":[0,9]}}}"#, "outside the raw bytes"),
        (r##"#3\nabc{"bulk":{"b":{"size":1,"runs":[0,3]}}}"##, "cut short"),
        (r##"#9\n\1\0\0\0\1\0\0\0x{"bulk":{"b":{"size":1,"runs":[0,9]}}}"##, "past its 1 bytes"),
    ] {
        let mut port = scripted(&format!(r"printf '{answer}\n'"));
        let message = port.step(&input(7)).unwrap_err().to_string();
        let cause =
            message.split_once("` on tick 7: the field `b` cannot be read: ").expect(&message).1;
        assert!(cause.contains(words) && port.is_broken(), "{message}");
    }
}

fn ps2_ram() {
    let text = "head -c 33554432 /dev/zero | base64 | tr -d '\\n'";
    let mut port =
        scripted(&format!(r#"printf '{{"fields":{{"a":{{"bytes":"'; {text}; echo '"}}}}}}'"#));
    port.step(&input(1)).unwrap();
    assert!(port.data("a") == Some(Data::bytes(&vec![0; 32 << 20])));
}

fn ahead() {
    let mut asked = Vec::new();
    let mut pads_of = |tick| {
        asked.push(tick);
        (tick < 4).then(|| input(tick).pads)
    };
    scripted("true").foresee(1, &mut pads_of);
    let mut port = start(&served());
    port.foresee(1, &mut pads_of);
    assert_eq!(asked, [1, 2, 3, 4]);
    assert!(port.save(0).unwrap_err().to_string().contains("later ticks"));
    let other = sameframe_port::Input::new(1, input(2).pads);
    assert!(port.step(&other).unwrap_err().to_string().contains("other input"));
}

fn saved_requests() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("requests");
    let mut port = spawn(&served());
    assert!(port.save_requests(folder.path()).is_err());
    port.save_requests(&file).unwrap();
    port.start(&hello(&FIELDS)).unwrap();
    let mut world = World::new();
    port.foresee(1, &mut |tick| Some(input(tick).pads));
    agree(&mut port, &mut world, 1..=5);
    drop(port);
    let replay = format!("{} < '{}'", served(), file.display());
    let output =
        String::from_utf8(Command::new("sh").args(["-c", &replay]).output().unwrap().stdout)
            .unwrap();
    let last: serde_json::Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert_eq!(output.lines().count(), 6);
    assert_eq!(Data::from_json(last["fields"]["ram"].clone()).ok(), world.data("ram"));
}
