//! `check --port-game` between GCC's builds of `builds.c`. The answer is the function that was altered.

use std::path::Path;
use std::process::Command;

use sameframe::{CheckOptions, Port, PortCall, PortReply, Scenario};
use sameframe_testkit::{Trial, program, test};
use serde_json::{Value as Json, json};

use crate::program::Scratch;

const FUNCTIONS: [&str; 12] = [
    "draw", "clamp", "push", "bounds", "sum", "ones", "move", "spawn", "total", "print", "react",
    "step",
];
const LEVELS: [[&str; 2]; 4] = [["-O0", "-O2"], ["-O2", "-O0"], ["-O1", "-Os"], ["-Os", "-O3"]];
const TARGETS: [(&str, &str, &str); 3] = [
    (
        "r3000",
        "mipsel-linux-gnu-gcc",
        "-march=r3000 -mabi=32 -mfp32 -msoft-float -fno-pic -mno-abicalls -G0 -Wl,-Ttext=0x80010000",
    ),
    (
        "r5900",
        "mipsel-linux-gnu-gcc",
        "-march=r5900 -msingle-float -mabi=eabi -mgp64 -mlong32 -fno-pic -mno-abicalls -G0 -Wl,-Ttext=0x100000",
    ),
    (
        "m68000",
        "m68k-linux-gnu-gcc",
        "-m68000 -Wl,--section-start=.vectors=0,-Ttext=0x200,-Tbss=0xFF0000",
    ),
];
/// A function that is inlined is no longer shared, and its mistake is its callers'.
const FLAGS: &str = "-ffreestanding -nostdlib -static -fno-inline -Wl,-N,-e_start,--build-id=none,--no-warn-rwx-segments";
const SCENARIO: &str = "game = 'a.elf'\nticks = 40\ntick = { call = 'step', args = ['tick'] }\n\
    [fields]\nscore = { at = 'score', type = 'u32' }";

/// With `WRONG`, it is a later version whose struct has two more members.
const GROWING: &str = "struct Ball { int spin[WRONG], x, y, mass[WRONG], z; } balls[4];
    void kick(struct Ball *ball, int by) { ball->x += by; ball->y += by + 10; ball->z += by + 100; }
    int step(int tick) { kick(&balls[tick & 3], tick); return (balls[tick & 1].y ^ 77) + (tick | 9); }
    void _start(void) { for (int tick = 0;; tick++) step(tick); }";

/// With `SAMEFRAME_EVERY_BUILD`, each function is altered at each pair of levels.
pub fn tests() -> Vec<Trial> {
    let test_of = |(name, compiler, flags): (&str, &'static str, &'static str)| {
        test(
            format!("only_the_altered_function_is_named_on_the_{name}"),
            [program(compiler)],
            move |[compiler]| {
                let scratch = Scratch::with(&[
                    ("s.toml", SCENARIO.as_bytes()),
                    ("game.c", include_bytes!("builds.c")),
                ]);
                let build = |out: &str, level: &str, wrong: usize| {
                    compile(&compiler, flags, &scratch, out, level, wrong)
                };
                let (mut misses, is_all) =
                    (Vec::new(), std::env::var_os("SAMEFRAME_EVERY_BUILD").is_some());
                for (pair, [ours, theirs]) in LEVELS.into_iter().enumerate() {
                    build("a.elf", ours, 0);
                    for wrong in (0..=FUNCTIONS.len())
                        .filter(|wrong| is_all || *wrong == 0 || wrong % LEVELS.len() == pair)
                    {
                        build("b.elf", theirs, wrong);
                        let scenario = Scenario::load(scratch.path("s.toml")).unwrap();
                        let check = scenario.check_game(scratch.path("b.elf"), &[]).unwrap();
                        if check.failed() != FUNCTIONS[wrong.saturating_sub(1)..wrong] {
                            misses.push(format!("{ours} against {theirs}, WRONG={wrong}: {check}"));
                        }
                    }
                }
                assert!(misses.is_empty(), "{}", misses.join("\n"));
            },
        )
    };
    let mut tests: Vec<_> = TARGETS.into_iter().map(test_of).collect();
    // The PS2's devices are not modelled.
    for (name, compiler, flags) in [TARGETS[0], TARGETS[2]] {
        let title = format!("devices_data_results_and_crashes_are_checked_on_the_{name}");
        tests.push(test(title, [program(compiler)], move |[compiler]| {
            let scenario = "game = 'a.elf'\nticks = 4\nbudget = 100_000\ntick = { call = 'step', args = ['tick'] }\n";
            let declared = format!("{scenario}[functions.step]\nargs = ['i32']\nreturns = 'i32'");
            let scratch = Scratch::with(&[
                ("s.toml", scenario.as_bytes()),
                ("declared.toml", declared.as_bytes()),
                ("game.c", include_bytes!("effects.c")),
            ]);
            compile(&compiler, flags, &scratch, "a.elf", "-O1", 0);
            check_other_effects(&scratch, |wrong| compile(&compiler, flags, &scratch, "b.elf", "-O2", wrong));
            check_a_ports_device_writes(&scratch);
        }));
    }
    let (_, compiler, flags) = TARGETS[1];
    tests.push(test("a_scenario_reads_a_carried_array_whose_items_grew", [program(compiler)], move |[compiler]| {
        let scratch = Scratch::with(&[("game.c", GROWING.as_bytes())]);
        compile(&compiler, flags, &scratch, "a.elf", "-O1", 0);
        compile(&compiler, flags, &scratch, "b.elf", "-O1", 1);
        let top = "game = 'b.elf'\nticks = 3\ntick = { call = 'step', args = ['tick'] }\n\
            symbols = [{ carry = 'a.elf', structs = { Ball = 'balls' } }]\n[structs.Ball]\nx = 'i32'\ny = 'i32'\nz = 'i32'\n";
        scratch.write("s.toml", format!("{top}[fields]\nballs = {{ at = 'balls', type = 'Ball[4]' }}"));
        let run = Scenario::load(scratch.path("s.toml")).unwrap().start();
        let mut run = run.unwrap();
        (0..3).for_each(|_| assert!(run.tick().unwrap()));
        let values = ["balls[1].x", "balls[2].y", "balls[3].z"].map(|name| run.field(name).unwrap());
        assert_eq!(values, [1.into(), 12.into(), 103.into()]);
        scratch.run(&["carry", "a.elf", "b.elf", "--offsets", "balls"]).expect(0, &["0xc -> 0x14"]);
    }));
    tests
}

