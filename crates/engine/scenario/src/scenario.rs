//! What a scenario file says.

use std::path::{Path, PathBuf};

use sameframe_formats::{PadScript, Radix, text};
use sameframe_oracle::{Error, Result, suggestion};

use crate::accept::field_index;
use crate::document::{Content, Node};
use crate::plan::Plan;
use crate::{Accepted, FieldFormat};

const MAX_BYTES: u64 = 4 << 20;
const MAX_ENTRIES: usize = 4096;
const MAX_RUNS: usize = 10_000;

const KEYS: [&str; 28] = [
    "game",
    "sha1",
    "symbols",
    "input",
    "tick",
    "ticks",
    "align",
    "fields",
    "objects",
    "events",
    "stubs",
    "start",
    "stop",
    "poke",
    "patch",
    "accept",
    "latency",
    "tick_within",
    "trace_radix",
    "parameters",
    "console",
    "state",
    "overlays",
    "skip",
    "versions",
    "functions",
    "structs",
    "lint",
];

/// Choices that override a scenario's own.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// How many ticks to run.
    pub ticks: Option<u64>,
    /// A pad script or movie.
    pub input: Option<PathBuf>,
    /// The game file, wherever the scenario says that it is.
    pub game: Option<PathBuf>,
    /// More symbol files.
    pub symbols: Vec<PathBuf>,
    /// A saved state to start from.
    pub state: Option<PathBuf>,
    /// A PlayStation BIOS to run in place of the replacement.
    pub bios: Option<PathBuf>,
    /// The one of `[versions]` to run; otherwise all.
    pub version: Option<String>,
    /// Values for `[parameters]`. Several make a sweep.
    pub parameters: Vec<(String, Vec<i64>)>,
    /// Uses the plain interpreter: no recompiling, idle skipping or cached start.
    pub plain: bool,
    /// Plays the start again, even if its state is cached.
    pub no_cache: bool,
}

/// One run of one game: its fields, ticks, input and all else that a scenario file says.
#[derive(Clone, Debug)]
pub struct Scenario {
    root: Node,
    settings: Settings,
    version: Option<String>,
    parameters: Vec<(String, i64)>,
    /// The parameters that tell this run from the others of its sweep.
    swept: Vec<usize>,
    is_bare_game: bool,
    has_events: bool,
    fields: Vec<FieldFormat>,
    align: Vec<usize>,
    accepted: Vec<Accepted>,
    ticks: Option<u64>,
    latency: i64,
    radix: Radix,
}

impl Scenario {
    /// Reads a scenario file, or makes the plain scenario of a game file. It must describe one run.
    pub fn load(target: &Path, settings: &Settings) -> Result<Self> {
        let mut all = Self::load_all(target, settings)?;
        match all.len() {
            1 => Ok(all.remove(0)),
            count => Err(Error::bad_input(format!(
                "{} describes {count} runs; choose one with --game-version or --set",
                target.display()
            ))),
        }
    }

    /// Reads a target as one scenario for each of its versions and parameter values.
    pub fn load_all(target: &Path, settings: &Settings) -> Result<Vec<Self>> {
        match scenario_text(target)? {
            Some(text) => Self::parse_all(target, &text, settings),
            None => Ok(vec![Self {
                is_bare_game: true,
                ..Self::build(Node::of_game(target), settings, None, Vec::new())?
            }]),
        }
    }

    /// As [`Scenario::load_all`], for text in memory. Paths in it are relative to `file`.
    pub fn parse_all(file: &Path, text: &str, settings: &Settings) -> Result<Vec<Self>> {
        let root = Node::parse(file, text)?;
        root.expect_keys(&KEYS)?;
        for entry in root.entries()? {
            if entry.entries().unwrap_or(entry.items()).len() > MAX_ENTRIES {
                return Err(entry.error(format_args!(
                    "`{}` may have at most {MAX_ENTRIES} entries",
                    entry.key
                )));
            }
        }
        let mut scenarios = Vec::new();
        for (version, root) in versions(&root, settings)? {
            let choices = parameter_choices(&root, settings)?;
            let runs =
                choices.iter().try_fold(1usize, |runs, (_, values)| runs.checked_mul(values.len()));
            let runs = runs.filter(|runs| {
                runs.saturating_add(scenarios.len()) <= MAX_RUNS
                    && runs.saturating_mul(text.len()) < 64 << 20
            });
            let runs = runs.ok_or_else(|| {
                root.error(format_args!(
                    "a sweep may have at most {MAX_RUNS} runs, and 64 MiB of scenario in all"
                ))
            })?;
            for mut run in 0..runs {
                let mut values: Vec<_> = (choices.iter().rev())
                    .map(|(name, values)| {
                        let value = values[run % values.len()];
                        run /= values.len();
                        (name.clone(), value)
                    })
                    .collect();
                values.reverse();
                let swept =
                    (0..choices.len()).filter(|&index| choices[index].1.len() > 1).collect();
                scenarios.push(Self {
                    swept,
                    ..Self::build(root.clone(), settings, version.clone(), values)?
                });
            }
        }
        Ok(scenarios)
    }

