//! The 16-bit memories of the GPU and SPU, with snapshots that share what did not change.
//!
//! A memory is rows of 1,024 halfwords, saved in tiles of 128 by 16, so that a frame buffer dirties
//! little beside itself. Unlike the CPU's RAM it lends out a mutable slice, which the rasteriser
//! needs; the borrower names the region that it may write.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Halfwords in a row.
pub(crate) const ROW: usize = 1024;
const TILE_WIDTH: usize = 128;
const TILE_HEIGHT: usize = 16;
const TILES_ACROSS: usize = ROW / TILE_WIDTH;
/// Lets a vector that starts in the last row run past its end. Never changed.
const PADDING: usize = 16;

struct Tile {
    rows: [[u16; TILE_WIDTH]; TILE_HEIGHT],
    hash: OnceLock<u64>,
}

impl Tile {
    fn capture(cells: &[u16], band: usize, column: usize) -> Arc<Self> {
        let mut rows = [[0; TILE_WIDTH]; TILE_HEIGHT];
        for (y, row) in rows.iter_mut().enumerate() {
            row.copy_from_slice(&cells[tile_row(band, column, y)]);
        }
        Arc::new(Self { rows, hash: OnceLock::new() })
    }

    fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| xxh3_64(bytemuck::cast_slice(self.rows.as_flattened())))
    }
}

fn tile_row(band: usize, column: usize, y: usize) -> Range<usize> {
    let start = (band * TILE_HEIGHT + y) * ROW + column * TILE_WIDTH;
    start..start + TILE_WIDTH
}

type Band = [Arc<Tile>; TILES_ACROSS];

/// A saved memory of `ROWS` rows.
#[derive(Clone)]
pub(crate) struct Saved<const ROWS: usize>(Arc<[Arc<Band>]>);

impl<const ROWS: usize> Serialize for Saved<ROWS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut memory = Halfwords::<ROWS>::new();
        memory.restore(self);
        serializer.serialize_bytes(bytemuck::cast_slice(memory.cells()))
    }
}

impl<'de, const ROWS: usize> Deserialize<'de> for Saved<ROWS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = ByteBuf::deserialize(deserializer)?;
        if bytes.len() != 2 * ROWS * ROW {
            return Err(de::Error::invalid_length(bytes.len(), &"a whole video or sound memory"));
        }
        let mut memory = Halfwords::<ROWS>::new();
        let cells = &mut memory.edit(0..ROW, 0..ROWS)[..ROWS * ROW];
        bytemuck::cast_slice_mut(cells).copy_from_slice(&bytes);
        Ok(memory.snapshot())
    }
}

/// A live memory of `ROWS` rows, at most 512.
pub(crate) struct Halfwords<const ROWS: usize> {
    cells: Box<[u16]>,
    /// For each band, a bit for each tile that may differ from `saved`.
    dirty: [u8; 512 / TILE_HEIGHT],
    saved: Saved<ROWS>,
}

impl<const ROWS: usize> Halfwords<ROWS> {
    pub(crate) fn new() -> Self {
        let cells = vec![0; ROWS * ROW + PADDING].into_boxed_slice();
        let tile = Tile::capture(&cells, 0, 0);
        let band = Arc::new(std::array::from_fn(|_| tile.clone()));
        let saved = Saved(std::iter::repeat_n(band, ROWS / TILE_HEIGHT).collect());
        Self { cells, dirty: Default::default(), saved }
    }

    #[inline]
    pub(crate) fn cells(&self) -> &[u16] {
        &self.cells[..ROWS * ROW]
    }

    /// The whole padded memory, of which the caller may change only the given region.
    #[inline]
    pub(crate) fn edit(&mut self, columns: Range<usize>, rows: Range<usize>) -> &mut [u16] {
        let tiles =
            (1u32 << columns.end.div_ceil(TILE_WIDTH)) - (1 << (columns.start / TILE_WIDTH));
        for band in &mut self.dirty[rows.start / TILE_HEIGHT..rows.end.div_ceil(TILE_HEIGHT)] {
            *band |= tiles as u8;
        }
        &mut self.cells[..ROWS * ROW + PADDING]
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, value: u16) {
        self.cells[..ROWS * ROW][index] = value;
        self.dirty[index / ROW / TILE_HEIGHT] |= 1 << (index % ROW / TILE_WIDTH);
    }

    pub(crate) fn snapshot(&mut self) -> Saved<ROWS> {
        if self.dirty.iter().any(|&tiles| tiles != 0) {
            let bands = self.saved.0.iter().zip(self.dirty).enumerate();
            let bands = bands.map(|(index, (band, dirty))| match dirty {
                0 => band.clone(),
                _ => Arc::new(std::array::from_fn(|column| match dirty >> column & 1 {
                    0 => band[column].clone(),
                    _ => Tile::capture(&self.cells, index, column),
                })),
            });
            self.saved = Saved(bands.collect());
            self.dirty = Default::default();
        }
        self.saved.clone()
    }

    pub(crate) fn restore(&mut self, from: &Saved<ROWS>) {
        for (index, (old, new)) in self.saved.0.iter().zip(from.0.iter()).enumerate() {
            let dirty = std::mem::take(&mut self.dirty[index]);
            if dirty == 0 && Arc::ptr_eq(old, new) {
                continue;
            }
            for (column, tile) in new.iter().enumerate() {
                if dirty >> column & 1 != 0 || !Arc::ptr_eq(&old[column], tile) {
                    for (y, row) in tile.rows.iter().enumerate() {
                        self.cells[tile_row(index, column, y)].copy_from_slice(row);
                    }
                }
            }
        }
        self.saved = from.clone();
    }

    pub(crate) fn hash(&mut self) -> u64 {
        let saved = self.snapshot();
        let tiles = saved.0.iter().flat_map(|band| band.iter());
        tiles.fold(0, |hash, tile| xxh3_64_with_seed(&tile.hash().to_le_bytes(), hash))
    }
}
