//! The many runs of one scenario file: one for each version and each choice of parameters.

use std::sync::Arc;

use sameframe_oracle::{Error, Result};
use sameframe_types::suggestion;

use crate::Settings;
use crate::document::Node;
use crate::spec::KEYS;

const MAX_RUNS: usize = 10_000;
const MAX_VERSIONS: usize = 64;

/// Each parameter's name and values.
#[derive(Debug, Default)]
pub(crate) struct Sweep {
    choices: Vec<(String, Vec<i64>)>,
    runs: usize,
}

/// One run's values. They are worked out from its number, so that a run costs no more for being
/// one of many.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parameters {
    sweep: Arc<Sweep>,
    run: usize,
}

impl Sweep {
    /// `earlier_runs` are those of other versions, which count towards the limit.
    pub fn read(root: &Node, settings: &Settings, earlier_runs: usize) -> Result<Self> {
        let choices = parameter_choices(root, settings)?;
        let runs =
            choices.iter().fold(1usize, |runs, (_, values)| runs.saturating_mul(values.len()));
        if runs.saturating_add(earlier_runs) > MAX_RUNS {
            return Err(root.error(format_args!("a sweep may have at most {MAX_RUNS} runs")));
        }
        Ok(Self { choices, runs })
    }

    pub fn runs(self) -> impl Iterator<Item = Parameters> {
        let sweep = Arc::new(self);
        (0..sweep.runs).map(move |run| Parameters { sweep: sweep.clone(), run })
    }
}

impl Parameters {
    /// The last parameter changes fastest.
    pub fn values(&self) -> impl Iterator<Item = (&str, i64)> {
        let mut runs_per_value = self.sweep.runs;
        self.sweep.choices.iter().map(move |(name, values)| {
            runs_per_value /= values.len();
            (name.as_str(), values[self.run / runs_per_value % values.len()])
        })
    }

    /// `name=value` for those that tell this run from the others.
    pub fn swept(&self) -> impl Iterator<Item = String> {
        let both = self.values().zip(&self.sweep.choices);
        both.filter(|(_, (_, values))| values.len() > 1)
            .map(|((name, value), _)| format!("{name}={value}"))
    }
}

/// The file as each version that is to run sees it.
pub(crate) fn versions(root: &Node, settings: &Settings) -> Result<Vec<(Option<String>, Node)>> {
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
    if all.len() > MAX_VERSIONS {
        return Err(all[MAX_VERSIONS]
            .error(format_args!("a scenario may have at most {MAX_VERSIONS} versions")));
    }
    let chosen = all
        .iter()
        .filter(|version| settings.version.as_ref().is_none_or(|wanted| version.key == *wanted));
    let keys: Vec<_> = KEYS.iter().copied().filter(|&key| key != "versions").collect();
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
