//! The questions that can be put to a run's past.

use std::collections::HashSet;
use std::ops::Range;

use sameframe_debuginfo::SourceLine;
use sameframe_formats::Disc;
use sameframe_machine::isa::{Flow, Operand, RegisterPart, Target};
use sameframe_machine::{Address, Machine, Moment, Source};
use sameframe_oracle::{Oracle, Past, StackFrame, Tooling, Write, Writer};

use crate::question::{Place, Question};
use crate::tape::{Action, Tape};
use crate::trace::Tracer;
use crate::{Caller, Explanation, Hex, Site, TracedValue};

/// What only the caller knows: the game's symbols, and its ticks.
pub trait Names {
    /// `name` or `name+0x10`. The machine tells which overlay is resident.
    fn name(&self, machine: &dyn Machine, at: Address) -> Option<String>;

    /// The same for `length` bytes, which may together be one member of a variable.
    fn name_of_bytes(&self, machine: &dyn Machine, at: Address, _length: u32) -> Option<String> {
        self.name(machine, at)
    }

    fn source_line(&self, _machine: &dyn Machine, _at: Address) -> Option<SourceLine> {
        None
    }

    fn disc(&self) -> Option<&Disc> {
        None
    }

    /// The tick that held the step which ended at `moment`.
    fn tick_at(&self, moment: Moment) -> u64;

    /// The instruction at `at` as it reads inside a sentence: with names, and without columns.
    fn disassemble(&self, machine: &dyn Machine, at: Address) -> String {
        let code = Oracle::code_at(machine, at);
        let text = machine.isa().text(at, &code, &|address| self.name(machine, address));
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// Questions about one past. Later ones reuse the replays of earlier ones.
pub struct Inquiry<'a> {
    pub(crate) past: Past,
    pub(crate) tape: Tape,
    pub(crate) names: &'a dyn Names,
}

impl<'a> Inquiry<'a> {
    pub fn new(past: Past, names: &'a dyn Names) -> Self {
        Self { past, tape: Tape::default(), names }
    }

    pub fn past(&mut self) -> &mut Past {
        &mut self.past
    }

    /// Who last wrote `length` bytes at `at`, and from what.
    pub fn memory(&mut self, at: Address, length: u32) -> Explanation {
        let write = self.past.last_write(at, length, self.past.span());
        match write {
            Some(write) => self.write(&write, at, length),
            None => self.no_writer(),
        }
    }

    /// The explanation of a value that nothing in the history wrote.
    pub fn no_writer(&self) -> Explanation {
        let first_tick = || self.names.tick_at(self.past.span().start + 1);
        let history_from_tick = (!self.past.is_whole()).then(first_tick);
        Explanation { history_from_tick, ..Explanation::default() }
    }

    /// What went into the `length` bytes at `at` in a write that is already known.
    pub fn write(&mut self, write: &Write, at: Address, length: u32) -> Explanation {
        if self.past.has_forgotten(write.moment) {
            return self.no_writer();
        }
        let at = self.past.machine().canonical(at);
        let (writer, questions) = Tracer::new(self).writer_of(write, at, length);
        let stack = self.stack_at(writer.moment);
        let inputs = Tracer::new(self).behind(&writer).follow(questions);
        let decided_by = self.decisions(&writer, Some((at, length)));
        Explanation { writer: Some(writer), stack, inputs, decided_by, ..Explanation::default() }
    }

    /// Where a register's value at `moment` came from.
    pub fn register(&mut self, part: RegisterPart, moment: Moment) -> Explanation {
        self.past.seek(moment);
        let question = Question::about(self.past.machine(), Place::Register(part), false);
        let Some(TracedValue { writer: Some(writer), inputs, .. }) =
            Tracer::new(self).follow(vec![question]).pop()
        else {
            return self.no_writer();
        };
        Explanation {
            stack: self.stack_at(writer.moment),
            decided_by: self.decisions(&writer, None),
            writer: Some(writer),
            inputs,
            ..Explanation::default()
        }
    }

    /// The call that had just entered a function at `moment`, and where its `arguments` came from.
    pub fn call(&mut self, moment: Moment, arguments: &[Operand]) -> Explanation {
        if self.past.has_forgotten(moment) {
            return self.no_writer();
        }
        self.past.seek(moment);
        let machine = self.past.machine();
        let questions = arguments
            .iter()
            .flat_map(|operand| Question::about_operand(machine, operand))
            .collect();
        let explanation = self.explain_next_instruction(questions);
        let decided_by = explanation.writer.as_ref().map(|entry| self.decisions(entry, None));
        Explanation { decided_by: decided_by.unwrap_or_default(), ..explanation }
    }

