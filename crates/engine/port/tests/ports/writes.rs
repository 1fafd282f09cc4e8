//! The port's own writes. Expected lines are found by the comments in `world.c`.

use std::path::Path;

use sameframe_port::{Data, PipePort, Port, PortWrite};
use sameframe_testkit::{Trial, program, test};

use crate::{Built, input, start};

pub fn tests() -> Vec<Trial> {
    let tools = || [program("cc"), program("gdb")];
    vec![
        test("every_write_is_named_behind_a_script", tools(), |[cc, _]| named(&cc)),
        test("an_inlined_write_is_named_after_a_restore_and_a_set", tools(), |[cc, _]| {
            inlined(&cc)
        }),
        test("what_cannot_be_watched_says_why", tools(), |[cc, _]| reasons(&cc)),
        test(
            "a_rust_ports_member_is_found_by_its_type",
            [program("rustc"), program("gdb")],
            |[rustc, _]| rust(&rustc),
        ),
    ]
}

fn played(command: &str, ticks: u64) -> PipePort {
    let mut port = start(command);
    (1..=ticks).for_each(|tick| port.step(&input(tick)).unwrap());
    port
}

fn write(function: &str, comment: &str, value: i64, callers: &[&str]) -> PortWrite {
    let comment = format!("/* the write of {comment} */");
    let line = include_str!("world.c").lines().position(|line| line.ends_with(&comment));
    PortWrite {
        function: Some(function.into()),
        file: Some("world.c".into()),
        line: line.map(|index| index as u32 + 1),
        value: Some(value),
        callers: callers.iter().map(|&name| name.into()).collect(),
    }
}

fn named(cc: &Path) {
    let built = Built::new(cc, "-std=c99 -g");
    let mut port = played(
        &format!(
            "echo >> '{}'; cat | {} ; true",
            built.path("starts").display(),
            built.command("")
        ),
        70,
    );
    // The second write leaves the value as it was.
    let push = write("push", "push", 2, &["play", "main"]);
    assert_eq!(port.writes_of(1, "toys", "[1].at.x"), Ok(vec![push.clone(), push]));
    assert_eq!(port.writes_of(2, "toys", "[1].at.x"), Ok(vec![]));
    assert_eq!(
        port.writes_of(70, "ram", "[0xa20]"),
        Ok(vec![write("play", "memset", 70, &["main"])])
    );
    assert_eq!(port.writes_of(5, "records", "[42]"), Ok(vec![write("play", "c", 0x22, &["main"])]));
    assert_eq!(port.writes_of(4, "score", ""), Ok(vec![write("play", "score", 10, &["main"])]));
    port.step(&input(71)).unwrap();
    // Once for the run and once for the first question, and again only to go back.
    assert_eq!(std::fs::read(built.path("starts")).unwrap().len(), 4);
}

fn inlined(cc: &Path) {
    let built = Built::new(cc, "-std=c99 -g -O2 -DSAMEFRAME_SAVE_BY_FORK");
    let mut port = played(&built.command(""), 3);
    port.save(0).unwrap();
    port.set("toys[1].at.x", Data::of(&500)).unwrap();
    port.step(&input(4)).unwrap();
    port.restore(0).unwrap();
    port.set("clock", Data::of(&10)).unwrap();
    (4..=7).for_each(|tick| port.step(&input(tick)).unwrap());
    let writes = port.writes_of(7, "toys", "[1].at.x").unwrap();
    assert_eq!(writes.last(), Some(&write("push", "push", -16, &["play", "main"])));
}

fn reasons(cc: &Path) {
    let (built, stripped) = (Built::new(cc, "-g"), Built::new(cc, "-s"));
    let hangs_again = format!(
        "mkdir '{}' 2>/dev/null || read l; exec {}",
        built.path("once").display(),
        built.command("")
    );
    for (command, tick, field, words) in [
        (stripped.command(""), 2, "score", "no debug information"),
        (r#"while read l; do echo '{"protocol":1}'; done"#.into(), 2, "score", "only native code"),
        (built.command("random"), 2, "score", "not deterministic"),
        (built.command(""), 2, "doubled", "holds 2 where the port gave 4"),
        (built.command(""), 2, "screen", "a picture is not watched"),
        (built.command(""), 2, "toys", "a watchpoint covers 8"),
        (built.command(""), 3, "score", "tick 3 is not among them"),
    ] {
        let reason = played(&command, 2).writes_of(tick, field, "").unwrap_err();
        assert!(reason.contains(words), "{reason}");
    }
    let mut port = PipePort::spawn(&hangs_again, std::time::Duration::from_secs(1)).unwrap();
    port.start(&crate::hello(&["score"])).unwrap();
    port.step(&input(1)).unwrap();
    assert!(port.writes_of(1, "score", "").unwrap_err().contains("played again, the port"));
}

/// This program has no debug information, so a small one answers as `serve` does.
fn rust(rustc: &Path) {
    const SOURCE: &str = r##"
        #[derive(Default)] struct Toy { id: u8, at: (i16, [i16; 2]) }
        fn nudge(toy: &mut Toy) { toy.id += 1; std::mem::swap(&mut toy.at.1[1], &mut -5); }
        fn main() {
            let mut toy = Box::<Toy>::default();
            for line in std::io::stdin().lines().map(Result::unwrap) {
                if line.contains("step") { nudge(&mut toy) }
                let (address, name) = (&raw const *toy as usize, std::any::type_name::<Toy>());
                println!(r#"{{"protocol":1,"can":["locate"],"address":{address},"size":8,"type":"{name}","path":".at.1[1]"}}"#);
            }
        }"##;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("toy.rs"), SOURCE).unwrap();
    let built =
        std::process::Command::new(rustc).args(["-g", "toy.rs"]).current_dir(&folder).status();
    assert!(built.unwrap().success());
    let mut port = played(&format!("'{}/toy'", folder.path().display()), 2);
    let writes = port.writes_of(2, "toy", ".at.1[1]").unwrap();
    let found: Vec<_> =
        writes.iter().map(|it| (it.function.as_deref(), it.line, it.value)).collect();
    assert_eq!(found, [(Some("toy::nudge"), Some(3), Some(-5))]);
}
