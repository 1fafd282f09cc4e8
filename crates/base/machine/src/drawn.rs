//! What put a pixel in the picture, as far as the video chip knows.

use serde::{Serialize, Serializer};

use crate::Sender;

/// What drew a pixel, and for a command, how it got to the chip.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drawing {
    pub drawn: Drawn,
    pub sender: Option<Sender>,
}

/// Addresses are offsets into video memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Drawn {
    /// The display is switched off, and shows black.
    Blank,
    /// Every layer is transparent there, or blanked.
    Backdrop {
        colour: PaletteColour,
    },
    Cell {
        /// `plane A`, `plane B` or `window`.
        layer: &'static str,
        column: u16,
        row: u16,
        /// Its entry in the name table.
        #[serde(serialize_with = "hex")]
        entry: u32,
        tile: Tile,
        colour: PaletteColour,
    },
    Sprite {
        /// Its place in the sprite table.
        number: u8,
        /// Its top left corner in the picture.
        position: [i32; 2],
        size: [u16; 2],
        #[serde(serialize_with = "hex")]
        entry: u32,
        /// The one of its tiles that holds the pixel.
        tile: Tile,
        colour: PaletteColour,
    },
    Command(DrawingCommand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Tile {
    pub number: u16,
    #[serde(serialize_with = "hex")]
    pub address: u32,
    pub priority: bool,
    pub flip_x: bool,
    pub flip_y: bool,
}

/// A colour as it was when the beam drew the pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PaletteColour {
    pub line: u8,
    pub index: u8,
    /// The word in colour memory.
    #[serde(serialize_with = "hex")]
    pub value: u32,
    /// `shadow` or `highlight`.
    pub effect: Option<&'static str>,
}

/// A GPU command that wrote a pixel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DrawingCommand {
    /// Such as `shaded textured quad` or `fill`.
    pub name: String,
    /// Those of its event.
    pub args: Vec<i32>,
    /// Where the pixel lies in video memory.
    pub pixel: [i32; 2],
    /// In video memory, the drawing offset included. An upright area gives its first and last pixel.
    pub vertices: Vec<[i32; 2]>,
    pub texture: Option<TexturePage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct TexturePage {
    /// Its top left corner in video memory.
    pub page: [i32; 2],
    /// 4, 8 or 15.
    pub bits: u8,
    pub clut: Option<[i32; 2]>,
}

fn hex<S: Serializer>(value: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{value:#x}"))
}
