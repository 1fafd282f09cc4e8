//! Pictures. The rules are from Sega's manual and Nemesis's sprite test, the levels from Plutiedev.

use sameframe_machine::{Drawn, Emulator, Machine, Picture};

use crate::program::*;

const BLACK: u32 = 0;
const RED: u32 = 0xFF_0000;
const GREEN: u32 = 0x00_FF00;
const BLUE: u32 = 0x00_00FF;
const HIGH: u16 = 0x8000;

/// Cells 1 to 3 are solid red, green and blue, and cells 4 and 5 are colours 14 and 15.
fn scene() -> Program {
    let mut program = Program::with_video();
    program.upload(CRAM, 2, &[0x00E, 0x0E0, 0xE00]);
    for (cell, colour) in (1..).zip([1, 2, 3, 14, 15]) {
        program.upload(VRAM, cell * 32, &[colour * 0x1111; 16]);
    }
    program
}

fn picture(program: &mut Program) -> Picture {
    let mut machine = program.registers(&[0x0154]).stay().machine();
    machine.set_drawing(true);
    run_frames(&mut machine, 3);
    machine.picture().unwrap()
}

fn cells<const N: usize>(picture: &Picture, y: usize) -> [u32; N] {
    std::array::from_fn(|cell| picture.pixels[y * picture.width as usize + cell * 8])
}

/// One-cell sprites on the top row: each is a name and an X coordinate.
fn sprites(program: &mut Program, sprites: &[(u16, u16)]) {
    let table: Vec<_> = (1..)
        .zip(sprites)
        .flat_map(|(next, &(name, x))| [128, next % sprites.len() as u16, name, x])
        .collect();
    program.upload(VRAM, SPRITES, &table);
}

#[test]
fn priority_puts_sprites_and_planes_in_order() {
    let mut program = scene();
    program.upload(VRAM, PLANE_A, &[1, 1, HIGH | 1, HIGH | 1, 1, HIGH]).upload(
        VRAM,
        PLANE_B,
        &[2, HIGH | 2, HIGH | 2, 2, 2, 2],
    );
    sprites(&mut program, &[(3, 128 + 16), (HIGH | 3, 128 + 24), (3, 128 + 32)]);
    let picture = picture(&mut program);
    assert_eq!((picture.width, picture.height), (320, 224));
    assert_eq!(cells(&picture, 0), [RED, GREEN, RED, BLUE, BLUE, GREEN, BLACK]);
}

#[test]
fn planes_scroll_and_the_window_does_not() {
    let mut program = scene();
    program.upload(VRAM, PLANE_A + 128 * 2, &[1, 1, 1, 0, 0, 0, 0, 0, 2]).upload(
        VRAM,
        WINDOW,
        &[3, 0],
    );
    program.upload(VRAM, SCROLL, &[16]).upload(VSRAM, 0, &[16]).registers(&[0x1101]);
    assert_eq!(
        cells(&picture(&mut program), 0),
        [BLUE, BLACK, RED, RED, RED, BLACK, BLACK, BLACK, BLACK, BLACK, GREEN]
    );
}

#[test]
fn shadow_and_highlight_follow_priority_and_two_sprite_colours() {
    let mut program = scene();
    program
        .upload(VRAM, PLANE_A, &[1, HIGH | 1, 1, 1, 1])
        .upload(VRAM, PLANE_B, &[0, 0, 0, HIGH, HIGH])
        .registers(&[0x0C89]);
    sprites(&mut program, &[(0x6004, 128 + 16), (0x6004, 128 + 24), (0x6005, 128 + 32)]);
    assert_eq!(cells(&picture(&mut program), 0), [0x82_0000, RED, RED, 0xFF_8282, 0x82_0000]);
}

#[test]
fn a_sprite_at_x_0_masks_later_ones_unless_it_comes_first() {
    let mut program = scene();
    sprites(&mut program, &[(1, 0), (1, 128), (1, 0), (2, 136)]);
    assert_eq!(cells(&picture(&mut program), 0), [RED, BLACK]);
}

#[test]
fn doubled_lines_show_both_fields_of_tall_cells() {
    let mut program = scene();
    program.upload(VRAM, PLANE_A, &[1]).registers(&[0x0C87]);
    let picture = picture(&mut program);
    assert_eq!(picture.height, 448);
    assert_eq!(
        [0, 7, 8, 15, 16].map(|y| cells::<1>(&picture, y)[0]),
        [GREEN, GREEN, BLUE, BLUE, BLACK]
    );
}

