//! A second run of a port, with a GDB that can watch its next tick.

use std::time::Duration;

use super::gdb::Gdb;
use super::programs;
use super::stack::describe;
use super::target::{Place, Target};
use crate::connection::Connection;
use crate::history::{Entry, Request};
use crate::{Hello, PortWrite, path};

/// Each stop takes GDB some milliseconds.
const MAX_WRITES: usize = 1000;
const MAX_FRAMES: usize = 24;
/// How many steps a port that allows it is sent at once.
const BATCH: usize = 256;
/// The port and GDB are listened to in turn, for this long each.
const TURN: Duration = Duration::from_millis(1);

fn again(error: impl std::fmt::Display) -> String {
    format!("when it was played again, {error}")
}

pub(super) struct Replay {
    port: Connection,
    pub gdb: Gdb,
    /// How many requests it has answered.
    pub played: usize,
    is_in_tick: bool,
}

impl Replay {
    pub fn start(live: &Connection, hello: &Hello, limit: Duration) -> Result<Self, String> {
        let (mut gdb, command) = Gdb::beside(&live.command_line, limit)?;
        let mut port =
            Connection::open(command, &live.command_line, live.timeout).map_err(again)?;
        port.greet(hello).map_err(again)?;
        gdb.configure()?;
        Ok(Self { port, gdb, played: 0, is_in_tick: false })
    }

    /// Lets the port run free again, if it is fit to play on.
    pub fn released(mut self) -> Option<Self> {
        (!self.is_in_tick && !self.port.has_failed && self.gdb.detach().is_ok()).then_some(self)
    }

    pub fn play(&mut self, requests: &[&Entry]) -> Result<(), String> {
        let batch = if self.port.can("ahead") { BATCH } else { 1 };
        let are_steps = |a: &&Entry, b: &&Entry| {
            matches!((&a.request, &b.request), (Request::Step(..), Request::Step(..)))
        };
        for entries in requests.chunk_by(are_steps).flat_map(|alike| alike.chunks(batch)) {
            let lines: String = entries.iter().map(|entry| entry.request.line()).collect();
            if let Request::Set(_) = entries[0].request {
                self.port.ask(&lines, &"a request to set a field").map_err(again)?;
                self.played += 1;
                continue;
            }
            self.port.process.send(&lines);
            entries.iter().try_for_each(|entry| self.read_step(entry))?;
        }
        Ok(())
    }

    fn read_step(&mut self, entry: &Entry) -> Result<(), String> {
        let Request::Step(input, _) = entry.request else { return Ok(()) };
        self.gdb.time_left()?;
        let digest = self.port.read_step(input.tick).map_err(again)?;
        if entry.digest.is_some_and(|expected| expected != digest) {
            return Err(format!(
                "the port is not deterministic: played again, it gave other fields on tick {}; look for \
                 clocks, random seeds, addresses and memory that is never set",
                input.tick
            ));
        }
        self.played += 1;
        self.is_in_tick = false;
        Ok(())
    }

    /// The writes during `step`, which is the next request.
    pub fn writes(
        &mut self,
        step: &Entry,
        field: &str,
        path: &str,
    ) -> Result<Vec<PortWrite>, String> {
        let root = self.port.process.tree.id();
        let mut pids = programs::debuggable(root)?;
        pids.retain(|&pid| pid != root);
        match Place::ask(&mut self.port, field, path) {
            Ok(place) => {
                // Only what we started is ever attached to. A port in a container has other numbers.
                let pid = pids.into_iter().find(|&pid| place.pid.is_none_or(|own| own == pid));
                self.gdb.attach(pid.ok_or(
                    "the process that answers has no debug information, or runs in a container or on \
                     another machine; build it with -g and run it directly",
                )?)?;
                let target = Target::at(&mut self.gdb, &place)?;
                let writes = self.watch(&target, step)?;
                if Place::ask(&mut self.port, field, path).ok() != Some(place) {
                    return Err(format!("the port moved `{field}` in memory during that tick"));
                }
                Ok(writes)
            }
            Err(cause) => {
                self.writes_of_global(&pids, step, field, path).map_err(|global| match global {
                    Missed::NotFound(why) => {
                        format!("{cause}; and no global variable `{field}{path}` stands in ({why})")
                    }
                    Missed::Other(cause) => cause,
                })
            }
        }
    }

