//! `sameframe demo tube`: a register that a call overwrites.

use sameframe::{Result, Status};
use sameframe_compare::Comparison;
use sameframe_mechanics::tube::Behaviour;
use sameframe_samples::tube::FILES;

use super::Stage;
use crate::ports::tube::TubePort;

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.unpack(&FILES)?;

    stage.announce("Tube Runners, our own Mega Drive game, against a port that keeps its fault");
    let mut faithful = TubePort::new(Behaviour::Faithful);
    stage.compare("tube-faithful", "tube.toml", &mut faithful, |comparison| {
        comparison.status == Status::Same
    })?;

    stage.announce("The same game against a port that has mended the fault");
    stage.compare(
        "tube-fixed",
        "tube.toml",
        &mut TubePort::new(Behaviour::Fixed),
        blames_the_art_loader,
    )
}

pub fn run_whole_state(stage: &mut Stage) -> Result<()> {
    stage.announce(
        "Both players, both tubes and the camera, as three fields, against the faithful port",
    );
    let mut faithful = TubePort::new(Behaviour::Faithful);
    stage.compare("tube-whole", "whole.toml", &mut faithful, |comparison| {
        comparison.status == Status::Same
    })?;

    stage.announce(
        "All RAM, video memory and the picture, against a build with one instruction changed",
    );
    stage.compare_builds("tube-memory", "memory.toml", "tube-fixed.bin", |comparison| {
        comparison.first.as_ref().is_some_and(|first| {
            first.symbol.as_deref() == Some("Tube_Down+0x8") && !first.changed_code.is_empty()
        })
    })
}

/// The tube's status must differ first, and be traced through `d6` to where the art's address came from.
fn blames_the_art_loader(comparison: &Comparison) -> bool {
    let report = comparison.to_string();
    comparison.first.as_ref().is_some_and(|first| first.field == "tube_status")
        && ["d6", "Load_Player_Art"].iter().all(|word| report.contains(word))
}
