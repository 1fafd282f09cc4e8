//! The calls of a function that nothing declares.

use std::collections::BTreeSet;
use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::{Flow, Operand, RegisterId, Target};
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::is_called;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use super::{Entry, Logger, MAX_ENTRIES};
use crate::place::{self, Named};

/// How far into a function its inputs in registers are looked for.
const INSTRUCTIONS_SCANNED: usize = 48;

pub(super) struct CallLog {
    breakpoints: Arc<Breakpoints>,
    function: Address,
    arguments: usize,
    tag: u64,
    /// Found at the first call, when the code is sure to be there.
    input_registers: Option<Vec<RegisterId>>,
    calls: Vec<Call>,
    /// The calls under way: the stack pointer at each one's entry, and its place in `calls` if it is there.
    open: Vec<(u32, Option<usize>)>,
    count: usize,
}

#[derive(Serialize)]
struct Call {
    #[serde(skip)]
    site: Option<Address>,
    args: Vec<i32>,
    /// Those that the function reads before it writes them.
    registers: Map<String, Json>,
    /// Null if it did not return within the tick.
    result: Option<i32>,
}

#[derive(Serialize)]
struct Called<'a> {
    tick: u64,
    caller: Option<Named>,
    #[serde(flatten)]
    call: &'a Call,
}

impl CallLog {
    pub fn new(session: &Session, function: &str, arguments: usize) -> Result<Self> {
        let function = session.oracle().machine().canonical(session.address(function)?);
        place::read(session, function, 1)?;
        let breakpoints = Arc::new(Breakpoints { traps: vec![function], ..Breakpoints::default() });
        Ok(Self {
            breakpoints,
            function,
            arguments,
            tag: Oracle::new_tag(),
            input_registers: None,
            calls: Vec::new(),
            open: Vec::new(),
            count: 0,
        })
    }
}

/// The registers that the code from `at` on reads first, leaving out those that it only saves.
fn input_registers(oracle: &Oracle, mut at: Address) -> Vec<RegisterId> {
    let isa = oracle.machine().isa();
    let (mut inputs, mut written) = (BTreeSet::new(), BTreeSet::from([isa.stack_pointer()]));
    let used = |operand: &Operand| match operand {
        Operand::Register(part) => vec![part.id],
        Operand::Memory(memory) => memory.address.registers().map(|part| part.id).collect(),
        Operand::AddressOf(address) => address.registers().map(|part| part.id).collect(),
        Operand::Constant(_) => Vec::new(),
    };
    for _ in 0..INSTRUCTIONS_SCANNED {
        let instruction = oracle.describe(at);
        for effect in &instruction.effects {
            let pointers = if matches!(effect.target, Operand::Memory(_)) {
                used(&effect.target)
            } else {
                Vec::new()
            };
            if !pointers.contains(&isa.stack_pointer()) {
                inputs.extend(
                    effect
                        .sources
                        .iter()
                        .flat_map(used)
                        .chain(pointers)
                        .filter(|id| !written.contains(id)),
                );
            }
        }
        written.extend(instruction.effects.iter().filter_map(|effect| {
            if let Operand::Register(part) = effect.target { Some(part.id) } else { None }
        }));
        at = match instruction.flow {
            Flow::Next | Flow::Branch { .. } => instruction.end(),
            Flow::Jump(Target::Direct(target)) => target,
            _ => break,
        };
    }
    inputs.into_iter().filter(|&id| isa.registers()[usize::from(id)].bits >= 32).collect()
}

impl Observer for CallLog {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        let is_again =
            self.open.last().is_some_and(|&(entry, _)| entry == oracle.machine().stack_pointer());
        // A loop may lead back to a function's first instruction. At code that is jumped to, each arrival counts.
        if at != self.function || (is_again && is_called(oracle.machine(), at)) {
            return Ok(());
        }
        let machine = oracle.machine();
        let inputs = self.input_registers.get_or_insert_with(|| input_registers(oracle, at));
        let register = |&id: &RegisterId| {
            (
                machine.isa().registers()[usize::from(id)].name.into(),
                json!(machine.register(id) as u32),
            )
        };
        let call = Call {
            site: machine.call_stack().frames().last().map(|frame| frame.site),
            args: (0..self.arguments)
                .map_while(|index| Some(oracle.argument(index).ok()? as i32))
                .collect(),
            registers: inputs.iter().map(register).collect(),
            result: None,
        };
        let has_room = self.calls.len() < MAX_ENTRIES;
        if is_again {
            self.open.pop();
        } else {
            oracle.await_return(self.tag);
        }
        self.open.push((oracle.machine().stack_pointer(), has_room.then_some(self.calls.len())));
        self.calls.extend(has_room.then_some(call));
        self.count += 1;
        Ok(())
    }

    fn returned(&mut self, oracle: &mut Oracle, tag: u64) -> Result<()> {
        if tag == self.tag
            && let Some((_, Some(index))) = self.open.pop()
        {
            self.calls[index].result = Some(oracle.result() as i32);
        }
        Ok(())
    }
}

impl Logger for CallLog {
    fn end_tick(
        &mut self,
        session: &Session,
        tick: u64,
        room: usize,
        entries: &mut Vec<Entry>,
    ) -> usize {
        // Where C passes nothing in registers, a function that reads one was written by hand.
        let passes_on_stack = session.oracle().convention().argument_registers.is_empty();
        let number = |value: i32| {
            if value.unsigned_abs() < 0x1_0000 { value.to_string() } else { format!("{value:#x}") }
        };
        entries.extend(self.calls.drain(..).take(room).map(|call| {
            let inputs: Vec<_> = match passes_on_stack && !call.registers.is_empty() {
                true => call
                    .registers
                    .iter()
                    .map(|(name, value)| {
                        format!("{name}={}", number(value.as_u64().unwrap_or(0) as i32))
                    })
                    .collect(),
                false => call.args.iter().copied().map(number).collect(),
            };
            let caller = call.site.map(|site| Named::new(session, site));
            let result =
                call.result.map_or(String::new(), |result| format!(" = {}", number(result)));
            let from = caller.as_ref().map_or(String::new(), |caller| format!(", from {caller}"));
            Entry {
                text: format!("{tick:>6}  ({}){result}{from}", inputs.join(", ")),
                json: json!(Called { tick, caller, call: &call }),
            }
        }));
        // One that the game has left some other way must not hide the next.
        let pointer = session.oracle().machine().stack_pointer();
        self.open.retain(|&(entry, _)| entry >= pointer);
        self.open.iter_mut().for_each(|(_, index)| *index = None);
        std::mem::take(&mut self.count)
    }
}
