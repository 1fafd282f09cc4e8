//! Findings that a scenario has looked at and decided to live with.

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::Session;
use sameframe_scenario::document::Node;

use crate::finding::{Finding, Kind};

/// One `[[lint.accept]]`.
pub(crate) struct Acceptance {
    place: String,
    at: Address,
    kind: Option<Kind>,
    register: Option<RegisterId>,
    reason: String,
}

pub(crate) fn read_all(session: &Session) -> Result<Vec<Acceptance>> {
    let Some(lint) = session.scenario().document().get("lint") else { return Ok(Vec::new()) };
    lint.expect_keys(&["accept"])?.list("accept").iter().map(|node| read(node, session)).collect()
}

fn read(node: &Node, session: &Session) -> Result<Acceptance> {
    node.expect_keys(&["at", "kind", "register", "reason"])?;
    let (at, reason) = (node.require("at")?, node.require("reason")?);
    if reason.text()?.trim().is_empty() {
        return Err(reason.error("an accepted finding needs a reason"));
    }
    let address = match at.integer(0..=Address::MAX) {
        Ok(address) => address,
        Err(_) => session.address(at.text()?).map_err(|error| at.error(error))?,
    };
    let register = node.optional("register", |register| {
        let name = register.text()?;
        session
            .original()
            .isa()
            .register_named(name)
            .ok_or_else(|| register.error(format!("the CPU has no register `{name}`")))
    })?;
    Ok(Acceptance {
        place: node.place(),
        at: session.oracle().machine().canonical(address),
        kind: node
            .optional("kind", |kind| kind.choice(&Kind::ALL.map(|kind| (kind.name(), kind))))?,
        register,
        reason: reason.text()?.into(),
    })
}

/// Marks the findings that are accepted, and warns of each acceptance that fits none.
pub(crate) fn apply(acceptances: &[Acceptance], findings: &mut [Finding]) -> Vec<String> {
    let mut warnings = Vec::new();
    for acceptance in acceptances {
        let fits = |finding: &&mut Finding| {
            [finding.at(), finding.cause()].contains(&acceptance.at)
                && acceptance.kind.is_none_or(|kind| kind == finding.kind)
                && acceptance.register.is_none_or(|register| Some(register) == finding.register())
        };
        let accept = |finding: &mut Finding| finding.accepted = Some(acceptance.reason.clone());
        if findings.iter_mut().filter(fits).map(accept).count() == 0 {
            warnings.push(format!(
                "{}: no finding at {:#x} is left to accept",
                acceptance.place, acceptance.at
            ));
        }
    }
    warnings
}