    /// The scenario of a trace that stands alone: its columns, and all of its events if it has any.
    pub fn of_trace(
        trace: &Path,
        (fields, has_events): (Vec<FieldFormat>, bool),
        settings: &Settings,
    ) -> Result<Self> {
        Ok(Self {
            fields,
            has_events,
            ..Self::build(Node::of_game(trace), settings, None, Vec::new())?
        })
    }

    fn build(
        root: Node,
        settings: &Settings,
        version: Option<String>,
        parameters: Vec<(String, i64)>,
    ) -> Result<Self> {
        let fields =
            root.table("fields")?.iter().map(FieldFormat::read).collect::<Result<Vec<_>>>()?;
        let radix = |node: &Node| match node.content {
            Content::Integer(10) => Ok(Radix::Decimal),
            Content::Integer(16) => Ok(Radix::Hexadecimal),
            _ => Err(node.error("`trace_radix` must be 10 or 16")),
        };
        let scenario = Self {
            align: root
                .list("align")
                .iter()
                .map(|name| field_index(name, &fields))
                .collect::<Result<_>>()?,
            accepted: root
                .list("accept")
                .iter()
                .map(|node| Accepted::read(node, &fields))
                .collect::<Result<_>>()?,
            ticks: settings.ticks.or(root.optional("ticks", Node::count)?),
            latency: root.optional("latency", |node| node.integer(-60..=60))?.unwrap_or(0),
            radix: root.optional("trace_radix", radix)?.unwrap_or_default(),
            settings: settings.clone(),
            swept: Vec::new(),
            is_bare_game: false,
            has_events: !root.table("events")?.is_empty(),
            version,
            parameters,
            fields,
            root,
        };
        scenario.game_path()?;
        scenario.root.optional("console", |console| console.expect_keys(&crate::console::KEYS))?;
        Plan::bind(&scenario, None)?;
        Ok(scenario)
    }

    /// The same scenario on another build of the game, whatever its hash.
    pub fn with_other_game(&self, game: &Path) -> Self {
        let mut other = self.clone();
        other.settings.game = Some(game.into());
        if let Content::Table(entries) = &mut other.root.content {
            entries.retain(|entry| !entry.key.eq_ignore_ascii_case("sha1"));
        }
        other
    }

