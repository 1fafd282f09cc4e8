//! Loading executables from the disc and running them.

use super::cdrom::{self, SECTOR};
use super::continuation::Then;
use super::layout::{LOADER_PATH, LOADER_STACK, PROGRAM_HEADER};
use super::{Flow, Kernel, Service, exceptions, image};
use crate::registers::*;
use sameframe_formats::DiscFile;

/// What it takes to start a program that is in memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    pub entry: u32,
    pub gp: u32,
    /// An address and a size.
    pub bss: [u32; 2],
    /// A base and an offset.
    pub stack: [u32; 2],
}

const IN_FILE: std::ops::Range<usize> = 0x10..0x4C;
const TEXT: u32 = 0x08;
const STACK: u32 = 0x20;
/// After the header, `Exec` keeps these of its caller's registers.
const SAVED: u32 = 0x28;
const SAVED_REGISTERS: [usize; 5] = [SP, FP, GP, RA, S0];

impl Header {
    fn read(k: &mut Kernel, address: u32) -> Self {
        let [entry, gp, _, _, _, _, bss, bss_size, stack, stack_offset] = k.words(address);
        Header { entry, gp, bss: [bss, bss_size], stack: [stack, stack_offset] }
    }

    /// Sets `gp`, and the stack if the header names one.
    pub fn set_registers(&self, registers: &mut [u32; 32]) {
        registers[GP] = self.gp;
        if let [base @ (1..), offset] = self.stack {
            let sp = base.wrapping_add(offset);
            (registers[SP], registers[FP]) = (sp, sp);
        }
    }

    fn prepare(&self, k: &mut Kernel) {
        k.fill(self.bss[0], self.bss[1], 0);
        self.set_registers(&mut k.cpu.regs);
    }
}

/// Copies a file's header to `header`, and its text to where that says. Says whether it could.
fn load(k: &mut Kernel, file: &DiscFile, header: u32, with_body: bool) -> bool {
    let Some(disc) = k.board.disc().cloned() else { return false };
    let Ok(first_sector) = disc.read_data(file.lba) else { return false };
    k.set_bytes(header, &first_sector[IN_FILE]);
    if with_body {
        let [address, size] = k.words(header.wrapping_add(TEXT));
        let size = (k.sane_length(size) as u32)
            .min(file.size.next_multiple_of(SECTOR).saturating_sub(SECTOR));
        match disc.read_file(&DiscFile { lba: file.lba + 1, size, ..file.clone() }) {
            Ok(text) => k.set_bytes(address, &text),
            Err(error) => _ = k.fail(format_args!("could not read {}: {error}", file.path)),
        }
        cdrom::leave_drive_after(k, file.lba + 1 + size.div_ceil(SECTOR));
    }
    true
}

/// `Load` and `LoadTest`.
pub fn begin_load(k: &mut Kernel, with_body: bool) -> Flow {
    let [path, header] = k.arguments();
    if k.string(path).starts_with(b"bu") {
        return k.fail("cannot load a program from a memory card; try a BIOS dump with --bios");
    }
    let Some(file) = cdrom::find_file(k, path) else { return Flow::Return(0) };
    let cycles =
        cdrom::move_head(k, file.lba, if with_body { file.size.div_ceil(SECTOR) } else { 1 });
    k.sleep(cycles, Then::Load { path, header, with_body })
}

pub fn finish_load(k: &mut Kernel, path: u32, header: u32, with_body: bool) -> Flow {
    let is_loaded = cdrom::find_file(k, path).is_some_and(|file| load(k, &file, header, with_body));
    Flow::Return(if is_loaded && !with_body { k.word(header) } else { is_loaded.into() })
}

pub fn exec(k: &mut Kernel) -> Flow {
    let [address, first, second] = k.arguments();
    k.set_words(address.wrapping_add(SAVED), &SAVED_REGISTERS.map(|number| k.cpu.regs[number]));
    let header = Header::read(k, address);
    header.prepare(k);
    (k.cpu.regs[S0], k.cpu.regs[T8]) = (address, header.entry);
    k.tail_call(image::CALL_PROGRAM, &[first, second])
}

pub fn program_returned(k: &mut Kernel) -> Flow {
    let saved: [u32; 5] = k.words(k.cpu.regs[S0].wrapping_add(SAVED));
    SAVED_REGISTERS.into_iter().zip(saved).for_each(|(number, value)| k.cpu.regs[number] = value);
    Flow::Return(1)
}

pub fn load_exec(k: &mut Kernel) -> Flow {
    let [path, base, offset] = k.arguments();
    let path = k.string(path);
    k.keep_text(LOADER_PATH, &path);
    let Some(file) = cdrom::find_file(k, LOADER_PATH) else {
        return k.fail(format_args!("did not find {} on the disc", String::from_utf8_lossy(&path)));
    };
    // A stack base of zero keeps the caller's stack, though the new program may be loaded over it.
    let stack = if base == 0 { [k.cpu.regs[SP], 0] } else { [base, offset] };
    exceptions::allow_interrupts(k, true);
    k.cpu.regs[SP] = LOADER_STACK;
    let cycles = cdrom::move_head(k, file.lba, file.size.div_ceil(SECTOR));
    k.sleep(cycles, Then::LoadAndExecute { stack })
}

pub fn finish_load_exec(k: &mut Kernel, stack: [u32; 2]) -> Flow {
    match cdrom::find_file(k, LOADER_PATH) {
        Some(file) => load_and_start(k, &file, stack),
        None => k.fail("lost the path of the program"),
    }
}

pub fn load_and_start(k: &mut Kernel, file: &DiscFile, stack: [u32; 2]) -> Flow {
    if !load(k, file, PROGRAM_HEADER, true) {
        return k.fail(format_args!("could not read {}", file.path));
    }
    k.set_words(PROGRAM_HEADER + STACK, &stack);
    let header = Header::read(k, PROGRAM_HEADER);
    start(k, header)
}

/// Enters a program that has nothing to return to.
pub fn start(k: &mut Kernel, header: Header) -> Flow {
    header.prepare(k);
    k.board.call_stack.clear();
    k.cpu.regs[RA] = Service::PROGRAM_ENDED.address();
    k.tail_call(header.entry, &[1, 0])
}
