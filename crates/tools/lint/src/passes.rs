//! Runs the passes on a game or on its runs, and gathers what they find.

use std::collections::HashMap;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_formats::setup::ConsoleOptions;
use sameframe_formats::{Content, Game, PadScript, Symbols};
use sameframe_machine::Machine;
use sameframe_oracle::{Error, Result, Tooling};
use sameframe_scenario::Scenario;

use crate::bounds::Bounds;
use crate::clobbers::SeenWrites;
use crate::finding::{Confidence, Detail, Finding, Kind};
use crate::flow::code::Code;
use crate::flow::search::Search;
use crate::flow::summary::Summaries;
use crate::proof::{Input, isolated};
use crate::report::{Report, Run};
use crate::run::Played;
use crate::{accepted, clobbers, mistakes};

/// The score from which a clobber is likely with no proof, unless so many trials had no effect.
const SURE_UNPROVED: i32 = 10;
const MANY_TRIALS: u32 = 8;

/// Whether there is a run to replay, and not only a game to read.
pub fn has_run(scenario: &Scenario) -> bool {
    let given = scenario.settings();
    given.ticks.is_some()
        || given.input.is_some()
        || given.state.is_some()
        || !scenario.is_bare_game()
}

/// Every pass that the scenario allows.
pub fn lint(scenario: &Scenario, progress: &mut dyn FnMut(u64, u64)) -> Result<Report> {
    if has_run(scenario) {
        return lint_scenario(scenario, progress);
    }
    let game = Game::open(scenario.game_path())?;
    let mut symbols = Symbols::default();
    for path in &scenario.settings().symbols {
        symbols.merge(Symbols::open(path)?);
    }
    let warnings: Vec<_> = symbols.warnings().iter().map(ToString::to_string).collect();
    let mut report = lint_game(&game, symbols)?;
    report.warnings.extend(warnings);
    Ok(report)
}

/// The static pass, and proofs by isolated calls from power-on. `symbols`, and an ELF's own, give
/// names, bounds and more places to look for code.
pub fn lint_game(game: &Game, mut symbols: Symbols) -> Result<Report> {
    if let Content::Elf(elf) = &game.content {
        symbols.merge(Symbols::from_bytes(game.path(), elf.bytes.to_vec())?);
    }
    let program = Program::from_game(game)?;
    symbols.set_address_mask(program.cpu().physical_mask);
    Ok(lint_code(game.path().display().to_string(), &program, &symbols, power_on(game)))
}

/// The static pass on bytes that are already at their addresses. Nothing is run.
pub fn lint_program(name: String, program: &Program, symbols: &Symbols) -> Report {
    lint_code(name, program, symbols, None)
}

/// `None` for what can be read but not run, such as an overlay.
fn power_on(game: &Game) -> Option<Box<dyn Machine>> {
    let setup = sameframe_registry::setup(game.console())?;
    Some((setup.power_on)(game, &PadScript::default(), &ConsoleOptions::default()).ok()?.machine)
}

fn lint_code(
    name: String,
    program: &Program,
    symbols: &Symbols,
    machine: Option<Box<dyn Machine>>,
) -> Report {
    let map = CodeMap::recover(program, &Hints::from_symbols(symbols));
    let code = Code::new(&map);
    let mut findings = read_code(&code, symbols, &HashMap::new());
    if let Some(mut machine) = machine {
        isolated::prove(machine.as_mut(), &code, &mut findings);
    }
    findings.iter_mut().for_each(settle);
    Report::new(name, &map, findings, &|at| symbols.describe(at))
}

fn read_code(code: &Code, symbols: &Symbols, seen: &SeenWrites) -> Vec<Finding> {
    let (program, summaries) = (code.map.program(), Summaries::new(code));
    let search = Search::new(code, &summaries);
    let bounds = Bounds::new(symbols, program.cpu().is_big_endian, |at| program.canonical(at));
    let mut findings = clobbers::find(&search, seen);
    findings.extend(mistakes::find(&search, &bounds));
    findings
}

