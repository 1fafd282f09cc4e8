//! GDB's `monitor` commands: what the oracle knows and GDB does not.

use sameframe_oracle::{Result, StackFrame};
use sameframe_why::Names;

use crate::debugger::Debugger;

const HELP: &str = "monitor tick          the tick and VSync that are being looked at
monitor stack         the calls in progress, by the scenario's symbols
monitor registers     every register in full, coprocessors included
monitor address EXPR  the value of a scenario's expression, such as a symbol";

pub fn answer(debugger: &Debugger, command: &str) -> Result<String> {
    let (session, machine) = (&debugger.session, debugger.machine());
    let (word, rest) = command.trim().split_once(' ').unwrap_or((command.trim(), ""));
    let lines = |lines: Vec<String>| lines.join("\n");
    Ok(match word {
        // The instruction that is next belongs to the tick that the next moment is in.
        "tick" => {
            format!("tick {}, VSync {}", session.tick_at(machine.now() + 1), machine.vsyncs())
        }
        "stack" => {
            let sites = [machine.pc()]
                .into_iter()
                .chain(StackFrame::all(machine).into_iter().map(|frame| frame.site));
            lines(
                sites
                    .map(|at| {
                        format!("{at:#010x} {}", session.name(machine, at).unwrap_or_default())
                    })
                    .collect(),
            )
        }
        "registers" => {
            let registers = machine.isa().registers().iter().enumerate();
            lines(
                registers
                    .map(|(id, info)| format!("{:<10}{:#x}", info.name, machine.register(id as _)))
                    .collect(),
            )
        }
        "address" => format!("{:#x}", session.address(rest)?),
        _ => HELP.into(),
    })
}