fn compile(compiler: &Path, flags: &str, scratch: &Scratch, out: &str, level: &str, wrong: usize) {
    let mut command = Command::new(compiler);
    command
        .args(FLAGS.split(' '))
        .args(flags.split(' '))
        .args([level, &format!("-DWRONG={wrong}")]);
    assert!(
        command
            .arg(scratch.path("game.c"))
            .arg("-o")
            .arg(scratch.path(out))
            .status()
            .unwrap()
            .success()
    );
}

/// The answers are the mistakes that `effects.c` lists.
fn check_other_effects(scratch: &Scratch, build: impl Fn(usize)) {
    let check = |scenario| scratch.run(&["check", scenario, "--port-game", "b.elf"]);
    let json =
        |status| scratch.run(&["check", "s.toml", "--port-game", "b.elf", "--json"]).json(status);
    build(0);
    check("declared.toml").expect(0, &["0 failed"]);
    build(1);
    check("s.toml")
        .expect(1, &["beep  failed 4 of 4", r#"device_writes[0] is "0x91 to"#, r#"and "0x92 to"#]);
    // A cartridge's tables are read from each build's own ROM.
    build(2);
    let table = json(1);
    let is_blamed = |own: &Json| own["fn"] == "buy" && own["failed"] == 1;
    assert!(
        table["differing_data"] == json!(["prices"])
            || table["functions"].as_array().unwrap().iter().any(is_blamed),
        "{table}"
    );
    build(3);
    check("s.toml").expect(0, &["only in part", "Not checked: step, in 4 calls: what it returns"]);
    assert_eq!(json(0)["verdict"], "same in part");
    check("declared.toml")
        .expect(1, &["step  failed 4 of 4", "is 1 in the original and 2 in the port"]);
    build(4);
    check("s.toml").expect(1, &["The other build stopped on tick 3", "save  failed 1 of 4"]);
    let only_beep = scratch.run(&["check", "s.toml", "--port-game", "b.elf", "--fn", "beep"]);
    only_beep.expect(1, &["0 failed; but the builds differ", "stopped on tick 3"]);
    build(5);
    check("declared.toml")
        .expect(0, &["Not checked: send, in 4 calls: the addresses that it gives for DMA"]);
}

/// `beep`, which says that it wrote its level plus this, or says nothing.
struct Beep(Option<u64>, u64);

impl Port for Beep {
    fn call(&mut self, call: &PortCall) -> sameframe::Result<PortReply> {
        let is_68000 = call.registers.iter().any(|(name, _)| name == "a7");
        let (at, width) = if is_68000 { (0xC0_0011, 1) } else { (0x1F80_1D80, 2) };
        self.1 += 1;
        let writes = self.0.map(|base| json!([{"at": at, "width": width, "value": base + self.1}]));
        Ok(PortReply::new(json!({"writes": [], "device_writes": writes})))
    }
}

fn check_a_ports_device_writes(scratch: &Scratch) {
    let (scenario, mut options) =
        (Scenario::load(scratch.path("s.toml")).unwrap(), CheckOptions::default());
    options.files = vec![scratch.path("beep.jsonl")];
    assert_eq!(scenario.capture(&["beep"], &options.files[0]).unwrap(), 4);
    let check = |base| scenario.check(&mut Beep(base, 0), &options).unwrap();
    let (right, silent) = (check(Some(0x90)), check(None));
    assert_eq!(right.to_json()["verdict"], "same", "{right}");
    assert_eq!(check(Some(0x91)).failed(), ["beep"]);
    assert_eq!(silent.to_json()["verdict"], "same in part");
    assert!(silent.gaps()[0].contains("beep, in 4 calls: writes to devices"), "{silent}");
}
