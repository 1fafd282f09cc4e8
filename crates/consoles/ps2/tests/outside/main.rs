//! Other people's programs, found by SHA-1. The expected text of ps2autotests' programs was
//! logged on a console.

use std::path::Path;

use sameframe_formats::Game;
use sameframe_machine::{Emulator, Machine, Stop, contract};
use sameframe_ps2::Ps2;
use sameframe_testkit::{game, run, test};

/// Each program's name, its SHA-1 and that of its `.expected` file.
const AUTOTESTS: &str = include_str!("autotests.txt");

/// Two programs built with a recent ps2sdk, and what each prints before it sets up DMA to the GS.
const HOMEBREW: [(&str, &str, &str); 2] = [
    ("ps2_online_racing", "12f6de244d7ac29b1b47f169ab489eccc80a919a", "Hello\n"),
    ("ps2_engine", "34cb51662486159ed9f9a392864adfa7cd1119e0", ""),
];

fn open(path: &Path) -> Ps2 {
    Ps2::new(&Game::open(path).unwrap()).unwrap()
}

/// It also holds the run to the same one with fast paths off.
fn run_to_the_end(path: &Path) -> (Stop, String) {
    let [plain, fast] = [false, true].map(|fast| {
        let mut ps2 = open(path);
        ps2.set_fast_paths(fast);
        let stop = ps2.run(200_000_000, false);
        (stop, String::from_utf8(ps2.tty()).unwrap(), ps2.state_hash(), ps2.call_stack().clone())
    });
    assert_eq!(fast, plain);
    (fast.0, fast.1)
}

fn check_autotest(name: &str, program: &Path, expected: &Path) {
    let expected = std::fs::read_to_string(expected).unwrap().replace('\r', "");
    let (stop, printed) = run_to_the_end(program);
    let differing: Vec<_> = printed.lines().zip(expected.lines()).filter(|(a, b)| a != b).collect();
    if name == "vu0_macro/transfer" {
        assert!(matches!(&stop, Stop::Fault(fault) if fault.message.contains("VU0 microprogram")));
        assert!(differing.is_empty() && printed.contains("cfc2 -> $0"), "{printed}");
        return;
    }
    assert_eq!(stop, Stop::Exited(0));
    assert_eq!(printed.lines().count(), expected.lines().count());
    if name == "ee_fpu/branchdelay" {
        assert_eq!(differing, [("bc1t: delay branch: 00000002", "bc1t: delay branch: 00000004")]);
    } else {
        assert_eq!(differing, []);
    }
}

fn main() {
    let mut tests = Vec::new();
    for line in AUTOTESTS.lines() {
        let [name, program, expected] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let claim = match name {
            "vu0_macro/transfer" => "matches_the_console_until_its_microprogram",
            "ee_fpu/branchdelay" => "differs_only_in_a_branch_within_a_delay_slot",
            _ => "prints_what_the_console_did",
        };
        tests.push(test(format!("{name}_{claim}"), [game(program), game(expected)], |[a, b]| {
            check_autotest(name, &a, &b);
        }));
        if name == "ee/lsu" {
            tests.push(test("observing_start_up_changes_nothing", [game(program)], |[path]| {
                contract::check(&mut open(&path), 400_000, 1).unwrap();
            }));
        }
    }
    for (name, sha1, text) in HOMEBREW {
        let claim = format!("{name}_starts_up_and_stops_at_the_first_device_that_it_needs");
        tests.push(test(claim, [game(sha1)], move |[path]| {
            let (stop, printed) = run_to_the_end(&path);
            assert!(
                matches!(&stop, Stop::Fault(fault) if fault.message.contains("DMA controller")),
                "{stop:?}"
            );
            assert_eq!(printed, text);
        }));
    }
    run(tests);
}
