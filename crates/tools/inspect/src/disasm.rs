//! `disasm`: a function or a range, as instructions.

use std::collections::BTreeSet;

use sameframe_codemap::{CodeMap, Hints, Program};
use sameframe_machine::{Address, Machine};
use sameframe_oracle::{Error, Oracle, Result, Tooling};
use sameframe_scenario::Session;
use sameframe_why::Hex;
use serde::Serialize;

use crate::{Answer, Ask, Playback};

const MAX_RANGE_BYTES: u32 = 16 << 20;

/// What is shown where no function can be made out.
const FALLBACK_BYTES: u32 = 64;

/// Disassemble a function or a range
#[derive(clap::Args)]
pub struct Disasm {
    /// An address or symbol, for the function that starts there; or START..END
    at: String,
    /// Read memory as this tick ends, overlays and all [default: --ticks, or 0]
    #[arg(long, value_name = "N")]
    tick: Option<u64>,
}

#[derive(Serialize)]
struct Listing {
    instructions: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    address: Hex,
    bytes: String,
    text: String,
    /// A symbol at just this address.
    label: Option<String>,
}

impl Ask for Disasm {
    fn ask(&self, playback: &mut Playback) -> Result<Answer> {
        let tick = playback.named_tick(self.tick).unwrap_or(0);
        playback.wind_towards(tick)?;
        playback.session.play(tick)?;
        let session = &playback.session;
        let machine = session.oracle().machine();
        // A range's ends may be written with either separator; `-` alone would be a subtraction.
        let addresses = match self
            .at
            .split_once("..")
            .or_else(|| self.at.split_once('-').filter(|&ends| is_range(session, ends)))
        {
            Some((start, end)) => range(machine, session.address(start)?, session.address(end)?)?,
            None => function(machine, session.address(&self.at)?)?,
        };
        let lines: Vec<_> = addresses.into_iter().map(|at| line(session, at)).collect();
        let width = lines.iter().map(|line| line.bytes.len()).max().unwrap_or(0);
        let text: Vec<_> = (lines.iter())
            .map(|line| {
                let label =
                    line.label.as_ref().map_or(String::new(), |label| format!("{label}:\n"));
                format!("{label}  {:>10}  {:width$}  {}", line.address, line.bytes, line.text)
            })
            .collect();
        Ok(Answer::new(&Listing { instructions: lines }, text.join("\n")))
    }
}

fn is_range(session: &Session, (start, end): (&str, &str)) -> bool {
    matches!((session.address(start), session.address(end)), (Ok(start), Ok(end)) if start < end)
}

fn line(session: &Session, at: Address) -> Line {
    let machine = session.oracle().machine();
    let code = Oracle::code_at(machine, at);
    let length = usize::from(machine.isa().describe(at, &code).length);
    Line {
        address: Hex(at),
        bytes: code.iter().take(length).map(|byte| format!("{byte:02x}")).collect(),
        text: machine.isa().text(at, &code, &|address| session.name_of(address)),
        label: session.name_of(at).filter(|name| !name.contains("+0x")),
    }
}

fn check_start(machine: &dyn Machine, start: Address) -> Result<()> {
    let alignment = machine.isa().architecture().alignment;
    if !start.is_multiple_of(alignment) {
        return Err(Error::bad_input(format!(
            "{start:#x} is not a multiple of {alignment}, so no instruction starts there"
        )));
    }
    Ok(machine.peek(start, &mut [0])?)
}

fn range(machine: &dyn Machine, start: Address, end: Address) -> Result<Vec<Address>> {
    check_start(machine, start)?;
    if end <= start || end - start > MAX_RANGE_BYTES {
        return Err(Error::bad_input(format!(
            "{start:#x}..{end:#x} must end after it starts, and within 16 MiB"
        )));
    }
    let next = |&at: &Address| {
        at.checked_add(machine.isa().describe(at, &Oracle::code_at(machine, at)).length.into())
    };
    let is_inside = |&at: &Address| at < end && machine.peek(at, &mut [0]).is_ok();
    Ok(std::iter::successors(Some(start), next).take_while(is_inside).collect())
}

fn function(machine: &dyn Machine, entry: Address) -> Result<Vec<Address>> {
    check_start(machine, entry)?;
    let entry = machine.canonical(entry);
    let map = CodeMap::recover(
        &Program::from_machine(machine),
        &Hints { routines: vec![entry], ..Hints::default() },
    );
    let Some(routine) = map.routine_from(entry) else {
        return range(machine, entry, entry.saturating_add(FALLBACK_BYTES));
    };
    let steps = routine.steps.iter().filter_map(|&at| map.step(at));
    let addresses: BTreeSet<_> =
        steps.flat_map(|step| step.instructions().map(|instruction| instruction.address)).collect();
    // What was asked for comes first, even if the function reaches back before it.
    Ok(addresses.range(entry..).chain(addresses.range(..entry)).copied().collect())
}
