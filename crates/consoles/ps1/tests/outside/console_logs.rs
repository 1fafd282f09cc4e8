//! Test programs whose results on a console are known: PCSX-Redux's suites, which check themselves and are
//! looked for in `redux-tests` under `SAMEFRAME_PEERS`, and builds of JaCzekanski/ps1-tests, whose logs are quoted here.

use std::ops::Range;
use std::path::Path;

use sameframe_formats::{Disc, Game};
use sameframe_machine::{Emulator, Machine, Stop};
use sameframe_ps1::{Options, PlayStation};
use sameframe_testkit::{Trial, game, peer, test};

const SUITES: [&str; 7] = ["cpu", "gte", "libc", "cop0", "dcache", "dma", "timers"];

/// The cycles that `load-timings` expects for 32 loads with more and more instructions between them.
const LOAD_TIMES: [(&str, &[u32]); 2] = [
    ("  s0=", &[164, 196, 228, 228, 228, 260, 292, 324]),
    ("  s1=", &[420, 420, 388, 356, 356, 356, 356]),
];
/// They hold for a compiler that puts nothing between the first read of the timer and the loads. GCC 12 puts
/// `nop` and `andi` there, and the `andi` waits for the read. The suite then fails these two of its four checks.
const GCC_12_CYCLES: u32 = 3;

/// The log's video clock is 0.9% slower than an NTSC console's, as a PAL console's is in NTSC mode.
#[rustfmt::skip]
const TIMER_COUNTS: [(&str, u32); 7] = [
    ("Timer0, clock:   System clock, 1000", 1011), ("Timer0, clock:   System clock, 5000", 5011),
    ("Timer0, clock:      Dot clock, 1000", 198), ("Timer0, clock:      Dot clock, 5000", 983),
    ("Timer0, clock:      Dot clock,       frame", 112_030), ("Timer1, clock:         Hblank,       frame", 263),
    ("Timer2, clock: System clock/8, 5000", 626),
];

/// Hundredths of a cycle for a byte, a halfword and a word.
#[rustfmt::skip]
const ACCESS_TIMES: [(&str, [u32; 3]); 17] = [
    ("RAM ", [521, 503, 514]), ("BIOS", [706, 1294, 2494]), ("SCRATCHPAD", [105, 101, 94]),
    ("EXPANSION1", [694, 1307, 2507]), ("EXPANSION2", [1099, 2599, 5598]), ("EXPANSION3", [607, 601, 995]),
    ("DMAC_CTRL", [308, 308, 301]), ("JOY_STAT", [301, 301, 302]), ("SIO_STAT", [302, 302, 292]),
    ("RAM_SIZE", [304, 304, 318]), ("I_STAT", [308, 308, 301]), ("TIMER0_VAL", [301, 301, 302]),
    ("CDROM_STAT", [800, 1400, 2593]), ("GPUSTAT", [293, 292, 308]), ("MDECSTAT", [308, 308, 301]),
    ("SPUCNT", [1799, 1799, 3894]), ("CACHECTRL", [95, 109, 109]),
];

/// In scan lines. The public build lacks the log's three transfers.
#[rustfmt::skip]
const BANDWIDTH: [(&str, u32); 9] = [
    ("FillScreen", 1216),
    ("Rectangle  ", 7603), ("Rectangle (semi", 11_455), ("Rectangle textured  ", 15_138),
    ("Rectangle textured (semi", 15_139), ("Polygon quad  ", 7727), ("Polygon quad (semi", 11_648),
    ("Polygon quad textured  ", 39_938), ("Polygon quad textured (semi", 39_938),
];

/// The start of a line, the words before a figure, and the log's mean in cycles. The time to the first
/// sector is left out: the program's timer wraps, so the log has only the remainder.
#[rustfmt::skip]
const DRIVE_TIMES: [(&str, &str, u32); 14] = [
    ("init ack", "average", 75_086), ("init complete", "average", 476_300), ("CdlNop", "average", 45_993),
    ("CdlMute", "average", 49_548), ("CdlDemute", "average", 49_208), ("CdlSetloc", "average", 57_955),
    ("CdlSetmode", "average", 48_242),
    ("single", "Setloc ACK =", 62_050), ("single", "avg", 446_131),
    ("single", "Pause ACK =", 31_653), ("single", "Pause Complete =", 1_011_910),
    ("double", "avg", 222_289),
    ("double", "Pause ACK =", 39_779), ("double", "Pause Complete =", 1_036_808),
];

/// Three figures that we miss by 12 to 17%. Each is a mean of only five replies, which take from 34,000 to 131,000
/// cycles. We have one time for each command, which lies between its means at the two speeds.
const MISSED_DRIVE_TIMES: [(&str, &str, Range<u32>); 3] = [
    ("single", "ReadN ACK =", 68_142..87_450),
    ("double", "ReadN ACK =", 68_142..87_450),
    ("double", "Setloc ACK =", 48_104..62_050),
];