    /// Its file, with its version and swept parameters: `ride.toml (pal, gap=20)`.
    pub fn name(&self) -> String {
        let swept = self
            .swept
            .iter()
            .map(|&index| format!("{}={}", self.parameters[index].0, self.parameters[index].1));
        let details: Vec<_> = self.version.clone().into_iter().chain(swept).collect();
        let file = self.root.file().display();
        if details.is_empty() {
            file.to_string()
        } else {
            format!("{file} ({})", details.join(", "))
        }
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn document(&self) -> &Node {
        &self.root
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether it was made from a game file, and not read from a scenario file.
    pub fn is_bare_game(&self) -> bool {
        self.is_bare_game
    }

    pub fn game_path(&self) -> Result<PathBuf> {
        self.settings.game.clone().map_or_else(|| self.root.require("game")?.path(), Ok)
    }

    /// Every file that it may read, so that no output is written over one.
    pub fn files(&self) -> Vec<PathBuf> {
        let Settings { input, game, symbols, state, bios, .. } = &self.settings;
        let mut files: Vec<_> =
            [input, game, state, bios].into_iter().flatten().chain(symbols).cloned().collect();
        files.push(self.root.file().into());
        let mut nodes = vec![&self.root];
        while let Some(node) = nodes.pop() {
            match &node.content {
                Content::List(inner) | Content::Table(inner) => nodes.extend(inner),
                _ => files.extend(node.path().ok().filter(|path| path.is_file())),
            }
        }
        files
    }

    pub fn parameters(&self) -> &[(String, i64)] {
        &self.parameters
    }

    pub fn fields(&self) -> &[FieldFormat] {
        &self.fields
    }

    /// The place among [`Scenario::fields`] of the one with this name.
    pub fn field_named(&self, name: &str) -> Result<usize> {
        self.fields.iter().position(|field| field.name == name).ok_or_else(|| {
            let hint = suggestion(name, self.fields.iter().map(|field| field.name.as_str()));
            Error::bad_input(format!("{} has no field `{name}`; {hint}", self.name()))
        })
    }

    pub fn has_events(&self) -> bool {
        self.has_events
    }

    pub fn event_names(&self) -> Vec<String> {
        self.root
            .table("events")
            .unwrap_or_default()
            .iter()
            .map(|event| event.key.clone())
            .collect()
    }

    /// The fields by which a trace's rows are matched.
    pub fn align(&self) -> &[usize] {
        &self.align
    }

    pub fn accepted(&self) -> &[Accepted] {
        &self.accepted
    }

    /// How long to run, if the scenario or the settings say.
    pub fn ticks(&self) -> Option<u64> {
        self.ticks
    }

    /// How many ticks later than the original the port is given each input.
    pub fn latency(&self) -> i64 {
        self.latency
    }

    pub fn trace_radix(&self) -> Radix {
        self.radix
    }

    /// Reads the pad script or movie. With none, nothing is ever pressed.
    pub fn input(&self) -> Result<PadScript> {
        let path = self.settings.input.clone().or(self.root.optional("input", Node::path)?);
        Ok(path.map(PadScript::open).transpose()?.unwrap_or_default())
    }
}

/// The text of a scenario file; `None` for what is not one, and so should be a game.
fn scenario_text(target: &Path) -> Result<Option<String>> {
    let name = target.to_string_lossy().to_lowercase();
    let is_named_so = name.ends_with(".toml") || name.ends_with(".toml.gz");
    match text::read(target, MAX_BYTES) {
        Ok(text) if is_named_so => Ok(Some(text)),
        Ok(text) => {
            let is_key =
                |key: &str| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key.trim()));
            let has_key =
                text.lines().any(|line| line.split_once('=').is_some_and(|(key, _)| is_key(key)));
            Ok((has_key && !text.contains('\0')).then_some(text))
        }
        Err(error) if is_named_so || error.is_not_found() => Err(error.into()),
        Err(_) => Ok(None),
    }
}

fn versions(root: &Node, settings: &Settings) -> Result<Vec<(Option<String>, Node)>> {
    let all = root.table("versions")?;
    if let Some(wanted) = &settings.version
        && !all.iter().any(|version| version.key == *wanted)
    {
        let hint = suggestion(wanted, all.iter().map(|version| version.key.as_str()));
        return Err(Error::bad_input(format!(
            "{} has no version `{wanted}`; {hint}",
            root.file().display()
        )));
    }
    if all.is_empty() {
        return Ok(vec![(None, root.clone())]);
    }
    if all.len() > 64 {
        return Err(all[64].error("a scenario may have at most 64 versions"));
    }
    let chosen = all
        .iter()
        .filter(|version| settings.version.as_ref().is_none_or(|wanted| version.key == *wanted));
    let keys: Vec<_> = KEYS.into_iter().filter(|&key| key != "versions").collect();
    chosen
        .map(|version| {
            let mut merged = root.clone();
            merged.overlay(version.expect_keys(&keys)?);
            Ok((Some(version.key.clone()), merged))
        })
        .collect()
}

fn parameter_choices(root: &Node, settings: &Settings) -> Result<Vec<(String, Vec<i64>)>> {
    let mut choices = Vec::new();
    for node in root.table("parameters")? {
        let values = node.items().iter().map(|value| value.integer(i64::MIN..=i64::MAX));
        choices.push((node.key.clone(), values.collect::<Result<Vec<_>>>()?));
    }
    for (name, values) in &settings.parameters {
        let Some(index) = choices.iter().position(|(known, _)| known == name) else {
            let hint = suggestion(name, choices.iter().map(|(known, _)| known.as_str()));
            return Err(Error::bad_input(format!(
                "{} has no parameter `{name}`; {hint}",
                root.file().display()
            )));
        };
        choices[index].1.clone_from(values);
    }
    match choices.iter().find(|(_, values)| values.is_empty()) {
        Some((name, _)) => Err(root.error(format_args!("the parameter `{name}` has no values"))),
        None => Ok(choices),
    }
}
