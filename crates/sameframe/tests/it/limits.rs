//! Hostile input: random guest code, and scenarios past their limits. The reference for the code is
//! the plain interpreter; the limits are those of the manual.

use sameframe::{Limit, Scenario, Settings};
use sameframe_samples::{field, playroom, tube};

use crate::program::Scratch;

#[test]
fn random_guest_code_runs_alike_with_and_without_fast_paths() {
    let consoles = [
        (&tube::FILES[..], "tube.bin", "a0 a1 a2 a3", [0xC0_0000, 0xC0_0004, 0xA1_1100, 0xA0_4000]),
        (
            &playroom::FILES[..],
            "playroom.exe",
            "a0 a1 a2 a3",
            [0x1F80_1080, 0x1F80_1800, 0x1F80_1C00, 0x8010_0000],
        ),
        (
            &field::FILES[..],
            "volume1.elf",
            "a0 a1 a2 a3",
            [0x10_0000, 0x7000_0000, 0x1000_0000, 0x1FF_FFF0],
        ),
    ];
    for (files, game, registers, pointers) in consoles {
        let scratch = Scratch::with(files);
        let mut oracles = [true, false].map(|plain| {
            let mut settings = Settings::default();
            settings.plain = plain;
            let mut oracle = Scenario::load_with(scratch.path(game), &settings)
                .unwrap()
                .start()
                .unwrap()
                .into_oracle();
            let start = oracle.snapshot();
            (oracle, start)
        });
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..40 {
            let code: Vec<_> = (0..2048).map(|_| random.u8(..)).collect();
            let [plain, fast] = oracles.each_mut().map(|(oracle, start)| {
                oracle.restore(start).unwrap();
                let (entry, mut endings) = (oracle.pc(), Vec::new());
                oracle.write_bytes(entry, &code).unwrap();
                // Most random words trap at once, so the code is entered at many places.
                for offset in (0..2000).step_by(40) {
                    registers
                        .split(' ')
                        .zip(pointers)
                        .for_each(|(name, at)| oracle.set_register(name, at).unwrap());
                    oracle.jump(entry + offset).unwrap();
                    endings.push(oracle.run(Limit::Cycles(500)).map_err(|error| error.to_string()));
                }
                (endings, oracle.state_hash())
            });
            assert_eq!(plain, fast, "{game}, round {round}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn scenarios_past_their_limits_are_refused_under_a_cap_on_memory_and_time() {
    let doubling: String =
        (0..40).map(|n| format!("o{} = 'u8(o{n}) + u8(o{n})'\n", n + 1)).collect();
    let search = "{ first = 'count', stride = 0, count = 65536, where = 'u8(WHAT) == 99' }";
    for (top, rest, words) in [
        (format!("# {}", "x".repeat(5 << 20)), String::new(), "MiB"),
        (format!("stop = {}", "[".repeat(100_000)), String::new(), "TOML"),
        (String::new(), format!("[objects]\no0 = 'count'\n{doubling}"), "parts"),
        (
            String::new(),
            format!(
                "[objects]\na = {}\nb = {}",
                search.replace("WHAT", "it"),
                search.replace("WHAT", "a")
            ),
            "steps",
        ),
        (
            String::new(),
            format!(
                "[parameters]\n{}",
                (0..70).map(|n| format!("p{n} = [0, 1]\n")).collect::<String>()
            ),
            "sweep",
        ),
        (
            String::new(),
            "[structs.S]\ninner = 'S'\n[functions.clamp]\nargs = ['*S']".into(),
            "nest",
        ),
        (String::new(), "[functions.clamp]\nargs = ['*u8[100000][100000]']".into(), "at most"),
    ] {
        let scratch = crate::program::counter(&top, &rest);
        let capped = format!(
            "ulimit -v 1000000; ulimit -t 20; exec '{}' call s.toml clamp",
            crate::program::BINARY
        );
        let ran = std::process::Command::new("sh")
            .args(["-c", &capped])
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&ran.stderr);
        assert!(
            ran.status.code() == Some(2) && message.contains(words),
            "wanted {words}: {message:.500}"
        );
    }
}