#[test]
fn a_colour_changed_by_the_horizontal_interrupt_shows_from_that_line() {
    let mut program = Program::with_video();
    program.registers(&[0x0A78, 0x0014, 0x0174]).allow_interrupts().stay();
    program.handler(HORIZONTAL_VECTOR).upload(CRAM, 0, &[0x00E]).words(&[RTE]);
    program.handler(VERTICAL_VECTOR).upload(CRAM, 0, &[0xE00]).words(&[RTE]);
    let picture = picture(&mut program);
    assert_eq!([0, 119, 121, 223].map(|y| cells::<1>(&picture, y)[0]), [BLUE, BLUE, RED, RED]);
}

#[test]
fn there_is_a_picture_only_of_a_frame_that_was_drawn_throughout() {
    let mut machine = scene().registers(&[0x0154]).stay().machine();
    run_frames(&mut machine, 1);
    let at_blank = machine.snapshot();
    machine.run(machine.now() + 80_000, false);
    machine.set_drawing(true);
    run_frames(&mut machine, 1);
    assert_eq!(machine.picture(), None);
    machine.restore(&at_blank).unwrap();
    run_frames(&mut machine, 1);
    assert!(machine.picture().is_some());
    machine.restore(&at_blank).unwrap();
    assert_eq!(machine.picture(), None);
}

fn drawn(program: &Program, x: u32, y: u32) -> Drawn {
    let mut machine = program.machine();
    machine.set_drawing(true);
    machine.follow_pixel(Some((x, y)));
    run_frames(&mut machine, 3);
    machine.drawing().unwrap().drawn.clone()
}

#[test]
fn a_pixel_is_followed_to_its_sprite_or_through_the_scroll_to_its_cell() {
    let mut program = scene();
    program.upload(VRAM, PLANE_A + 128 * 2 + 4, &[1, HIGH | 0x0802]).upload(VRAM, WINDOW + 2, &[3]);
    program.upload(VRAM, PLANE_B + 12, &[2]).upload(VRAM, SCROLL, &[19]).upload(VSRAM, 0, &[16]);
    sprites(&mut program, &[(0, 128 + 40), (0x2003, 128 + 40), (1, 128 + 40)]);
    program.registers(&[0x1101, 0x0703, 0x0154]).stay();
    let summary = |x| match drawn(&program, x, 1) {
        Drawn::Cell { layer, column, row, entry, tile, .. } => {
            (layer, [column, row], entry, tile.number)
        }
        Drawn::Sprite { number, entry, tile, colour, position, .. } => {
            assert_eq!(position, [40, 0]);
            ("sprite", [number.into(), colour.line.into()], entry, tile.number)
        }
        Drawn::Backdrop { colour } => ("backdrop", [colour.index.into(), 0], colour.value, 0),
        other => panic!("{other:?}"),
    };
    assert_eq!(summary(7), ("backdrop", [3, 0], 0xE00, 0));
    assert_eq!(summary(8), ("window", [1, 0], WINDOW + 2, 3));
    assert_eq!(summary(35), ("plane A", [2, 2], PLANE_A + 260, 1));
    assert_eq!(summary(42), ("sprite", [1, 1], SPRITES + 8, 3));
    assert_eq!(summary(43), ("plane A", [3, 2], PLANE_A + 262, 2));
    assert_eq!(summary(51), ("plane B", [6, 0], PLANE_B + 12, 2));
}

#[test]
fn a_followed_pixel_has_the_colour_of_its_own_line() {
    let mut program = Program::with_video();
    program.registers(&[0x0A78, 0x0014, 0x0174]).allow_interrupts().stay();
    program.handler(HORIZONTAL_VECTOR).upload(CRAM, 0, &[0x00E]).words(&[RTE]);
    program.handler(VERTICAL_VECTOR).upload(CRAM, 0, &[0xE00]).words(&[RTE]);
    for (y, value) in [(119, 0xE00), (121, 0x00E)] {
        assert!(
            matches!(drawn(&program, 0, y), Drawn::Backdrop { colour } if colour.value == value)
        );
    }
}
