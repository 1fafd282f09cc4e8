//! One run that a scenario file describes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sameframe_formats::{PadScript, declare_input, text};
use sameframe_oracle::{Error, Result};

use crate::document::{Node, Place};
use crate::schema::{Layout, Shape};
use crate::spec::{FieldSpec, Fields, InputSpec, KEYS, Spec, TickSpec};
use crate::sweep::{Parameters, Sweep, versions};
use crate::{InputSource, Settings};

const MAX_BYTES: u64 = 4 << 20;
const MAX_ENTRIES: usize = 4096;

/// One version of a scenario file, with one value for each parameter. Clones share their parts.
#[derive(Clone, Debug)]
pub struct Scenario {
    spec: Arc<Spec>,
    settings: Arc<Settings>,
    version: Option<String>,
    parameters: Parameters,
    source: Source,
    /// Another build of the game, which runs in place of the scenario's whatever its hash.
    other_game: Option<PathBuf>,
    /// If there are any, they stand in place of all other symbol files.
    pub(crate) other_symbols: Vec<PathBuf>,
    /// A script that is played to its end in place of the scenario's input, and its name.
    script: Option<Arc<(String, PadScript)>>,
}

/// What a scenario was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    ScenarioFile,
    Game,
    Trace { has_events: bool },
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
        let Settings { input, game, symbols, state, bios, .. } = settings;
        let given = [input, game, state, bios].into_iter().flatten().chain(symbols);
        all_declared(given.map(PathBuf::as_path).chain([target]))?;
        match scenario_text(target)? {
            Some(text) => {
                declare_named_files(target, &text)?;
                Self::parse_all(target, &text, settings)
            }
            None => {
                Ok(vec![Self::plain(Spec::read(&Node::of_game(target))?, settings, Source::Game)])
            }
        }
    }

    /// As [`Scenario::load_all`], for text in memory. Paths in it are relative to `file`.
    pub fn parse_all(file: &Path, text: &str, settings: &Settings) -> Result<Vec<Self>> {
        let root = Node::parse(file, text)?;
        check_size(root.expect_keys(KEYS)?)?;
        let settings = Arc::new(settings.clone());
        let mut scenarios = Vec::new();
        for (version, root) in versions(&root, &settings)? {
            let sweep = Sweep::read(&root, &settings, scenarios.len())?;
            let spec = Arc::new(Spec::read(&root)?);
            if settings.game.is_none() {
                root.require("game")?;
            }
            scenarios.extend(sweep.runs().map(|parameters| Self {
                spec: spec.clone(),
                settings: settings.clone(),
                version: version.clone(),
                parameters,
                source: Source::ScenarioFile,
                other_game: None,
                other_symbols: Vec::new(),
                script: None,
            }));
        }
        Ok(scenarios)
    }

    /// The scenario of a trace that stands alone: its columns, and all of its events if it has any.
    pub fn of_trace(
        trace: &Path,
        columns: &[&str],
        has_events: bool,
        layout: &Layout,
        settings: &Settings,
    ) -> Result<Self> {
        let fields = columns.iter().map(|&name| {
            FieldSpec::of_column(name, Shape::holds(layout.fields.get(name)), Place::whole(trace))
        });
        let spec =
            Spec { fields: Fields::new(fields.collect()), ..Spec::read(&Node::of_game(trace))? };
        Ok(Self::plain(spec, settings, Source::Trace { has_events }))
    }

    fn plain(spec: Spec, settings: &Settings, source: Source) -> Self {
        Self {
            spec: Arc::new(spec),
            settings: Arc::new(settings.clone()),
            version: None,
            parameters: Parameters::default(),
            source,
            other_game: None,
            other_symbols: Vec::new(),
            script: None,
        }
    }

    /// The same scenario on another build of the game, whatever its hash.
    pub fn with_other_game(&self, game: &Path) -> Self {
        Self { other_game: Some(game.into()), ..self.clone() }
    }

    /// The same, with that build's own symbol files in place of the scenario's, if any are given.
    pub fn with_other_build(&self, game: &Path, symbols: &[PathBuf]) -> Self {
        Self { other_symbols: symbols.into(), ..self.with_other_game(game) }
    }

    /// The same scenario on another input, which also decides its length unless the settings do.
    pub fn with_script(&self, name: &str, script: PadScript) -> Self {
        Self { script: Some(Arc::new((name.into(), script))), ..self.clone() }
    }

    /// One run for each script, if the input is a folder of them; and otherwise just this one.
    pub fn for_each_script(self) -> Result<Vec<Self>> {
        let Some(folder) = self.input_path().filter(|path| path.is_dir()) else {
            return Ok(vec![self]);
        };
        let run = |path: PathBuf| {
            Ok(self.with_script(&path.display().to_string(), PadScript::open(&path)?))
        };
        PadScript::files_in(folder)?.into_iter().map(run).collect()
    }

    fn input_path(&self) -> Option<&Path> {
        match (&self.script, &self.settings.input, &self.spec.input) {
            (None, Some(path), _) | (None, None, Some(InputSpec::File(path))) => Some(path),
            _ => None,
        }
    }

    /// Its file, with its version and swept parameters: `ride.toml (pal, gap=20)`.
    pub fn name(&self) -> String {
        let script =
            self.script.as_ref().map(|script| script.0.clone()).filter(|name| !name.is_empty());
        let details: Vec<_> =
            self.version.clone().into_iter().chain(self.parameters.swept()).chain(script).collect();
        let file = self.spec.file.display();
        if details.is_empty() {
            file.to_string()
        } else {
            format!("{file} ({})", details.join(", "))
        }
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same, with its start played even if that is cached.
    pub fn uncached(&self) -> Self {
        let settings = Settings { no_cache: true, ..Settings::clone(&self.settings) };
        Self { settings: Arc::new(settings), ..self.clone() }
    }

    /// Whether it was made from a game file, and not read from a scenario file.
    pub fn is_bare_game(&self) -> bool {
        self.source == Source::Game
    }

    /// The game that was named in place of the scenario's own, if one was.
    pub(crate) fn given_game(&self) -> Option<&Path> {
        self.other_game.as_deref().or(self.settings.game.as_deref())
    }

    pub(crate) fn is_on_other_game(&self) -> bool {
        self.other_game.is_some()
    }

    pub fn game_path(&self) -> &Path {
        self.given_game().or(self.spec.game.path.as_deref()).unwrap_or(&self.spec.file)
    }

    /// The saved state to start from.
    pub fn state_path(&self) -> Option<&Path> {
        self.settings.state.as_deref().or(self.spec.state.as_deref())
    }

    pub fn parameters(&self) -> Vec<(String, i64)> {
        self.parameters.values().map(|(name, value)| (name.into(), value)).collect()
    }

    pub fn fields(&self) -> &Fields {
        &self.spec.fields
    }

    /// The place among [`Scenario::fields`] of the one with this name.
    pub fn field_named(&self, name: &str) -> Result<usize> {
        self.fields().position(name).ok_or_else(|| {
            let hint = self.fields().suggestion(name);
            Error::bad_input(format!("{} has no field `{name}`; {hint}", self.name()))
        })
    }

    pub fn has_events(&self) -> bool {
        self.spec.event_names().next().is_some()
            || self.source == Source::Trace { has_events: true }
    }

    pub fn sends_pokes(&self) -> bool {
        self.spec.pokes.iter().any(|poke| poke.sent_as.is_some())
    }

    /// How long to run, if the scenario or the settings say.
    pub fn ticks(&self) -> Option<u64> {
        self.settings.ticks.or(self.spec.ticks.filter(|_| self.script.is_none()))
    }

    /// How long it says to run; failing that, the length of `input`, if its rows are ticks.
    pub fn planned_ticks(&self, input: &InputSource) -> Option<u64> {
        let rows_are_ticks = !input.is_movie() || matches!(self.spec.tick, TickSpec::VSyncs(1));
        self.ticks().or(Some(input.script().ticks()).filter(|&rows| rows > 0 && rows_are_ticks))
    }

    /// Reads the pad script or movie. With none, nothing is ever pressed.
    pub fn input(&self) -> Result<InputSource> {
        let script = match (&self.script, self.input_path(), &self.spec.input) {
            (Some(script), ..) => script.1.clone(),
            (_, Some(folder), _) if folder.is_dir() => {
                let cause = "this is a folder, which only `compare`, `coverage`, `explore` and `lint` take as input; name one of its scripts";
                return Err(Error::bad_input(cause).context(folder.display()));
            }
            (_, Some(path), _) => PadScript::open(path)?,
            (.., Some(InputSpec::Random(random))) => random.script(self)?,
            _ => PadScript::default(),
        };
        Ok(InputSource::new(script, self.spec.latency))
    }
}

/// Protects any file whose name is in quotes in a scenario, even if that fails before it is opened.
fn declare_named_files(scenario: &Path, text: &str) -> Result<()> {
    let folder = scenario.parent().unwrap_or(Path::new(""));
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let quoted = lines.flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
    all_declared(quoted.map(|name| folder.join(name.replace('\\', "/"))))
}

/// A file that clashes with an output does not keep the others from being protected.
fn all_declared(paths: impl Iterator<Item = impl AsRef<Path>>) -> Result<()> {
    let results: Vec<_> = paths.map(|path| declare_input(path.as_ref())).collect();
    Ok(results.into_iter().collect::<Result<(), _>>()?)
}

fn check_size(root: &Node) -> Result<()> {
    let is_too_long = |entry: &&Node| entry.entries().unwrap_or(entry.items()).len() > MAX_ENTRIES;
    match root.entries()?.iter().find(is_too_long) {
        Some(entry) => {
            Err(entry.error(format_args!("`{}` may have at most {MAX_ENTRIES} entries", entry.key)))
        }
        None => Ok(()),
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
