//! What lint reports.

use std::ops::Range;

use sameframe_codemap::Program;
use sameframe_machine::isa::RegisterId;
use sameframe_machine::{Address, Machine};

use crate::proof::Proof;
use crate::score::{Evidence, LIKELY, POSSIBLE, total};

/// The Mega Drive's RAM and its mirrors begin here.
pub(crate) const MEGA_DRIVE_RAM: Address = 0xE0_0000;
/// How much of what a mistake touches is shown.
const BYTES_SHOWN: u32 = 16;

/// The sorts of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// A caller relies on a register that its callee changes for its own purposes.
    Clobber,
    /// A MIPS routine returns with a register changed that the convention has it preserve.
    Convention,
    /// A value read through a null pointer decided a branch or an address.
    NullRead,
    /// A value read from memory that nothing had written did so.
    UninitialisedRead,
    /// A misaligned access.
    AddressError,
    /// An access where nothing answers.
    Unmapped,
    /// An object is used after a call has cleared its record.
    UseAfterDelete,
    /// A loop goes on past the end of its buffer.
    Overrun,
    /// A routine overwrites a register that it still needs.
    OverwrittenRegister,
    /// An absolute address stands where a field or a number was meant.
    AbsoluteAddress,
    /// A field is reached through the wrong register.
    WrongBase,
    /// An index leads outside its table.
    OutOfBounds,
    /// A byte stands where a word was meant, or the reverse.
    OperandSize,
    /// A register is read that nothing set for the purpose.
    UnsetRegister,
    /// A field is given two constants in a row.
    DeadStore,
    /// A function reads a part of its frame that it never wrote.
    UnwrittenStack,
    /// A register is read before its load has arrived.
    LoadDelay,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 17] = [
        Self::Clobber,
        Self::Convention,
        Self::NullRead,
        Self::UninitialisedRead,
        Self::AddressError,
        Self::Unmapped,
        Self::UseAfterDelete,
        Self::Overrun,
        Self::OverwrittenRegister,
        Self::AbsoluteAddress,
        Self::WrongBase,
        Self::OutOfBounds,
        Self::OperandSize,
        Self::UnsetRegister,
        Self::DeadStore,
        Self::UnwrittenStack,
        Self::LoadDelay,
    ];

    /// Its name in JSON and in scenarios.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clobber => "clobber",
            Self::Convention => "convention",
            Self::NullRead => "null-read",
            Self::UninitialisedRead => "uninitialised-read",
            Self::AddressError => "address-error",
            Self::Unmapped => "unmapped",
            Self::UseAfterDelete => "use-after-delete",
            Self::Overrun => "overrun",
            Self::OverwrittenRegister => "overwritten-register",
            Self::AbsoluteAddress => "absolute-address",
            Self::WrongBase => "wrong-base",
            Self::OutOfBounds => "out-of-bounds",
            Self::OperandSize => "operand-size",
            Self::UnsetRegister => "unset-register",
            Self::DeadStore => "dead-store",
            Self::UnwrittenStack => "unwritten-stack",
            Self::LoadDelay => "load-delay",
        }
    }
}

/// How far a finding can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// More likely a result or an impossible path. Reported only on request.
    Weak,
    /// Worth reading, but wrong as often as right. Reported only on request.
    Possible,
    /// Nearly all the evidence points to an accident, or an isolated call has shown its effect.
    Likely,
    /// It happened while the scenario ran.
    Seen,
}

impl Confidence {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        ["weak", "possible", "likely", "seen"][self as usize]
    }
}

/// A branch that has to go one way for a write to be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    /// The instruction that sets the flags that it tests, if that is another.
    pub test: Option<Address>,
    /// The branch.
    pub branch: Address,
    /// Whether it must be taken.
    pub is_taken: bool,
    /// How many of the chain's calls and jumps come before it.
    pub depth: usize,
}

/// When and how often something happened in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Occurrence {
    /// The tick of the first time; 0 is before the scenario's start.
    pub first_tick: u64,
    /// How many times.
    pub count: u64,
}

/// A clobber as it happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// The calls after which the changed register was read.
    pub occurrence: Occurrence,
    /// All calls made from that site.
    pub calls: u64,
    /// The register at the first such call.
    pub before: u32,
    /// The register at its return.
    pub after: u32,
}

