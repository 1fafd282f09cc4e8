//! `xrefs`: what calls a function and what it uses; or what reads and writes each offset of some data.

mod data;

use std::collections::BTreeMap;
use std::sync::Arc;

use sameframe_codemap::{CodeMap, Hints, Origin, Program, Routine};
use sameframe_machine::Address;
use sameframe_oracle::{Breakpoints, Observer, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::{Hex, is_called};
use serde::Serialize;

use crate::place::{self, Named};
use crate::{Answer, Ask, Playback, listing};

const MIN_STRING: usize = 4;
const MAX_STRING: usize = 200;

/// List a function's callers, callees and strings; or the code that reads and writes each offset of a struct
#[derive(clap::Args)]
pub struct Xrefs {
    /// A function, or any address in one; or data, as a field, symbol, address or START..END
    at: String,
    /// The data's size [default: the symbol's, or 64]
    #[arg(long, value_name = "N")]
    bytes: Option<String>,
    /// The data is an array of records this far apart, whose offsets are counted together
    #[arg(long, value_name = "N")]
    stride: Option<String>,
    /// How many records there are
    #[arg(long, value_name = "N", requires = "stride", conflicts_with = "bytes")]
    count: Option<u64>,
    /// The last tick to watch [default: the run's last]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
    /// The most lines to print of each list
    #[arg(long, value_name = "N", default_value_t = 40)]
    limit: usize,
}

#[derive(Serialize)]
struct Caller {
    #[serde(flatten)]
    site: Named,
    /// How often it called during the run.
    calls: u64,
}

#[derive(Serialize)]
struct Text {
    address: Hex,
    text: String,
}

#[derive(Serialize)]
struct Function {
    #[serde(flatten)]
    entry: Named,
    callers: Vec<Caller>,
    callees: Vec<Named>,
    strings: Vec<Text>,
}

/// The code that memory holds now. `known` are instructions that were seen running.
pub(crate) fn code_map(session: &Session, known: Hints) -> CodeMap {
    let mut hints = Hints::from_symbols(&session.original().symbols);
    let stack = session.oracle().call_stack();
    hints.routines.extend(stack.iter().map(|frame| frame.entry).chain(known.routines));
    hints.executed.extend(stack.iter().map(|frame| frame.site).chain(known.executed));
    CodeMap::recover(&Program::from_machine(session.oracle().machine()), &hints)
}

/// The texts that a routine refers to, with their addresses.
pub(crate) fn strings_of(map: &CodeMap, routine: &Routine) -> BTreeMap<Address, String> {
    let instructions =
        routine.steps.iter().filter_map(|&at| map.step(at)).flat_map(|step| step.instructions());
    let text_at = |at: Address| {
        let bytes = map.program().bytes(at);
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || b" \n\t\r".contains(byte);
        let length = bytes.iter().take(MAX_STRING).take_while(is_text).count();
        (length >= MIN_STRING && bytes.get(length) == Some(&0))
            .then(|| (at, String::from_utf8_lossy(&bytes[..length]).into_owned()))
    };
    instructions
        .flat_map(|instruction| map.references_from(instruction.address))
        .filter_map(|reference| text_at(reference.to))
        .collect()
}

impl Ask for Xrefs {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let last = playback.named_tick(self.tick).unwrap_or(playback.length());
        playback.seek_or_end(self.tick)?;
        let (at, length) = place::range(&playback.session, &self.at, self.bytes.as_deref())?;
        place::read(&playback.session, at, 1)?;
        let map = code_map(&playback.session, Hints::default());
        if self.bytes.is_some() || self.stride.is_some() || self.at.contains("..") {
            return self.ask_data(playback, &map, (at, length), last);
        }
        let mut count_callers = |at| {
            let breakpoints = Arc::new(Breakpoints { traps: vec![at], ..Breakpoints::default() });
            let mut callers =
                CallerCount { breakpoints, calls: BTreeMap::new(), was_called: false };
            playback.observe(1..=last, &mut callers, |_, _, _| {}).map(|()| callers)
        };
        let callers = count_callers(at)?;
        let (at, callers) = match routine_around(&map, at) {
            _ if callers.was_called || map.routine(at).is_some() => (at, callers),
            Some(entry) => (entry, count_callers(entry)?),
            None if callers.calls.is_empty() => {
                return self.ask_data(playback, &map, (at, length), last);
            }
            None => (at, callers),
        };
        let seen = Hints {
            routines: vec![at],
            executed: callers.calls.keys().copied().collect(),
            ..Hints::default()
        };
        let function =
            describe(&playback.session, &code_map(&playback.session, seen), at, callers.calls);
        Ok(Answer::new(&function, self.function_lines(&function).join("\n")))
    }
}

