//! Making one call of the original: entering it, answering its stubs, and explaining what came of it.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterPart;
use sameframe_oracle::{Breakpoints, Call, Error, ErrorKind, Observer, Oracle, Result, Tooling};
use sameframe_port::PortReply;
use sameframe_scenario::Session;
use sameframe_scenario::expression::Context;
use sameframe_types::Event;
use sameframe_why::{Explanation, Inquiry};

use crate::placement::{Frame, Location};
use crate::signature::{Case, Effects, Signature, Slot};

/// The events of one call, which are all kept in memory.
pub const MAX_EVENTS: usize = 100_000;

impl Signature {
    /// The traps that its stubs and events need.
    pub fn traps(&self) -> Vec<Address> {
        let calls = self.stubs.iter().map(|stub| &stub.call).chain(&self.events);
        calls.map(|call| call.address()).collect()
    }
}

/// A signature with its traps, which stay planted while this lives.
#[derive(Clone)]
pub struct Invoker {
    pub signature: Arc<Signature>,
    breakpoints: Arc<Breakpoints>,
    /// In place of the signature's.
    pub(crate) budget: Option<u64>,
}

impl Invoker {
    pub fn new(signature: Signature) -> Self {
        let breakpoints = Breakpoints { traps: signature.traps(), ..Breakpoints::default() };
        Self { signature: Arc::new(signature), breakpoints: Arc::new(breakpoints), budget: None }
    }

    /// Makes a call, and undoes all that it did.
    pub fn isolated(
        &self,
        oracle: &mut Oracle,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<Effects> {
        oracle.isolated(|oracle| Ok(self.run(oracle, case, observer)?.0))
    }

    /// Makes a call whose changes to memory stay. After a fault the machine is left there.
    pub fn kept(
        &self,
        oracle: &mut Oracle,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<Effects> {
        let (effects, _) = self.run(oracle, case, observer)?;
        oracle.end_call().map(|()| effects)
    }

    /// Runs a case again with its history kept, and adds to its fault where the pointer came from.
    pub fn explain_fault(&self, session: &mut Session, case: &Case, error: Error) -> Error {
        let before = session.oracle_mut().snapshot();
        let explained = self
            .run(session.oracle_mut(), case, &mut ())
            .err()
            .map(|error| session.explain_fault(error));
        session.oracle_mut().restore(&before).err().or(explained).unwrap_or(error)
    }

    /// Where the output with this index came from. A string or a range counts as one, and `byte` is in it.
    pub fn explain_output(
        &self,
        session: &mut Session,
        case: &Case,
        (mut index, byte): (usize, u32),
    ) -> Result<Explanation> {
        let before = session.oracle_mut().snapshot();
        let oracle = session.oracle_mut();
        let found = self.run(oracle, case, &mut ()).map(|(_, frame)| {
            let outputs =
                self.signature.items.iter().zip(frame.0).filter(|(item, _)| item.is_output);
            for (item, location) in outputs {
                match (item.length, item.leaves.get(index), location) {
                    (Some(_), ..) if index == 0 => {
                        let at = item.blob_address(oracle, location)?;
                        return Some((Location::Memory(at.wrapping_add(byte)), 1));
                    }
                    (_, Some(leaf), Location::Memory(at)) => {
                        let width = leaf.number.primitive.width();
                        return Some((Location::Memory(at.wrapping_add(leaf.offset)), width));
                    }
                    (_, Some(leaf), _) => return Some((location, leaf.number.primitive.width())),
                    (_, None, _) => index -= item.leaves.len().max(1),
                }
            }
            None
        });
        let (past, end) = (oracle.past(), oracle.cycles());
        oracle.restore(&before)?;
        let mut inquiry = Inquiry::new(past, session);
        Ok(match found? {
            Some((Location::Memory(at), width)) => inquiry.memory(at, width as u32),
            Some((Location::Slot(Slot::Register(id) | Slot::Pair(_, id)), width)) => {
                inquiry.register(RegisterPart::low(id, 8 * width.min(4) as u8), end)
            }
            _ => Explanation::default(),
        })
    }

    /// Leaves the machine where the call returned or failed.
    pub(crate) fn run(
        &self,
        oracle: &mut Oracle,
        case: &Case,
        observer: &mut dyn Observer,
    ) -> Result<(Effects, Frame)> {
        let signature = &*self.signature;
        if !signature.spot.is_resident(Context::new(oracle, 0)) {
            return Err(Error::bad_input(format!(
                "the overlay of `{}` is not resident; let the scenario's start run until it is",
                signature.name
            )));
        }
        let frame = signature.enter(oracle, case)?;
        let mut stubs = Stubs {
            signature,
            breakpoints: &self.breakpoints,
            case,
            calls: vec![0; case.stubs.len()],
            worked_out: vec![Vec::new(); case.stubs.len()],
            events: Vec::new(),
        };
        let budget = self.budget.or(signature.budget);
        let call = budget.into_iter().fold(Call::new(signature.spot.address), Call::budget);
        oracle.run_call(&call, &mut (&mut stubs, observer))?;
        let reply = PortReply::new(signature.read_result(oracle, &frame, case)?);
        Ok((Effects { reply: reply.with_events(stubs.events), stubs: stubs.worked_out }, frame))
    }
}

struct Stubs<'a> {
    signature: &'a Signature,
    breakpoints: &'a Arc<Breakpoints>,
    case: &'a Case,
    calls: Vec<usize>,
    worked_out: Vec<Vec<u32>>,
    events: Vec<Event>,
}

impl Stubs<'_> {
    /// The function under test may be one of the scenario's stubs itself.
    fn called(&self, oracle: &Oracle, at: Address) -> Option<usize> {
        let index = self.signature.stubs.iter().position(|stub| stub.call.matches(at, oracle, 0));
        index.filter(|_| at != self.signature.spot.address)
    }
}

impl Observer for Stubs<'_> {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(self.breakpoints);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let stub = self.called(oracle, at).map(|index| &self.signature.stubs[index].call);
        let events = self.signature.events.iter().filter(|event| event.matches(at, oracle, 0));
        self.events.extend(events.chain(stub).map(|call| call.event(oracle, 0)));
        if self.events.len() > MAX_EVENTS {
            let cause = format!(
                "the call made over {MAX_EVENTS} calls of stubs and events; is it waiting for a stub's result to \
                 change? If it is a thread that never returns, tick it with `yields`"
            );
            return Err(Error::new(ErrorKind::GuestFault, cause));
        }
        Ok(())
    }

    fn replace(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let Some(index) = self.called(oracle, at) else { return Ok(()) };
        // From a hook, the scenario's stubs go on from where the tick has got to.
        if index >= self.signature.own_stubs && oracle.ask_outer_stubs(at)? {
            return Ok(());
        }
        let stub = &self.signature.stubs[index];
        let result = stub.answer(oracle, &self.case.stubs[index], self.calls[index], 0)?;
        self.calls[index] += 1;
        self.worked_out[index].extend(result.filter(|_| stub.works_out_results()));
        Ok(())
    }

    fn has_stubs(&self) -> bool {
        !self.signature.stubs.is_empty()
    }

    fn gives_way(&self) -> bool {
        true
    }
}
