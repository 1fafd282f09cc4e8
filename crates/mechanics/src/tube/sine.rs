//! The game's sine: a turn is 256, and so is the amplitude.

/// 256 sin(2 pi a / 256), cut toward zero, for the first quarter turn.
const QUARTER: [i16; 65] = [
    0, 6, 12, 18, 25, 31, 37, 43, 49, 56, 62, 68, 74, 80, 86, 92, 97, 103, 109, 115, 120, 126, 131,
    136, 142, 147, 152, 157, 162, 167, 171, 176, 181, 185, 189, 193, 197, 201, 205, 209, 212, 216,
    219, 222, 225, 228, 231, 234, 236, 238, 241, 243, 244, 246, 248, 249, 251, 252, 253, 254, 254,
    255, 255, 255, 256,
];

pub(super) fn sine(angle: u8) -> i16 {
    // The game's table has these two entries wrong: the rule gives -115.
    if angle == 147 || angle == 237 {
        return -117;
    }
    let half = usize::from(angle % 128);
    let size = QUARTER[half.min(128 - half)];
    if angle < 128 { size } else { -size }
}
