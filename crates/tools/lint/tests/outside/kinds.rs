//! A small program for each shape of clobber, each kind of mistake and each kind of proof, with its
//! look-alikes. What is expected follows from each source and the CPUs' manuals.

use serde_json::{Value, json};

use crate::assembled::Target::{MegaDrive, PlayStation};
use crate::assembled::{Case, Mode};

fn read(name: &'static str, source: &'static str, finding: Option<Value>) -> Case {
    (name, MegaDrive, Mode::Read, source, finding)
}

fn mips(name: &'static str, source: &'static str, finding: Option<Value>) -> Case {
    (name, PlayStation, Mode::Read, source, finding)
}

pub fn cases() -> Vec<Case> {
    [shapes(), proofs(), deletions(), bounds(), slips(), compiled()].into_iter().flatten().collect()
}

#[rustfmt::skip]
fn shapes() -> Vec<Case> {
    let clobber = |register| Some(json!({ "kind": "clobber", "register": register, "call": "@call", "read": "@read", "confidence": "likely" }));
    vec![
        read("two_words_in_a_register", "bsr.s 2f; bra.s main; 2: bsr.s 3f; tst.w d0; beq.s read; call: bsr.s 4f; read: swap d0; tst.w d0; bne.s 4f; rts
            3: move.l 0xFF0000,d0; rts; 4: movea.w d0,a1; tst.b 0xFF0004; beq.s inner; moveq #10,d0; add.l d0,0xFF0010; move.w a1,0xFF0014; inner: rts", clobber("d0")),
        read("a_result_on_one_arm", "bsr.s 2f; bra.s main; 2: move.w 0xFF0020,d1; tst.b 0xFF0022; bne.s read; call: bsr.s inner; tst.w d1; bmi.s 3f
            read: add.w d1,0xFF0024; 3: rts; inner: move.w 0xFF0026,d1; rts", clobber("d1")),
        read("a_constant_that_a_later_callee_stores", "bsr.s 2f; bra.s main; 2: moveq #0,d0; move.w d0,0xFF0030; call: bsr.s inner; bsr.s read; rts
            inner: move.w 0xFF0032,d0; move.w d0,0xFF0036; rts; read: move.w d0,0xFF0034; rts", clobber("d0")),
        read("a_pointer_from_above", "lea 0xFF1000,a1; bsr.s 2f; bra.s main; 2:; call: bsr.s 3f; read: st 2(a1); rts; 3: tst.b 1(a1); beq.s 4f; bsr.s inner; move.b #7,(a1); 4: rts
            inner: lea 0xFF1000,a1; 5: tst.b (a1); beq.s 4b; lea 64(a1),a1; bra.s 5b", clobber("a1")),
        read("a_dispatchers_own_jump_pointer", "move.w (a4),d0; movea.l 2f(pc,d0.w),a1; jsr (a1); bsr.s 3f; bra.s main; 2: .long middle, 4f
            3: tst.b (a3); beq.s 4f; clr.w (a1); 4: rts; inner: lea 0xFF2000,a1; clr.w (a1); rts", None),
        read("data_after_a_jump_table", "moveq #1,d2; move.w d2,(a4); bsr.s middle; bsr.s 2f; bsr.s 7f; bra.s main; inner: move.w (a3),d2; move.w d2,2(a3); rts
            2: move.w (a2),d0; move.w 3f(pc,d0.w),d1; jmp 3f(pc,d1.w); 3: .word 5f-3b, 6f-3b; 4: .word 8f-3b, 0x2002; 5: move.b 4b-2(pc,d0.w),(a6); 6: rts
            7: moveq #4,d2; 8: st (0,a0,d2.w); rts", None),
    ]
}

#[rustfmt::skip]
fn proofs() -> Vec<Case> {
    vec![
        // Only 0x1234 leads to the write, which leaves 5 where the caller had 9.
        read("a_clobber_behind_a_comparison", "bsr.s top; bra.s main; top: moveq #9,d2; bsr.s 2f; addq.w #1,d2; move.w d2,0xFF0100; rts
            2: cmpi.w #0x1234,0xFF0000; bne.s 3f; bsr.s inner; 3: rts; inner: moveq #5,d2; move.w d2,0xFF0002; rts",
            Some(json!({ "proof": { "input": { "call": "@top", "memory": { "0xff0000": "1234" } }, "expected": 9, "found": 5,
                "differences": [{ "address": "0xff0101", "original": "06", "mended": "0A" }] } }))),
        read("a_clobber_on_an_impossible_path", "bsr.s 4f; bra.s main; 4: moveq #9,d2; clr.w 0xFF0000; bsr.s 2f; addq.w #1,d2; move.w d2,0xFF0100; rts
            2: tst.w 0xFF0000; beq.s 3f; bsr.s inner; 3: rts; inner: moveq #5,d2; move.w d2,0xFF0002; rts",
            Some(json!({ "confidence": "possible", "proof": null, "trials": 0 }))),
        // Both 9 and 5 take the same way, so nothing comes of it.
        read("a_clobber_with_no_effect", "bsr.s 4f; bra.s main; 4: moveq #9,d2; bsr.s middle; subq.w #1,d2; bmi.s 5f; st 0xFF0100; 5: rts
            inner: moveq #5,d2; move.w d2,0xFF0002; rts", Some(json!({ "confidence": "possible", "proof": null }))),
        ("a_clobber_in_a_run", MegaDrive, Mode::Run, "lea 0xFF0000,a5; st 1(a5); bsr.s 4f; bra.s .; 4: moveq #9,d2; bsr.s middle; addq.w #1,d2; move.w d2,0xFF0100; rts
            inner: moveq #5,d2; move.w d2,0xFF0002; rts",
            Some(json!({ "confidence": "seen", "proof": { "input": { "tick": 1 }, "differences": [{ "original": "06", "mended": "0A" }] } }))),
        mips("a_clobber_of_a_saved_register", "jal top; nop; b main; nop; top: addiu $sp,$sp,-8; sw $ra,0($sp); sw $s0,4($sp); jal inner; li $s0,8; sw $s0,0($a1)
            lw $ra,0($sp); lw $s0,4($sp); jr $ra; addiu $sp,$sp,8; inner: lw $t0,0($a0); li $t1,77; bne $t0,$t1,1f; nop; li $s0,3; sw $s0,4($a0); 1: jr $ra; nop",
            Some(json!({ "register": "s0", "proof": { "input": { "call": "@top" }, "differences": [{ "original": "03", "mended": "08" }] } }))),
    ]
}

/// A program, and then `inner`, which clears the 64 bytes at `a0`.
macro_rules! deleting {
    ($source:literal) => {
        concat!($source, "; inner: movea.l a0,a1; moveq #0,d1; moveq #15,d0; delete: move.l d1,(a1)+; dbf d0,delete; rts")
    };
}

#[rustfmt::skip]
fn deletions() -> Vec<Case> {
    let used = json!({ "kind": "use-after-delete", "at": "@call", "register": "a0", "offset": 24 });
    vec![
        read("a_field_raised_after_its_object_is_deleted", deleting!("tst.b 4(a0); bne.s main; call: bsr.s inner; addq.w #1,24(a0); bra.s main"), Some(used.clone())),
        read("an_object_drawn_after_it_is_deleted", deleting!("call: bsr.s middle; bsr.s 2f; bra.s main; 2: move.w 24(a0),(a4); rts"), Some(used)),
        read("an_object_deleted_after_it_is_listed", deleting!("bsr.s 3f; bra.s .; 3:; call: bsr.s 2f; tst.b (a5); bne.s inner; rts; 2: movea.w (a4),a1; list: move.w a0,(a1); rts"),
            Some(json!({ "kind": "use-after-delete", "at": "@call", "steps": [{}, { "role": "list", "at": "@list" }, { "at": "@delete" }] }))),
        read("an_object_that_is_checked_first", deleting!("bsr.s middle; tst.b (a0); beq.s main; move.w 24(a0),(a4); bra.s main"), None),
        read("a_deletion_that_skips_its_caller", deleting!("bsr.s 2f; bra.s .; 2: bsr.s 3f; move.w 24(a0),(a4); rts; 3: tst.b (a5); beq.s 4f; addq.l #4,sp; bra.s inner; 4: rts"), None),
        read("a_record_that_is_cleared_to_be_filled_in", deleting!("bsr.s inner; move.w #3,24(a0); bra.s main"), None),
        // It is listed on the first frame, and deleted from elsewhere on the next.
        ("an_object_deleted_a_frame_after_it_is_listed", MegaDrive, Mode::Run, deleting!("lea 0xFF0000,a5; clr.l (a5); lea 0xFF1000,a0; move.w #0x8144,0xC00004; bsr.s 3f
            4: btst #3,0xC00005; bne.s 4b; 5: btst #3,0xC00005; beq.s 5b; bsr.s inner; bra.s .; 3: bsr.s 2f; tst.b (a5); bne.s inner; rts; 2: lea 0xFF2000,a1; move.w a0,(a1); rts"),
            Some(json!({ "confidence": "likely", "seen": null }))),
        ("a_deleted_object_in_a_run", MegaDrive, Mode::Run, deleting!("lea 0xFF0000,a5; st 1(a5); lea 0xFF1000,a0; bsr.s middle; move.w 24(a0),(a5); bra.s ."),
            Some(json!({ "confidence": "seen", "seen": { "count": 1 }, "memory": { "address": "0xff1018", "bytes": "0000" } }))),
    ]
}

#[rustfmt::skip]
fn bounds() -> Vec<Case> {
    let named = |name, target, source, finding| (name, target, Mode::RunWithSymbols, source, finding);
    vec![
        read("a_loop_with_one_turn_too_many", "st 0xFF0140; lea 0xFF0100,a1; count: moveq #16,d0; 2: clr.l (a1)+; dbf d0,2b; bra.s main; inner: rts",
            Some(json!({ "kind": "overrun", "at": "@count", "buffer": { "address": "0xff0100", "length": 64 },
                "memory": { "address": "0xff0140", "length": 4, "write": true } }))),
        read("a_loop_that_clears_two_buffers", "st 0xFF0140; st 0xFF0180; lea 0xFF0100,a1; moveq #31,d0; 2: clr.l (a1)+; dbf d0,2b; bra.s main; inner: rts", None),
        read("a_copy_that_runs_on_into_code", "lea 3f(pc),a0; moveq #3,d0; 2: move.w (a0)+,(a4)+; dbf d0,2b; bsr.s inner; bra.s main; 3: .word -1, -1, -1; inner: moveq #1,d0; rts",
            Some(json!({ "kind": "overrun", "memory": { "address": "@inner", "bytes": "7001", "write": false } }))),
        named("an_index_past_its_table", MegaDrive, "moveq #0,d0; bsr.s read; moveq #6,d0; bsr.s read; bra.s .; read: move.w table(pc,d0.w),0xFF0000; inner: rts
            .type table,@object; table: .word 1, 2, 3; .size table,6; next: .word 0xBEEF",
            Some(json!({ "kind": "out-of-bounds", "at": "@read", "buffer": { "address": "@table", "length": 6 }, "memory": { "address": "@next", "bytes": "BEEF" } }))),
        named("a_table_that_is_named_early", MegaDrive, "moveq #2,d0; bsr.s 2f; moveq #4,d0; bsr.s 2f; bra.s .; 2: move.w next-2(pc,d0.w),0xFF0000; inner: rts
            .type table,@object; table: .word 1, 2, 3; .size table,6; next: .word 4, 5", None),
        named("a_store_past_its_array", PlayStation, "la $t0,table; li $t1,4; write: sw $t1,0($t0); addiu $t1,$t1,-1; bnez $t1,write; addiu $t0,$t0,4; b .; nop
            .type table,@object; table: .word 0, 0, 0; .size table,12; next: .word 7",
            Some(json!({ "kind": "overrun", "at": "@write", "memory": { "address": "@next", "bytes": "07000000", "write": true } }))),
    ]
}

#[rustfmt::skip]
fn slips() -> Vec<Case> {
    let at = |kind, label| Some(json!({ "kind": kind, "at": label }));
    vec![
        read("a_byte_borrowed_from_a_word", "move.w (a0),d0; move.w d0,(a1); write: move.b (a2),d0; andi.b #3,d0; bne.s main; cmpi.w #0x400,d0; blt.s main; st (a3); inner: bra.s main",
            at("overwritten-register", "@write")),
        read("a_word_made_of_two_bytes", "move.b (a0),d0; lsl.w #8,d0; move.b (a2),d0; beq.s main; cmpi.w #0x400,d0; blt.s main; st (a3); inner: bra.s main", None),
        read("a_counter_loaded_inside_its_loop", "moveq #3,d1; 2:; write: move.w (a0)+,d1; move.w d1,(a1)+; dbf d1,2b; inner: bra.s main", at("overwritten-register", "@write")),
        // The byte at 7 is the low one of the entry's address.
        read("an_offset_with_no_register", "read: tst.b 7; beq.s main; st (a0); inner: bra.s main",
            Some(json!({ "kind": "absolute-address", "at": "@read", "memory": { "address": "0x7", "bytes": "02" } }))),
        read("a_pointer_to_an_offset", "load: lea 0x30,a2; clr.w (a2); inner: bra.s main", at("absolute-address", "@load")),
        read("a_reset_through_the_vectors", "movea.l 4,a0; inner: jmp (a0)", None),
        read("a_pointer_loaded_into_another_register", "bsr.s inner; bra.s main; inner: tst.b (a0); beq.s 2f; lea 0xFF1000,a1; bra.s 3f; 2:; load: lea 0xFF1040,a2; 3: st 2(a1); rts",
            at("wrong-base", "@load")),
        read("one_store_through_another_register", "bsr.s inner; move.b #1,7(a1); move.b #2,8(a1); write: move.b #3,9(a0); move.b #4,10(a1); bra.s main
            inner: .rept 4; move.b #2,8(a2); move.b #3,9(a2); nop; .endr; rts", at("wrong-base", "@write")),
        read("a_byte_store_to_a_word", ".rept 4; addq.w #1,0xFF0010; .endr; write: clr.b 0xFF0010; inner: bra.s main", at("operand-size", "@write")),
        read("a_byte_of_a_fixed_point_number", ".rept 4; addi.w #0x180,0xFF0010; .endr; clr.b 0xFF0010; inner: bra.s main", None),
        read("a_counter_put_back_before_its_branch", "moveq #7,d1; move.w d1,(a2); 2: move.w 8(a0),d1; move.w d1,(a1)+; subq.w #1,(a2); move.w (a2),d1; dbf d1,2b; inner: bra.s main", None),
        read("a_device_told_two_things", "lea 0xC00000,a2; move.b #0x9F,0x11(a2); move.b #0xBF,0x11(a2); inner: bra.s main", None),
        read("a_field_set_twice", "move.b #24,7(a1); write: move.b #32,7(a1); inner: bra.s main", at("dead-store", "@write")),
        read("a_register_that_no_dispatcher_sets", "move.w (a0),d0; movea.l 2f(pc,d0.w),a1; jsr (a1); bra.s main; 2: .long read, 3f, 3f+2, 3f+4, 3f+6, 3f+8, 3f+10, 3f+12
            read: move.w d3,0xFF0008; inner: rts; 3: .rept 7; rts; .endr", Some(json!({ "kind": "unset-register", "at": "@read", "register": "d3" }))),
    ]
}

#[rustfmt::skip]
fn compiled() -> Vec<Case> {
    vec![
        mips("a_local_that_is_never_written", "jal 1f; nop; b main; nop; 1: addiu $sp,$sp,-16; sw $a0,8($sp); read: lw $v0,12($sp); jr $ra; addiu $sp,$sp,16",
            Some(json!({ "kind": "unwritten-stack", "at": "@read", "offset": 12, "confidence": "likely" }))),
        mips("a_local_that_a_callee_may_write", "addiu $sp,$sp,-16; jal 1f; addiu $a0,$sp,8; lw $v0,12($sp); nop; bnez $v0,.; nop; b .; nop; 1: jr $ra; sw $zero,4($a0)", None),
        mips("a_read_in_a_load_delay", "lw $t0,0($a0); read: sw $t0,4($a0); b main; nop", Some(json!({ "kind": "load-delay", "at": "@read", "register": "t0" }))),
        mips("a_load_in_a_branchs_delay_slot", "b read; lw $t0,0($a0); nop; read: sw $t0,4($a0); b main; nop", Some(json!({ "kind": "load-delay", "at": "@read" }))),
        mips("a_pair_of_unaligned_loads", "lwl $t0,3($a0); lwr $t0,0($a0); nop; sw $t0,4($a0); b main; nop", None),
    ]
}
