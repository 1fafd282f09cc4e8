//! Loads and stores, aligned and not.

use super::{Bus, Cop0, Cpu, Exception, Issued, timing};

impl Issued {
    #[inline(always)]
    fn effective_address(self) -> u32 {
        self.s.wrapping_add(self.word.signed_immediate())
    }

    #[inline(always)]
    pub(super) fn read_aligned<B: Bus>(self, bus: &mut B, size: u32) -> Result<u32, Exception> {
        let address = self.effective_address();
        if address & (size - 1) != 0 {
            return Err(Exception::LoadAddress(address));
        }
        self.read(bus, address, size)
    }

    #[inline(always)]
    fn read<B: Bus>(self, bus: &mut B, address: u32, size: u32) -> Result<u32, Exception> {
        let value = bus.load(address, size).ok_or(Exception::DataBusError(address))?;
        bus.spend(self.access_cycles(bus, address, size));
        Ok(value)
    }

    fn access_cycles<B: Bus>(self, bus: &B, address: u32, size: u32) -> u32 {
        let wait = bus.wait_states(address, size);
        match self.outside_slot {
            Some(at) => timing::access_cycles(
                self.word.0,
                wait,
                timing::words_after(at, |at| bus.peek_code(at)),
            ),
            None => timing::access_cycles(self.word.0, wait, std::iter::empty()),
        }
    }
}

impl Cpu {
    #[inline(always)]
    pub(super) fn load<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
        size: u32,
        extend: impl Fn(u32) -> u32,
    ) -> Result<(), Exception> {
        let value = issued.read_aligned(bus, size)?;
        self.start_load(issued, extend(value));
        Ok(())
    }

    /// LWL. Like LWR it merges with a load still in flight, so that the pair needs no gap.
    pub(super) fn load_left<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        let address = issued.effective_address();
        let size = (address & 3) + 1;
        let kept = 32 - 8 * size;
        let bytes = issued.read(bus, address & !3, size)?;
        self.start_load(issued, self.regs[issued.word.rt()] & !(u32::MAX << kept) | bytes << kept);
        Ok(())
    }

    pub(super) fn load_right<B: Bus>(
        &mut self,
        bus: &mut B,
        issued: Issued,
    ) -> Result<(), Exception> {
        let address = issued.effective_address();
        let skipped = address & 3;
        let bytes = issued.read(bus, address, 4 - skipped)?;
        self.start_load(issued, self.regs[issued.word.rt()] & !(u32::MAX >> (8 * skipped)) | bytes);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn store<B: Bus>(
        &self,
        bus: &mut B,
        issued: Issued,
        size: u32,
        value: u32,
    ) -> Result<(), Exception> {
        let address = issued.effective_address();
        if address & (size - 1) != 0 {
            return Err(Exception::StoreAddress(address));
        }
        self.write(bus, issued, address, size, value)
    }

    pub(super) fn store_left<B: Bus>(&self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let address = issued.effective_address();
        let size = (address & 3) + 1;
        self.write(bus, issued, address & !3, size, issued.t >> (32 - 8 * size))
    }

    pub(super) fn store_right<B: Bus>(&self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let address = issued.effective_address();
        self.write(bus, issued, address, 4 - (address & 3), issued.t)
    }

    /// While the cache is isolated a store goes to the cache alone, which is how a BIOS flushes it.
    #[inline(always)]
    fn write<B: Bus>(
        &self,
        bus: &mut B,
        issued: Issued,
        address: u32,
        size: u32,
        value: u32,
    ) -> Result<(), Exception> {
        if self.cop0.sr & Cop0::ISOLATE_CACHE != 0 {
            bus.store_isolated(address);
            return Ok(());
        }
        // The cost comes from the words as they were, though the store may change them.
        let cycles = issued.access_cycles(bus, address, size);
        bus.store(address, size, value).ok_or(Exception::DataBusError(address))?;
        bus.spend(cycles);
        Ok(())
    }
}
