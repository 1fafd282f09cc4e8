//! Whole commands, timed from start to exit with their child processes.

use std::path::Path;
use std::process::Command;

use sameframe::{Button, Input, Port, Scenario, Settings, Value};
use sameframe_formats::PadScript;
use sameframe_mechanics::tube::Behaviour;
use sameframe_samples::tube;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::work::Sample;

pub const SAMEFRAME: &str = env!("CARGO_BIN_EXE_sameframe");

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum TubeRun {
    Alone,
    RustPort,
    PipedPort,
}

struct TubePort(tube::Game);

impl Port for TubePort {
    fn step(&mut self, input: &Input) -> sameframe::Result<()> {
        self.0.step(input.pads.map(|pad| {
            let [left, right, b, start] = [Button::Left, Button::Right, Button::B, Button::Start]
                .map(|b| pad.buttons.contains(b));
            tube::Buttons { left, right, b, start }
        }));
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Value> {
        self.0.field(name).map(Value::from)
    }
}

/// Any status but 0 is an error, so a comparison that is timed has come out the same.
pub fn sameframe(folder: &Path, arguments: &[&str]) -> Result<u64> {
    let output = Command::new(SAMEFRAME).args(arguments).current_dir(folder).output()?;
    let printed = [output.stdout, output.stderr].concat();
    if output.status.success() { Ok(0) } else { Err(String::from_utf8_lossy(&printed).into()) }
}

/// Plays the sample's own pad script again and again, with Start between to begin anew.
pub fn tube(run: TubeRun, ticks: u64) -> Result<Sample> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    tube::FILES.iter().try_for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes))?;
    let rides = ticks.div_ceil(PadScript::parse(tube::PAD_SCRIPT)?.ticks()) as usize;
    std::fs::write(
        folder.join("tube.pad"),
        format!("{}\n1 start\n", tube::PAD_SCRIPT).repeat(rides),
    )?;
    let (length, port) = (ticks.to_string(), format!("\"{SAMEFRAME}\" port tube"));
    Sample::of(ticks, || match run {
        TubeRun::Alone => sameframe(folder, &["run", "tube.toml", "--ticks", &length]),
        TubeRun::PipedPort => {
            sameframe(folder, &["compare", "tube.toml", "--ticks", &length, "--port", &port])
        }
        TubeRun::RustPort => {
            let mut settings = Settings::default();
            settings.ticks = Some(ticks);
            let mut port = TubePort(tube::Game::new(Behaviour::Faithful));
            Scenario::load_with(folder.join("tube.toml"), &settings)?
                .compare(&mut port)?
                .assert_same();
            Ok(0)
        }
    })
}

pub fn why(game: &Path, at: u32, ticks: u64, asks: bool) -> Result<Sample> {
    let folder = tempfile::tempdir()?;
    let game = serde_json::to_string(&std::path::absolute(game)?)?;
    let scenario = format!(
        "game = {game}\nticks = {ticks}\n[fields]\nx = {{ at = \"{at:#x}\", type = \"u16\" }}\n"
    );
    std::fs::write(folder.path().join("long.toml"), scenario)?;
    let (run, why) =
        (["run", "long.toml"], ["why", "long.toml", "--field", "x", "--tick", &ticks.to_string()]);
    Sample::of(ticks, || sameframe(folder.path(), if asks { &why } else { &run }))
}
