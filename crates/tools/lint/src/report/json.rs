//! The JSON report. `docs/lint.md` lists its keys.

use sameframe_machine::Address;
use serde_json::{Value, json};

use super::Report;
use crate::finding::{Clobber, Decision, Detail, Finding, Occurrence, PointerSource};

fn hex(at: Address) -> String {
    format!("{at:#x}")
}

fn all_hex(addresses: &[Address]) -> Vec<String> {
    addresses.iter().copied().map(hex).collect()
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

fn occurrence(Occurrence { first_tick, count }: Occurrence) -> Value {
    json!({ "first_tick": first_tick, "count": count })
}

impl Report {
    /// The whole report as one object, with a finding for each call site.
    pub fn json(&self) -> Value {
        let coverage = &self.coverage;
        let [flow, pointer, gap] = coverage.by_origin;
        json!({
            "target": self.target,
            "findings": self.open().map(|finding| self.finding_json(finding)).collect::<Value>(),
            "accepted": self.accepted().map(|(finding, reason)| merged(self.finding_json(finding), json!({ "reason": reason }))).collect::<Value>(),
            "left_out": self.left_out,
            "coverage": {
                "program_bytes": coverage.program_bytes,
                "code_bytes": coverage.code_bytes,
                "instructions": coverage.instructions,
                "by_flow": flow,
                "by_pointer": pointer,
                "by_gap": gap,
                "routines": coverage.routines,
                "resolved_jumps": coverage.resolved_transfers,
                "unresolved_jumps": coverage.unresolved_transfers,
            },
            "run": self.run.map(|run| json!({
                "ticks": run.ticks,
                "instructions": run.instructions,
                "state_hash": format!("{:016x}", run.state_hash),
            })),
            "warnings": self.warnings,
        })
    }

    fn pointer_json(&self, pointer: Option<PointerSource>) -> Option<Value> {
        pointer.map(|it| json!({ "register": self.register(it.register), "pc": hex(it.pc), "loaded_from": it.loaded_from.map(hex) }))
    }

    fn finding_json(&self, finding: &Finding) -> Value {
        let detail = match &finding.detail {
            Detail::Clobber(it) => self.clobber_json(it),
            Detail::Breach(it) => {
                json!({ "register": self.register(it.register), "routine": hex(it.routine), "call": hex(it.call), "write": hex(it.write) })
            }
            Detail::StrayRead(it) => json!({
                "read": hex(it.read),
                "address": hex(it.address),
                "width": it.width,
                "value": it.value,
                "stack": it.is_stack,
                "pointer": self.pointer_json(it.pointer),
                "used": hex(it.used),
                "decides": if it.decision == Decision::Branch { "branch" } else { "address" },
                "seen": occurrence(it.occurrence),
            }),
            Detail::BadAccess(it) => json!({
                "pc": hex(it.pc),
                "address": hex(it.address),
                "pointer": self.pointer_json(it.pointer),
                "seen": occurrence(it.occurrence),
            }),
        };
        let evidence =
            finding.evidence.iter().map(|(points, fact)| json!({ "points": points, "fact": fact }));
        let judgement = json!({
            "at": hex(finding.at()),
            "symbol": self.name(finding.at()),
            "message": self.message(finding),
            "confidence": finding.confidence.name(),
            "score": finding.score,
            "evidence": evidence.collect::<Value>(),
        });
        merged(merged(json!({ "kind": finding.kind.name() }), detail), judgement)
    }

    fn clobber_json(&self, clobber: &Clobber) -> Value {
        let conditions = clobber.conditions.iter().map(|it| json!({ "test": it.test.map(hex), "branch": hex(it.branch), "taken": it.is_taken }));
        json!({
            "register": self.register(clobber.register),
            "call": hex(clobber.call),
            "write": hex(clobber.write),
            "read": hex(clobber.read),
            "set": hex(clobber.set),
            "bytes": (0..4).filter(|byte| clobber.bytes >> byte & 1 != 0).collect::<Value>(),
            "callee": hex(clobber.callee),
            "chain": all_hex(&clobber.chain),
            "conditions": conditions.collect::<Value>(),
            "other_writes": all_hex(&clobber.other_writes),
            "read_chain": all_hex(&clobber.read_chain),
            "seen": clobber.sighting.map(|seen| {
                merged(occurrence(seen.occurrence), json!({ "calls": seen.calls, "before": seen.before, "after": seen.after }))
            }),
        })
    }
}
