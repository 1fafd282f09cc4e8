//! The driver of the `cdrom` device, and the routines that read sectors.
//!
//! They read the disc image directly and take as long as the drive would at double speed. The drive
//! is then left as if it had done the reading. The asynchronous routines finish, and deliver their events, before
//! they return.

use super::continuation::Then;
use super::files::{self, Error, Found};
use super::layout::{CURRENT_DIRECTORY, SEARCH_PATTERN};
use super::{Flow, Kernel, cdrom_interrupts, events, exceptions};
use crate::interrupts::Irq;
use crate::io::{DICR, DPCR};
use sameframe_formats::{DATA_BYTES, DiscFile};
use serde::{Deserialize, Serialize};

pub const CLASS: u32 = 0xF000_0003;
pub const TRANSFERRED: u32 = 0x10;
const COMPLETED: u16 = 0x20;
const FAILED: u16 = 0x8000;
/// The kernel opens these for itself, so a program's first event is the sixth.
const OWN_EVENTS: [u32; 5] = [0x10, 0x20, 0x40, 0x80, 0x8000];

pub const SECTOR: u32 = DATA_BYTES as u32;
/// The way across a whole disc. A program may ask for any sector.
const MAX_SEEK_SECTORS: u32 = 80 * 60 * 75;
const LID_OPEN: u32 = 0x10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Drive {
    /// The sector after the last one read.
    pub head: u32,
    events: Option<[u32; 5]>,
}

/// Sectors to be copied once their time has passed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Read {
    first: u32,
    count: u32,
    address: u32,
    /// The mode of an asynchronous read.
    mode: Option<u8>,
    result: u32,
}

impl Read {
    fn begin(self, k: &mut Kernel) -> Flow {
        k.sane_length(self.count.saturating_mul(SECTOR));
        let cycles = move_head(k, self.first, self.count);
        k.sleep(cycles, Then::ReadSectors(self))
    }

    pub fn finish(self, k: &mut Kernel) -> Flow {
        let is_read = copy_sectors(k, self.first, self.count, self.address, self.mode.unwrap_or(0));
        match self.mode {
            Some(_) => announce(k, if is_read { COMPLETED } else { FAILED }),
            None if is_read => Flow::Return(self.result),
            None => Flow::FAILED,
        }
    }
}

/// Returns the cycles that reading these sectors takes.
pub fn move_head(k: &mut Kernel, first: u32, count: u32) -> u64 {
    let head = std::mem::replace(&mut k.state.drive.head, first.wrapping_add(count));
    k.board.cdrom.read_time(head.abs_diff(first).min(MAX_SEEK_SECTORS), count)
}

/// Says whether all the sectors are on the disc. An image that cannot be read is a fault.
fn copy_sectors(k: &mut Kernel, first: u32, count: u32, address: u32, mode: u8) -> bool {
    let wanted = match mode >> 4 & 3 {
        0 => None,
        2 => Some(12..0x930),
        _ => Some(24..0x930),
    };
    let length = wanted.as_ref().map_or(SECTOR, |range| range.len() as u32);
    let Some(disc) =
        k.board.disc().cloned().filter(|disc| first.saturating_add(count) <= disc.sector_count())
    else {
        return false;
    };
    for index in 0..count {
        let sector = match wanted.clone() {
            None => disc.read_data(first + index).map(Vec::from),
            Some(range) => disc.read_raw(first + index).map(|raw| raw[range].to_vec()),
        };
        match sector {
            Ok(sector) => k.set_bytes(address.wrapping_add(index.wrapping_mul(length)), &sector),
            Err(error) => _ = k.fail(format_args!("could not read the disc: {error}")),
        }
    }
    leave_drive_after(k, first + count);
    true
}

/// `end` is the sector after the last one read.
pub fn leave_drive_after(k: &mut Kernel, end: u32) {
    // `Load` flushes the cache, and a plain read runs enough of Sony's kernel to displace much of it.
    k.board.cache.flush();
    k.state.drive.head = end;
    k.board.devices_as_saved = None;
    k.board.cdrom.rest_after_read(k.board.clock, end.saturating_sub(1));
    k.board.poll_cdrom();
    events::mark_ready(k, CLASS, TRANSFERRED);
}

fn announce(k: &mut Kernel, spec: u16) -> Flow {
    events::deliver_all(k, [Some((CLASS, spec)), None, None], 1)
}

/// `_96_init`.
pub fn init(k: &mut Kernel) -> Flow {
    install(k);
    events::mark_ready(k, CLASS, TRANSFERRED);
    exceptions::allow_interrupts(k, true);
    enable_interrupts(k)
}

/// Lets the drive and its DMA channel interrupt.
pub fn enable_interrupts(k: &mut Kernel) -> Flow {
    let both = Irq::Cdrom.bit() | Irq::Dma.bit();
    k.set_word(DPCR, 0x9099);
    k.update_word(DICR, |word| word & 0xFF_FFFF | 0x88_0000);
    exceptions::acknowledge(k, both);
    exceptions::unmask(k, both);
    Flow::Return(1)
}

/// Opens the driver's events and enqueues its handlers.
pub fn install(k: &mut Kernel) {
    remove(k);
    cdrom_interrupts::enqueue(k);
    k.state.drive.events = Some(OWN_EVENTS.map(|spec| {
        let handle = events::open(k, CLASS, spec, events::MARKS_READY, 0).unwrap_or(u32::MAX);
        events::set_status(k, handle, events::ENABLED);
        handle
    }));
}

