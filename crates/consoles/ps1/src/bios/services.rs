//! The table of the kernel's routines, under the names that psx-spx gives them.

use super::card_directory::{DELETED, IN_USE};
use super::cards::Command;
use super::exceptions::Link;
use super::files::Operation;
use super::numbers::Syntax;
use super::*;
use crate::io::{GP0, GP1};
use crate::registers::{A0, A1};
use std::fmt;
use std::mem::replace;

/// One routine: 0x0nn is A(nnh), 0x1nn is B(nnh), 0x2nn is C(nnh), and 0x3nn is in no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Service(u16);

type Routine = fn(&mut Kernel) -> Flow;

/// The last primary opcode, which the R3000A does not have, and bits that stray data is unlikely to.
const INSTRUCTION: u32 = 0xFF5A_C000;
const COUNT: u16 = 0x310;

impl Service {
    pub(super) const READ: Service = Service(0x002);
    pub(super) const WRITE: Service = Service(0x003);
    pub(super) const UNRESOLVED_EXCEPTION: Service = Service(0x040);
    pub(super) const NOTHING: Service = Service(0x057);
    pub(super) const CDROM_INTERRUPT: Service = Service(0x090);
    pub(super) const CDROM_DMA_INTERRUPT: Service = Service(0x091);
    pub(super) const GET_CONF: Service = Service(0x09D);
    pub(super) const BOOT: Service = Service(0x0A0);
    pub(super) const DELIVER_EVENT: Service = Service(0x107);
    pub(super) const RETURN_FROM_EXCEPTION: Service = Service(0x117);
    pub(super) const CHANGE_CLEAR_PAD: Service = Service(0x15B);
    pub(super) const EXCEPTION_HANDLER: Service = Service(0x206);
    pub(super) const RESUME: Service = Service(0x300);
    pub(super) const PROGRAM_RETURNED: Service = Service(0x301);
    pub(super) const PROGRAM_ENDED: Service = Service(0x302);
    pub(super) const SYSTEM_CALL: Service = Service(0x303);
    pub(super) const DEFAULT_INTERRUPTS: Service = Service(0x304);
    pub(super) const PAD_INTERRUPT: Service = Service(0x305);
    pub(super) const SERVE_CARDS: Service = Service(0x306);
    pub(super) const SET_PAD_OUTPUT: Service = Service(0x307);
    pub(super) const ENABLE_PADS: Service = Service(0x308);
    pub(super) const DISABLE_PADS: Service = Service(0x309);
    pub(super) const RETURN_LATER: Service = Service(0x30A);

    pub(super) fn counter_interrupt(counter: u32) -> Self {
        Service(0x30C + counter as u16)
    }

    pub(super) fn in_table(table: u32, number: u32) -> Self {
        Service((table << 8 | number) as u16)
    }

    pub(super) fn all() -> impl Iterator<Item = Service> {
        (0..COUNT).map(Service)
    }

    pub(super) fn index(self) -> u32 {
        self.0.into()
    }

    pub(super) fn instruction(self) -> u32 {
        INSTRUCTION + self.index()
    }

    pub fn from_instruction(word: u32) -> Option<Self> {
        u16::try_from(word.wrapping_sub(INSTRUCTION))
            .ok()
            .filter(|&index| index < COUNT)
            .map(Service)
    }

    /// In Sony's kernel the A functions do, but for those that are in the B table too.
    pub(super) fn runs_from_rom(self) -> bool {
        matches!(self.0, 0x00A..=0x03A | 0x03F..=0x0FF)
    }

