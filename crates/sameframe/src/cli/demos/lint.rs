//! The last acts of `sameframe demo tube`: finding its fault with no port to compare against.

use sameframe::{Result, Settings};
use sameframe_formats::{Game, Symbols};
use sameframe_lint::{Confidence, Report, lint_game, lint_scenario};
use sameframe_samples::tube::{FILES, FIXED_CARTRIDGE};
use sameframe_scenario::Scenario;

use super::Stage;

const FIXED: &str = "tube-fixed.bin";
const D6: u8 = 6;

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.unpack(&FILES)?;
    stage.unpack(&[(FIXED, FIXED_CARTRIDGE)])?;
    let mut settings = Settings::default();

    stage.announce("Lint reads Tube Runners' cartridge, with no symbols and without running it");
    let report = lint_game(&Game::open(stage.folder.join("tube.bin"))?, Symbols::default())?;
    record(stage, "lint-static", report, Some(Confidence::Likely))?;

    stage.announce("Lint replays the scenario, and sees the fault happen");
    let scenario = Scenario::load(&stage.folder.join("tube.toml"), &settings)?;
    record(stage, "lint-run", lint_scenario(&scenario, &mut |_, _| {})?, Some(Confidence::Seen))?;

    stage.announce("Both passes on the build that mends it");
    settings.game = Some(stage.folder.join(FIXED));
    let scenario = Scenario::load(&stage.folder.join("tube.toml"), &settings)?;
    record(stage, "lint-fixed", lint_scenario(&scenario, &mut |_, _| {})?, None)
}

/// The report should hold just the `d6` clobber with this confidence, or nothing.
fn record(
    stage: &mut Stage,
    name: &str,
    mut report: Report,
    expected: Option<Confidence>,
) -> Result<()> {
    report.keep(Confidence::Possible);
    let found = report.open().map(|finding| (finding.register(), finding.confidence));
    let as_expected = found.eq(expected.map(|confidence| (Some(D6), confidence)));
    stage.record(name, as_expected, report.text(1).trim_end(), report.json(), Some(report.html()))
}