    fn writes_of_global(
        &mut self,
        pids: &[u32],
        step: &Entry,
        field: &str,
        path: &str,
    ) -> Result<Vec<PortWrite>, Missed> {
        let target = self.attach_to_global(pids, field, path)?;
        let before = target.read(&mut self.gdb);
        let writes = self.watch(&target, step)?;
        let held = writes.last().map_or(before, |write| write.value);
        let given = self.port.fields.get(field).and_then(|data| path::integer_at(&data, path));
        // The port may give a signed variable as unsigned, or the reverse.
        match held.zip(given) {
            Some((held, given)) if (i128::from(held) - given) % (1 << (8 * target.size)) != 0 => {
                Err(Missed::NotFound(format!(
                    "it holds {held} where the port gave {given}, so the field is computed"
                )))
            }
            _ => Ok(writes),
        }
    }

    fn attach_to_global(
        &mut self,
        pids: &[u32],
        field: &str,
        path: &str,
    ) -> Result<Target, Missed> {
        let mut why = String::from("the port has no debug information");
        for &pid in pids {
            self.gdb.attach(pid)?;
            match Target::global(&mut self.gdb, field, path) {
                Ok(target) => return Ok(target),
                Err(cause) => why = cause,
            }
            self.gdb.detach()?;
        }
        Err(Missed::NotFound(why))
    }

    fn watch(&mut self, target: &Target, step: &Entry) -> Result<Vec<PortWrite>, String> {
        target.watch(&mut self.gdb)?;
        self.is_in_tick = true;
        self.gdb.resume()?;
        self.port.process.send(&step.request.line());
        let (mut writes, mut stops) = (Vec::new(), 0);
        while !self.port.process.has_output(TURN) {
            let Some(stop) = self.gdb.next_stop(TURN)? else { continue };
            match stop["reason"].as_str().unwrap_or("unknown") {
                "watchpoint-trigger" if stops < MAX_WRITES => self.record(target, &mut writes)?,
                "watchpoint-trigger" => {
                    return Err(format!("the port wrote it over {MAX_WRITES} times on that tick"));
                }
                reason => return Err(again(format_args!("the port stopped under gdb ({reason})"))),
            }
            stops += 1;
            self.gdb.resume()?;
        }
        self.read_step(step)?;
        Ok(writes)
    }

    fn record(&mut self, target: &Target, writes: &mut Vec<PortWrite>) -> Result<(), String> {
        // The stop comes after the write, where the line or an inlined function may be the next.
        self.gdb.evaluate("c", "$pc = (char *)$pc - 1")?;
        let stack = self.gdb.command(&format!("-stack-list-frames 0 {MAX_FRAMES}"));
        self.gdb.evaluate("c", "$pc = (char *)$pc + 1")?;
        let stack = stack?;
        let frames = stack["stack"].as_array().map_or(&[][..], Vec::as_slice);
        let write = describe(frames, target.read(&mut self.gdb));
        // One call of `memcpy` may write a place in pieces, or twice.
        let is_in_library = frames.first().is_some_and(|frame| frame["line"].is_null());
        let is_same_call =
            |last: &mut PortWrite| PortWrite { value: write.value, ..last.clone() } == write;
        writes.pop_if(|last| is_in_library && is_same_call(last));
        writes.push(write);
        Ok(())
    }
}

/// Why a global variable was of no use.
enum Missed {
    NotFound(String),
    Other(String),
}

impl From<String> for Missed {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}
