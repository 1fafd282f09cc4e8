//! Recovery on small programs. Their bytes were assembled from the instructions in the comments.

use sameframe_codemap::{CodeMap, Hints, Origin, Program, ReferenceKind};
use sameframe_m68000::M68000;
use sameframe_mips::describe::{R3000, R5900};

const START: u32 = 0x1000;
const MIPS_START: u32 = 0x8001_0000;
const RTS: u16 = 0x4E75;

fn map_68000(words: &[u16], hints: &Hints) -> CodeMap {
    let mut program = Program::new(&M68000);
    program.add_code(START, words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>());
    program.entries.push(START);
    CodeMap::recover(&program, hints)
}

#[test]
fn a_table_of_offsets_ends_at_its_first_target() {
    // move.w table(pc,d0.w),d1; jmp table(pc,d1.w); table: dc.w a-table, b-table; a: rts; b: rts
    let map = map_68000(&[0x323B, 0x0006, 0x4EFB, 0x1002, 4, 6, RTS, RTS], &Hints::default());
    let jump = map.step(START + 4).unwrap();
    assert_eq!(
        (&jump.targets[..], jump.has_unknown_target),
        (&[START + 12, START + 14][..], false)
    );
    assert_eq!(map.coverage().instructions, 4);
}

#[test]
fn a_table_ends_where_its_masked_index_cannot_reach() {
    // andi.w #1,d0; add.w d0,d0; move.w table(pc,d0.w),d1; jmp table(pc,d1.w)
    // table: dc.w a-table, b-table; dc.w c-table; a: rts; b: rts; c: rts
    let words = |mask| [0x0240, mask, 0xD040, 0x323B, 6, 0x4EFB, 0x1002, 6, 8, 10, RTS, RTS, RTS];
    let cases =
        |mask| map_68000(&words(mask), &Hints::default()).step(START + 10).unwrap().targets.len();
    assert_eq!((cases(1), cases(3)), (2, 3));
}

#[test]
fn a_table_ends_at_data_that_only_its_own_cases_name() {
    // move.w table(pc,d0.w),d1; jmp table(pc,d1.w); table: dc.w a-table, b-table
    // sizes: dc.w -$A; a: move.b sizes-2(pc,d0.w),d2; b: rts. The size happens to lead to the `nop`s.
    let words = [0x4E71, 0x4E71, 0x323B, 6, 0x4EFB, 0x1002, 6, 10, 0xFFF6, 0x143B, 0xFFFA, RTS];
    let map = map_68000(&words, &Hints::default());
    assert_eq!(map.step(START + 8).unwrap().targets[..], [START + 18, START + 22]);
}

#[test]
fn a_table_ends_at_a_data_symbol() {
    // move.w table(pc,d0.w),d1; jmp table(pc,d1.w); table: dc.w a-table; other: dc.w 6; a: rts; rts
    let hints = Hints { data: vec![START + 10], ..Hints::default() };
    let map = map_68000(&[0x323B, 0x0006, 0x4EFB, 0x1002, 4, 6, RTS, RTS], &hints);
    assert_eq!(map.step(START + 4).unwrap().targets[..], [START + 12]);
}

#[test]
fn a_row_of_branches_is_followed() {
    // jmp row(pc,d0.w); row: bra.w a; bra.w b; a: rts; b: rts
    let map = map_68000(&[0x4EFB, 0x0002, 0x6000, 6, 0x6000, 4, RTS, RTS], &Hints::default());
    assert_eq!(map.step(START).unwrap().targets[..], [START + 4, START + 8]);
}

#[test]
fn a_pointer_stored_in_an_object_is_a_routine_but_the_data_before_it_is_not() {
    // move.l #next,(a0); rts; dc.w -1, -1; next: moveq #1,d0; rts
    let map = map_68000(&[0x20BC, 0, 0x100C, RTS, 0xFFFF, 0xFFFF, 0x7001, RTS], &Hints::default());
    assert_eq!(
        map.routines().iter().map(|routine| routine.entry).collect::<Vec<_>>(),
        [START, START + 12]
    );
    assert_eq!(map.step(START + 12).unwrap().origin, Origin::Pointer);
    assert!(map.routine_containing(START + 8).is_none());
}

#[test]
fn a_jump_into_the_middle_of_a_routine_makes_an_entry() {
    // bsr.s f; bra.s middle; f: moveq #1,d0; middle: rts
    let map = map_68000(&[0x6102, 0x6002, 0x7001, RTS], &Hints::default());
    assert_eq!(map.routine(START).unwrap().callees, [START + 4, START + 6]);
}

#[test]
fn a_jump_seen_running_is_followed() {
    // jmp (a0); dc.w -1; bra.s *
    let words = [0x4ED0, 0xFFFF, 0x60FE];
    assert_eq!(map_68000(&words, &Hints::default()).coverage().instructions, 1);
    let map = map_68000(&words, &Hints { transfers: vec![(START, START + 4)], ..Hints::default() });
    assert_eq!(map.step(START).unwrap().targets[..], [START + 4]);
}

#[test]
fn a_compiled_switch_ends_at_its_bounds_check() {
    let words: [u32; 16] = [
        0x2C82_0002, // sltiu v0, a0, 2
        0x1040_0009, // beqz v0, out
        0x0004_2080, // sll a0, a0, 2
        0x3C02_8001, // lui v0, %hi(table)
        0x0044_1021, // addu v0, v0, a0
        0x8C42_0034, // lw v0, %lo(table)(v0)
        0,
        0x0040_0008, // jr v0
        0,
        0x2402_0001, // one: li v0, 1
        0x2442_0001, // two: addiu v0, v0, 1
        0x03E0_0008, // out: jr ra
        0,
        MIPS_START + 0x24,
        MIPS_START + 0x28,
        MIPS_START + 0x2C, // The next table's first entry.
    ];
    let mut program = Program::new(&R3000);
    program.add_code(MIPS_START, words.map(u32::to_le_bytes).concat());
    program.entries.push(MIPS_START);
    let map = CodeMap::recover(&program, &Hints::default());
    assert_eq!(
        map.step(MIPS_START + 0x1C).unwrap().targets[..],
        [MIPS_START + 0x24, MIPS_START + 0x28]
    );
    let reference = map.references_from(MIPS_START + 0x14)[0];
    assert_eq!((reference.to, reference.kind), (MIPS_START + 0x34, ReferenceKind::Read));
}

#[test]
fn random_bytes_give_a_map_whose_edges_all_lead_to_steps() {
    let mut random = fastrand::Rng::with_seed(6);
    let starts = [0, START + 1, 0xFF_F000, MIPS_START, 0xFFFF_F000];
    for (mut program, start) in [Program::new(&M68000), Program::new(&R3000), Program::new(&R5900)]
        .into_iter()
        .flat_map(|program| starts.map(|start| (program.clone(), start)))
    {
        program.add_code(
            start,
            std::iter::repeat_with(|| random.u8(..)).take(0x2001).collect::<Vec<_>>(),
        );
        let executed = (0..200).map(|_| start.wrapping_add(random.u32(..0x2100))).collect();
        let map = CodeMap::recover(&program, &Hints { executed, ..Hints::default() });
        assert!(
            map.steps()
                .iter()
                .flat_map(|step| step.successors())
                .all(|next| map.step(next).is_some())
        );
        assert!(map.steps().iter().all(|step| map.routine_containing(step.address()).is_some()));
    }
}
