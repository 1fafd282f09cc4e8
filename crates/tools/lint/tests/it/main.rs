//! Both passes on our own sample cartridge. What is expected comes from its source in `samples/tube`.

use sameframe_codemap::Program;
use sameframe_formats::{Game, Symbols};
use sameframe_lint::{
    Clobber, Confidence, Detail, Input, Outcome, Report, lint_game, lint_program, lint_scenario,
};
use sameframe_samples::tube;
use sameframe_scenario::{Scenario, Session, Settings};

fn lint_cartridge(name: &str, rom: &[u8]) -> Report {
    let mut report = lint_program(name.into(), &Program::from_cartridge(rom), &Symbols::default());
    report.keep(Confidence::Possible);
    report
}

/// The sample's scenario with more text after it, and the folder that holds its files.
fn scenario(more: &str) -> (Scenario, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    tube::FILES
        .iter()
        .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let text = format!("{}\n{more}", tube::SCENARIO);
    let mut settings = Settings::default();
    settings.ticks = Some(300);
    (
        Scenario::parse_all(&folder.path().join("tube.toml"), &text, &settings).unwrap().remove(0),
        folder,
    )
}

fn lint_run(more: &str) -> sameframe_oracle::Result<Report> {
    let (scenario, _folder) = scenario(more);
    let mut report = lint_scenario(&scenario, &mut |_, _| {})?;
    report.keep(Confidence::Possible);
    Ok(report)
}

fn only_clobber(report: &Report) -> &Clobber {
    match &report.findings[..] {
        [only] if let Detail::Clobber(clobber) = &only.detail => clobber,
        _ => panic!("{}", report.text(9)),
    }
}

/// The one instruction in which the two builds differ, past the header's checksum.
fn mended_instruction() -> u32 {
    (0x200..).find(|&at| tube::CARTRIDGE[at] != tube::FIXED_CARTRIDGE[at]).unwrap() as u32 & !1
}

#[test]
fn the_static_pass_finds_the_read_that_the_fixed_build_replaces() {
    let report = lint_cartridge("tube", tube::CARTRIDGE);
    let clobber = only_clobber(&report);
    assert_eq!((clobber.register, clobber.read), (6, mended_instruction()));
    assert_eq!(report.json()["findings"][0]["register"], "d6");
    assert_eq!(lint_cartridge("fixed", tube::FIXED_CARTRIDGE).findings, []);
}

#[test]
fn the_run_time_pass_sees_it_on_some_calls_and_changes_no_hash() {
    let report = lint_run("").unwrap();
    let sighting = only_clobber(&report).sighting.unwrap();
    assert_eq!((report.findings[0].confidence, sighting.before), (Confidence::Seen, 3));
    assert!((1..sighting.calls).contains(&sighting.occurrence.count));

    let (scenario, _folder) = scenario("");
    let mut plain = Session::start(&scenario).unwrap();
    (0..300).for_each(|_| _ = plain.tick().unwrap());
    assert_eq!(report.run.unwrap().replay_hash, plain.oracle_mut().state_hash());
}

/// The patch is an independent way to put the register back.
#[test]
fn a_proofs_two_values_are_those_of_the_original_and_the_patched_build() {
    let report = lint_run("").unwrap();
    let proof = report.findings[0].proof.clone().unwrap();
    let (Input::Run { tick, .. }, Outcome::Memory(differences, _)) = (proof.input, proof.effect)
    else {
        panic!("{}", report.text(9))
    };
    let patch = format!("[[patch]]\nat = \"{:#x}\"\nbytes = \"7C04\"", mended_instruction());
    for (more, expected) in [("", &differences[0].original), (&patch, &differences[0].mended)] {
        let (scenario, _folder) = scenario(more);
        let mut session = Session::start(&scenario).unwrap();
        session.play(tick).unwrap();
        assert_eq!(session.oracle().read::<u8>(differences[0].address).unwrap(), expected[0]);
    }
}

#[test]
fn a_patch_in_the_scenario_confirms_the_fix() {
    let patch = format!("[[patch]]\nat = \"{:#x}\"\nbytes = \"7C04\"", mended_instruction());
    assert_eq!(lint_run(&patch).unwrap().findings, []);
}

#[test]
fn an_accepted_finding_is_listed_apart_and_a_stale_acceptance_is_warned_of() {
    let call = only_clobber(&lint_cartridge("tube", tube::CARTRIDGE)).call;
    let accept = |register| {
        format!(
            "[[lint.accept]]\nat = {call}\nregister = \"{register}\"\nreason = \"<b>known</b>\"\n"
        )
    };
    let report = lint_run(&(accept("d6") + &accept("d5"))).unwrap();
    assert_eq!(report.open().count(), 0);
    assert_eq!(report.json()["accepted"][0]["reason"], "<b>known</b>");
    assert!(report.html().contains("&lt;b&gt;known") && !report.html().contains("<b>known"));
    assert_eq!(
        report.warnings.iter().filter(|warning| warning.contains("left to accept")).count(),
        1
    );
}

#[test]
fn an_acceptance_needs_a_reason() {
    let text = format!("{}\n[[lint.accept]]\nat = 0x400", tube::SCENARIO);
    let parsed = Scenario::parse_all("tube.toml".as_ref(), &text, &Settings::default());
    let error = parsed.unwrap_err().to_string();
    assert!(error.contains("reason") && error.contains("tube.toml"), "{error}");
}

#[test]
fn scrambled_code_is_reported_on_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..40 {
        let mut rom = tube::CARTRIDGE[..0x1000].to_vec();
        (0..60).for_each(|_| rom[random.usize(0x200..0x1000)] = random.u8(..));
        let report =
            lint_game(&Game::from_bytes("scrambled", rom).unwrap(), Symbols::default()).unwrap();
        assert_eq!(report.json()["findings"].as_array().unwrap().len(), report.findings.len());
        assert!(report.text(2).starts_with("scrambled: "));
    }
}
