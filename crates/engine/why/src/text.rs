//! Explanations as lines of text.

use crate::{Caller, Decision, Explanation, Origin, TracedValue, WhyNot};

const MAX_CALLERS: usize = 5;
const MAX_TESTED: usize = 3;

/// `on tick 5`, or for tick 0 `before tick 1`.
pub fn when(tick: u64) -> String {
    if tick == 0 { "before tick 1".into() } else { format!("on tick {tick}") }
}

/// A call stack on one line, innermost first.
pub fn stack_line(stack: &[Caller]) -> String {
    let caller = |caller: &Caller| {
        let place = caller.symbol.clone().unwrap_or_else(|| caller.pc.to_string());
        if caller.interrupt { format!("interrupt at {place}") } else { place }
    };
    let mut callers: Vec<_> = stack.iter().take(MAX_CALLERS).map(caller).collect();
    if stack.len() > MAX_CALLERS {
        callers.push(format!("{} more", stack.len() - MAX_CALLERS));
    }
    callers.join(" < ")
}

/// The `max_lines` most important values of a trace and their fellow operands, as a tree of one a line.
/// Steps in `tick` do not repeat it.
pub fn trace_lines(inputs: &[TracedValue], tick: u64, max_lines: usize) -> Vec<String> {
    let mut rows = Vec::new();
    collect_rows(inputs, "", tick, max_lines, &mut rows);
    let width = |text: &String| text.chars().count();
    let values = rows.iter().map(|row| width(&row[0])).max().unwrap_or(0).min(48);
    let steps = rows.iter().map(|row| width(&row[1])).max().unwrap_or(0).min(36);
    let line =
        |[value, step, place]: [String; 3]| format!("{value:values$}  {step:steps$}  {place}");
    rows.into_iter().map(|row| line(row).trim_end().to_owned()).collect()
}

fn collect_rows(
    inputs: &[TracedValue],
    indent: &str,
    tick: u64,
    max_lines: usize,
    rows: &mut Vec<[String; 3]>,
) {
    let shown = shown_among(inputs, max_lines);
    for (index, input) in shown.iter().enumerate() {
        let is_last = index + 1 == shown.len();
        let value = format!("{indent}{}{}", if is_last { "└ " } else { "├ " }, input.assignment());
        let (step, mut place) = match &input.writer {
            Some(site) => (site.instruction.clone(), site.place()),
            None => (input.origin.words().into(), String::new()),
        };
        match &input.writer {
            Some(site) if site.tick != tick => place += &format!(", tick {}", site.tick),
            _ => {}
        }
        if input.origin == Origin::Repeated {
            place += " …";
        }
        rows.push([value, step, place]);
        collect_rows(
            &input.inputs,
            &format!("{indent}{}", if is_last { "  " } else { "│ " }),
            tick,
            max_lines,
            rows,
        );
    }
}

/// An instruction's operands are shown together, since one alone would pass for all that it used.
fn shown_among(inputs: &[TracedValue], max_lines: usize) -> Vec<&TracedValue> {
    let is_important = |input: &TracedValue| input.rank < max_lines;
    let shows_operands = inputs.iter().any(is_important);
    inputs
        .iter()
        .filter(|input| is_important(input) || shows_operands && !input.is_pointer)
        .collect()
}

impl Origin {
    fn words(self) -> &'static str {
        match self {
            Self::Rom => "in ROM",
            Self::Disc => "on the disc",
            Self::Device => "from a device",
            Self::Initial => "as the game was loaded",
            Self::Forgotten => "older than the history",
            Self::Old => "unchanged for a long while",
            Self::Written | Self::Repeated | Self::NotFollowed => "…",
        }
    }
}

impl TracedValue {
    /// `d0.w = 0xfff0 (-16)`.
    pub fn assignment(&self) -> String {
        let via = if self.is_pointer { "via " } else { "" };
        let Some(value) = self.value else { return format!("{via}{}", self.name) };
        let unused = 64 - u32::from(self.bits.min(64));
        let signed = (value << unused) as i64 >> unused;
        match value {
            0..10 => format!("{via}{} = {value}", self.name),
            _ if self.is_pointer || signed.unsigned_abs() >= 0xF_0000 => {
                format!("{via}{} = {value:#x}", self.name)
            }
            _ => format!("{via}{} = {value:#x} ({signed})", self.name),
        }
    }
}

impl Decision {
    /// `0x20a step+0x6: bne not taken, on [paused] = 0`.
    fn line(&self) -> String {
        let mnemonic = self.branch.instruction.split([' ', '.']).next().unwrap_or_default();
        let mut line = format!("{}: {mnemonic} ", self.branch.place());
        line += &match self.taken {
            Some(true) => "taken".into(),
            Some(false) => "not taken".into(),
            None => format!(
                "to {}",
                self.went_to_symbol.clone().unwrap_or_else(|| self.went_to.to_string())
            ),
        };
        if let Some(write) = &self.skipped_write {
            line += &format!(", past a write at {}", write.pc);
        }
        let tested = self.tested();
        let shown =
            tested.iter().take(MAX_TESTED).map(|value| value.assignment().replace("via ", ""));
        let more = (tested.len() > MAX_TESTED).then(|| "…".into());
        if !tested.is_empty() {
            line += &format!(", on {}", shown.chain(more).collect::<Vec<_>>().join(", "));
        }
        line
    }
}

