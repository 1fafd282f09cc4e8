//! The words for each kind of mistake, and for proofs.

use sameframe_machine::Address;

use super::Report;
use super::story::{plural, when};
use crate::finding::{Finding, Kind, MEGA_DRIVE_RAM, Mistake, Touched};
use crate::proof::{Input, Outcome};

/// Bytes in the order of memory, as a scenario writes them.
pub(super) fn bytes_text(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

impl Report {
    pub(super) fn mistake_cause(&self, kind: Kind, mistake: &Mistake) -> String {
        let (at, register) =
            (self.place(mistake.cause), mistake.register.map_or("", |id| self.register(id)));
        match kind {
            Kind::UseAfterDelete if mistake.offset.is_none() => {
                format!("{at} lists an object that is then deleted")
            }
            Kind::UseAfterDelete => format!("{at} uses an object that has been deleted"),
            Kind::Overrun => format!("the loop at {at} runs past its buffer"),
            Kind::OverwrittenRegister => {
                format!("{register} is overwritten in its own routine at {at}")
            }
            Kind::AbsoluteAddress => {
                format!("{at} has an absolute address where a field or a number was meant")
            }
            Kind::WrongBase => format!("{at} has the wrong base register"),
            Kind::OutOfBounds => format!("{at} goes outside its table"),
            Kind::OperandSize => format!("{at} has the wrong operand size"),
            Kind::UnsetRegister => format!("{register} is never set for {at}"),
            Kind::UnwrittenStack => format!("{at} reads stack that its function never wrote"),
            Kind::LoadDelay => format!("{at} reads {register} in its load delay"),
            _ => format!("{at} overwrites a field that was just set"),
        }
    }

    fn touched(&self, it: &Touched) -> String {
        let written =
            if it.address < MEGA_DRIVE_RAM && self.isa.architecture().return_address.is_none() {
                "tries in vain to write"
            } else {
                "overwrites"
            };
        let (verb, place) = (if it.is_write { written } else { "reads" }, self.place(it.address));
        let more = if it.length as usize > it.bytes.len() { "..." } else { "" };
        let held = match &it.bytes[..] {
            [] => String::new(),
            bytes => format!(", holding {}{more}", bytes_text(bytes)),
        };
        format!("It {verb} {} at {place}{held}.", plural(it.length, "byte"))
    }

    fn what_goes_wrong(&self, kind: Kind, it: &Mistake) -> String {
        let name = |id: Option<u8>| id.map_or("", |id| self.register(id));
        let (register, last) = (name(it.register), it.steps.last().map_or(0, |step| step.1));
        let offset = it.offset.map_or(String::new(), |offset| {
            format!("{}{}", if offset < 0 { "-" } else { "" }, self.hex(offset.unsigned_abs()))
        });
        let elsewhere = |words: &str| it.elsewhere.map(|at| format!("{words} {}", self.place(at)));
        match kind {
            Kind::UseAfterDelete if it.offset.is_none() => format!(
                "The call at {} puts the object in {register} on a list, and {} may then clear it. Whatever goes through the list reads zeros.",
                self.place(it.at),
                self.hex(last)
            ),
            Kind::UseAfterDelete => format!(
                "The call at {} may clear the object in {register}, and {} then uses its field {offset}, which is zero.",
                self.place(it.at),
                self.hex(last)
            ),
            Kind::Overrun | Kind::OutOfBounds => {
                it.buffer.as_ref().map_or(String::new(), |buffer| {
                    format!(
                        "The {} at {} end at {}.",
                        plural(buffer.len(), "byte"),
                        self.place(buffer.start),
                        self.hex(buffer.end)
                    )
                })
            }
            Kind::OverwrittenRegister => {
                format!(
                    "{} reads {register} as {} left it, and not as it was set.",
                    self.hex(last),
                    self.hex(it.cause)
                )
            }
            Kind::AbsoluteAddress => "The address is in ROM, among the exception vectors.".into(),
            Kind::WrongBase if it.offset.is_some() => {
                format!(
                    "It sets field {offset} of the record in {register}, while {} is being filled in.",
                    name(it.meant)
                )
            }
            Kind::WrongBase => {
                format!(
                    "It loads {}, but {} goes through {register}, as earlier code left it.",
                    name(it.meant),
                    self.hex(last)
                )
            }
            Kind::OperandSize => format!(
                "A word's first byte is its high one, so this misses the value that is used{}.",
                elsewhere(" at").unwrap_or_default()
            ),
            Kind::UnsetRegister => format!(
                "{} reads what {}.",
                self.hex(last),
                elsewhere("the dispatcher left in it at")
                    .unwrap_or(format!("earlier code left in {register}"))
            ),
            Kind::UnwrittenStack => format!("It reads what an earlier call left at sp+{offset}."),
            Kind::LoadDelay => format!(
                "It gets what {register} held before the load at {}.",
                self.hex(it.steps[0].1)
            ),
            _ => format!("Field {offset} of the record in {register} keeps only the second value."),
        }
    }

    pub(super) fn mistake_message(&self, kind: Kind, it: &Mistake) -> String {
        let mut sentences = vec![self.what_goes_wrong(kind, it)];
        sentences.extend(it.memory.as_ref().map(|touched| self.touched(touched)));
        sentences.extend(it.sighting.map(|seen| {
            let value = it.register.zip(it.value);
            let value = value
                .map(|(id, value)| format!(", with {} in {}", self.hex(value), self.register(id)));
            format!(
                "It happened {}, {}{}.",
                plural(seen.count, "time"),
                when(seen),
                value.unwrap_or_default()
            )
        }));
        sentences.join(" ")
    }

    /// The input and the effect of a finding's proof, or else how often none was found.
    pub(super) fn proof_lines(&self, finding: &Finding) -> Vec<String> {
        let register = finding.register().map_or("", |id| self.register(id));
        let Some(proof) = &finding.proof else {
            let tried = format!(
                "Putting {register} back changed nothing in {}.",
                plural(finding.trials, "trial")
            );
            return Vec::from_iter((finding.trials > 0).then_some(tried));
        };
        let poke = |(at, bytes): &(Address, Vec<u8>)| {
            format!("{} = {}", self.place(*at), bytes_text(bytes))
        };
        let input = match &proof.input {
            Input::Run { name, tick } => format!("tick {tick} of {name}"),
            Input::Call { routine, registers, memory } => {
                let registers = registers
                    .iter()
                    .map(|&(id, value)| format!("{} = {}", self.register(id), self.hex(value)));
                let settings: Vec<_> = registers.chain(memory.iter().map(poke)).collect();
                format!("a call of {} with {}", self.place(*routine), settings.join(", "))
            }
        };
        let effect = match &proof.effect {
            Outcome::Memory(differences, bytes) => {
                let first = &differences[0];
                let (original, mended) = (bytes_text(&first.original), bytes_text(&first.mended));
                let all = if *bytes > first.original.len() {
                    format!(" ({bytes} bytes differ in all)")
                } else {
                    String::new()
                };
                format!(
                    "{} ends as {original}, but as {mended} if {register} is put back{all}",
                    self.place(first.address)
                )
            }
            Outcome::Devices => format!(
                "the graphics or sound chips are told something else if {register} is put back"
            ),
            Outcome::Returns(true) => {
                format!("the routine returns, but does not if {register} is put back")
            }
            Outcome::Returns(false) => {
                format!("the routine returns only if {register} is put back")
            }
        };
        vec![format!("Input: {input}."), format!("Effect: {effect}.")]
    }
}
