//! `check --port-game` between GCC's builds of `builds.c`. The answer is the function that was altered.

use std::process::Command;

use sameframe::Scenario;
use sameframe_testkit::{Trial, program, test};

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
                    let mut command = Command::new(&compiler);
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
    TARGETS.into_iter().map(test_of).collect()
}
