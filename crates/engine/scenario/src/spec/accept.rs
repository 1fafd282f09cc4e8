//! `[[accept]]`: differences that a port's author has decided to live with.

use sameframe_oracle::Result;
use sameframe_types::{Accepted, Pattern, suggestion};

use super::{Fields, FunctionSpec};
use crate::document::{Content, Located, Node};

/// Gives those of fields, and hands each function its own.
pub(super) fn read_all(
    nodes: &[Node],
    fields: &Fields,
    functions: &mut [FunctionSpec],
) -> Result<Vec<Located<Accepted>>> {
    let mut of_fields = Vec::new();
    for node in nodes {
        node.expect_keys(&["field", "function", "reason", "within", "ticks", "from", "to"])?;
        match node.get("function") {
            Some(name) => function_named(name, functions)?.accepted.push(of_result(node)?),
            None => {
                let Located { value: pattern, place } = fields.pattern(node.require("field")?)?;
                of_fields.push(Located { value: read(node, pattern)?, place });
            }
        }
    }
    Ok(of_fields)
}

fn function_named<'a>(
    name: &Node,
    functions: &'a mut [FunctionSpec],
) -> Result<&'a mut FunctionSpec> {
    let wanted = name.text()?;
    match functions.iter().position(|function| function.name == wanted) {
        Some(index) => Ok(&mut functions[index]),
        None => {
            let hint = suggestion(wanted, functions.iter().map(|function| function.name.as_str()));
            Err(name.error(format_args!("unknown function `{wanted}`; {hint}")))
        }
    }
}

fn of_result(node: &Node) -> Result<Accepted> {
    if let Some(key) = ["ticks", "from", "to"].iter().find_map(|key| node.get(key)) {
        return Err(key.error("a call has no ticks; bound its difference with `within`"));
    }
    read(node, Pattern::new(node.optional("field", Node::text)?.unwrap_or("result")))
}

fn read(node: &Node, pattern: Pattern) -> Result<Accepted> {
    let reason = node.require("reason")?.reason("an accepted difference")?;
    let within = node.optional("within", |within| match within.content {
        Content::Float(distance) if distance >= 0.0 && distance.is_finite() => Ok(distance),
        _ => Ok(within.integer(0..=i64::MAX)? as f64),
    })?;
    let ticks = node.optional("ticks", Node::count)?;
    let to = node.optional("to", Node::count)?;
    if within.is_none() && ticks.is_none() && to.is_none() {
        return Err(node.error("an accepted difference needs a bound: `within`, `ticks` or `to`"));
    }
    let during = node.optional("from", Node::count)?.unwrap_or(1)..=to.unwrap_or(u64::MAX);
    Ok(Accepted { pattern, reason, within, ticks, during })
}
