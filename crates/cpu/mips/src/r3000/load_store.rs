//! Loads and stores, aligned and not.

use super::{Bus, Cop0, Cpu, Exception, Issued};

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
        read(bus, address, size)
    }
}

#[inline(always)]
fn read<B: Bus>(bus: &mut B, address: u32, size: u32) -> Result<u32, Exception> {
    bus.load(address, size).ok_or(Exception::DataBusError(address))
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
        let bytes = read(bus, address & !3, size)?;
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
        let bytes = read(bus, address, 4 - skipped)?;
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
        self.write(bus, address, size, value)
    }

    pub(super) fn store_left<B: Bus>(&self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let address = issued.effective_address();
        let size = (address & 3) + 1;
        self.write(bus, address & !3, size, issued.t >> (32 - 8 * size))
    }

    pub(super) fn store_right<B: Bus>(&self, bus: &mut B, issued: Issued) -> Result<(), Exception> {
        let address = issued.effective_address();
        self.write(bus, address, 4 - (address & 3), issued.t)
    }

    /// While the cache is isolated a store goes to the cache alone, which is how a BIOS flushes it.
    #[inline(always)]
    fn write<B: Bus>(
        &self,
        bus: &mut B,
        address: u32,
        size: u32,
        value: u32,
    ) -> Result<(), Exception> {
        if self.cop0.sr & Cop0::ISOLATE_CACHE != 0 {
            return Ok(());
        }
        bus.store(address, size, value).ok_or(Exception::DataBusError(address))
    }
}