/// A register that does not survive a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clobber {
    /// The register.
    pub register: RegisterId,
    /// Its bytes that are changed and then matter; bit 0 is the least significant.
    pub bytes: u8,
    /// The instruction that gives it the value that the caller wants, or the call that returns it.
    pub set: Address,
    /// The call.
    pub call: Address,
    /// The routine called.
    pub callee: Address,
    /// The calls and jumps from there down to the write.
    pub chain: Vec<Address>,
    /// The branches on that way.
    pub conditions: Vec<Condition>,
    /// The instruction that overwrites it.
    pub write: Address,
    /// Other instructions under the same call that do.
    pub other_writes: Vec<Address>,
    /// The later calls inside which it is read, outermost first.
    pub read_chain: Vec<Address>,
    /// The first instruction to read it afterwards.
    pub read: Address,
    /// What a run saw of it.
    pub sighting: Option<Sighting>,
}

/// A register that a MIPS routine should have preserved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The routine.
    pub routine: Address,
    /// The register.
    pub register: RegisterId,
    /// An instruction whose write is left in it.
    pub write: Address,
    /// A call to the routine.
    pub call: Address,
}

/// The last instruction to give a register a new value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerSource {
    /// The register that held the pointer.
    pub register: RegisterId,
    /// The instruction that loaded or made it.
    pub pc: Address,
    /// Where it was loaded from, if it was.
    pub loaded_from: Option<Address>,
}

/// What a value went on to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    /// Whether a branch was taken.
    Branch,
    /// An address to access or jump to.
    Address,
}

/// A read of something that the game has no right to rely on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StrayRead {
    /// The instruction that read it.
    pub read: Address,
    /// The address, the first time.
    pub address: Address,
    /// In bytes.
    pub width: u8,
    /// What was there.
    pub value: u64,
    /// It was left on the stack by a routine that had returned.
    pub is_stack: bool,
    /// Where the pointer came from.
    pub pointer: Option<PointerSource>,
    /// The first instruction that depended on the value.
    pub used: Address,
    /// How it did.
    pub decision: Decision,
    /// The reads whose value decided something.
    pub occurrence: Occurrence,
}

/// An access that the hardware refused or ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadAccess {
    /// The instruction.
    pub pc: Address,
    /// The address, the first time.
    pub address: Address,
    /// What the machine says of it.
    pub message: String,
    /// Where the pointer came from, if the access ended the run.
    pub pointer: Option<PointerSource>,
    /// When and how often.
    pub occurrence: Occurrence,
}

/// Memory that the original really reads or overwrites.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touched {
    /// The first byte.
    pub address: Address,
    /// In bytes.
    pub length: u32,
    /// Whether it is written.
    pub is_write: bool,
    /// The first few bytes that are there beforehand, if they are known.
    pub bytes: Vec<u8>,
}

impl Touched {
    /// For a cartridge, whose RAM holds nothing that can be known without a run.
    pub(crate) fn in_program(
        program: &Program,
        address: Address,
        length: u32,
        is_write: bool,
    ) -> Self {
        let known = program.bytes(address).iter().filter(|_| address < MEGA_DRIVE_RAM);
        let bytes = known.take(length.min(BYTES_SHOWN) as usize).copied().collect();
        Self { address, length, is_write, bytes }
    }

    /// `None` if there is no memory there.
    pub(crate) fn in_machine(
        machine: &dyn Machine,
        at: Address,
        length: u32,
        is_write: bool,
    ) -> Option<Self> {
        let mut bytes = vec![0; length.min(BYTES_SHOWN) as usize];
        machine.peek(at, &mut bytes).ok()?;
        Some(Self { address: machine.canonical(at), length, is_write, bytes })
    }
}

