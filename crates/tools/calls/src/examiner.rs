//! Putting one function's calls to a port, and judging its answers.

use sameframe_harness::Signature;
use sameframe_oracle::Result;
use sameframe_port::{Port, PortCall, PortReply};
use sameframe_types::{AcceptedUse, Event, Judge, Type};
use serde_json::{Value as Json, json};

use crate::case_file::case_json;
use crate::{Failure, mismatch, undeclared};

/// Which of the calls that a port makes are compared.
#[derive(Clone, Copy)]
pub(crate) enum Events<'a> {
    None,
    All,
    LoggedBy(&'a Signature),
}

impl<'a> Events<'a> {
    pub fn of(signature: &'a Signature) -> Self {
        signature.event_names().next().map_or(Self::None, |_| Self::LoggedBy(signature))
    }
}

/// The default is for a function that is not declared.
#[derive(Clone, Default)]
pub(crate) struct Examiner {
    result: Option<Type>,
    judge: Judge,
    cases: u64,
    /// What was not compared in the last case.
    pub unchecked: Vec<&'static str>,
}

impl Examiner {
    pub fn of(signature: &Signature) -> Self {
        Self {
            result: signature.result.clone(),
            judge: Judge::new(&signature.accepted),
            ..Self::default()
        }
    }

    pub fn accepted(&self) -> Vec<AcceptedUse> {
        self.judge.uses()
    }

    /// A port that answers with an error fails the case. One that is broken ends the check.
    pub fn ask(
        &mut self,
        port: &mut dyn Port,
        call: &PortCall,
        expected: &PortReply,
        events: Events,
    ) -> Result<Option<Failure>> {
        self.cases += 1;
        self.unchecked.clear();
        let failure = match port.call(call) {
            Ok(reply) => self
                .judge_result(call, expected, &reply)
                .or_else(|| judge_events(expected, reply, events)),
            Err(error) if port.is_broken() => return Err(error),
            Err(error) => Some(Failure {
                path: "result".into(),
                original: expected.result.clone(),
                error: Some(error.to_string()),
                ..Failure::default()
            }),
        };
        let has_events = !matches!(events, Events::None);
        Ok(failure
            .map(|failure| Failure { case: case_json(call, expected, has_events), ..failure }))
    }

    fn judge_result(
        &mut self,
        call: &PortCall,
        expected: &PortReply,
        reply: &PortReply,
    ) -> Option<Failure> {
        if call.address.is_some() {
            self.unchecked.extend(undeclared::unchecked(expected, &reply.result));
            let of_form = |error| {
                Some(Failure { path: "result".into(), error: Some(error), ..Failure::default() })
            };
            return undeclared::judge(call, &expected.result, &reply.result)
                .unwrap_or_else(of_form);
        }
        let found = mismatch::find(
            &mut self.judge,
            self.cases,
            self.result.as_ref(),
            &expected.result,
            &reply.result,
        )?;
        Some(Failure {
            path: format!("result{}", found.path),
            original: found.original,
            port: found.port,
            note: found.note,
            leaf: found.leaf,
            ..Failure::default()
        })
    }
}

fn judge_events(expected: &PortReply, mut reply: PortReply, events: Events) -> Option<Failure> {
    match events {
        Events::None => return None,
        Events::All => {}
        Events::LoggedBy(signature) => {
            reply.events.retain(|event| signature.event_names().any(|known| known == event.name));
        }
    }
    let index = Event::first_difference(&expected.events, &reply.events)?;
    let shown = |events: &[Event]| -> Json { json!(events.get(index).map(Event::to_string)) };
    Some(Failure {
        path: format!("events[{index}]"),
        original: shown(&expected.events),
        port: shown(&reply.events),
        ..Failure::default()
    })
}
