//! The GDB server, with a real `gdb-multiarch`. What the samples do is known from their sources.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use sameframe_testkit::{Trial, program, test};

use crate::program::Scratch;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples");

pub fn tests() -> Vec<Trial> {
    let with_gdb = |name: &str, body: fn(&Path)| {
        test(format!("gdb::{name}"), [program("gdb-multiarch")], move |[gdb]| body(&gdb))
    };
    vec![
        with_gdb("the_68000_goes_both_ways", |gdb| {
            goes_both_ways(gdb, "tube/tube.toml", "Frame_Done", "$d7")
        }),
        with_gdb("the_r3000_goes_both_ways", |gdb| {
            goes_both_ways(gdb, "playroom/playroom.toml", "play_frame", "$t9")
        }),
        with_gdb("the_r5900_goes_both_ways", |gdb| {
            goes_both_ways(gdb, "field/volume1.elf", "rand", "$t9")
        }),
        with_gdb("a_68000_watchpoint_finds_its_writer", |gdb| {
            finds_the_writer(gdb, "tube/tube.toml", "Level_Frame")
        }),
        with_gdb("a_mips_watchpoint_finds_its_writer", |gdb| {
            finds_the_writer(gdb, "field/volume1.elf", "randState")
        }),
        with_gdb("compare_opens_before_the_write_that_differs", compare_opens_before_the_write),
    ]
}

/// Runs `script` in GDB, and gives the values that it printed with `print`.
fn debug(gdb: &Path, scratch: &Scratch, arguments: &[&str], script: &str) -> Vec<String> {
    let mut server =
        scratch.command(arguments).arg("--json").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(|line| line.unwrap());
    let listening: serde_json::Value =
        serde_json::from_str(&lines.find(|line| line.contains("gdb-multiarch")).unwrap()).unwrap();
    let connect: Vec<&str> =
        listening["command"].as_str().unwrap().split('\'').skip(1).step_by(2).collect();
    assert!(connect[1].starts_with("target remote 127.0.0.1:"));
    scratch.write(
        "script",
        format!("set remotetimeout 60\n{}\n{script}\ndetach\n", connect.join("\n")),
    );
    let ran = Command::new(gdb)
        .args(["-nx", "-batch", "-x"])
        .arg(scratch.path("script"))
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    if !ran.status.success() {
        server.kill().unwrap();
    }
    assert!(
        matches!(server.wait().unwrap().code(), Some(0 | 1)) && ran.status.success(),
        "{printed}"
    );
    printed
        .lines()
        .filter(|line| line.starts_with('$'))
        .filter_map(|line| Some(line.split_once(" = ")?.1.to_owned()))
        .collect()
}

fn sample_and_address(sample: &str, symbol: &str) -> (String, u32) {
    let path = format!("{SAMPLES}/{sample}");
    let address =
        sameframe::Scenario::load(&path).unwrap().start().unwrap().address(symbol).unwrap();
    (path, address)
}

fn goes_both_ways(gdb: &Path, sample: &str, function: &str, register: &str) {
    let (path, at) = sample_and_address(sample, function);
    let (pc, steps) = ("print/x (unsigned)$pc", "stepi 20");
    let script = format!(
        "break *{at:#x}\ncontinue\n{pc}\ndelete\n{steps}\n{pc}\nreverse-{steps}\n{pc}\n{steps}\n{pc}\n\
         break *{at:#x}\ncontinue\nreverse-continue\n{pc}\ndelete\nreverse-continue\n{pc}\n\
         break *{at:#x}\ncontinue\ncontinue\ncontinue\ndelete\nset {register} = 1234\nmaintenance flush register-cache\nprint {register}"
    );
    let printed = debug(gdb, &Scratch::with(&[]), &["gdb", &path, "--port", "0"], &script);
    let [first, later, back, again, previous_hit, start, written] = &printed[..] else {
        panic!("{printed:?}")
    };
    assert_eq!([first, back, previous_hit], [&format!("{at:#x}"); 3]);
    assert!(later == again && later != first && start != first, "{printed:?}");
    assert_eq!(written, "1234");
}

/// Forwards GDB stops after the write, and backwards before it: one step apart.
fn finds_the_writer(gdb: &Path, sample: &str, variable: &str) {
    let (path, at) = sample_and_address(sample, variable);
    let state = format!("print/x (unsigned)$pc\nprint *(short*){at:#x}");
    let script = format!(
        "watch *(short*){at:#x}\ncontinue\ncontinue\n{state}\ndelete\nreverse-stepi\n{state}\nstepi 30\n\
         watch *(short*){at:#x}\nreverse-continue\n{state}"
    );
    let printed = debug(gdb, &Scratch::with(&[]), &["gdb", &path, "--port", "0"], &script);
    let [after, before, found] = [0, 2, 4].map(|index| &printed[index..index + 2]);
    assert!(after[1] != before[1] && found == before, "{printed:?}");
}

fn compare_opens_before_the_write(gdb: &Path) {
    let (path, at) = sample_and_address("tube/tube.toml", "Level_Frame");
    let scratch = Scratch::with(&[("port.csv", b"tick,level_frame\n5,999\n")]);
    let first = &scratch.run(&["compare", &path, "--trace", "port.csv", "--json"]).json(1)["first"];
    let script = format!("print/x (unsigned)$pc\nstepi\nprint *(short*){at:#x}");
    let printed =
        debug(gdb, &scratch, &["compare", &path, "--trace", "port.csv", "--gdb=0"], &script);
    let number = |text: &str| u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap();
    assert_eq!(number(&printed[0]), number(first["writer"]["pc"].as_str().unwrap()));
    assert_eq!(printed[1], first["original"].to_string());
}
