//! The instructions of coprocessors 0 and 2, and of the two that the PlayStation lacks.

use super::{Bus, Cpu, Exception, Issued, Word, started, wait_until};
use sameframe_math::gte;

const MOVE_FROM: usize = 0;
const CONTROL_FROM: usize = 2;
const MOVE_TO: usize = 4;
const CONTROL_TO: usize = 6;
const BRANCH: usize = 8;
const RFE: u32 = 0x10;

impl Cpu {
    #[inline]
    fn require(&self, coprocessor: u32) -> Result<(), Exception> {
        if self.cop0.is_usable(coprocessor) { Ok(()) } else { Err(Exception::CoprocessorUnusable) }
    }

    pub(super) fn system_control<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        self.require(0)?;
        let word = issued.word;
        match word.rs() {
            MOVE_FROM => {
                let value = self.cop0.read(word.rd()).ok_or(Exception::ReservedInstruction)?;
                self.start_load(issued, value);
            }
            MOVE_TO => {
                self.cop0.write(word.rd(), issued.t);
                bus.status_changed();
            }
            16.. if word.function() == RFE => {
                self.cop0.leave();
                bus.left_exception();
                bus.status_changed();
            }
            // A console lets unknown commands pass (ps1-tests, cpu/cop), but not those of the absent TLB.
            16.. if !matches!(word.function(), 1 | 2 | 6 | 8) => {}
            BRANCH => self.branch_on_condition(issued),
            _ => return Err(Exception::ReservedInstruction),
        }
        Ok(())
    }

    pub(super) fn geometry<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        self.require(2)?;
        let word = issued.word;
        if matches!(word.rs(), MOVE_FROM | CONTROL_FROM | 16..) {
            wait_until(bus, self.gte_ready);
        }
        match word.rs() {
            MOVE_FROM => self.start_load(issued, self.gte.read_data(word.rd())),
            CONTROL_FROM => self.start_load(issued, self.gte.read_control(word.rd())),
            MOVE_TO => self.gte.write_data(word.rd(), issued.t),
            CONTROL_TO => self.gte.write_control(word.rd(), issued.t),
            BRANCH => self.branch_on_condition(issued),
            16.. => {
                self.gte.execute(word.0);
                self.gte_ready = started(bus) + u64::from(gte::cycles(word.0));
            }
            _ => return Err(Exception::ReservedInstruction),
        }
        Ok(())
    }

    pub(super) fn load_gte<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        self.require(2)?;
        self.gte.write_data(issued.word.rt(), issued.read_aligned(bus, 4)?);
        Ok(())
    }

    pub(super) fn store_gte<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        self.require(2)?;
        wait_until(bus, self.gte_ready);
        self.store(bus, issued, 4, self.gte.read_data(issued.word.rt()))
    }

    /// With nothing to answer it, the instruction does nothing once SR lets it through.
    pub(super) fn absent_coprocessor(&self, word: Word) -> Result<(), Exception> {
        let enabled = self.cop0.sr >> (28 + (word.opcode() & 3)) & 1 != 0;
        if enabled { Ok(()) } else { Err(Exception::CoprocessorUnusable) }
    }

    /// BCzF and BCzT. The condition inputs are not wired, and read as false.
    fn branch_on_condition(&mut self, issued: Issued) {
        self.branch(issued, issued.word.rt() & 1 == 0);
    }
}

/// Stores the GTE as the 64 values that its registers read as.
pub(super) mod gte_registers {
    use sameframe_math::gte::Gte;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(gte: &Gte, serializer: S) -> Result<S::Ok, S::Error> {
        gte.to_words().as_slice().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Gte, D::Error> {
        let words = Vec::<u32>::deserialize(deserializer)?;
        let words =
            words.try_into().map_err(|_| serde::de::Error::custom("the GTE has 64 registers"))?;
        Ok(Gte::from_words(&words))
    }
}