pub fn remove(k: &mut Kernel) -> Flow {
    for handle in k.state.drive.events.take().into_iter().flatten() {
        events::close(k, handle);
    }
    cdrom_interrupts::dequeue(k);
    exceptions::allow_interrupts(k, false);
    Flow::Return(1)
}

/// Forgets events whose blocks are gone.
pub fn forget_events(k: &mut Kernel) {
    k.state.drive.events = None;
}

/// Finds a file or folder by its path, which is from the current directory unless it starts with `\`.
pub fn find(k: &mut Kernel, path: &[u8]) -> Option<DiscFile> {
    let path = path.rsplit(|&byte| byte == b':').next().unwrap_or_default();
    let directory = if path.starts_with(b"\\") { Vec::new() } else { k.string(CURRENT_DIRECTORY) };
    let path = [&directory[..], b"\\", path].concat();
    if k.board.discs.is_empty() {
        k.board.cdrom.expect_disc();
        k.board.poll_cdrom();
    }
    let found = k.board.disc()?.find(&String::from_utf8_lossy(&path));
    found.map_err(|error| k.fail(format_args!("could not read the disc: {error}"))).ok()?
}

/// The file whose path is at `address`.
pub fn find_file(k: &mut Kernel, address: u32) -> Option<DiscFile> {
    let path = k.string(address);
    find(k, &path).filter(|file| !file.is_directory)
}

pub fn open(k: &mut Kernel) -> Flow {
    let [block, path] = k.arguments();
    let Some(file) = find_file(k, path) else { return files::refuse(k, block, Error::NotFound) };
    k.set_words(block.wrapping_add(files::SIZE), &[file.size, file.lba]);
    Flow::Return(0)
}

/// Whole sectors arrive, even past the end of the file, but only the file's bytes are counted.
pub fn read(k: &mut Kernel) -> Flow {
    let [block, address, length] = k.arguments();
    let (position, [size, start]) =
        (k.field(block, files::POSITION), k.words(block.wrapping_add(files::SIZE)));
    if !(position | length).is_multiple_of(SECTOR) || position >= size {
        return files::refuse(k, block, Error::Invalid);
    }
    let result = length.min(size - position);
    k.set_field(block, files::POSITION, position + result);
    Read {
        first: start.wrapping_add(position / SECTOR),
        count: result.div_ceil(SECTOR),
        address,
        mode: None,
        result,
    }
    .begin(k)
}

pub fn change_directory(k: &mut Kernel) -> Flow {
    let path = k.argument(1);
    let path = k.string(path);
    k.keep_text(CURRENT_DIRECTORY, &path);
    Flow::Return(0)
}

/// Describes the next file that matches the search's pattern.
pub fn find_next(k: &mut Kernel) -> Option<Found> {
    let path = k.string(SEARCH_PATTERN).to_ascii_uppercase();
    let (folder, pattern) =
        path.split_at(path.iter().rposition(|&byte| byte == b'\\').map_or(0, |slash| slash + 1));
    let folder = find(k, folder).filter(|folder| folder.is_directory)?;
    let files = k.board.disc()?.read_dir(&folder).ok()?;
    files.into_iter().zip(0..).skip(k.state.files.search_position as usize).find_map(
        |(file, index)| {
            let name =
                [file.name(), if file.is_directory { "" } else { ";1" }].concat().into_bytes();
            let is_match = pattern.is_empty()
                || files::matches(pattern, &name)
                || pattern == file.name().as_bytes();
            is_match.then_some(Found {
                name,
                attributes: 0,
                size: file.size,
                sector: file.lba,
                index,
            })
        },
    )
}

pub fn get_lbn(k: &mut Kernel) -> Flow {
    let path = k.argument(0);
    find_file(k, path).map_or(Flow::FAILED, |file| Flow::Return(file.lba))
}

pub fn read_sector(k: &mut Kernel) -> Flow {
    let [count, first, address] = k.arguments();
    Read { first, count, address, mode: None, result: count }.begin(k)
}

pub fn status(k: &mut Kernel) -> u32 {
    k.board.devices_as_saved = None;
    let status = k.board.cdrom.take_status(k.board.clock).into();
    k.board.poll_cdrom();
    if k.board.discs.is_empty() { LID_OPEN } else { status }
}

pub fn async_seek(k: &mut Kernel) -> Flow {
    let position = k.argument(0);
    let digits = k.bytes(position, 3);
    let [minute, second, frame] =
        [0, 1, 2].map(|index| u32::from(digits[index] >> 4) * 10 + u32::from(digits[index] & 15));
    let cycles = move_head(k, ((minute * 60 + second) * 75 + frame).wrapping_sub(150), 0);
    let spec = if k.board.disc().is_some() { COMPLETED } else { FAILED };
    k.sleep(cycles, Then::Deliver([Some((CLASS, spec)), None, None], 1))
}

pub fn async_get_status(k: &mut Kernel) -> Flow {
    let address = k.argument(0);
    let status = status(k);
    k.set_byte(address, status as u8);
    announce(k, COMPLETED)
}

pub fn async_read_sector(k: &mut Kernel) -> Flow {
    let [count, address, mode] = k.arguments();
    Read { first: k.state.drive.head, count, address, mode: Some(mode as u8), result: 1 }.begin(k)
}

/// Each read brings its own mode, so there is nothing to keep.
pub fn async_set_mode(k: &mut Kernel) -> Flow {
    announce(k, COMPLETED)
}