    pub fn name(self) -> &'static str {
        self.entry().0
    }

    pub(super) fn routine(self) -> Routine {
        self.entry().1
    }

    #[rustfmt::skip]
    fn entry(self) -> (&'static str, Routine) {
        match self.0 {
            0x000 | 0x132 => ("open", files::open),
            0x001 | 0x133 => ("lseek", files::lseek),
            0x002 | 0x134 => ("read", |k| files::transfer(k, Operation::Read)),
            0x003 | 0x135 => ("write", |k| files::transfer(k, Operation::Write)),
            0x004 | 0x136 => ("close", files::close),
            0x005 | 0x137 => ("ioctl", files::ioctl),
            0x006 | 0x138 => ("exit", system::hang),
            0x007 | 0x139 => ("isatty", files::isatty),
            0x008 | 0x13A => ("getc", files::getc),
            0x009 | 0x13B => ("putc", files::putc),
            0x00A => ("todigit", numbers::todigit),
            0x00B => ("atof", needs_fpu),
            0x00C => ("strtoul", |k| numbers::convert(k, Syntax::Unsigned)),
            0x00D => ("strtol", |k| numbers::convert(k, Syntax::Signed)),
            0x00E | 0x00F => ("abs", |k| Flow::Return((k.argument(0) as i32).unsigned_abs())),
            0x010 | 0x011 => ("atoi", numbers::atoi),
            0x012 => ("atob", numbers::atob),
            0x013 => ("setjmp", system::setjmp),
            0x014 => ("longjmp", system::longjmp),
            0x015 => ("strcat", |k| strings::concatenate(k, strings::UNLIMITED)),
            0x016 => ("strncat", strings::strncat),
            0x017 => ("strcmp", |k| strings::compare(k, strings::UNLIMITED)),
            0x018 => ("strncmp", strings::strncmp),
            0x019 => ("strcpy", strings::strcpy),
            0x01A => ("strncpy", strings::strncpy),
            0x01B => ("strlen", strings::strlen),
            0x01C | 0x01E => ("strchr", |k| strings::find_character(k, false)),
            0x01D | 0x01F => ("strrchr", |k| strings::find_character(k, true)),
            0x020 => ("strpbrk", strings::strpbrk),
            0x021 => ("strspn", |k| strings::span(k, true)),
            0x022 => ("strcspn", |k| strings::span(k, false)),
            0x023 => ("strtok", strings::strtok),
            0x024 => ("strstr", strings::strstr),
            0x025 => ("toupper", |k| Flow::Return((k.argument(0) as u8).to_ascii_uppercase().into())),
            0x026 => ("tolower", |k| Flow::Return((k.argument(0) as u8).to_ascii_lowercase().into())),
            0x027 => ("bcopy", strings::bcopy),
            0x028 => ("bzero", strings::bzero),
            0x029 | 0x02D => ("memcmp", strings::memcmp),
            0x02A => ("memcpy", strings::memcpy),
            0x02B => ("memset", strings::memset),
            0x02C => ("memmove", strings::memmove),
            0x02E => ("memchr", strings::memchr),
            0x02F => ("rand", numbers::rand),
            0x030 => ("srand", numbers::srand),
            0x031 => ("qsort", sorting::qsort),
            0x032 => ("strtod", needs_fpu),
            0x033 => ("malloc", heap::malloc),
            0x034 => ("free", heap::free),
            0x035 => ("lsearch", |k| sorting::search(k, false)),
            0x036 => ("bsearch", |k| sorting::search(k, true)),
            0x037 => ("calloc", heap::calloc),
            0x038 => ("realloc", heap::realloc),
            0x039 => ("InitHeap", heap::init_heap),
            0x03A => ("_exit", system::hang),
            // Nobody is typing.
            0x03B | 0x13C => ("getchar", nothing),
            0x03C | 0x13D => ("putchar", printf::putchar),
            0x03D | 0x13E => ("gets", needs_keyboard),
            0x03E | 0x13F => ("puts", printf::puts),
            0x03F => ("printf", printf::printf),
            0x040 => ("SystemErrorUnresolvedException", exceptions::unresolved_exception),
            0x041 => ("LoadTest", |k| programs::begin_load(k, false)),
            0x042 => ("Load", |k| programs::begin_load(k, true)),
            0x043 => ("Exec", programs::exec),
            0x044 => ("FlushCache", system::flush_cache),
            0x045 => ("init_a0_b0_c0_vectors", image::install_function_vectors),
            0x046 => ("GPU_dw", |k| gpu::when_idle(k, gpu::upload)),
            0x047 => ("gpu_send_dma", |k| gpu::when_idle(k, gpu::upload_by_dma)),
            0x048 => ("SendGP1Command", |k| gpu::send(k, GP1)),
            0x049 => ("GPU_cw", |k| gpu::when_idle(k, |k| _ = gpu::send(k, GP0))),
            0x04A => ("GPU_cwp", |k| gpu::when_idle(k, gpu::send_packet)),
            0x04B => ("send_gpu_linked_list", |k| gpu::when_idle(k, gpu::send_linked_list)),
            0x04C => ("gpu_abort_dma", gpu::abort_dma),
            0x04D => ("GetGPUStatus", |k| Flow::Return(k.word(GP1))),
            0x04E => ("gpu_sync", |k| gpu::when_idle(k, |_| {})),
            0x051 => ("LoadExec", programs::load_exec),
            0x052 => ("GetSysSp", |_| Flow::Return(layout::EXCEPTION_STACK)),
            0x054 | 0x071 => ("_96_init", cdrom::init),
            0x055 | 0x070 => ("_bu_init", |k| cards::read_directories(k, 0)),
            0x056 | 0x072 => ("_96_remove", cdrom::remove),
            0x05B => ("dev_tty_init", nothing),
            0x05C => ("dev_tty_open", nothing),
            0x05D => ("dev_tty_in_out", files::terminal_in_out),
            0x05E => ("dev_tty_ioctl", nothing),
            0x05F => ("dev_cd_open", cdrom::open),
            0x060 => ("dev_cd_read", cdrom::read),
            0x061 => ("dev_cd_close", nothing),
            0x062 => ("dev_cd_firstfile", |k| files::begin_search(k, cdrom::find_next)),
            0x063 => ("dev_cd_nextfile", |k| files::continue_search(k, k.cpu.regs[A1], cdrom::find_next)),
            0x064 => ("dev_cd_chdir", cdrom::change_directory),
            0x065 => ("dev_card_open", card_files::open),
            0x066 => ("dev_card_read", |k| card_files::transfer(k, false)),
            0x067 => ("dev_card_write", |k| card_files::transfer(k, true)),
            0x068 => ("dev_card_close", card_files::close),
            0x069 => ("dev_card_firstfile", card_files::first_file),
            0x06A => ("dev_card_nextfile", |k| files::continue_search(k, k.cpu.regs[A1], card_files::find_next)),
            0x06B => ("dev_card_erase", |k| card_files::set_state(k, IN_USE, DELETED)),
            0x06C => ("dev_card_undelete", |k| card_files::set_state(k, DELETED, IN_USE)),
            0x06D => ("dev_card_format", card_files::format),
            0x06E => ("dev_card_rename", card_files::rename),
            0x06F => ("card_clear_error", missing),
            0x078 => ("CdAsyncSeekL", cdrom::async_seek),
            0x07C => ("CdAsyncGetStatus", cdrom::async_get_status),
            0x07E => ("CdAsyncReadSector", cdrom::async_read_sector),
            0x081 => ("CdAsyncSetMode", cdrom::async_set_mode),
            0x090 => ("CdromIoIrqFunc1", cdrom_interrupts::drive),
            0x091 => ("CdromDmaIrqFunc1", cdrom_interrupts::dma),
            0x092 => ("CdromIoIrqFunc2", |k| cdrom_interrupts::after_delivery(k, false)),
            0x093 => ("CdromDmaIrqFunc2", |k| cdrom_interrupts::after_delivery(k, true)),
            0x094 => ("CdromGetInt5errCode", cdrom_interrupts::get_error),
            0x095 => ("CdInitSubFunc", cdrom::enable_interrupts),
            0x09E => ("SetCdromIrqAutoAbort", cdrom_interrupts::set_auto_abort),
            0x0A2 => ("EnqueueCdIntr", cdrom_interrupts::enqueue),
            0x0A3 => ("DequeueCdIntr", cdrom_interrupts::dequeue),
            0x096 => ("AddCDROMDevice", |k| files::install_driver(k, 1)),
            0x097 => ("AddMemCardDevice", |k| files::install_driver(k, 2)),
            0x098 | 0x099 => ("AddTtyDevice", |k| files::install_driver(k, 0)),
            0x09C => ("SetConf", system::set_conf),
            0x09D => ("GetConf", system::get_conf),
            0x09F => ("SetMem", system::set_mem),
            0x0A0 => ("_boot", |k| system::start(k, None)),
            0x0A1 => ("SystemError", system::system_error),
            0x0A4 => ("CdGetLbn", cdrom::get_lbn),
            0x0A5 => ("CdReadSector", cdrom::read_sector),
            0x0A6 => ("CdGetStatus", |k| Flow::Return(cdrom::status(k))),
            0x0A7..=0x0AA | 0x0AE => ("bufs_cb", missing),
            0x0AB => ("_card_info", |k| cards::begin_at_port(k, Command::Info(true))),
            0x0AC => ("_card_load", |k| cards::begin_at_port(k, Command::LoadDirectory)),
            0x0AD => ("_card_auto", |k| Flow::truth(replace(&mut k.state.cards.formats_by_itself, k.cpu.regs[A0] != 0))),
            0x0AF => ("card_write_test", |k| cards::begin_at_port(k, Command::WriteTest)),
            0x0B2 => ("_ioabort_raw", missing),
            0x0B4 => ("GetSystemInfo", system::get_system_info),
            0x100 => ("alloc_kernel_memory", heap::alloc_kernel_memory),
            0x101 => ("free_kernel_memory", heap::free),
            0x102 => ("init_timer", root_counters::init_timer),
            0x103 => ("get_timer", root_counters::get_timer),
            0x104 => ("enable_timer_irq", root_counters::enable_timer_irq),
            0x105 => ("disable_timer_irq", root_counters::disable_timer_irq),
            0x106 => ("restart_timer", root_counters::restart_timer),
            0x107 => ("DeliverEvent", events::deliver_event),
            0x108 => ("OpenEvent", events::open_event),
            0x109 => ("CloseEvent", |k| events::close(k, k.cpu.regs[A0])),
            0x10A => ("WaitEvent", events::wait_event),
            0x10B => ("TestEvent", events::test_event),
            0x10C => ("EnableEvent", |k| events::set_status(k, k.cpu.regs[A0], events::ENABLED)),
            0x10D => ("DisableEvent", |k| events::set_status(k, k.cpu.regs[A0], events::DISABLED)),
            0x10E => ("OpenTh", threads::open_th),
            0x10F => ("CloseTh", threads::close_th),
            0x110 => ("ChangeTh", threads::change_th),
            0x112 => ("InitPAD2", pads::init_pad),
            0x113 => ("StartPAD2", pads::start),
            0x114 => ("StopPAD2", pads::stop),
            0x115 => ("PAD_init2", pads::pad_init),
            0x116 => ("PAD_dr", pads::pad_dr),
            0x117 => ("ReturnFromException", exceptions::return_from_exception),
            0x118 => ("ResetEntryInt", exceptions::reset_entry_int),
            0x119 => ("HookEntryInt", exceptions::hook_entry_int),
            0x120 => ("UnDeliverEvent", |k| events::undeliver(k, k.cpu.regs[A0], k.cpu.regs[A1])),
            0x140 => ("cd", |k| files::operate(k, Operation::ChangeDirectory)),
            0x141 => ("format", |k| files::operate(k, Operation::Format)),
            0x142 => ("firstfile2", files::firstfile),
            0x143 => ("nextfile", files::nextfile),
            0x144 => ("rename", |k| files::operate(k, Operation::Rename)),
            0x145 => ("erase", |k| files::operate(k, Operation::Erase)),
            0x146 => ("undelete", |k| files::operate(k, Operation::Undelete)),
            0x147 => ("AddDrv", files::add_drv),
            0x148 => ("DelDrv", files::del_drv),
            0x149 => ("PrintInstalledDevices", files::print_installed_devices),
            0x14A => ("InitCARD2", cards::init_card),
            0x14B => ("StartCARD2", cards::start_card),
            0x14C => ("StopCARD2", cards::stop_card),
            0x14D => ("_card_info_subfunc", |k| cards::begin_at_port(k, Command::Info(false))),
            0x14E => ("_card_write", |k| cards::begin_on_sector(k, |sector, address| Command::Write { sector, address })),
            0x14F => ("_card_read", |k| cards::begin_on_sector(k, |sector, address| Command::Read { sector, address })),
            0x150 => ("_new_card", |k| Flow::truth(replace(&mut k.state.cards.ignores_change, true))),
            0x151 => ("Krom2RawAdd", font::address_of_character),
            0x153 => ("Krom2Offset", font::offset_of_character),
            0x154 => ("_get_errno", |k| Flow::Return(k.state.files.errno)),
            0x155 => ("_get_error", files::get_error),
            0x156 => ("GetC0Table", |_| Flow::Return(layout::FUNCTION_TABLES[2])),
            0x157 => ("GetB0Table", |_| Flow::Return(layout::FUNCTION_TABLES[1])),
            0x158 => ("_card_chan", |k| Flow::Return(k.state.cards.last_port)),
            0x159 => ("testdevice", |k| files::operate(k, Operation::Test)),
            0x15B => ("ChangeClearPAD", pads::change_clear_pad),
            0x15C => ("_card_status", cards::card_status),
            0x15D => ("_card_wait", cards::card_wait),
            0x200 => ("EnqueueTimerAndVblankIrqs", |k| exceptions::enqueue_links(k, &root_counters::LINKS)),
            0x201 => ("EnqueueSyscallHandler", |k| exceptions::enqueue_links(k, &[Link::SystemCall])),
            0x202 => ("SysEnqIntRP", exceptions::sys_enq_int_rp),
            0x203 => ("SysDeqIntRP", exceptions::sys_deq_int_rp),
            0x204 => ("get_free_EvCB_slot", |k| events::free_slot(k).map_or(Flow::FAILED, Flow::Return)),
            0x205 => ("get_free_TCB_slot", |k| threads::free_slot(k).map_or(Flow::FAILED, Flow::Return)),
            0x206 => ("ExceptionHandler", exceptions::handle),
            0x207 => ("InstallExceptionHandlers", image::install_exception_vector),
            0x208 => ("SysInitMemory", heap::init_kernel_heap),
            0x209 => ("SysInitKernelVariables", missing),
            0x20A => ("ChangeClearRCnt", root_counters::change_clear_rcnt),
            0x20C => ("InitDefInt", |k| exceptions::enqueue_links(k, &[Link::Defaults])),
            0x20D => ("SetIrqAutoAck", exceptions::set_irq_auto_ack),
            0x212 => ("InstallDevices", files::install_devices),
            0x213 => ("FlushStdInOutPut", files::reopen_terminal),
            0x215 => ("_cdevinput", missing),
            0x216 => ("_cdevscan", missing),
            0x217 => ("_circgetc", missing),
            0x218 => ("_circputc", missing),
            0x219 => ("_ioabort", missing),
            0x21A => ("set_card_find_mode", |k| Flow::truth(replace(&mut k.state.cards.finds_deleted, k.cpu.regs[A0] != 0))),
            0x21B => ("KernelRedirect", files::kernel_redirect),
            // The A table is complete from the start.
            0x21C => ("AdjustA0Table", nothing),
            0x21D => ("get_card_find_mode", |k| Flow::truth(k.state.cards.finds_deleted)),
            // Sony's return zero too.
            0x057..=0x05A | 0x073..=0x077 | 0x079..=0x07B | 0x07D | 0x07F | 0x080 | 0x082..=0x08F | 0x0B0 | 0x0B1 | 0x0B3 | 0x20E..=0x211 | 0x214 => ("unused", nothing),
            0x300 => ("kernel", continuation::resume),
            0x301 => ("Exec", programs::program_returned),
            0x302 => ("exit", system::hang),
            0x303 => ("SyscallException", exceptions::system_call),
            0x304 => ("DefInt", |k| exceptions::deliver_defaults(k, 0)),
            0x305 => ("PadCardIrq", pads::interrupt),
            0x306 => ("CardIrq", cards::serve),
            0x307 => ("SetPadOutput", pads::set_pad_output),
            0x308 => ("SetPadEnableFlag", |k| pads::set_enabled(k, true)),
            0x309 => ("ClearPadEnableFlag", |k| pads::set_enabled(k, false)),
            0x30A => ("kernel", continuation::return_when_due),
            0x30C..=0x30F => ("RootCounterIrq", |k| root_counters::interrupt(k, k.service.index() & 3)),
            _ => ("unassigned", |k| k.fail("was called; it crashes a console too")),
        }
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ['A', 'B', 'C'].get(usize::from(self.0 >> 8)) {
            Some(table) => write!(f, "function {table}({:02X}h) {}", self.0 & 0xFF, self.name()),
            None => write!(f, "routine {}", self.name()),
        }
    }
}

fn nothing(_: &mut Kernel) -> Flow {
    Flow::Return(0)
}

fn missing(k: &mut Kernel) -> Flow {
    k.fail("is not implemented; try a BIOS dump with --bios")
}

fn needs_fpu(k: &mut Kernel) -> Flow {
    k.fail("was called; it crashes a console too, which has no FPU")
}

fn needs_keyboard(k: &mut Kernel) -> Flow {
    k.fail("is not implemented: it waits for a keyboard")
}
