//! PlayStation executables: PS-X EXE, and the PsyQ linker's CPE. Source: psx-spx, "CDROM File Formats".

use std::sync::Arc;

use crate::cursor::{Cursor, word_at};
use crate::text::from_padded;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8] = b"PS-X EXE";
pub(super) const CPE_MAGIC: &[u8] = b"CPE\x01";
const HEADER: usize = 0x800;
/// The RAM of a development console; a retail one mirrors its 2 MiB over the same range.
const RAM_WINDOW: usize = 8 << 20;

/// A PlayStation executable.
#[derive(Debug, Clone, Default)]
pub struct PsExe {
    /// The first instruction.
    pub entry: u32,
    /// The first value of `$gp`. Often 0, since start-up code sets it.
    pub gp: u32,
    /// Where `text` goes.
    pub load_address: u32,
    /// Code and data.
    pub text: Arc<[u8]>,
    /// The start of memory to clear.
    pub bss_address: u32,
    /// Bytes to clear; usually 0.
    pub bss_size: u32,
    /// With `stack_offset` added, the first `$sp` and `$fp`; 0 keeps the caller's.
    pub stack_base: u32,
    /// See `stack_base`.
    pub stack_offset: u32,
    /// The line that names a region, if there is one.
    pub marker: String,
    /// Faults of the header that a console would not mind.
    pub warnings: Vec<String>,
}

impl PsExe {
    /// Reads a PS-X EXE or CPE file.
    pub fn parse(file: &[u8]) -> Result<Self> {
        if file.starts_with(CPE_MAGIC) {
            return from_cpe(file)
                .ok_or_else(|| Error::new("this CPE executable is damaged or cut short"));
        }
        let mut warnings = Vec::new();
        if !file.starts_with(MAGIC) {
            if !has_plausible_header(file) {
                return Err(Error::new("this is not a PS-X EXE"));
            }
            warnings.push("it does not start with `PS-X EXE`, but has such a header".into());
        }
        let (header, body) = file
            .split_at_checked(HEADER)
            .ok_or_else(|| Error::new("this PS-X EXE is cut short inside its header"))?;
        let (load_address, size) = (word_at(header, 0x18), word_at(header, 0x1C) as usize);
        // Tools round the size up to a sector without padding the file, or count the header in it.
        let is_overstated = size >= body.len() + 2 * HEADER;
        if body.is_empty() || is_overstated && !looks_whole(file) {
            let cause =
                format!("this PS-X EXE is cut short: it has {} of its {size} bytes", body.len());
            return Err(Error::new(cause).with_hint("get a fresh copy"));
        }
        if is_overstated || size == 0 {
            warnings.push(format!(
                "the header gives a size of {size} bytes, but {} follow it, and those are loaded",
                body.len()
            ));
        }
        let text = body.get(..size).filter(|_| size > 0).unwrap_or(body);
        if (load_address & 0x1FFF_FFFF) as usize + text.len() > RAM_WINDOW {
            return Err(Error::new(format!(
                "this PS-X EXE loads {size} bytes at {load_address:#010x}, outside RAM"
            )));
        }
        Ok(Self {
            entry: word_at(header, 0x10),
            gp: word_at(header, 0x14),
            load_address,
            text: text.into(),
            bss_address: word_at(header, 0x28),
            bss_size: word_at(header, 0x2C),
            stack_base: word_at(header, 0x30),
            stack_offset: word_at(header, 0x34),
            marker: from_padded(&header[0x4C..0x100]),
            warnings,
        })
    }

    /// The program as a PS-X EXE file, padded to whole sectors.
    pub fn to_bytes(&self) -> Vec<u8> {
        let size = self.text.len().next_multiple_of(HEADER);
        let place = [self.entry, self.gp, self.load_address, size as u32, 0, 0];
        let memory = [self.bss_address, self.bss_size, self.stack_base, self.stack_offset];
        let mut file = MAGIC.to_vec();
        file.resize(0x10, 0);
        file.extend(place.into_iter().chain(memory).flat_map(u32::to_le_bytes));
        file.resize(0x4C, 0);
        file.extend(self.marker.bytes());
        file.resize(HEADER, 0);
        file.extend(self.text.iter());
        file.resize(HEADER + size, 0);
        file
    }
}

/// The console never reads the magic, so some discs' programs have none. Their addresses give them away.
pub(super) fn has_plausible_header(file: &[u8]) -> bool {
    /// KSEG0, above the kernel's memory.
    const USUAL: std::ops::Range<u32> = 0x8001_0000..0x8000_0000 + RAM_WINDOW as u32;
    let is_address =
        |offset| USUAL.contains(&word_at(file, offset)) && word_at(file, offset) & 3 == 0;
    looks_whole(file)
        && is_address(0x10)
        && is_address(0x18)
        && (1..RAM_WINDOW).contains(&(word_at(file, 0x1C) as usize))
}

/// A file out of a disc is whole sectors, and holds its entry point. A broken download seldom is.
fn looks_whole(file: &[u8]) -> bool {
    let entry_offset =
        || (word_at(file, 0x10).wrapping_sub(word_at(file, 0x18)) & 0x1FFF_FFFF) as usize;
    file.len() > HEADER && file.len().is_multiple_of(HEADER) && entry_offset() < file.len() - HEADER
}

fn from_cpe(file: &[u8]) -> Option<PsExe> {
    const PC_REGISTER: u16 = 0x90;
    let mut chunks = Cursor::new(file, CPE_MAGIC.len());
    let mut ram = vec![0; RAM_WINDOW];
    let (mut low, mut high, mut entry) = (RAM_WINDOW, 0, None);
    loop {
        match chunks.u8()? {
            0 => break,
            1 => {
                let (start, size) =
                    ((chunks.u32()? & 0x1FFF_FFFF) as usize, chunks.u32()? as usize);
                ram.get_mut(start..)?.get_mut(..size)?.copy_from_slice(chunks.take(size)?);
                low = low.min(start);
                high = high.max(start + size);
            }
            2 => entry = Some(chunks.u32()?),
            3 => {
                if let (PC_REGISTER, value) = (chunks.u16()?, chunks.u32()?) {
                    entry = Some(value);
                }
            }
            8 => chunks.skip(1)?,
            _ => return None,
        }
    }
    let text = ram.get(low..high)?.into();
    Some(PsExe { entry: entry?, load_address: 0x8000_0000 | low as u32, text, ..PsExe::default() })
}
