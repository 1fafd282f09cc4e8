//! Both processors' registers' roles, which their calling conventions agree on.
//!
//! GDB knows only the low 64 bits of the Emotion Engine's registers, and neither GTE nor VU0. It
//! insists on a floating-point unit, which reads as zero on the PlayStation.

use sameframe_machine::isa::{Architecture, GdbFeature, GdbTarget};

pub(super) static R3000: Architecture =
    Architecture { has_load_delay: true, ..mips("mips:3000", &FEATURES_32) };

pub(super) static R5900: Architecture = mips("mips:5900", &FEATURES_64);

static FEATURES_32: [GdbFeature; 3] = gdb_features(4);
static FEATURES_64: [GdbFeature; 3] = gdb_features(8);

const fn mips(gdb_name: &'static str, features: &'static [GdbFeature]) -> Architecture {
    Architecture {
        is_big_endian: false,
        alignment: 4,
        address_mask: 0xFFFF_FFFF,
        physical_mask: 0x1FFF_FFFF,
        has_delay_slots: true,
        has_load_delay: false,
        splits_addresses: true,
        is_usually_compiled: true,
        general_registers: 32,
        has_numbered_registers: true,
        address_registers: 0..32,
        stack_pointer: 29,
        return_address: Some(31),
        global_pointer: Some(28),
        result: 2,
        // `s0`-`s7`, `gp`, `sp` and `fp`.
        callee_saved: 0x70FF_0000,
        flags: None,
        hex: |value| format!("{value:#x}"),
        size_suffixes: &[],
        gdb: Some(GdbTarget {
            architecture: gdb_name,
            features,
            aliases: &[("status", "sr"), ("fcsr", "fcr31")],
            types: &[("fcsr", "int"), ("fir", "int")],
            stops_before_access: true,
        }),
    }
}

const fn gdb_features(register_bytes: usize) -> [GdbFeature; 3] {
    [
        GdbFeature {
            name: "mips.cpu",
            register_bytes,
            usual_type: "int",
            registers: "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 \
                r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 lo hi pc",
        },
        GdbFeature {
            name: "mips.cp0",
            register_bytes,
            usual_type: "int",
            registers: "status badvaddr cause",
        },
        GdbFeature {
            name: "mips.fpu",
            register_bytes: 4,
            usual_type: "ieee_single",
            registers: "f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 \
                f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31 fcsr fir",
        },
    ]
}