/// Gives a finding the confidence that running it has earned.
fn settle(finding: &mut Finding) {
    let has_happened = match &finding.detail {
        Detail::Clobber(clobber) => clobber.sighting.is_some(),
        Detail::Mistake(mistake) => mistake.sighting.is_some(),
        _ => false,
    };
    // For most kinds, that the code ran does not say that it is wrong.
    let is_sure = finding.confidence >= Confidence::Likely || finding.kind == Kind::UseAfterDelete;
    let input = finding.proof.as_ref().map(|proof| &proof.input);
    finding.confidence = match input {
        Some(Input::Run { .. }) => Confidence::Seen,
        _ if has_happened && (is_sure || input.is_some()) => Confidence::Seen,
        Some(Input::Call { .. }) => Confidence::Likely,
        // A clobber that could not be shown has to stand on its evidence, and on not having been tried much.
        None if finding.kind == Kind::Clobber
            && (finding.score < SURE_UNPROVED || finding.trials >= MANY_TRIALS) =>
        {
            finding.confidence.min(Confidence::Possible)
        }
        None => finding.confidence,
    };
}

/// Every pass. `progress` hears of each tick that ends, and of how many are planned.
pub fn lint_scenario(scenario: &Scenario, progress: &mut dyn FnMut(u64, u64)) -> Result<Report> {
    // A cached start has no history to replay.
    lint_runs(scenario.name(), &scenario.uncached().for_each_script()?, progress)
}

/// The code is read once, as the last run leaves it. Only that run is kept in memory, so the others
/// are played again for their proofs.
fn lint_runs(
    name: String,
    runs: &[Scenario],
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Report> {
    let (last, earlier) = runs
        .split_last()
        .ok_or_else(|| Error::bad_input("the input folder holds no .pad script"))?;
    let (mut findings, mut warnings, mut all_seen) = (Vec::new(), Vec::new(), Vec::new());
    let mut ticks = 0;
    for run in earlier {
        let mut played = Played::new(run, progress)?;
        all_seen.push(played.observe(&mut findings, &mut warnings)?);
        ticks += played.session.ticks();
    }
    let mut played = Played::new(last, progress)?;
    let acceptances = accepted::read_all(&played.session)?;
    let seen = played.observe(&mut findings, &mut warnings)?;
    let run = Run {
        ticks: ticks + played.session.ticks(),
        instructions: all_seen.iter().chain([&seen]).map(|seen| seen.instructions).sum(),
        state_hash: played.session.oracle_mut().state_hash(),
        replay_hash: seen.state_hash,
    };
    all_seen.push(seen);

    let original = played.session.original();
    let mut program = Program::from_machine(played.session.oracle().machine());
    program
        .entries
        .extend(Program::from_game(&original.game).into_iter().flat_map(|it| it.entries));
    let (mut hints, mut writers) = (Hints::from_symbols(&original.symbols), HashMap::new());
    for seen in &all_seen {
        hints.executed.extend(&seen.hints.executed);
        hints.transfers.extend(&seen.hints.transfers);
        seen.first_writers().for_each(|(site, writer)| _ = writers.entry(site).or_insert(writer));
    }
    let map = CodeMap::recover(&program, &hints);
    let code = Code::new(&map);
    merge(&mut findings, read_code(&code, &original.symbols, &writers));

    for (run, seen) in earlier.iter().zip(&all_seen) {
        Played::new(run, &mut |_, _| {})?.confirm(seen, &mut findings);
    }
    played.confirm(&all_seen[earlier.len()], &mut findings);
    isolated::prove(played.session.oracle_mut().fork_machine().as_mut(), &code, &mut findings);
    findings.iter_mut().for_each(settle);
    warnings.extend(accepted::apply(&acceptances, &mut findings));

    let (machine, original) = (played.session.oracle().machine(), played.session.original());
    let mut report = Report::new(name, &map, findings, &|at| original.name(machine, at));
    report.run = Some(run);
    report.warnings = warnings;
    Ok(report)
}

/// Adds the static findings to those of the runs, and keeps one of any that both have.
fn merge(findings: &mut Vec<Finding>, read: Vec<Finding>) {
    let last_step = |finding: &Finding| match &finding.detail {
        Detail::Mistake(mistake) => mistake.steps.last().map(|step| step.1),
        _ => None,
    };
    let is_loop = |it: &&Finding| it.kind == Kind::Overrun && it.confidence >= Confidence::Likely;
    let loops: Vec<_> = read.iter().filter(is_loop).filter_map(last_step).collect();
    findings.retain(|it| last_step(it).is_none_or(|at| !loops.contains(&at)));
    let strays: Vec<_> =
        findings.iter().filter(|it| it.kind == Kind::UninitialisedRead).map(Finding::at).collect();
    findings.extend(
        read.into_iter().filter(|it| it.kind != Kind::UnwrittenStack || !strays.contains(&it.at())),
    );
}
