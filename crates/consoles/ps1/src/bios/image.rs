//! The kernel's MIPS code: the ROM, and the vectors and handlers that go into RAM.
//!
//! The opening of the exception handler has the shape that psx-spx lists under "BIOS Patches", because
//! Sony's libraries overwrite it in place and then run what they wrote.

use super::assembler::*;
use super::layout::*;
use super::{Flow, Kernel, Service, font};
use crate::Region;
use crate::memory::ROM_BYTES;
use crate::registers::*;

const ROM: u32 = 0xBFC0_0000;
pub const KERNEL_DATE: u32 = 0x1995_1204;
pub const KERNEL_VERSION: u32 = ROM + 0x108;
/// The short and long names of the devices, 16 bytes each.
pub const DEVICE_NAMES: u32 = ROM + 0x200;
/// Calls `t8`, and then takes up the continuation on the stack.
pub const CALL_GUEST: u32 = ROM + 0x400;
pub const RESUME: u32 = CALL_GUEST + 8;
/// Calls the program at `t8`, and then returns to the caller of `Exec`.
pub const CALL_PROGRAM: u32 = ROM + 0x420;
pub const LEAVE_EXCEPTION: u32 = ROM + 0x440;
/// Makes a system call and returns.
pub const SYSTEM_CALL: u32 = ROM + 0x450;
const STUBS: u32 = ROM + 0x1000;
const STUB_BYTES: u32 = 0x20;
/// Programs read the region from the last letter of the version string.
pub const REGION_LETTER: u32 = ROM + 0x7_FF52;

impl Service {
    /// Where calling it leads.
    pub(super) fn address(self) -> u32 {
        match self {
            Service::CHANGE_CLEAR_PAD => CHANGE_CLEAR_PAD,
            Service::EXCEPTION_HANDLER => EXCEPTION_HANDLER,
            _ => self.stub_address(),
        }
    }

    fn stub_address(self) -> u32 {
        STUBS + STUB_BYTES * self.index()
    }

    fn stub(self) -> [u32; 3] {
        [self.instruction(), jr(RA), NOP]
    }
}

/// The replacement ROM.
pub fn rom(region: Region) -> Vec<u8> {
    let mut rom = vec![0; ROM_BYTES];
    let mut put = |address: u32, bytes: &[u8]| {
        rom[(address - ROM) as usize..][..bytes.len()].copy_from_slice(bytes)
    };
    put(ROM, &bytes(&Service::BOOT.stub()));
    put(ROM + 0x100, &bytes(&[KERNEL_DATE, 3]));
    put(KERNEL_VERSION, b"sameframe replacement BIOS");
    put(ROM + 0x180, &bytes(&jump_through(K0, EXCEPTION_HANDLER)));
    let names = super::files::DRIVERS.iter().flat_map(|driver| [driver.name, driver.description]);
    (DEVICE_NAMES..)
        .step_by(16)
        .zip(names)
        .for_each(|(address, name)| put(address, name.as_bytes()));
    for (address, next) in
        [(CALL_GUEST, Service::RESUME), (CALL_PROGRAM, Service::PROGRAM_RETURNED)]
    {
        put(address, &bytes(&[jalr(T8), NOP]));
        put(address + 8, &bytes(&next.stub()));
    }
    put(LEAVE_EXCEPTION, &bytes(&[jr(K0), RFE]));
    put(SYSTEM_CALL, &bytes(&[SYSCALL, jr(RA), NOP]));
    Service::all().for_each(|service| put(service.stub_address(), &bytes(&service.stub())));

    // Games find the configuration by decoding the first two instructions of GetConf.
    let stack_top = 0xA000_0000 + CONFIGURATION + 8;
    let get_conf = [lui(T0, (stack_top + 0x8000) >> 16), lw(T0, stack_top, T0)];
    put(Service::GET_CONF.address(), &bytes(&[&get_conf[..], &Service::GET_CONF.stub()].concat()));

    put(font::ADDRESS, font::GLYPHS);
    put(REGION_LETTER - 32, b"sameframe replacement BIOS, for ");
    put(REGION_LETTER, &[region.letter()]);
    rom
}

fn jump_through(register: usize, address: u32) -> [u32; 4] {
    [lui(register, 0), addiu(register, register, address), jr(register), NOP]
}

pub fn exception_vector() -> [u32; 4] {
    jump_through(K0, EXCEPTION_HANDLER)
}

pub fn install_exception_vector(k: &mut Kernel) -> Flow {
    k.set_words(EXCEPTION_VECTOR, &exception_vector());
    // Games with null-pointer bugs depend on this copy, and on the 3 that soon replaces its first word.
    k.set_words(0, &exception_vector());
    k.set_word(0, 3);
    k.board.cache.flush();
    Flow::Proceed
}

pub fn install_function_vectors(k: &mut Kernel) -> Flow {
    for (table, number) in FUNCTION_TABLES.into_iter().zip(0..) {
        let dispatcher = DISPATCHERS + 0x20 * number;
        k.set_words(FUNCTION_VECTORS + 0x10 * number, &jump_through(T0, dispatcher));
        k.set_words(
            dispatcher,
            &[
                sll(T1, T1, 2),
                addiu(T0, ZERO, table),
                addu(T0, T0, T1),
                lw(T0, 0, T0),
                NOP,
                jr(T0),
                NOP,
            ],
        );
    }
    Flow::Proceed
}

/// Fills low RAM with the kernel's code and jump tables.
pub fn install(k: &mut Kernel) {
    install_exception_vector(k);
    install_function_vectors(k);
    for (table, (address, count)) in FUNCTION_TABLES.into_iter().zip(FUNCTION_COUNTS).enumerate() {
        let entries: Vec<_> =
            (0..count).map(|number| Service::in_table(table as u32, number).address()).collect();
        k.set_words(address, &entries);
    }

    let find_thread =
        [addiu(K0, ZERO, CHAINS), lw(K0, 8, K0), NOP, lw(K0, 0, K0), NOP, addi(K0, K0, 8)];
    k.set_words(EXCEPTION_HANDLER, &[NOP; 0x2C]);
    k.set_words(EXCEPTION_HANDLER + 0x10, &find_thread);
    k.set_words(
        EXCEPTION_HANDLER + 0x28,
        &[AT, V0, V1, RA].map(|register| sw(register, 4 * register as u32, K0)),
    );
    k.set_word(EXCEPTION_HANDLER + 0x38, mfc0(V1, 14));
    // The first of four slots that programs fill with calls. It is read for this address.
    k.set_words(EXCEPTION_HANDLER + 0x70, &jump_through(V0, EARLY_CARD_HANDLER)[..2]);
    k.set_word(EXCEPTION_HANDLER + 0xB0, Service::EXCEPTION_HANDLER.instruction());

    for (offset, service) in [
        (0, Service::CHANGE_CLEAR_PAD),
        (0x7A0, Service::SET_PAD_OUTPUT),
        (0x884, Service::ENABLE_PADS),
        (0x894, Service::DISABLE_PADS),
    ] {
        k.set_words(CHANGE_CLEAR_PAD + offset, &service.stub());
    }
    k.set_word(PAD_ACKNOWLEDGE_CODE, u32::MAX);
}
