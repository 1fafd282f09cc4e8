//! What lint reports.

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;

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
}

impl Kind {
    /// Every kind.
    pub const ALL: [Kind; 6] = [
        Self::Clobber,
        Self::Convention,
        Self::NullRead,
        Self::UninitialisedRead,
        Self::AddressError,
        Self::Unmapped,
    ];

    /// Its name in JSON and in scenarios.
    pub fn name(self) -> &'static str {
        ["clobber", "convention", "null-read", "uninitialised-read", "address-error", "unmapped"]
            [self as usize]
    }
}

/// How far a finding can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    /// More likely a result or an impossible path. Reported only on request.
    Weak,
    /// Worth reading.
    Possible,
    /// Nearly all the evidence points to an accident.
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
    /// The scenario's reason for accepting it.
    pub accepted: Option<String>,
}

impl Finding {
    /// The address that identifies it: the call, the routine, or the instruction at fault.
    pub fn at(&self) -> Address {
        match &self.detail {
            Detail::Clobber(clobber) => clobber.call,
            Detail::Breach(breach) => breach.routine,
            Detail::StrayRead(read) => read.read,
            Detail::BadAccess(access) => access.pc,
        }
    }

    /// The register concerned.
    pub fn register(&self) -> Option<RegisterId> {
        match &self.detail {
            Detail::Clobber(clobber) => Some(clobber.register),
            Detail::Breach(breach) => Some(breach.register),
            Detail::StrayRead(_) | Detail::BadAccess(_) => None,
        }
    }

    /// The instruction to blame. Findings that share it and their kind have one cause.
    pub fn cause(&self) -> Address {
        match &self.detail {
            Detail::Clobber(clobber) => clobber.write,
            Detail::Breach(breach) => breach.write,
            Detail::StrayRead(_) | Detail::BadAccess(_) => self.at(),
        }
    }
}