impl WhyNot {
    /// The branch and, in about `max_lines` more lines, what it tested.
    pub fn lines(&self, max_lines: usize) -> Vec<String> {
        let (write, branch) = (&self.last_write, &self.branch);
        let then: Vec<_> = self.inputs_then.iter().map(TracedValue::assignment).collect();
        let mut lines = vec![
            format!(
                "Why not: on tick {} it was written by {}: {}",
                write.tick,
                write.place(),
                write.instruction
            ),
            format!("This time the path turned off at {}: {}", branch.place(), branch.instruction),
            format!(
                "  to {}; on tick {} it went to {}, with {}",
                self.went_now,
                write.tick,
                self.went_then,
                then.join(", ")
            ),
        ];
        lines.extend(called_from(&self.stack));
        lines.extend(
            trace_lines(&self.inputs, branch.tick, max_lines)
                .iter()
                .map(|line| format!("  {line}")),
        );
        lines
    }
}

impl Explanation {
    /// The whole explanation, with about `max_lines` lines for its traces, and a third as many branches.
    pub fn lines(&self, max_lines: usize) -> Vec<String> {
        let Some(writer) = &self.writer else { return vec![self.no_writer_line()] };
        let when = when(writer.tick);
        let mut lines =
            vec![format!("Written {when} by {}: {}", writer.place(), writer.instruction)];
        let share = if self.why_not.is_some() { max_lines / 3 } else { max_lines };
        lines.extend(self.detail_lines(share));
        if let Some(why_not) = &self.why_not {
            lines.push(String::new());
            lines.extend(why_not.lines(max_lines - share));
        } else {
            lines.extend(self.decision_lines(max_lines / 3));
        }
        lines
    }

    /// At most `max_branches` of the branches that decided it, under a heading.
    pub fn decision_lines(&self, max_branches: usize) -> Vec<String> {
        let shown = &self.decided_by[..self.decided_by.len().min(max_branches)];
        let heading = (!shown.is_empty()).then(|| "Decided by:".into());
        heading
            .into_iter()
            .chain(shown.iter().map(|branch| format!("  {}", branch.line())))
            .collect()
    }

    fn no_writer_line(&self) -> String {
        match self.history_from_tick {
            None => "Nothing in the original has written it since the game was loaded.".into(),
            Some(tick) => format!(
                "The history does not reach far enough back to say what wrote it. Pokes and hooks \
                 changed so much that it begins only on tick {tick}; ask about an earlier tick."
            ),
        }
    }

    /// The call stack and the trace, without the writer.
    pub fn detail_lines(&self, max_lines: usize) -> Vec<String> {
        let trace =
            trace_lines(&self.inputs, self.writer.as_ref().map_or(0, |site| site.tick), max_lines);
        called_from(&self.stack)
            .into_iter()
            .chain(trace.iter().map(|line| format!("  {line}")))
            .collect()
    }
}

fn called_from(stack: &[Caller]) -> Option<String> {
    (!stack.is_empty()).then(|| format!("  called from {}", stack_line(stack)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Hex;

    fn word(value: u64, is_pointer: bool) -> TracedValue {
        TracedValue {
            name: "d0.w".into(),
            register: Some("d0"),
            address: None,
            bits: 16,
            value: Some(value),
            is_pointer,
            origin: Origin::NotFollowed,
            writer: None,
            inputs: Vec::new(),
            is_variable: false,
            rank: 0,
        }
    }

    #[test]
    fn data_is_also_shown_signed_but_digits_and_pointers_are_not() {
        assert_eq!(word(0xFFF0, false).assignment(), "d0.w = 0xfff0 (-16)");
        assert_eq!(word(9, false).assignment(), "d0.w = 9");
        assert_eq!(word(0xFFF0, true).assignment(), "via d0.w = 0xfff0");
    }

    #[test]
    fn a_deep_stack_is_cut_short_and_interrupts_are_marked() {
        let caller = |pc| Caller {
            pc: Hex(pc),
            symbol: (pc == 1).then(|| "Main".into()),
            file: None,
            line: None,
            function: Hex(0),
            function_symbol: None,
            interrupt: pc == 2,
        };
        let stack: Vec<_> = (1..=7).map(caller).collect();
        assert_eq!(stack_line(&stack), "Main < interrupt at 0x2 < 0x3 < 0x4 < 0x5 < 2 more");
    }
}
