//! The GPU's ports. Expected values are worked out from psx-spx unless a test says otherwise.

use sameframe_ps1_devices::Gpu;

use crate::screen::{Screen, xy};

#[test]
fn reset_gives_the_documented_status() {
    let mut gpu = Gpu::new(true);
    gpu.write_gp0_words(0, &[0xE100_07FF, 0xE600_0003, 0x1F00_0000]);
    assert!(gpu.take_irq() && !gpu.take_irq());
    gpu.write_gp1(0, 0);
    assert_eq!(gpu.status(0), 0x1480_2000);
}

/// From the cases that a console passes in ps1-tests' gpu/gp0-e1.
#[test]
fn a_polygon_changes_only_part_of_the_draw_mode() {
    for (allowed, mode, page, status) in
        [(0, 0, 0xFFFF, 0x01FF), (1, 0, 0xFFFF, 0x81FF), (1, 0xFFF, 0, 0x0600)]
    {
        let mut gpu = Gpu::new(false);
        gpu.write_gp1(0, 0x0900_0000 | allowed);
        gpu.write_gp0_words(0, &[0xE100_0000 | mode, 0x2400_0000, 0, 0, 0, page << 16, 0, 0]);
        assert_eq!(gpu.status(0) & 0x87FF, status);
    }
}

/// The console's log for ps1-tests' gpu/bandwidth, in lines for 400 commands of 320x240 pixels.
#[test]
fn drawing_takes_as_long_as_on_a_console() {
    let (size, half) = (xy((320, 240)), [(-160, 0), (160, 0), (-160, 240), (160, 240)].map(xy));
    let cases: [(&[u32], u64); 8] = [
        (&[0x0200_0000, 0, size], 1216),
        (&[0x8000_0000, 0, 320, size], 19_132),
        (&[0x6000_0000, 0, size], 7603),
        (&[0x6200_0000, 0, size], 11_455),
        (&[0x6400_0000, 0, 0, size], 15_138),
        (&[0x2D80_8080, 0, 0, 320, 0x0118_00FF, 240 << 16, 0xFF00, size, 0xFFFF], 39_938),
        (&[0x2A00_0000, 0, 320, 240 << 16, size], 11_648),
        (&[0x2800_0000, half[0], half[1], half[2], half[3]], 3968),
    ];
    for (command, lines) in cases {
        let mut screen = Screen::new(true);
        screen.send(command);
        let done = screen.0.busy_until();
        assert!((done * 400 / 2153).abs_diff(lines) < lines / 25, "{command:x?} took {done}");
        assert_eq!([done - 1, done].map(|time| screen.0.status(time) >> 26 & 5), [0, 5]);
    }
}

#[test]
fn transfers_wrap_and_obey_the_mask() {
    let mut screen = Screen::new(true);
    screen.upload((1023, 511), (1, 1), |_, _| 0x8001);
    screen.send(&[0xE600_0003]);
    screen.upload((1022, 511), (3, 2), |x, y| 0x10 * y + x);
    screen.send(&[0xC000_0000, xy((1022, 511)), xy((3, 2))]);
    assert_eq!(screen.0.status(0) >> 27 & 1, 1);
    assert_eq!([(); 3].map(|()| screen.0.read_data(0)), [0x8001_8000, 0x8010_8002, 0x8012_8011]);
    assert_eq!(screen.0.status(0) >> 27 & 1, 0);
    assert_eq!(screen.pixel((0, 0)), 0x8012);
}

#[test]
fn the_texture_window_repeats_its_tile() {
    let mut screen = Screen::new(true);
    screen.upload((64, 0), (32, 1), |x, _| 0x100 + x);
    screen.send(&[0xE100_0501, 0xE200_081F, 0x6500_0000, xy((0, 9)), 6, xy((4, 1))]);
    assert_eq!([0, 1, 2, 3].map(|x| screen.pixel((x, 9))), [0x116, 0x117, 0x110, 0x111]);
}

#[test]
fn a_triangle_1024_pixels_wide_is_not_drawn() {
    for (left, pixel) in [(-511, 0x1F), (-512, 0)] {
        let mut screen = Screen::new(true);
        screen.send(&[0x2000_00FF, xy((left, 0)), xy((512, 0)), xy((0, 99))]);
        assert_eq!(screen.pixel((0, 9)), pixel);
    }
}

#[test]
fn the_picture_is_the_displayed_rectangle_in_either_depth() {
    let mut screen = Screen::new(true);
    screen.upload((1023, 256), (3, 1), |x, _| [0x021F, 0x4433, 0x6655][x as usize]);
    for word in [0x0300_0000, 0x0504_03FF, 0x06C6_0260, 0x0800_0001] {
        screen.0.write_gp1(0, word);
    }
    let picture = screen.0.picture();
    assert_eq!((picture.width, picture.height, picture.pixels[0]), (320, 240, 0xFF_8400));
    screen.0.write_gp1(0, 0x0800_0037);
    let picture = screen.0.picture();
    assert_eq!(
        (picture.width, picture.height, &picture.pixels[..2]),
        (640, 480, &[0x1F_0233, 0x44_5566][..])
    );
    screen.0.write_gp1(0, 0x0300_0001);
    assert!(screen.0.picture().pixels.iter().all(|&pixel| pixel == 0));
}

#[test]
fn interlaced_drawing_spares_the_field_on_show() {
    let mut screen = Screen::new(true);
    screen.0.write_gp1(0, 0x0800_0024);
    let mut shown = Vec::new();
    for (x, now) in [(0, 2_000_000), (1, 2_565_000)] {
        screen.0.write_gp0_words(now, &[0xE100_0000, 0x6000_00FF, xy((x, 0)), xy((1, 2))]);
        let odd = (screen.0.status(now) >> 31) as i32;
        assert_eq!([screen.pixel((x, odd)), screen.pixel((x, 1 - odd))], [0, 0x1F]);
        shown.push(odd);
    }
    assert_ne!(shown[0], shown[1]);
}
