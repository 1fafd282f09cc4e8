//! Findings that a scenario has looked at and decided to live with.

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_oracle::{Result, Tooling};
use sameframe_scenario::spec::AcceptedFinding;
use sameframe_scenario::{Located, Place, Session};
use sameframe_types::suggestion;

use crate::finding::{Finding, Kind};

/// One `[[lint.accept]]`.
pub(crate) struct Acceptance {
    place: Place,
    at: Address,
    kind: Option<Kind>,
    register: Option<RegisterId>,
    reason: String,
}

pub(crate) fn read_all(session: &Session) -> Result<Vec<Acceptance>> {
    session.scenario().spec().accepted_findings.iter().map(|spec| bind(spec, session)).collect()
}

fn bind(spec: &AcceptedFinding, session: &Session) -> Result<Acceptance> {
    let at = session.scope().address(&spec.at)?;
    let at = at.address(session.context()).or(at.fixed().map(|at| at as Address));
    let at = at.ok_or_else(|| spec.at.place.error("`at` has no value now"))?;
    Ok(Acceptance {
        place: spec.place.clone(),
        at: session.oracle().machine().canonical(at),
        kind: spec.kind.as_ref().map(kind).transpose()?,
        register: spec.register.as_ref().map(|name| session.scope().register(name)).transpose()?,
        reason: spec.reason.clone(),
    })
}

fn kind(name: &Located<String>) -> Result<Kind> {
    let wanted = name.value.trim();
    Kind::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(wanted)).ok_or_else(|| {
        let hint = suggestion(wanted, Kind::ALL.map(Kind::name));
        name.place.error(format_args!("unknown kind `{wanted}`; {hint}"))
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
