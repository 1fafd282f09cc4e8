//! Putting `why`'s questions to a session, in terms of its fields, events and ticks.

use sameframe_debuginfo::SourceLine;
use sameframe_formats::{Content, Disc};
use sameframe_machine::isa::RegisterPart;
use sameframe_machine::{Address, Machine, Moment};
use sameframe_oracle::{Error, ErrorKind, Past, Tooling, Write, Writer};
use sameframe_why::{Explanation, Inquiry, Names};

use crate::device_event::explain_contents;
use crate::field::Storage;
use crate::{Cell, FieldWatch, Seen, Session};

impl Names for Session {
    fn name(&self, machine: &dyn Machine, at: Address) -> Option<String> {
        self.original().name(machine, at)
    }

    fn name_of_bytes(&self, machine: &dyn Machine, at: Address, length: u32) -> Option<String> {
        // A field that moves may have been elsewhere then.
        let part = self.part_at(at, |storage| storage.fixed_address().is_some());
        part.or_else(|| self.original().name_of_bytes(machine, at, length))
    }

    fn source_line(&self, machine: &dyn Machine, at: Address) -> Option<SourceLine> {
        self.original().resident_source_line(machine, at)
    }

    fn disc(&self) -> Option<&Disc> {
        match &self.original().game.content {
            Content::Disc(disc) => Some(disc),
            _ => None,
        }
    }

    fn tick_at(&self, moment: Moment) -> u64 {
        self.tick_ends.tick_at(moment)
    }
}

impl Session {
    /// An observer to run under from the first tick, which makes explaining this field quick.
    pub fn watch_field(&self, field: usize) -> FieldWatch {
        let is_fixed = self.script.plan.storages[field].fixed_address().is_some();
        self.watch_cell(self.cell(field, 0).as_ref().filter(|_| is_fixed))
    }

    /// The same for a number that will stay where it is. With none, the observer is idle.
    pub fn watch_cell(&self, cell: Option<&Cell>) -> FieldWatch {
        let is_big_endian = self.runner.console().is_big_endian();
        FieldWatch::new(cell.map(|cell| cell.bytes(is_big_endian)), self.runner.cycles())
    }

    /// Who wrote the present value of a field that is one number, and from what. For a computed one,
    /// that is the operand which was written last. `watched` is [`FieldWatch::seen`].
    pub fn explain(&mut self, field: usize, watched: Option<Seen>) -> Explanation {
        match self.script.plan.clone().storages[field] {
            Storage::Register(id) => {
                let width = self.schema().fields[field].shape.number(0).primitive.width();
                let bits = (8 * width as u8)
                    .min(self.runner.machine().isa().registers()[usize::from(id)].bits);
                let (past, end) = (self.runner.past(), self.runner.cycles());
                Inquiry::new(past, self).register(RegisterPart::low(id, bits), end)
            }
            Storage::Computed(ref value) => {
                let mut past = self.runner.past();
                let written = |&(at, length): &_| {
                    past.last_write(at, length, past.span()).map(|write| write.moment)
                };
                let last = value.reads(self.context()).into_iter().max_by_key(written);
                last.map(|(at, length)| self.explain_bytes(at, length, None)).unwrap_or_default()
            }
            _ => self
                .cell(field, 0)
                .map(|cell| self.explain_cell(&cell, watched))
                .unwrap_or_default(),
        }
    }

    pub fn explain_cell(&mut self, cell: &Cell, watched: Option<Seen>) -> Explanation {
        let (at, length) = cell.bytes(self.runner.console().is_big_endian());
        self.explain_bytes(at, length, watched)
    }

    /// The same for a field, or a part that is named like `objects[3].x`.
    pub fn explain_named(
        &mut self,
        name: &str,
        watched: Option<Seen>,
    ) -> sameframe_oracle::Result<Explanation> {
        Ok(match self.number_field(name) {
            Some(field) => self.explain(field, watched),
            None => self
                .cell_named(name)?
                .map(|cell| self.explain_cell(&cell, watched))
                .unwrap_or_default(),
        })
    }

    /// Who last wrote any of `length` bytes at `at`, and from what.
    pub fn explain_bytes(
        &mut self,
        at: Address,
        length: u32,
        watched: Option<Seen>,
    ) -> Explanation {
        let (past, end) = (self.runner.past(), self.runner.cycles());
        let mut inquiry = Inquiry::new(past, self);
        let past = inquiry.past();
        let write = match watched.unwrap_or(Seen::NoneAfter(end)) {
            Seen::Write(seen) => past.last_poke(at, length, &(seen.moment..end)).or(Some(seen)),
            Seen::NoneAfter(quiet) => past
                .last_poke(at, length, &(quiet..end))
                .or_else(|| past.last_write(at, length, 0..quiet)),
        };
        let Some(write) = write else { return inquiry.no_writer() };
        let mut explanation = inquiry.write(&write, at, length);
        if let Some(missing) = self.missing_write(inquiry.past(), write, at, length)
            && let (Some(then), Some(now)) =
                (self.tick_span(self.tick_at(missing.moment)), self.tick_span(self.ticks()))
        {
            explanation.why_not = inquiry.why_not(&missing, then, now);
        }
        explanation
    }

    /// A write that the last tick might have been expected to make: the field's last, if that tick
    /// made none; or else the one that ended the tick before, if that routine has now left off.
    fn missing_write(
        &self,
        past: &mut Past,
        last: Write,
        at: Address,
        length: u32,
    ) -> Option<Write> {
        if self.tick_at(last.moment) < self.ticks() {
            return Some(last);
        }
        let earlier = past.last_write(at, length, self.tick_span(self.ticks().checked_sub(1)?)?)?;
        matches!((&earlier.writer, &last.writer), (Writer::Guest(then), Writer::Guest(now)) if then.pc != now.pc).then_some(earlier)
    }

    /// Who made the last tick's event with this number, and where its arguments came from.
    pub fn explain_event(&mut self, event: usize) -> Explanation {
        let past = self.runner.past();
        let log = &self.script.finished;
        if let Some(sender) = log.senders[event] {
            return explain_contents(&mut Inquiry::new(past, self), sender, log.moments[event]);
        }
        let Some(logged) =
            self.script.plan.events.iter().find(|logged| logged.name == log.events[event].name)
        else {
            return Explanation::default();
        };
        Inquiry::new(past, self).call(log.moments[event], &logged.operands(&self.runner))
    }

    /// Why the game will never get further, if that is so and can be told.
    pub fn explain_hang(&mut self) -> Option<String> {
        sameframe_why::explain_hang(self.runner.fork_machine(), self)
    }

    /// Adds to a guest's fault where it happened, and where its pointer came from.
    pub fn explain_fault(&mut self, error: Error) -> Error {
        if error.kind() != ErrorKind::GuestFault {
            return error;
        }
        let (past, now) = (self.runner.past(), self.runner.cycles());
        let mut explanation = Inquiry::new(past, self).pointers(now);
        if error.bad_address().is_none() {
            explanation.inputs.clear();
        }
        let Some(site) = &explanation.writer else { return error };
        let when = if self.script.tick > self.ticks() {
            format!("on tick {}, ", self.script.tick)
        } else {
            String::new()
        };
        let mut lines = vec![format!("  {when}at {}: {}", site.place(), site.instruction)];
        lines.extend(explanation.detail_lines(10));
        error.note(lines.join("\n"))
    }
}
