//! `sameframe demo field`: one function at a time, across two versions of a PS2 game.

use std::fmt::Display;

use sameframe::{Error, Result, Settings, Status};
use sameframe_calls::{CheckOptions, Report};
use sameframe_carry::report::json::{CarryJson, hex};
use sameframe_carry::report::{carry_place, symbols_text};
use sameframe_formats::{Game, Symbols, write_atomically};
use sameframe_harness::{Functions, NamedCall};
use sameframe_html::text_page;
use sameframe_samples::field::{FILES, VOLUME_1, VOLUME_2, VOLUME_2_ANSWERS};
use sameframe_scenario::{Scenario, Session};
use serde_json::{Value as Json, json};

use super::Stage;
use crate::ports::field::FieldPort;

const GENERATED_CASES: u64 = 1000;

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.unpack(&FILES)?;
    stage.announce(
        "Static Fields, our own PS2 program: volume 1's symbols, carried to the stripped volume 2",
    );
    carry(stage)?;

    let (first, mut second) = (start(stage, "volume1")?, start(stage, "volume2")?);
    stage.announce("Opening a lesson on volume 2, which has the code but not the lines");
    open_a_lesson(stage, &mut second)?;

    stage.announce("Each noise level, the lessons and the boxes, on volume 1");
    let report = check(&first, FieldPort::new(None), &[])?;
    record(stage, "field-volume1", statuses(&report) == [Status::Same; 3], &report, json!(report))?;

    stage.announce("Volume 2, against a port that still has volume 1's noise");
    let report = check(&second, FieldPort::new(Some(1)), &["Disp".into()])?;
    record(stage, "field-stale-port", report.status == Status::Differs, &report, json!(report))?;

    stage.announce("Volume 2, against its own rules, with the lessons skipped");
    let report = check(&second, FieldPort::new(None), &[])?;
    let is_expected = statuses(&report) == [Status::Same, Status::Skipped, Status::Same];
    record(stage, "field-volume2", is_expected, &report, json!(report))
}

fn record(
    stage: &mut Stage,
    name: &str,
    is_expected: bool,
    text: impl Display,
    result: Json,
) -> Result<()> {
    let html = text_page(name, &text.to_string());
    stage.record(name, is_expected, text, result, Some(html))
}

/// Every answer, and the new end of the noise block, must be the linker's.
fn carry(stage: &mut Stage) -> Result<()> {
    let symbols = Symbols::from_bytes("volume1.elf", VOLUME_1)?;
    let answers = Symbols::from_bytes("volume2-answers.sym", VOLUME_2_ANSWERS)?;
    let (old, new) =
        (Game::from_bytes("volume1.elf", VOLUME_1)?, Game::from_bytes("volume2.elf", VOLUME_2)?);
    let carry = sameframe_scenario::carry_between(&old, &symbols, &new)?;
    write_atomically(&stage.folder.join("volume2.sym"), carry.new_symbols().to_splat())?;

    let (start, end) =
        (symbols.lookup("interNoizBegin")?.address, symbols.lookup("interNoizEnd")?.address);
    let (block, block_text) = carry_place(&carry, "the noise block", start, Some(end));
    let is_right = |name: &str, at| answers.lookup(name).is_ok_and(|answer| answer.address == at);
    let is_expected =
        carry.new_symbols().iter().all(|symbol| is_right(&symbol.name, symbol.address))
            && block.new_end() == Some(&hex(answers.lookup("interNoizEnd")?.address));

    let carried = carry.symbols();
    let mut result = CarryJson::of(&carried);
    result.addresses.push(block);
    record(
        stage,
        "field-carry",
        is_expected,
        format!("{}\n\n{block_text}", symbols_text(&carried, false)),
        json!(result),
    )
}

fn start(stage: &Stage, version: &str) -> Result<Session> {
    let mut settings = Settings::default();
    settings.version = Some(version.into());
    Session::start(&Scenario::load(&stage.folder.join("field.toml"), &settings)?)
}

/// The call must stop at the read, and name the table that the null pointer came from.
fn open_a_lesson(stage: &mut Stage, session: &mut Session) -> Result<()> {
    let call = NamedCall::new("openLesson", [json!(84)]);
    let outcome = Functions::of(session).call_in(session, &call, &mut ());
    let text = outcome
        .as_ref()
        .map_or_else(Error::to_string, |reply| format!("it returned {}", reply.result));
    let is_expected =
        outcome.is_err() && text.to_lowercase().contains("null") && text.contains("firstEvents");
    record(stage, "field-null-read", is_expected, &text, json!({"error": text}))
}

fn check(session: &Session, mut port: FieldPort, functions: &[String]) -> Result<Report> {
    let mut options = CheckOptions::generating(GENERATED_CASES);
    options.functions = functions.into();
    sameframe_calls::check(Some(session.scenario()), "", &mut port, &options, &mut || {})
}

fn statuses(report: &Report) -> Vec<Status> {
    report.functions.iter().map(|function| function.status).collect()
}