/// A slip in one routine. Which of the fields have values depends on its kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mistake {
    /// The instruction that identifies it.
    pub at: Address,
    /// The instruction to blame.
    pub cause: Address,
    /// Its instructions in the order that they run, each with the part that it plays.
    pub steps: Vec<(&'static str, Address)>,
    /// The register that is wrong, or that points to the object.
    pub register: Option<RegisterId>,
    /// The other register of a wrong base.
    pub meant: Option<RegisterId>,
    /// The offset of the field, or of the slot on the stack.
    pub offset: Option<i32>,
    /// The buffer or table that it leaves.
    pub buffer: Option<Range<Address>>,
    /// What it really reads or overwrites.
    pub memory: Option<Touched>,
    /// An access of the usual size, or the dispatcher's last write to an unset register.
    pub elsewhere: Option<Address>,
    /// What the register held when a run first came to the last step.
    pub value: Option<u32>,
    /// When and how often a run passed through its steps.
    pub sighting: Option<Occurrence>,
    /// It was a run that found it.
    pub(crate) is_from_run: bool,
}

impl Mistake {
    /// One that is known by its last step.
    pub(crate) fn of(steps: impl Into<Vec<(&'static str, Address)>>) -> Self {
        let steps = steps.into();
        let last = steps.last().map_or(0, |step| step.1);
        Self { steps, ..Self::default() }.blaming(last)
    }

    pub(crate) fn blaming(self, at: Address) -> Self {
        Self { at, cause: at, ..self }
    }
}

/// The facts of a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Of [`Kind::Clobber`].
    Clobber(Clobber),
    /// Of [`Kind::Convention`].
    Breach(Breach),
    /// Of [`Kind::NullRead`] and [`Kind::UninitialisedRead`].
    StrayRead(StrayRead),
    /// Of [`Kind::AddressError`] and [`Kind::Unmapped`], and of a null read that the machine refused.
    BadAccess(BadAccess),
    /// Of every other kind.
    Mistake(Mistake),
}

/// One place where the original relies on an accident.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What sort it is.
    pub kind: Kind,
    /// How far it can be trusted.
    pub confidence: Confidence,
    /// The sum of `evidence`, which ranks findings of equal confidence.
    pub score: i32,
    /// What speaks for (positive) and against it.
    pub evidence: Vec<(i32, &'static str)>,
    /// The facts.
    pub detail: Detail,
    /// A run in which putting the register back made a difference.
    pub proof: Option<Proof>,
    /// How many times that was tried.
    pub trials: u32,
    /// The scenario's reason for accepting it.
    pub accepted: Option<String>,
}

impl Finding {
    pub(crate) fn new(kind: Kind, evidence: Evidence, detail: Detail) -> Self {
        let score = total(&evidence);
        let confidence = match score {
            LIKELY.. => Confidence::Likely,
            POSSIBLE.. => Confidence::Possible,
            _ => Confidence::Weak,
        };
        Self { kind, confidence, score, evidence, detail, proof: None, trials: 0, accepted: None }
    }

    pub(crate) fn mistake(kind: Kind, evidence: Evidence, mistake: Mistake) -> Self {
        Self::new(kind, evidence, Detail::Mistake(mistake))
    }

    /// `proved`, or else its confidence.
    pub(crate) fn standing(&self) -> &'static str {
        if self.proof.is_some() { "proved" } else { self.confidence.name() }
    }

    /// The address that identifies it: the call, the routine, or the instruction at fault.
    pub fn at(&self) -> Address {
        match &self.detail {
            Detail::Clobber(clobber) => clobber.call,
            Detail::Breach(breach) => breach.routine,
            Detail::StrayRead(read) => read.read,
            Detail::BadAccess(access) => access.pc,
            Detail::Mistake(mistake) => mistake.at,
        }
    }

    /// The register concerned.
    pub fn register(&self) -> Option<RegisterId> {
        match &self.detail {
            Detail::Clobber(clobber) => Some(clobber.register),
            Detail::Breach(breach) => Some(breach.register),
            Detail::Mistake(mistake) => mistake.register,
            Detail::StrayRead(_) | Detail::BadAccess(_) => None,
        }
    }

    /// The instruction to blame. Findings that share it and their kind have one cause.
    pub fn cause(&self) -> Address {
        match &self.detail {
            Detail::Clobber(clobber) => clobber.write,
            Detail::Breach(breach) => breach.write,
            Detail::Mistake(mistake) => mistake.cause,
            Detail::StrayRead(_) | Detail::BadAccess(_) => self.at(),
        }
    }
}
