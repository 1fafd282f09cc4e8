//! The static checks for mistakes other than clobbers. Each file finds one family.

mod addresses;
mod bases;
mod deleted;
mod load_delay;
mod overruns;
mod overwritten;
mod sizes;
mod stack;
mod stores;
mod unset;

use sameframe_codemap::Origin;

use crate::bounds::Bounds;
use crate::finding::{Confidence, Finding};
use crate::flow::search::Search;

/// Every finding, weak ones included, in no order.
pub(crate) fn find(search: &Search, bounds: &Bounds) -> Vec<Finding> {
    let (code, loops) = (search.code, search.loops());
    let mut findings = overruns::find(search, &loops, bounds);
    findings.extend(load_delay::find(code));
    findings.extend(stack::find(search));
    // A compiler chooses registers, bases and sizes itself, and gets them right.
    if !search.is_compiled {
        findings.extend(deleted::find(search, &loops));
        findings.extend(overwritten::find(search, &loops));
        findings.extend(addresses::find(search));
        findings.extend(bases::find(search));
        findings.extend(sizes::find(code));
        findings.extend(stores::find(search));
        findings.extend(unset::find(search));
    }
    for finding in &mut findings {
        let step = code.step_holding(finding.at()).map(|index| code.step(index));
        if step.is_some_and(|step| step.origin == Origin::Gap) {
            finding.confidence = finding.confidence.min(Confidence::Possible);
            finding.evidence.push((0, "nothing was seen to lead to this code"));
        }
    }
    findings
}
