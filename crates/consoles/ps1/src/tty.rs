//! What the program has printed, kept in pieces so that snapshots share it.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::sync::Arc;

/// The A and B vectors, each with its number for `putchar`, through which a real BIOS prints all its text.
pub(crate) const PRINTING_VECTORS: [(u32, u32); 2] = [(0x8000_00A0, 0x3C), (0x8000_00B0, 0x3D)];

const PIECE_BYTES: usize = 4096;
/// 16 MiB. Later output is dropped.
const MAX_PIECES: usize = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "ByteBuf", into = "ByteBuf")]
pub(crate) struct Tty(Option<Arc<Text>>);

#[derive(Clone, Default)]
struct Text {
    full_pieces: Arc<Vec<Arc<[u8]>>>,
    last_piece: Vec<u8>,
}

impl Tty {
    pub fn print(&mut self, bytes: &[u8]) {
        let text = Arc::make_mut(self.0.get_or_insert_default());
        for &byte in bytes {
            if text.full_pieces.len() == MAX_PIECES {
                return;
            }
            text.last_piece.push(byte);
            if text.last_piece.len() == PIECE_BYTES {
                Arc::make_mut(&mut text.full_pieces)
                    .push(std::mem::take(&mut text.last_piece).into());
            }
        }
    }
}

impl From<ByteBuf> for Tty {
    fn from(bytes: ByteBuf) -> Self {
        let mut tty = Tty::default();
        tty.print(&bytes);
        tty
    }
}

impl From<Tty> for ByteBuf {
    fn from(tty: Tty) -> Self {
        Vec::from(tty).into()
    }
}

impl From<Tty> for Vec<u8> {
    fn from(tty: Tty) -> Self {
        tty.0.map_or_else(Vec::new, |text| {
            [&text.full_pieces.concat()[..], &text.last_piece].concat()
        })
    }
}