impl Xrefs {
    fn function_lines(&self, function: &Function) -> Vec<String> {
        let section = |title: &str, lines: Vec<String>| {
            let heading =
                if lines.is_empty() { format!("{title}: none") } else { format!("{title}:") };
            std::iter::once(heading).chain(
                listing::first_lines(lines.into_iter(), self.limit)
                    .into_iter()
                    .map(|line| format!("  {line}")),
            )
        };
        let caller =
            |own: &Caller| format!("{}, {}", own.site, sameframe_types::plural(own.calls, "call"));
        std::iter::once(function.entry.to_string())
            .chain(section("Callers", function.callers.iter().map(caller).collect()))
            .chain(section("Callees", function.callees.iter().map(Named::to_string).collect()))
            .chain(section(
                "Strings",
                function
                    .strings
                    .iter()
                    .map(|own| format!("{} {:?}", own.address, own.text))
                    .collect(),
            ))
            .collect()
    }
}

/// The nearest routine that has an instruction at this address.
fn routine_around(map: &CodeMap, at: Address) -> Option<Address> {
    let step = map.steps().iter().filter(|step| step.origin == Origin::Flow).find(|step| {
        step.instructions().into_iter().any(|own| (own.address..own.end()).contains(&at))
    })?;
    let holders =
        map.routines().iter().filter(|own| own.steps.binary_search(&step.address()).is_ok());
    holders.map(|own| own.entry).min_by_key(|&entry| at.wrapping_sub(entry))
}

fn describe(
    session: &Session,
    map: &CodeMap,
    at: Address,
    mut calls: BTreeMap<Address, u64>,
) -> Function {
    let routine = map.routine_from(at);
    let is_own = |step: Address| {
        routine.as_ref().is_some_and(|routine| routine.steps.binary_search(&step).is_ok())
    };
    for step in map
        .steps()
        .iter()
        .filter(|step| step.targets.contains(&at) && (step.is_call() || !is_own(step.address())))
    {
        calls.entry(step.address()).or_default();
    }
    Function {
        entry: Named::new(session, at),
        callers: calls
            .into_iter()
            .map(|(site, calls)| Caller { site: Named::new(session, site), calls })
            .collect(),
        callees: routine
            .iter()
            .flat_map(|routine| &routine.callees)
            .map(|&callee| Named::new(session, callee))
            .collect(),
        strings: routine
            .iter()
            .flat_map(|routine| strings_of(map, routine))
            .map(|(at, text)| Text { address: Hex(at), text })
            .collect(),
    }
}

struct CallerCount {
    breakpoints: Arc<Breakpoints>,
    calls: BTreeMap<Address, u64>,
    /// It was entered by a call, and not only by jumps or by running on into it.
    was_called: bool,
}

impl Observer for CallerCount {
    fn breakpoints(&self, plant: &mut dyn FnMut(&Arc<Breakpoints>)) {
        plant(&self.breakpoints);
    }

    fn arrived(&mut self, oracle: &mut Oracle, at: Address) -> Result<()> {
        if let Some(frame) = oracle
            .machine()
            .call_stack()
            .frames()
            .last()
            .filter(|_| self.breakpoints.traps.contains(&at))
        {
            *self.calls.entry(oracle.machine().canonical(frame.site)).or_default() += 1;
            self.was_called |= is_called(oracle.machine(), at);
        }
        Ok(())
    }
}
