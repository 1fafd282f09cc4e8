//! `[sequences]`: calls of declared functions that follow each other and share their state.

use sameframe_oracle::Result;
use sameframe_types::suggestion;

use super::{CaseSpec, FunctionSpec};
use crate::document::Node;

const DEFAULT_LENGTH: usize = 12;
const MAX_LENGTH: usize = 1000;

#[derive(Clone, Debug)]
pub struct SequenceSpec {
    pub name: String,
    /// The functions that generated cases call. One that is listed twice is called twice as often.
    pub functions: Vec<String>,
    /// The most calls in a generated case.
    pub length: usize,
    /// Each is a list of calls: a function's name, and its inputs.
    pub cases: Vec<Vec<(String, CaseSpec)>>,
}

impl SequenceSpec {
    pub(super) fn read(node: &Node, declared: &[FunctionSpec]) -> Result<Self> {
        node.expect_keys(&["functions", "length", "cases"])?;
        if declared.iter().any(|function| function.name == node.key) {
            return Err(node.error(format_args!("a function is called `{}` too", node.key)));
        }
        let call = |call: &Node| {
            let function =
                named(call.expect_keys(&["fn", "args", "stubs"])?.require("fn")?, declared)?;
            Ok((function.name.clone(), function.read_case(call)?))
        };
        let case =
            |case: &Node| match case.is_table() {
                true => Err(case
                    .error("a case of a sequence is a list of calls: cases = [[{ fn = … }, …]]")),
                false => case.items().iter().map(call).collect::<Result<Vec<_>>>(),
            };
        let cases = node.each("cases", case)?;
        let mut functions =
            node.each("functions", |name| Ok(named(name, declared)?.name.clone()))?;
        if functions.is_empty() {
            functions.extend(cases.iter().flatten().map(|(name, _)| name.clone()));
        }
        if functions.is_empty() {
            return Err(node.error("a sequence needs `functions` or `cases`"));
        }
        let length = node.optional("length", |length| length.integer(1..=MAX_LENGTH))?;
        let length = length.unwrap_or(DEFAULT_LENGTH);
        Ok(Self { name: node.key.clone(), functions, length, cases })
    }

    /// The functions that any of its cases may call, each once.
    pub fn called(&self) -> Vec<&str> {
        let listed = self.cases.iter().flatten().map(|(name, _)| name);
        let mut names: Vec<_> = self.functions.iter().chain(listed).map(String::as_str).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn named<'a>(name: &Node, declared: &'a [FunctionSpec]) -> Result<&'a FunctionSpec> {
    let wanted = name.text()?;
    declared.iter().find(|function| function.name == wanted).ok_or_else(|| {
        let hint = suggestion(wanted, declared.iter().map(|function| function.name.as_str()));
        name.error(format_args!("there is no [functions.{wanted}]; {hint}"))
    })
}
