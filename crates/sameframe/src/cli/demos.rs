//! The demos: our own sample games against our own ports, each act with a known right outcome.

pub mod explore;
pub mod field;
pub mod glider;
pub mod lint;
pub mod playroom;
pub mod tube;

use std::fmt::Display;
use std::path::PathBuf;

use sameframe::{Port, Result, Settings};
use sameframe_compare::{
    Comparison, GameSide, Lockstep, Options, PortSide, Section, Side, report_page,
};
use sameframe_formats::write_atomically;
use sameframe_scenario::Scenario;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::output::Output;

/// One step of a demo, as `--json` gives it.
#[derive(Serialize)]
pub struct Act {
    pub name: String,
    pub as_expected: bool,
    pub report: Option<PathBuf>,
    pub result: Json,
}

/// Where a demo plays: a folder for its files and reports, and the acts so far.
pub struct Stage<'a> {
    pub folder: PathBuf,
    pub output: &'a Output,
    pub acts: Vec<Act>,
}

impl Stage<'_> {
    /// Writes a sample's files into the folder, so that users can run them again themselves.
    pub fn unpack(&self, files: &[(&str, &[u8])]) -> Result<()> {
        for (name, bytes) in files {
            let path = self.folder.join(name);
            // An earlier demo may have read it, and an input cannot be replaced.
            if !std::fs::read(&path).is_ok_and(|there| there == *bytes) {
                write_atomically(&path, bytes)?;
            }
        }
        Ok(())
    }

    /// Says what the next act shows.
    pub fn announce(&self, text: impl Display) {
        self.output
            .text(format_args!("{}== {text}\n", if self.acts.is_empty() { "" } else { "\n" }));
    }

    /// Records an act and prints its `text`. With a `page`, writes that as `NAME.html`.
    pub fn record(
        &mut self,
        name: &str,
        as_expected: bool,
        text: impl Display,
        result: Json,
        page: Option<String>,
    ) -> Result<()> {
        self.output.text(text);
        let report = page.as_ref().map(|_| self.folder.join(format!("{name}.html")));
        if let (Some(path), Some(page)) = (&report, page) {
            write_atomically(path, page)?;
            self.output.text(format_args!("Report: {}", path.display()));
        }
        if !as_expected {
            self.output.warn([format!("`{name}` did not come out as it should")]);
        }
        self.acts.push(Act { name: name.into(), as_expected, report, result });
        Ok(())
    }

    /// An act that compares a scenario in the folder with a port.
    pub fn compare(
        &mut self,
        name: &str,
        scenario: &str,
        port: &mut dyn Port,
        is_expected: impl FnOnce(&Comparison) -> bool,
    ) -> Result<()> {
        let scenario = self.load(scenario)?;
        let original = GameSide::start(&scenario)?;
        let port = PortSide::start(port, name, &scenario, original.schema())?;
        self.compare_sides(name, &scenario, [original, Box::new(port)], is_expected)
    }

    /// An act that compares a scenario in the folder with another build of its game.
    pub fn compare_builds(
        &mut self,
        name: &str,
        scenario: &str,
        build: &str,
        is_expected: impl FnOnce(&Comparison) -> bool,
    ) -> Result<()> {
        let scenario = self.load(scenario)?;
        let original = GameSide::start(&scenario)?;
        let other = GameSide::start(&scenario.with_other_game(&self.folder.join(build)))?;
        self.compare_sides(name, &scenario, [original, other], is_expected)
    }

    fn load(&self, scenario: &str) -> Result<Scenario> {
        Scenario::load(&self.folder.join(scenario), &Settings::default())
    }

    fn compare_sides(
        &mut self,
        name: &str,
        scenario: &Scenario,
        [original, port]: [Box<dyn Side + '_>; 2],
        is_expected: impl FnOnce(&Comparison) -> bool,
    ) -> Result<()> {
        let mut comparison =
            Lockstep::new(scenario, original, port, Options::illustrated())?.run(|_| {})?;
        let result = json!(comparison);
        // The demos' ports run inside this process, where their lines are never looked for.
        comparison.replace_port_writer_reason(None);
        let page = report_page(&[Section::Compared(&comparison)]);
        self.record(name, is_expected(&comparison), &comparison, result, Some(page))
    }
}
