//! A frame of video.

/// A frame at the console's own resolution.
///
/// Public, through `sameframe`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// `0x00RRGGBB`, row by row from the top left.
    pub pixels: Vec<u32>,
}
