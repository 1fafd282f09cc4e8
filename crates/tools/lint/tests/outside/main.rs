//! Lint on programs that GNU binutils builds, and on the retail Sonic & Knuckles code.

mod assembled;
mod kinds;

use std::path::{Path, PathBuf};

use sameframe_formats::{Game, Symbols};
use sameframe_lint::{Clobber, Confidence, Detail, Report, lint_game, lint_scenario};
use sameframe_scenario::{Scenario, Session, Settings};
use sameframe_testkit::{Trial, data, game, run, test};

const SONIC_AND_KNUCKLES: &str = "88d6499d874dcb5721ff58d76fe1b9af811192e3";
const LOCKED_ON: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";
/// The mesh tube's call, write and read, from a porter's published trace of the fault.
const TUBE: (u32, u32, u32) = (0x3A25C, 0x12CE6, 0x3A266);
/// Every call that is followed by `addq.b #1,d6` and leads to that write, read from the disassembly.
const SAME_FAULT: [u32; 8] =
    [0x1F7C2, 0x3386C, 0x33C94, 0x3A0C2, 0x3A25C, 0x4226C, 0x42568, 0x4907C];

fn d6_clobbers(report: &Report) -> impl Iterator<Item = &Clobber> {
    report.findings.iter().filter_map(|finding| match &finding.detail {
        Detail::Clobber(clobber) if clobber.register == 6 && clobber.bytes & 1 != 0 => {
            Some(clobber)
        }
        _ => None,
    })
}

fn ride_scenario(rom: PathBuf, gap: i64, is_fixed: bool) -> Scenario {
    let mut settings = Settings::default();
    settings.game = Some(rom);
    settings.no_cache = true;
    settings.parameters = vec![("gap".into(), vec![gap]), ("fixed".into(), vec![is_fixed.into()])];
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../examples/sonic-and-knuckles/tube-ride.toml");
    Scenario::load(&path, &settings).unwrap()
}

fn ride(name: &'static str, gap: i64, is_fixed: bool) -> [Trial; 2] {
    let needs = [game(LOCKED_ON), data(&format!("traces/tube_{name}.csv"))];
    let rows = test(
        format!("the_{name}_ride_matches_genesis_plus_gx_row_for_row"),
        needs,
        move |[rom, trace]| {
            let mut session = Session::start(&ride_scenario(rom, gap, is_fixed)).unwrap();
            let trace = std::fs::read_to_string(trace).unwrap();
            for expected in trace.lines().skip(1) {
                session.tick().unwrap();
                assert_eq!(
                    session
                        .row()
                        .iter()
                        .map(|value| value.to_string())
                        .collect::<Vec<_>>()
                        .join(","),
                    expected
                );
            }
            assert_eq!(Some(session.ticks()), session.planned_ticks());
        },
    );
    let claim = if is_fixed { "does_not_show" } else { "shows" };
    let fault =
        test(format!("the_{name}_ride_{claim}_the_fault"), [game(LOCKED_ON)], move |[rom]| {
            let report = lint_scenario(&ride_scenario(rom, gap, is_fixed), &mut |_, _| {}).unwrap();
            let tube = d6_clobbers(&report).find(|clobber| clobber.call == TUBE.0);
            let seen = tube.map(|it| {
                (it.call, it.write, it.read, it.sighting.map(|seen| (seen.before, seen.after)))
            });
            assert_eq!(seen, (!is_fixed).then_some((TUBE.0, TUBE.1, TUBE.2, Some((3, 0x10_0000)))));
            let run = report.run.unwrap();
            assert_eq!(run.replay_hash, run.state_hash);
        });
    [rows, fault]
}

fn main() {
    let retail = test(
        "the_retail_rom_alone_gives_every_d6_fault_and_no_look_alike",
        [game(SONIC_AND_KNUCKLES)],
        |[rom]| {
            let mut report = lint_game(&Game::open(rom).unwrap(), Symbols::default()).unwrap();
            report.keep(Confidence::Likely);
            assert_eq!(report.findings[0].cause(), TUBE.1);
            assert!(report.findings[0].proof.is_some());
            assert!(d6_clobbers(&report).any(|it| (it.call, it.write, it.read) == TUBE));
            let mut calls: Vec<_> = d6_clobbers(&report).map(|it| it.call).collect();
            calls.sort_unstable();
            assert_eq!(calls, SAME_FAULT);
        },
    );
    let rides = [ride("mild", 20, false), ride("severe", 30, false), ride("fixed", 30, true)];
    run(assembled::tests().chain([retail]).chain(rides.into_iter().flatten()).collect());
}
