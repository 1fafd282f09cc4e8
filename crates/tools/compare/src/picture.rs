//! Where two pictures differ.

use sameframe_machine::Picture;
use sameframe_scenario::schema::Screen;

const MARK: u32 = 0xFF_00_FF;

/// How many pixels are further apart than `tolerance`. `None` if they differ and cannot be laid
/// over each other: their sizes differ, or a trace kept only a hash.
pub(crate) fn count_differing(frames: [&Screen; 2], tolerance: u8) -> Option<u64> {
    match frames {
        [Screen::Pixels(ours), Screen::Pixels(theirs)] if ours == theirs => Some(0),
        [Screen::Pixels(ours), Screen::Pixels(theirs)] => {
            Some(differing([ours, theirs], tolerance)?.filter(|&differs| differs).count() as u64)
        }
        [ours, theirs] => (ours.digest() == theirs.digest()).then_some(0),
    }
}

/// For each pixel, whether it differs.
fn differing([ours, theirs]: [&Picture; 2], tolerance: u8) -> Option<impl Iterator<Item = bool>> {
    let differs = move |(a, b): (&u32, &u32)| {
        [0, 8, 16].iter().any(|shift| ((a >> shift) as u8).abs_diff((b >> shift) as u8) > tolerance)
    };
    ((ours.width, ours.height) == (theirs.width, theirs.height))
        .then(|| ours.pixels.iter().zip(&theirs.pixels).map(differs))
}

/// The first pixel that differs: its x and y, and both colours.
pub(crate) fn first_differing(
    pictures: [&Picture; 2],
    tolerance: u8,
) -> Option<(u32, u32, [u32; 2])> {
    let index = differing(pictures, tolerance)?.position(|differs| differs)?;
    let width = pictures[0].width;
    Some((
        index as u32 % width,
        index as u32 / width,
        pictures.map(|picture| picture.pixels[index] & 0xFF_FF_FF),
    ))
}

/// The original in dark grey, with the pixels that differ in magenta.
pub(crate) fn difference(pictures: [&Picture; 2], tolerance: u8) -> Option<Picture> {
    let dimmed =
        |pixel: u32| ((pixel >> 16 & 255) + (pixel >> 8 & 255) + (pixel & 255)) / 8 * 0x01_01_01;
    let pixels = differing(pictures, tolerance)?.zip(&pictures[0].pixels);
    let pixels =
        pixels.map(|(differs, &pixel)| if differs { MARK } else { dimmed(pixel) }).collect();
    Some(Picture { pixels, ..*pictures[0] })
}

/// Pictures from left to right, in one.
pub(crate) fn side_by_side(pictures: &[Picture]) -> Picture {
    let height = pictures.iter().map(|picture| picture.height).max().unwrap_or(0);
    let mut pixels = Vec::new();
    for y in 0..height as usize {
        for Picture { width, pixels: own, .. } in pictures {
            let width = *width as usize;
            pixels.extend((0..width).map(|x| own.get(y * width + x).copied().unwrap_or(0)));
        }
    }
    Picture { width: pictures.iter().map(|picture| picture.width).sum(), height, pixels }
}
