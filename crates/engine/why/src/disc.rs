//! Where on a disc some bytes came from, and which file that is.

use sameframe_formats::{DATA_BYTES, Disc};

/// How many sectors a drive may have read beyond those that the game has taken.
const READ_AHEAD: u32 = 16;

/// The sector and offset of the byte at `index` of a transfer that left the drive at `head`. It is
/// `None` unless just one of the sectors before that holds it and its neighbours. Unless the
/// transfer `is_sure` to be from the disc, they must be a whole sector that is no mere fill.
pub(crate) fn find(
    disc: &Disc,
    head: u32,
    transfer: &[u8],
    index: usize,
    is_sure: bool,
) -> Option<(u32, u16)> {
    let piece = transfer.chunks(DATA_BYTES).nth(index / DATA_BYTES)?;
    if !is_sure && (piece.len() < DATA_BYTES || piece.iter().all(|&byte| byte == piece[0])) {
        return None;
    }
    let first = head.saturating_sub(transfer.len().div_ceil(DATA_BYTES) as u32 + READ_AHEAD);
    let mut places = (first..=head)
        .filter_map(|sector| Some((sector, disc.read_data(sector).ok()?)))
        .flat_map(|(sector, data)| {
            let offsets =
                (0..=DATA_BYTES - piece.len()).filter(move |&at| data[at..].starts_with(piece));
            offsets.map(move |at| (sector, (at + index % DATA_BYTES) as u16))
        });
    places.next().filter(|_| places.next().is_none())
}

/// `DATA/LEVEL1.BIN+0x800`, or outside any file `sector 12+0x10`.
pub(crate) fn name(disc: &Disc, sector: u32, offset: u16) -> String {
    let in_file = disc.files().unwrap_or_default().into_iter().find_map(|file| {
        let at = u64::from(sector.checked_sub(file.lba)?) * DATA_BYTES as u64 + u64::from(offset);
        (!file.is_directory && at < file.size.into()).then(|| format!("{}+{at:#x}", file.path))
    });
    in_file.unwrap_or_else(|| format!("sector {sector}+{offset:#x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sectors 20 and 21 hold bytes that are nowhere else; the rest is zero, but for the volume's mark.
    fn disc() -> (Disc, Vec<u8>) {
        let data: Vec<u8> = (0..DATA_BYTES as u16).flat_map(|n| (n + 1).to_be_bytes()).collect();
        let mut image = vec![0; 40 * DATA_BYTES];
        image[16 * DATA_BYTES..][..7].copy_from_slice(b"\x01CD001\x01");
        image[20 * DATA_BYTES..][..data.len()].copy_from_slice(&data);
        (Disc::from_bytes("test.iso", image).unwrap(), data)
    }

    #[test]
    fn a_byte_is_placed_only_if_one_sector_near_the_head_holds_its_piece() {
        let (disc, data) = disc();
        assert_eq!(find(&disc, 22, &data, 2050, false), Some((21, 2)));
        assert_eq!(find(&disc, 22, &data[100..164], 3, true), Some((20, 103)));
        assert_eq!(find(&disc, 22, &data[100..164], 3, false), None);
        assert_eq!(find(&disc, 19, &data, 0, true), None);
        assert_eq!(find(&disc, 22, &[0; DATA_BYTES], 0, true), None);
    }
}
