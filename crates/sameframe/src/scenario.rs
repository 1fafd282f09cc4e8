//! A scenario, and the comparisons that can be made by it.

use std::path::Path;
use std::sync::Arc;

use sameframe_calls::{Capture, Report};
use sameframe_compare::{GameSide, Lockstep, Options, PortSide, Side, TraceSide};
use sameframe_port::PipePort;
use sameframe_scenario::Session;
use sameframe_scenario::schema::Schema;

use crate::{Check, CheckOptions, Comparison, Inspector, Lint, Port, Result, Run, Settings};

/// One run of one game: its fields, ticks, input and all else that a scenario file says.
#[derive(Clone, Debug)]
pub struct Scenario(sameframe_scenario::Scenario);

impl Scenario {
    /// Reads a scenario file, or makes the plain scenario of a game file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &Settings::default())
    }

    /// As [`Scenario::load`], with some of the file's choices overridden.
    pub fn load_with(path: impl AsRef<Path>, settings: &Settings) -> Result<Self> {
        sameframe_scenario::Scenario::load(path.as_ref(), settings).map(Self)
    }

    /// Reads a file as one scenario for each of its versions and parameter values.
    pub fn load_all(path: impl AsRef<Path>, settings: &Settings) -> Result<Vec<Self>> {
        Ok(sameframe_scenario::Scenario::load_all(path.as_ref(), settings)?
            .into_iter()
            .map(Self)
            .collect())
    }

    /// Its file, with its version and swept parameters.
    pub fn name(&self) -> String {
        self.0.name()
    }

    /// Loads the game, and brings it to where the first tick begins.
    ///
    /// The error is of the kind [`NothingChecked`](crate::ErrorKind::NothingChecked) if the game is not on this machine.
    pub fn start(&self) -> Result<Run> {
        Session::start(&self.0).map(Run::new)
    }

    /// Starts a run that can be asked questions about any of its ticks.
    pub fn inspect(&self) -> Result<Inspector> {
        sameframe_inspect::Playback::warm(&self.0).map(Inspector)
    }

    /// Compares the original with a port. With no game on this machine, the status is skipped.
    pub fn compare(&self, port: &mut dyn Port) -> Result<Comparison> {
        self.against_game(|schema| PortSide::start(port, "the port", &self.0, schema))
    }

    /// Compares the original with a program on the pipe protocol, started by the system's shell.
    pub fn compare_command(&self, command_line: &str) -> Result<Comparison> {
        self.compare(&mut PipePort::spawn(command_line, PipePort::DEFAULT_TIMEOUT)?)
    }

    /// Compares the original with a port's trace.
    pub fn compare_trace(&self, trace: impl AsRef<Path>) -> Result<Comparison> {
        self.against_game(|schema| TraceSide::port(trace.as_ref(), &self.0, schema))
    }

    /// Compares a port with a trace that `sameframe run --trace` recorded of the original. The game
    /// is not needed, and so differences are not explained.
    pub fn compare_with_recording(
        &self,
        recording: impl AsRef<Path>,
        port: &mut dyn Port,
    ) -> Result<Comparison> {
        let original = Box::new(TraceSide::original(recording.as_ref(), &self.0)?);
        self.play(original, |schema| PortSide::start(port, "the port", &self.0, schema))
    }

    /// Holds a port's functions to the original's, on the scenario's cases and on those that `options`
    /// asks for. With no game on this machine, the status is skipped.
    pub fn check(&self, port: &mut dyn Port, options: &CheckOptions) -> Result<Check> {
        self.checked(sameframe_calls::check(Some(&self.0), &self.name(), port, options, &mut || {}))
    }

    /// The same for a program on the pipe protocol, started by the system's shell.
    pub fn check_command(&self, command_line: &str, options: &CheckOptions) -> Result<Check> {
        self.check(&mut PipePort::spawn(command_line, PipePort::DEFAULT_TIMEOUT)?, options)
    }

    /// Checks every function that another build shares with the original. `symbols` are that build's
    /// files, if the scenario's do not fit it.
    pub fn check_game(
        &self,
        game: impl AsRef<Path>,
        symbols: &[std::path::PathBuf],
    ) -> Result<Check> {
        let other = self.0.with_other_build(game.as_ref(), symbols);
        self.checked(sameframe_calls::check_builds(
            &self.0,
            &other,
            &CheckOptions::default(),
            &mut |_| {},
        ))
    }

    /// Plays the scenario, writes these functions' calls to a file, and gives how many there were.
    /// A function that is not declared is recorded by the registers and bytes that it touches.
    pub fn capture(&self, functions: &[&str], path: impl AsRef<Path>) -> Result<u64> {
        let names: Vec<_> = functions.iter().map(|&name| name.to_owned()).collect();
        let mut session = Session::start(&self.0)?;
        let mut capture =
            Capture::create(path.as_ref(), &mut session, &names, Capture::MAX_CASES, false)?;
        capture.play(&mut session, &mut |_| {})?;
        capture.finish(&session)
    }

    /// Finds the original's own bugs: in its code, and in the run too unless this is a game alone.
    pub fn lint(&self) -> Result<Lint> {
        let mut report = sameframe_lint::lint(&self.0, &mut |_, _| {})?;
        report.keep(sameframe_lint::Confidence::Likely);
        Ok(Lint(report))
    }

    fn checked(&self, report: Result<Report>) -> Result<Check> {
        match report {
            Err(error) if error.is_skip() => Ok(Check(Report::skipped(self.name(), &error))),
            other => other.map(Check),
        }
    }

    fn against_game<S: Side>(
        &self,
        port: impl FnOnce(&Arc<Schema>) -> Result<S>,
    ) -> Result<Comparison> {
        match GameSide::start(&self.0).and_then(|original| self.play(original, port)) {
            Err(error) if error.is_skip() => Ok(Comparison(
                sameframe_compare::Comparison::skipped(self.name(), error.to_string()),
            )),
            other => other,
        }
    }

    fn play<S: Side>(
        &self,
        original: Box<dyn Side>,
        port: impl FnOnce(&Arc<Schema>) -> Result<S>,
    ) -> Result<Comparison> {
        let port = port(original.schema())?;
        Lockstep::new(&self.0, original, Box::new(port), Options::illustrated())?
            .run(|_| {})
            .map(Comparison)
    }
}