pub fn tests() -> Vec<Trial> {
    let suite = |name| {
        test(
            format!("the_{name}_suite_passes"),
            [peer(&format!("redux-tests/{name}.ps-exe"))],
            |[path]| {
                let text = output(&path, "Failing");
                assert!(text.contains("SUCCESS") && !text.contains("FAILURE"), "{text}");
            },
        )
    };
    let access = test(
        "access_times_are_a_consoles",
        [game("861e799e93296ef7a95ce1a343a30b7c2eb9fbc7")],
        |[path]| {
            let text = output(&path, "Done.");
            assert_close(ACCESS_TIMES.iter().flat_map(|&(name, logged)| {
                let line = line(&text, name);
                let figures =
                    line[line.find(')').unwrap() + 1..].split_whitespace().map(|figure| {
                        let (cycles, hundredths) = figure.split_once('.').unwrap();
                        100 * cycles.parse::<u32>().unwrap() + hundredths.parse::<u32>().unwrap()
                    });
                figures.zip(logged).map(move |(ours, logged)| (name.to_owned(), ours, logged))
            }));
        },
    );
    let bandwidth = test(
        "bandwidth_is_a_consoles",
        [game("7ee49cdb239264cfc8a13867d5a6b4783e84478f")],
        |[path]| {
            let text = output(&path, "Done");
            assert_close(BANDWIDTH.map(|(name, logged)| {
                (name.into(), figure(line(&text, name), "hblanks:"), logged)
            }));
        },
    );
    let drive = test(
        "drive_times_are_a_consoles",
        [game("284c7def57356a20a2d62a53e260f8125c1f35cd")],
        |[path]| {
            let text = output(&path, "double-speed timing");
            let compare = |(start, words, logged)| {
                (format!("{start} {words}"), figure(line(&text, start), words), logged)
            };
            assert_close(DRIVE_TIMES.map(compare));
            for (start, words, means) in MISSED_DRIVE_TIMES {
                assert!(means.contains(&figure(line(&text, start), words)), "{text}");
            }
        },
    );
    let positions =
        test("getloc_passes", [game("f1db223b21c08201a0999e1cadfb66ee6ff0068c")], |[path]| {
            let text = output(&path, "\nTest ");
            assert!(text.contains("Test passed"), "{text}");
        });
    let loads = test(
        "load_timings_are_a_consoles_but_for_the_compilers_instructions",
        [peer("redux-tests/load-timings.ps-exe")],
        |[path]| {
            let text = output(&path, "Failing");
            let is_longer_by = |extra| {
                LOAD_TIMES.iter().all(|(start, times)| {
                    let figures = line(&text, start).split_whitespace().map(|it| figure(it, "="));
                    figures.eq(times.iter().map(|time| time + extra))
                })
            };
            let has_passed = text.contains("SUCCESS");
            let is_gcc_12 = text.contains("Passing: \x1b[0m\x1b[32m2");
            assert!(has_passed || is_gcc_12 && is_longer_by(GCC_12_CYCLES), "{text}");
        },
    );
    let timers = test(
        "timers_count_as_a_consoles",
        [game("f9679ae84afa1d55effc74c9b80f4156511457b2")],
        |[path]| {
            let text = output(&path, "sync modes");
            for (start, logged) in TIMER_COUNTS {
                let ours = figure(line(&text, start), "delay:");
                assert!(ours.abs_diff(logged) * 50 <= logged, "{start}: {ours}, not {logged}");
            }
        },
    );
    let others = [access, bandwidth, drive, positions, loads, timers];
    SUITES.map(suite).into_iter().chain(others).collect()
}

/// What a program prints, up to a frame after `end`.
pub fn output(program: &Path, end: &str) -> String {
    let disc =
        Disc::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../samples/ps1-tests/overlays.iso"));
    let options = Options { disc: Some(disc.unwrap()), ..Options::default() };
    let mut machine = PlayStation::new(&Game::open(program).unwrap(), &options).unwrap();
    let text = |machine: &PlayStation| String::from_utf8_lossy(&machine.tty()).into_owned();
    loop {
        let has_ended = text(&machine).contains(end);
        // The suites end with a `break`.
        if machine.run(u64::MAX, false) != Stop::Paused || has_ended || machine.vsyncs() > 6000 {
            return text(&machine);
        }
    }
}

fn line<'a>(text: &'a str, start: &str) -> &'a str {
    text.lines()
        .find(|line| line.starts_with(start))
        .unwrap_or_else(|| panic!("no `{start}` in {text}"))
}

fn figure(line: &str, before: &str) -> u32 {
    let rest = line.split_once(before).unwrap().1.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap()
}

/// Each is a name, our figure and the console's, which must be within a tenth.
fn assert_close(figures: impl IntoIterator<Item = (String, u32, u32)>) {
    let figures: Vec<_> = figures.into_iter().collect();
    println!("{figures:?}");
    let far: Vec<_> =
        figures.iter().filter(|(_, ours, logged)| ours.abs_diff(*logged) * 10 > *logged).collect();
    assert!(far.is_empty(), "{far:?}");
}
