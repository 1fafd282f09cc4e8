//! The 68000's registers' roles. The convention is that of GCC and other C compilers.

use sameframe_machine::isa::{Architecture, Flags, GdbFeature, GdbTarget, RegisterId};

use super::SR;
use crate::cpu::SP;

pub(super) static M68000: Architecture = Architecture {
    is_big_endian: true,
    alignment: 2,
    address_mask: 0xFF_FFFF,
    physical_mask: 0xFF_FFFF,
    has_delay_slots: false,
    has_load_delay: false,
    splits_addresses: false,
    is_usually_compiled: false,
    general_registers: 16,
    has_numbered_registers: false,
    address_registers: 8..16,
    stack_pointer: SP as RegisterId,
    return_address: None,
    global_pointer: None,
    result: 0,
    // `d2`-`d7` and `a2`-`a7`.
    callee_saved: 0xFCFC,
    flags: Some(Flags { register: SR, letters: "CVZNX" }),
    hex: |value| format!("${value:X}"),
    size_suffixes: &[(8, ".b"), (16, ".w")],
    gdb: Some(GdbTarget {
        architecture: "m68k:68000",
        features: &[GdbFeature {
            name: "m68k.core",
            register_bytes: 4,
            usual_type: "int",
            registers: "d0 d1 d2 d3 d4 d5 d6 d7 a0 a1 a2 a3 a4 a5 fp sp ps pc",
        }],
        aliases: &[("fp", "a6"), ("ps", "sr")],
        types: &[("pc", "code_ptr"), ("fp", "data_ptr"), ("sp", "data_ptr")],
        stops_before_access: false,
    }),
};
