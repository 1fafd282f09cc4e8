//! The replacement BIOS, written from the "Kernel (BIOS)" page of psx-spx.
//!
//! Its vectors, jump tables and control blocks lie in guest RAM where programs expect them ([`layout`]),
//! and a little real MIPS code leads from them to one reserved instruction per routine ([`image`]). That
//! instruction brings the machine here. A routine that has to call guest code, or to let time pass,
//! leaves a note on the guest's stack and returns ([`continuation`]), so any moment can be snapshotted.
//!
//! Documented bugs that change a result are kept. Those that only crash are not.

mod assembler;
mod card_directory;
mod card_files;
mod cards;
mod cdrom;
mod cdrom_interrupts;
mod continuation;
mod events;
mod exceptions;
mod files;
mod font;
mod gpu;
mod heap;
mod image;
mod kernel;
mod layout;
mod numbers;
mod pads;
mod printf;
mod programs;
mod root_counters;
mod services;
mod sorting;
mod strings;
mod system;
mod threads;

pub(crate) use exceptions::has_no_crash_handler;
pub(crate) use image::rom;
pub(crate) use layout::DEFAULT_STACK;
pub(crate) use programs::Header;
pub(crate) use services::Service;

use crate::board::Board;
use crate::registers::{A0, RA, SP};
use kernel::{Flow, Kernel};
use sameframe_machine::{Fault, Source};
use sameframe_mips::r3000::{Cpu, timing};
use serde::{Deserialize, Serialize};

/// The variables that no program has a way to find. All others are in guest RAM.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bios {
    interrupts: exceptions::Interrupts,
    heap: heap::Heap,
    kernel_heap: heap::Heap,
    pads: pads::Pads,
    cards: cards::Cards,
    files: files::Files,
    pub drive: cdrom::Drive,
    #[serde(default)]
    cdrom_handlers: cdrom_interrupts::Handlers,
    next_token: u32,
}

/// Sets up the kernel and leaves the processor at the entry point of `program`, which is already in
/// RAM, or else of the disc's own program.
pub(crate) fn boot(
    program: Option<Header>,
    cpu: &mut Cpu,
    board: &mut Board,
    state: &mut Bios,
) -> Result<(), String> {
    let mut kernel = Kernel::new(Service::BOOT, cpu, board, state);
    system::start(&mut kernel, program);
    kernel.fault.map_or(Ok(()), |fault| Err(fault.message))
}

/// What a routine that is about to run waits for, or tests.
pub(crate) fn awaited(routine: &str, cpu: &Cpu, board: &Board) -> Option<String> {
    let what = match routine {
        "WaitEvent" | "TestEvent" => events::describe(board, cpu.regs[A0]),
        "_card_wait" | "_card_status" => "the end of a memory card command".into(),
        "gpu_sync" | "GPU_cw" | "GPU_cwp" | "GPU_dw" | "gpu_send_dma" | "send_gpu_linked_list" => {
            "the GPU's DMA channel".into()
        }
        _ => return None,
    };
    Some(format!("{what}, through the BIOS's {routine}"))
}

/// Runs the routine whose instruction the processor has just passed. After a fault that instruction is
/// the next again.
pub(crate) fn serve(
    service: Service,
    cpu: &mut Cpu,
    board: &mut Board,
    state: &mut Bios,
) -> Result<(), Fault> {
    let (at, sp, ra) = (board.pc, cpu.regs[SP], cpu.regs[RA]);
    let mut kernel = Kernel::new(service, cpu, board, state);
    kernel.act_for(service);
    let flow = service.routine()(&mut kernel);
    let fault = kernel.conclude(flow, at);
    board.source = Source::Cpu;
    let Some(fault) = fault else { return Ok(()) };
    (cpu.pc, cpu.regs[SP], cpu.regs[RA]) = (at, sp, ra);
    board.take_back(timing::cycles(at));
    Err(fault)
}
