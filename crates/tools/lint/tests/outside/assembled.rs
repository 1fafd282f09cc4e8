//! Small programs, each with one fault or one look-alike, built by GNU binutils. The label `call`
//! marks a call site, `write` the guilty write and `read` the stale or stray read.

use std::path::{Path, PathBuf};
use std::process::Command;

use sameframe_formats::{Game, Symbols};
use sameframe_lint::{Confidence, Report, lint_game, lint_scenario};
use sameframe_scenario::{Scenario, Settings};
use sameframe_testkit::{Trial, program, test};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    MegaDrive,
    PlayStation,
}
use Target::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Read,
    Run,
    /// With its labels and their sizes.
    RunWithSymbols,
}

/// A name, a console, how to lint it, its source (`;` separates lines), and keys of its one
/// finding. A value that starts with `@` is that label's address.
pub type Case = (&'static str, Target, Mode, &'static str, Option<Value>);

const SCRATCH_68000: &str = "middle: tst.b 1(a5); beq.s 1f; bsr.s inner; 1: rts";

fn clobber(register: &str) -> Option<Value> {
    Some(
        json!({ "kind": "clobber", "register": register, "call": "@call", "write": "@write", "read": "@read" }),
    )
}

fn static_cases() -> Vec<Case> {
    let case = |name, source, finding| (name, MegaDrive, Mode::Read, source, finding);
    let mips = |name, source, finding| (name, PlayStation, Mode::Read, source, finding);
    vec![
        case("a_loop_counter", "moveq #7,d7; call: bsr.s middle; read: dbf d7,call; bra.s main
            inner:; write: moveq #3,d7; 2: clr.w (a5)+; dbf d7,2b; rts", clobber("d7")),
        case("a_saved_loop_counter", "moveq #7,d7; call: bsr.s middle; dbf d7,call; bra.s main
            inner: movem.l d6-d7,-(sp); moveq #3,d7; 2: clr.w (a5); dbf d7,2b; movem.l (sp)+,d6-d7; rts", None),
        case("a_counter_that_the_caller_saves", "moveq #7,d7; 3: move.w d7,-(sp); bsr.s middle; move.w (sp)+,d7; dbf d7,3b; bra.s main
            inner: moveq #3,d7; 2: clr.w (a5); dbf d7,2b; rts", None),
        case("an_upper_half_that_a_word_save_misses", "move.l (a4),d3; call: bsr.s middle; read: cmp.l 4(a4),d3; beq.s main; bra.s .
            inner: move.w d3,-(sp); write: move.l (a5),d3; move.l d3,4(a5); move.w (sp)+,d3; rts", clobber("d3")),
        case("an_upper_half_that_nothing_reads", "move.l (a4),d3; bsr.s middle; cmp.w 4(a4),d3; beq.s main; bra.s .
            inner: move.w d3,-(sp); move.l (a5),d3; move.l d3,4(a5); move.w (sp)+,d3; rts", None),
        case("a_pointer_read_inside_a_later_callee", "lea 0xFF1000,a1; call: bsr.s middle; bsr.s later; bra.s main
            later:; read: clr.w (a1); rts; inner:; write: lea 0xFF2000,a1; clr.w (a1); rts", clobber("a1")),
        case("a_result_with_a_default", "moveq #0,d2; bsr.s middle; tst.w d2; beq.s main; bra.s .
            inner: moveq #1,d2; rts", None),
        case("a_path_that_drops_its_return_address", "bsr.s 3f; bra.s main; 3: moveq #7,d7; 4: bsr.s 5f; dbf d7,4b; rts
            5: tst.b (a5); beq.s 6f; bsr.s inner; addq.l #4,sp; 6: rts; inner: moveq #3,d7; 2: clr.w (a5); dbf d7,2b; rts", None),
        case("an_object_that_breaks_the_object_loop", "move.l #middle,(a4); move.l #idle,64(a4); lea (a4),a0; moveq #9,d7
            3: movea.l (a0),a1; call: jsr (a1); lea 64(a0),a0; read: dbf d7,3b; bra.s main; idle: rts
            inner:; write: moveq #3,d7; 2: clr.w (a5); dbf d7,2b; rts", clobber("d7")),
        mips("a_saved_register_that_is_not", "li $s0,8; call: jal inner; nop; read: addiu $s0,$s0,-1; bnez $s0,call; nop; b main; nop
            inner: beqz $a0,1f; nop; write: lw $s0,0($a0); nop; sw $s0,4($a0); 1: jr $ra; nop", clobber("s0")),
        mips("a_breach_that_no_caller_feels", "call: jal inner; nop; b main; nop; inner:; write: li $s1,5; jr $ra; sw $s1,0($a0)",
            Some(json!({ "kind": "convention", "register": "s1", "routine": "@inner", "write": "@write" }))),
        mips("a_temporary_kept_across_a_call", "li $t0,8; call: jal inner; nop; read: addiu $t0,$t0,-1; bnez $t0,call; nop; b main; nop
            inner: beqz $a0,1f; nop; write: lw $t0,0($a0); nop; sw $t0,4($a0); 1: jr $ra; nop", clobber("t0")),
        mips("a_register_restored_in_a_delay_slot", "li $s0,8; 2: jal inner; nop; addiu $s0,$s0,-1; bnez $s0,2b; nop; b main; nop
            inner: move $t1,$s0; lw $s0,0($a0); nop; sw $s0,4($a0); jr $ra; move $s0,$t1", None),
    ]
}

fn run_time_cases() -> Vec<Case> {
    let case = |name, source, finding| (name, MegaDrive, Mode::Run, source, finding);
    let mips = |name, source, finding| (name, PlayStation, Mode::Run, source, finding);
    let unwritten = |is_stack: bool| {
        Some(
            json!({ "kind": "uninitialised-read", "read": "@read", "used": "@used", "stack": is_stack }),
        )
    };
    vec![
        // The word at 2 is the low half of the initial stack pointer.
        case("a_null_read", "clr.l 0xFF0100; load: movea.l 0xFF0100,a1; read: move.w 2(a1),d0; used: beq.s 1f; nop; 1: bra.s 1b; inner: rts",
            Some(json!({ "kind": "null-read", "read": "@read", "used": "@used", "address": "0x2", "value": 0xFE00,
                "pointer": { "register": "a1", "pc": "@load", "loaded_from": "0xff0100" } }))),
        case("unwritten_ram_used_as_an_index_after_a_copy",
            "read: move.w 0xFF0100,0xFF0200; move.w 0xFF0200,d0; lea 0xFF0300,a0; used: clr.b (a0,d0.w); bra.s .; inner: rts", unwritten(false)),
        case("unwritten_ram_that_is_masked_away",
            "clr.b 0xFF0101; move.w 0xFF0100,d0; move.w d0,0xFF0200; andi.w #15,d0; beq.s 1f; nop; 1: bra.s 1b; inner: rts", None),
        case("an_address_error", "lea 0xFF0101,a0; read: clr.w (a0); bra.s .; inner: rts",
            Some(json!({ "kind": "address-error", "pc": "@read", "address": "0xff0101" }))),
        case("an_unmapped_write", "read: move.w d0,0xB00000; bra.s .; inner: rts", Some(json!({ "kind": "unmapped", "pc": "@read" }))),
        mips("a_local_left_by_an_earlier_call", "jal 1f; nop; jal 2f; nop; b .; nop
            1: addiu $sp,$sp,-8; sw $ra,0($sp); jr $ra; addiu $sp,$sp,8
            2: addiu $sp,$sp,-8; read: lw $t0,0($sp); nop; used: beqz $t0,3f; nop; nop; 3: jr $ra; addiu $sp,$sp,8", unwritten(true)),
        mips("a_null_read", "sw $zero,-4($sp); lw $t1,-4($sp); nop; read: lw $t0,8($t1); nop; used: beqz $t0,1f; nop; nop; 1: b 1b; nop",
            Some(json!({ "kind": "null-read", "read": "@read", "used": "@used", "address": "0x8" }))),
    ]
}

fn whole_source(target: Target, body: &str) -> String {
    let source = match target {
        MegaDrive => format!(".long 0xFFFFFE00, main; .rept 62; .long halt; .endr; .ascii \"SEGA MEGA DRIVE \"; .org 0x200
            halt: bra.s halt; main: {body}; {SCRATCH_68000}; .org 0x400"),
        PlayStation => format!(".set noreorder; .ascii \"PS-X EXE\"; .org 0x10; .word main, 0, main, 0x800; .org 0x30; .word 0x801FFF00
            .org 0x800; main: {body}; .org 0x1000"),
    };
    source.replace(';', "\n") + "\n"
}

/// Builds `game.bin`, and `game.elf` for its labels.
fn build(target: Target, assembler: &Path, body: &str, folder: &Path) {
    std::fs::write(folder.join("game.s"), whole_source(target, body)).unwrap();
    let (flags, start) = if target == MegaDrive {
        ("-m68000 --register-prefix-optional", "0")
    } else {
        ("-march=r3000", "0x8000F800")
    };
    let tool = |name: &str, arguments: String| {
        let tool =
            PathBuf::from(assembler.to_string_lossy().trim_end_matches("as").to_owned() + name);
        let output =
            Command::new(tool).args(arguments.split(' ')).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    tool("as", format!("{flags} game.s -o game.o"));
    tool("ld", format!("-Ttext={start} -e {start} game.o -o game.elf"));
    tool("objcopy", "-O binary -j .text game.elf game.bin".into());
}

fn lint(game: &Path, mode: Mode) -> Report {
    let mut settings = Settings::default();
    settings.ticks = Some(3);
    settings.symbols.extend((mode == Mode::RunWithSymbols).then(|| game.with_extension("elf")));
    let report = match mode != Mode::Read {
        true => lint_scenario(&Scenario::load(game, &settings).unwrap(), &mut |_, _| {}),
        false => lint_game(&Game::open(game).unwrap(), Symbols::default()),
    };
    let mut report = report.unwrap();
    report.keep(Confidence::Possible);
    report
}

fn assert_has(found: &Value, expected: &Value, labels: &Symbols) {
    match (expected, expected.as_str().and_then(|text| text.strip_prefix('@'))) {
        (Value::Object(keys), _) => {
            keys.iter().for_each(|(key, value)| assert_has(&found[key], value, labels))
        }
        (Value::Array(items), _) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| assert_has(&found[index], item, labels)),
        (_, Some(label)) => {
            assert_eq!(*found, format!("{:#x}", labels.lookup(label).unwrap().address), "{label}")
        }
        _ => assert_eq!(found, expected),
    }
}

pub fn tests() -> impl Iterator<Item = Trial> {
    [static_cases(), run_time_cases(), crate::kinds::cases()].into_iter().flatten().map(
        |(name, target, mode, body, expected)| {
            let (console, assembler) = if target == MegaDrive {
                ("mega_drive", "m68k-linux-gnu-as")
            } else {
                ("ps1", "mipsel-linux-gnu-as")
            };
            let verdict = if expected.is_some() { "is_reported" } else { "is_not_reported" };
            test(
                format!("{console}::{name}_{verdict}"),
                [program(assembler)],
                move |[assembler]| {
                    let folder = tempfile::tempdir().unwrap();
                    build(target, &assembler, body, folder.path());
                    let report = lint(&folder.path().join("game.bin"), mode);
                    let labels = Symbols::open(folder.path().join("game.elf")).unwrap();
                    let findings = report.json()["findings"].as_array().unwrap().clone();
                    assert_eq!(
                        findings.len(),
                        usize::from(expected.is_some()),
                        "{}",
                        report.text(9)
                    );
                    expected
                        .iter()
                        .for_each(|expected| assert_has(&findings[0], expected, &labels));
                },
            )
        },
    )
}