    /// The instruction that is next at `moment`, and where the addresses that it uses came from:
    /// the explanation of a bad access.
    pub fn pointers(&mut self, moment: Moment) -> Explanation {
        self.past.seek(moment);
        let mut instruction = self.tape.next_instruction(self.past.machine());
        // After a wild jump, the instruction to blame is the jump.
        if instruction.flow == Flow::Illegal {
            let mut before = moment;
            for _ in 0..2 {
                let Some(step) = self.tape.step_before(&mut self.past, before) else { break };
                before = step.start;
                if let Action::Instruction(earlier) = step.action
                    && earlier.flow != Flow::Next
                {
                    return self.pointers(before);
                }
            }
            self.past.seek(moment);
            instruction = self.tape.next_instruction(self.past.machine());
        }
        let machine = self.past.machine();
        let mut parts: Vec<RegisterPart> = Vec::new();
        let operands = instruction.effects.iter().flat_map(|e| e.sources.iter().chain([&e.target]));
        for operand in operands {
            if let Operand::Memory(memory) = operand {
                parts.extend(memory.address.registers());
            }
        }
        let mut seen = HashSet::new();
        parts.retain(|&part| seen.insert(part));
        let ask = |&part| Question::about(machine, Place::Register(part), true);
        let mut questions: Vec<_> = parts.iter().map(ask).collect();
        if let Flow::Jump(Target::Computed(to)) | Flow::Call(Target::Computed(to)) =
            &instruction.flow
        {
            questions.extend(Question::about_operand(machine, to));
        }
        self.explain_next_instruction(questions)
    }

    /// Looks for the branch that kept the original, during `now`, from repeating a `write` that it
    /// made during `then`.
    pub fn why_not(
        &mut self,
        write: &Write,
        then: Range<Moment>,
        now: Range<Moment>,
    ) -> Option<crate::WhyNot> {
        if self.past.has_forgotten(then.start) {
            return None;
        }
        crate::why_not::find(self, write, then, now)
    }

    /// The instruction that the replay stands before, explained by the answers to `questions`.
    fn explain_next_instruction(&mut self, questions: Vec<Question>) -> Explanation {
        let (writer, stack) = (self.instruction_site(), self.stack());
        Explanation {
            writer: Some(writer),
            stack,
            inputs: Tracer::new(self).follow(questions),
            ..Explanation::default()
        }
    }

    fn stack_at(&mut self, moment: Moment) -> Vec<Caller> {
        self.past.seek(moment);
        self.stack()
    }

    /// The replay's call stack where it stands.
    pub(crate) fn stack(&self) -> Vec<Caller> {
        let machine = self.past.machine();
        let caller = |frame: StackFrame| {
            let (file, line) = self.file_and_line(frame.site);
            Caller {
                pc: Hex(frame.site),
                symbol: self.names.name(machine, frame.site),
                file,
                line,
                function: Hex(frame.entry),
                function_symbol: self.names.name(machine, frame.entry),
                interrupt: frame.is_interrupt,
            }
        };
        StackFrame::all(machine).into_iter().map(caller).collect()
    }

    fn file_and_line(&self, at: Address) -> (Option<String>, Option<u32>) {
        self.names
            .source_line(self.past.machine(), at)
            .map(|source| (source.file, source.line))
            .unzip()
    }

    /// The instruction that the replay stands before.
    pub(crate) fn instruction_site(&self) -> Site {
        let machine = self.past.machine();
        let pc = machine.pc();
        self.site(pc, "cpu", self.names.disassemble(machine, pc))
    }

    /// Something that the step which the replay stands before does.
    pub(crate) fn site(&self, pc: Address, source: &'static str, instruction: String) -> Site {
        let machine = self.past.machine();
        let (moment, symbol) = (machine.now(), self.names.name(machine, pc));
        let (file, line) = self.file_and_line(pc);
        Site {
            pc: Hex(pc),
            tick: self.names.tick_at(moment + 1),
            instruction,
            symbol,
            file,
            line,
            source,
            moment,
        }
    }

    /// Leaves the replay standing before the step that made `write`.
    pub(crate) fn write_site(&mut self, write: &Write) -> Site {
        let Writer::Guest(access) = &write.writer else {
            self.past.seek(write.moment);
            return self.site(
                self.past.machine().pc(),
                "poke",
                "a poke from outside the game".into(),
            );
        };
        let step = self.tape.step_before(&mut self.past, write.moment);
        self.past.seek(step.map_or(write.moment, |step| step.start));
        match access.source {
            Source::Cpu
                if self.past.machine().canonical(access.pc)
                    == self.past.machine().canonical(self.past.machine().pc()) =>
            {
                self.instruction_site()
            }
            Source::Coprocessor(name) => self.site(access.pc, "coprocessor", format!("the {name}")),
            Source::Dma(name) => self.site(access.pc, "dma", format!("{name} DMA")),
            Source::Bios(name) => self.site(access.pc, "bios", format!("BIOS {name}")),
            _ => self.site(access.pc, "exception", "the CPU, entering an exception".into()),
        }
    }
}
