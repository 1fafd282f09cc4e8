//! `sameframe demo glider`: a difference that is down to timing, and the line that deals with it.

use sameframe::{Result, Status};
use sameframe_samples::glider::FILES;

use super::Stage;
use crate::ports::glider::GliderPort;

pub fn run(stage: &mut Stage) -> Result<()> {
    stage.unpack(&FILES)?;

    stage.announce("The glider, whose time step follows lag, against a port that has no lag");
    stage.compare("glider-timing", "glider.toml", &mut GliderPort::default(), |comparison| {
        let timing = comparison.first.as_ref().and_then(|first| first.timing.as_ref());
        timing.is_some_and(|timing| timing.symbol.as_deref() == Some("VSync_Count"))
    })?;

    stage.announce("The same port, with that line in the scenario");
    stage.compare("glider-given", "given.toml", &mut GliderPort::default(), |comparison| {
        comparison.status == Status::Same
    })
}
