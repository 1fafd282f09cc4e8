//! What drew a pixel of the original's picture.

#[cfg(test)]
mod tests;

use std::fmt;

use sameframe_machine::{Drawing, DrawingCommand, Drawn, PaletteColour, Tile};
use sameframe_oracle::Tooling;
use sameframe_why::{Caller, Explanation, Hex, Inquiry, Names, Site, stack_line, when};
use serde::Serialize;

use crate::Session;
use crate::device_event::{explain_contents, explain_link};

/// The sprite, cell or command behind a pixel. It displays as a few lines.
#[derive(Clone, Debug, Serialize)]
pub struct PixelSource {
    pub x: u32,
    pub y: u32,
    #[serde(flatten)]
    pub drawn: Drawn,
    /// A command's own history.
    #[serde(flatten)]
    pub command: Option<CommandHistory>,
}

/// Where a GPU command came from.
#[derive(Clone, Debug, Serialize)]
pub struct CommandHistory {
    /// The tick on which the GPU was given it; 0 is before the first.
    pub tick: u64,
    /// Where DMA found it. In a linked list, this is its header.
    pub packet: Option<Hex>,
    pub packet_symbol: Option<String>,
    /// What linked the packet into the list.
    pub queued_by: Option<Routine>,
    /// What last wrote to the command's words; with no packet, what sent them.
    pub written_by: Option<Routine>,
}

/// An instruction, and the calls that led to it.
#[derive(Clone, Debug, Serialize)]
pub struct Routine {
    pub site: Site,
    /// Innermost first, so that a library's routine is followed by the game's own.
    pub stack: Vec<Caller>,
}

impl Routine {
    fn of(explanation: Explanation) -> Option<Self> {
        Some(Self { site: explanation.writer?, stack: explanation.stack })
    }
}

impl Session {
    /// What drew a pixel of the present picture, found by replay. `None` if the pixel is outside
    /// the picture, or nothing in the history drew it.
    pub fn explain_pixel(&mut self, x: u32, y: u32) -> Option<PixelSource> {
        self.runner.picture().filter(|picture| x < picture.width && y < picture.height)?;
        let mut past = self.runner.past();
        let (moment, Drawing { drawn, sender }) = past.pixel(x, y)?;
        let mut inquiry = Inquiry::new(past, self);
        let command = sender.map(|sender| {
            let packet = sender.packet.map(|packet| packet.header.unwrap_or(packet.start));
            CommandHistory {
                tick: self.tick_at(moment),
                packet: packet.map(Hex),
                packet_symbol: packet.and_then(|at| self.name_of(at)),
                queued_by: explain_link(&mut inquiry, sender, moment).and_then(Routine::of),
                written_by: Routine::of(explain_contents(&mut inquiry, sender, moment)),
            }
        });
        Some(PixelSource { x, y, drawn, command })
    }
}

impl fmt::Display for PixelSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "The pixel at {}, {} ", self.x, self.y)?;
        match &self.drawn {
            Drawn::Blank => f.write_str("is black because the display is off")?,
            Drawn::Backdrop { colour } => write!(f, "is the backdrop: {}", colour_words(colour))?,
            Drawn::Cell { layer, column, row, entry, tile, colour } => write!(
                f,
                "is of the cell in column {column}, row {row} of {layer}, whose name is at VRAM {entry:#x}\n  {}; {}",
                tile_words(tile),
                colour_words(colour)
            )?,
            Drawn::Sprite {
                number,
                position: [x, y],
                size: [width, height],
                entry,
                tile,
                colour,
            } => write!(
                f,
                "is of sprite {number}, {width}x{height} at {x}, {y}, whose entry is at VRAM {entry:#x}\n  {}; {}",
                tile_words(tile),
                colour_words(colour)
            )?,
            Drawn::Command(command) => write_command(f, command)?,
        }
        self.command.iter().try_for_each(|history| write!(f, "{history}"))
    }
}

fn tile_words(tile: &Tile) -> String {
    let flags = [
        (tile.priority, ", high priority"),
        (tile.flip_x, ", flipped in x"),
        (tile.flip_y, ", flipped in y"),
    ];
    let flags: String =
        flags.into_iter().filter_map(|(is_set, words)| is_set.then_some(words)).collect();
    format!("tile {:#x} at VRAM {:#x}{flags}", tile.number, tile.address)
}

fn colour_words(&PaletteColour { line, index, value, effect }: &PaletteColour) -> String {
    let effect = effect.map_or(String::new(), |effect| format!(", in {effect}"));
    format!("palette line {line}, colour {index} ({value:#05x}){effect}")
}

fn write_command(f: &mut fmt::Formatter, command: &DrawingCommand) -> fmt::Result {
    let point = |&[x, y]: &[i32; 2]| format!("({x}, {y})");
    let vertices: Vec<_> = command.vertices.iter().map(point).collect();
    let (pixel, code) = (point(&command.pixel), command.args[0]);
    write!(
        f,
        "is VRAM's {pixel}, from GPU command {code:#04x}: {} {}",
        command.name,
        vertices.join(" ")
    )?;
    if let Some(texture) = &command.texture {
        write!(f, "\n  {}-bit texture page at {}", texture.bits, point(&texture.page))?;
        texture.clut.iter().try_for_each(|clut| write!(f, ", CLUT at {}", point(clut)))?;
    }
    Ok(())
}

impl fmt::Display for CommandHistory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n  drawn {}", when(self.tick))?;
        if let Some(packet) = self.packet {
            write!(f, " from the packet at {packet}")?;
            self.packet_symbol.iter().try_for_each(|symbol| write!(f, " {symbol}"))?;
        }
        for (verb, routine) in [("queued", &self.queued_by), ("written", &self.written_by)] {
            let Some(Routine { site, stack }) = routine else { continue };
            write!(f, "\n  {verb} {} by {}: {}", when(site.tick), site.place(), site.instruction)?;
            if !stack.is_empty() {
                write!(f, "\n    called from {}", stack_line(stack))?;
            }
        }
        Ok(())
    }
}
