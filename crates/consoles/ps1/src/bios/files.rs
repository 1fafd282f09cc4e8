//! Files and devices: the layer that turns a path or handle into a call of a driver.
//!
//! Drivers are reached through the device blocks in guest RAM, ours included, because programs add
//! their own and Sony's `firstfile` patches ours.

use super::continuation::Then;
use super::layout::*;
use super::{Flow, Kernel, Service, image};
use serde::{Deserialize, Serialize};

const FILE_BYTES: u32 = 0x2C;
const FILE_COUNT: u32 = 16;
// A file block opens with its access mode, which is zero when it is free.
pub const PORT: u32 = 0x04;
const TRANSFER: u32 = 0x08;
pub const POSITION: u32 = 0x10;
const FLAGS: u32 = 0x14;
const ERROR: u32 = 0x18;
const DEVICE: u32 = 0x1C;
/// Followed by the first sector or block, and the handle.
pub const SIZE: u32 = 0x20;

const DEVICE_BYTES: u32 = 0x50;
const DEVICE_COUNT: u32 = 10;
const IS_TERMINAL: u32 = 0x02;
const HAS_FILES: u32 = 0x10;

/// A driver's routines, by their offsets in its device block.
#[derive(Clone, Copy)]
pub enum Operation {
    Init = 0x10,
    Open = 0x14,
    InOut = 0x18,
    Close = 0x1C,
    Control = 0x20,
    Read = 0x24,
    Write = 0x28,
    Erase = 0x2C,
    Undelete = 0x30,
    FirstFile = 0x34,
    NextFile = 0x38,
    Format = 0x3C,
    ChangeDirectory = 0x40,
    Rename = 0x44,
    Remove = 0x48,
    Test = 0x4C,
}

#[derive(Clone, Copy)]
pub enum Error {
    NotFound = 0x02,
    BadHandle = 0x09,
    Device = 0x10,
    Exists = 0x11,
    CrossesDevices = 0x12,
    NoDevice = 0x13,
    Invalid = 0x16,
    TooManyFiles = 0x18,
    Full = 0x1C,
}

pub struct Driver {
    pub name: &'static str,
    pub description: &'static str,
    flags: u32,
    sector_bytes: u32,
    /// The A functions that do the work. Any other operation does nothing and succeeds.
    routines: &'static [(Operation, u32)],
}

pub const DRIVERS: [Driver; 3] = {
    use Operation::*;
    let card = &[
        (Open, 0x65),
        (Read, 0x66),
        (Write, 0x67),
        (Close, 0x68),
        (FirstFile, 0x69),
        (NextFile, 0x6A),
        (Erase, 0x6B),
        (Undelete, 0x6C),
        (Format, 0x6D),
        (Rename, 0x6E),
    ];
    let disc = &[
        (Open, 0x5F),
        (Read, 0x60),
        (Close, 0x61),
        (FirstFile, 0x62),
        (NextFile, 0x63),
        (ChangeDirectory, 0x64),
    ];
    [
        Driver {
            name: "tty",
            description: "CONSOLE",
            flags: 1,
            sector_bytes: 1,
            routines: &[(InOut, 0x5D)],
        },
        Driver {
            name: "cdrom",
            description: "CD-ROM",
            flags: 0x14,
            sector_bytes: 0x800,
            routines: disc,
        },
        Driver {
            name: "bu",
            description: "MEMORY CARD",
            flags: 0x14,
            sector_bytes: 0x80,
            routines: card,
        },
    ]
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub errno: u32,
    /// The file block that searches use. Like Sony's, it is chosen once and not reserved.
    search_block: u32,
    /// The index in its directory of the first entry that a search has yet to look at.
    pub search_position: u32,
}

/// A file that a search has found.
pub struct Found {
    pub name: Vec<u8>,
    pub attributes: u32,
    pub size: u32,
    pub sector: u32,
    pub index: u32,
}

/// Whether a name fits a pattern, in which `?` is any character and `*` is all the rest.
pub fn matches(pattern: &[u8], name: &[u8]) -> bool {
    for (index, &wanted) in pattern.iter().enumerate() {
        match (wanted, name.get(index)) {
            (b'*', _) | (b'?', None) => return true,
            (_, Some(&found)) if wanted == found || wanted == b'?' => {}
            _ => return false,
        }
    }
    pattern.len() == name.len()
}

pub fn install_devices(k: &mut Kernel) -> Flow {
    k.set_words(FILES, &[FILE_BLOCKS, FILE_COUNT * FILE_BYTES]);
    k.set_words(DEVICES, &[DEVICE_BLOCKS, DEVICE_COUNT * DEVICE_BYTES]);
    k.fill(FILE_BLOCKS, FILE_COUNT * FILE_BYTES, 0);
    k.fill(DEVICE_BLOCKS, DEVICE_COUNT * DEVICE_BYTES, 0);
    for index in 0..DRIVERS.len() {
        install_driver(k, index);
    }
    reopen_terminal(k)
}

/// Adds one of [`DRIVERS`], in place of any device of its name.
pub fn install_driver(k: &mut Kernel, index: usize) -> Flow {
    let (driver, names) = (&DRIVERS[index], image::DEVICE_NAMES + 32 * index as u32);
    let Some(device) =
        find_device(k, driver.name.as_bytes()).or_else(|| free_block(k, DEVICES, DEVICE_BYTES))
    else {
        return Flow::Return(0);
    };
    let mut block = [Service::NOTHING.address(); DEVICE_BYTES as usize / 4];
    block[..4].copy_from_slice(&[names, driver.flags, driver.sector_bytes, names + 16]);
    for &(operation, number) in driver.routines {
        block[operation as usize / 4] = Service::in_table(0, number).address();
    }
    k.set_words(device, &block);
    Flow::Return(1)
}

pub fn kernel_redirect(k: &mut Kernel) -> Flow {
    install_driver(k, 0);
    reopen_terminal(k)
}

/// Makes handles 0 and 1 the terminal's input and output.
pub fn reopen_terminal(k: &mut Kernel) -> Flow {
    if let Some(device) = find_device(k, b"tty") {
        for (block, file) in k.blocks(FILES, FILE_BYTES).zip(0..2) {
            fill_block(k, block, 1 + file, device, 0);
        }
    }
    Flow::Proceed
}

fn free_block(k: &mut Kernel, table: u32, size: u32) -> Option<u32> {
    k.blocks(table, size).find(|&block| k.word(block) == 0)
}

fn find_device(k: &mut Kernel, name: &[u8]) -> Option<u32> {
    k.blocks(DEVICES, DEVICE_BYTES).find(|&device| match k.word(device) {
        0 => false,
        address => k.string(address) == name,
    })
}

pub fn add_drv(k: &mut Kernel) -> Flow {
    let description = k.argument(0);
    let Some(device) = free_block(k, DEVICES, DEVICE_BYTES) else { return Flow::Return(0) };
    let block = k.bytes(description, DEVICE_BYTES);
    k.set_bytes(device, &block);
    k.board.cache.flush();
    call_device(k, device, Operation::Init, &[], Then::Return(1))
}

pub fn del_drv(k: &mut Kernel) -> Flow {
    let name = k.argument(0);
    let name = k.string(name);
    let Some(device) = find_device(k, &name) else { return Flow::Return(0) };
    k.set_word(device, 0);
    call_device(k, device, Operation::Remove, &[], Then::Return(1))
}

pub fn print_installed_devices(k: &mut Kernel) -> Flow {
    for device in k.blocks(DEVICES, DEVICE_BYTES) {
        if let [name @ (1..), _, _, description] = k.words(device) {
            let line = [&k.string(name)[..], b"\t", &k.string(description), b"\n"].concat();
            k.board.tty.print(&line);
        }
    }
    Flow::Proceed
}

fn routine(k: &mut Kernel, device: u32, operation: Operation) -> u32 {
    match k.field(device, operation as u32) {
        0 => Service::NOTHING.address(),
        address => address,
    }
}

fn call_device(
    k: &mut Kernel,
    device: u32,
    operation: Operation,
    arguments: &[u32],
    then: Then,
) -> Flow {
    let routine = routine(k, device, operation);
    k.call(routine, arguments, then)
}

/// Calls the driver of the file whose block is the first argument.
fn call_driver(k: &mut Kernel, operation: Operation, arguments: &[u32], then: Then) -> Flow {
    let device = k.field(arguments[0], DEVICE);
    call_device(k, device, operation, arguments, then)
}

/// A path such as `bu10:NAME`, taken apart.
struct Path {
    device: u32,
    port: u32,
    /// The address of what follows the colon.
    rest: u32,
}

fn parse(k: &mut Kernel, address: u32) -> Result<Path, Error> {
    let text = k.string(address);
    let colon = text.iter().position(|&byte| byte == b':').ok_or(Error::NoDevice)?;
    let prefix = text[..colon].trim_ascii_start();
    let (name, digits) =
        prefix.split_at(prefix.iter().position(u8::is_ascii_digit).unwrap_or(prefix.len()));
    let port = digits
        .iter()
        .fold(0, |port, &digit| port << 4 | char::from(digit).to_digit(16).unwrap_or(0));
    let device = find_device(k, name).ok_or(Error::NoDevice)?;
    Ok(Path { device, port, rest: address.wrapping_add(colon as u32 + 1) })
}

fn fill_block(k: &mut Kernel, block: u32, mode: u32, device: u32, port: u32) -> u32 {
    let (flags, file) = (k.field(device, 4), block.wrapping_sub(k.word(FILES)) / FILE_BYTES);
    k.set_words(block, &[mode, port, 0, 0, 0, flags, 0, device, 0, 0, file]);
    file
}

/// Takes a file block for the path in the first argument. Returns it, its handle and the path.
fn claim(k: &mut Kernel, mode: u32) -> Result<(u32, u32, Path), Error> {
    let block = free_block(k, FILES, FILE_BYTES).ok_or(Error::TooManyFiles)?;
    let address = k.argument(0);
    let path = parse(k, address)?;
    Ok((block, fill_block(k, block, mode, path.device, path.port), path))
}

fn block_of(k: &mut Kernel, file: u32) -> u32 {
    k.word(FILES).wrapping_add(file.wrapping_mul(FILE_BYTES))
}

fn open_block(k: &mut Kernel, file: u32) -> Result<u32, Error> {
    let block = k.blocks(FILES, FILE_BYTES).nth(file as usize);
    block.filter(|&block| k.word(block) != 0).ok_or(Error::BadHandle)
}

/// Runs a routine that returns `failure` and sets `errno` when it goes wrong.
fn attempt(
    k: &mut Kernel,
    failure: Flow,
    act: impl FnOnce(&mut Kernel) -> Result<Flow, Error>,
) -> Flow {
    act(k).unwrap_or_else(|error| {
        k.state.files.errno = error as u32;
        failure
    })
}

/// How a driver reports an error.
pub fn refuse(k: &mut Kernel, block: u32, error: Error) -> Flow {
    k.set_field(block, ERROR, error as u32);
    Flow::FAILED
}

fn pass_on_error(k: &mut Kernel, block: u32) -> Flow {
    k.state.files.errno = k.field(block, ERROR);
    Flow::FAILED
}

pub fn open(k: &mut Kernel) -> Flow {
    attempt(k, Flow::FAILED, |k| {
        let mode = k.argument(1);
        let (block, file, path) = claim(k, mode)?;
        Ok(call_driver(k, Operation::Open, &[block, path.rest, mode], Then::Opened { file }))
    })
}

pub fn after_open(k: &mut Kernel, file: u32, result: u32) -> Flow {
    if result == 0 { Flow::Return(file) } else { after_close(k, file, result) }
}

pub fn close(k: &mut Kernel) -> Flow {
    attempt(k, Flow::FAILED, |k| {
        let file = k.argument(0);
        let block = open_block(k, file)?;
        Ok(call_driver(k, Operation::Close, &[block], Then::Closed { file }))
    })
}

pub fn after_close(k: &mut Kernel, file: u32, result: u32) -> Flow {
    let block = block_of(k, file);
    k.set_word(block, 0);
    if result == 0 { Flow::Return(file) } else { pass_on_error(k, block) }
}

/// Like Sony's, it does not move for a seek from the end.
pub fn lseek(k: &mut Kernel) -> Flow {
    attempt(k, Flow::FAILED, |k| {
        let [file, offset, origin] = k.arguments();
        let block = open_block(k, file)?;
        let old = k.field(block, POSITION);
        let position =
            *[offset, old.wrapping_add(offset), old].get(origin as usize).ok_or(Error::Invalid)?;
        k.set_field(block, POSITION, position);
        Ok(Flow::Return(position))
    })
}

/// `read` and `write`.
pub fn transfer(k: &mut Kernel, operation: Operation) -> Flow {
    attempt(k, Flow::FAILED, |k| {
        let [file, address, length] = k.arguments();
        let (block, then) = (open_block(k, file)?, Then::Transferred { file });
        if k.field(block, FLAGS) & HAS_FILES != 0 {
            return Ok(call_driver(k, operation, &[block, address, length], then));
        }
        k.set_words(block.wrapping_add(TRANSFER), &[address, length]);
        let direction = if matches!(operation, Operation::Read) { 1 } else { 2 };
        Ok(call_driver(k, Operation::InOut, &[block, direction], then))
    })
}

pub fn after_transfer(k: &mut Kernel, file: u32, result: u32) -> Flow {
    let block = block_of(k, file);
    if result as i32 >= 0 { Flow::Return(result) } else { pass_on_error(k, block) }
}

/// The terminal's driver. Nobody is typing, so a read gets nothing.
pub fn terminal_in_out(k: &mut Kernel) -> Flow {
    let [block, direction] = k.arguments();
    let [address, length] = k.words(block.wrapping_add(TRANSFER));
    let text = k.bytes(address, if direction == 2 { length } else { 0 });
    k.board.tty.print(&text);
    Flow::Return(text.len() as u32)
}

pub fn getc(k: &mut Kernel) -> Flow {
    let file = k.argument(0);
    k.call(Service::READ.address(), &[file, CHARACTER_BUFFER, 1], Then::GotCharacter)
}

pub fn after_getc(k: &mut Kernel, result: u32) -> Flow {
    if result == 1 { Flow::Return(k.byte(CHARACTER_BUFFER) as i8 as u32) } else { Flow::FAILED }
}

pub fn putc(k: &mut Kernel) -> Flow {
    let [character, file] = k.arguments();
    k.set_byte(CHARACTER_BUFFER, character as u8);
    k.tail_call(Service::WRITE.address(), &[file, CHARACTER_BUFFER, 1])
}

pub fn ioctl(k: &mut Kernel) -> Flow {
    attempt(k, Flow::FAILED, |k| {
        let [file, command, argument] = k.arguments();
        let block = open_block(k, file)?;
        Ok(call_driver(
            k,
            Operation::Control,
            &[block, command, argument],
            Then::Transferred { file },
        ))
    })
}

pub fn isatty(k: &mut Kernel) -> Flow {
    let file = k.argument(0);
    Flow::truth(open_block(k, file).is_ok_and(|block| k.field(block, FLAGS) & IS_TERMINAL != 0))
}

pub fn get_error(k: &mut Kernel) -> Flow {
    let file = k.argument(0);
    open_block(k, file).map_or(Flow::FAILED, |block| Flow::Return(k.field(block, ERROR)))
}

/// An operation on a path, which borrows a file block and returns 1 or 0.
pub fn operate(k: &mut Kernel, operation: Operation) -> Flow {
    attempt(k, Flow::Return(0), |k| {
        let (block, _, path) = claim(k, 0)?;
        let mut arguments = [block, path.rest, block, 0];
        if let Operation::Rename = operation {
            let new = k.argument(1);
            let new = parse(k, new)?;
            if (new.device, new.port) != (path.device, path.port) {
                return Err(Error::CrossesDevices);
            }
            arguments[3] = new.rest;
        }
        k.set_word(block, 1);
        Ok(call_driver(k, operation, &arguments, Then::Operated { block }))
    })
}

pub fn after_operation(k: &mut Kernel, block: u32, result: u32) -> Flow {
    k.set_word(block, 0);
    if result != 0 {
        pass_on_error(k, block);
    }
    Flow::truth(result == 0)
}

pub fn firstfile(k: &mut Kernel) -> Flow {
    let [path, entry] = k.arguments();
    let remembered = Some(k.state.files.search_block).filter(|&block| block != 0);
    let block = remembered.or_else(|| free_block(k, FILES, FILE_BYTES));
    let (Some(block), Ok(path)) = (block, parse(k, path)) else { return Flow::Return(0) };
    k.state.files.search_block = block;
    k.set_field(block, PORT, path.port);
    k.set_field(block, DEVICE, path.device);
    let routine = routine(k, path.device, Operation::FirstFile);
    k.tail_call(routine, &[block, path.rest, entry])
}

pub fn nextfile(k: &mut Kernel) -> Flow {
    let (block, entry) = (k.state.files.search_block, k.argument(0));
    if block == 0 {
        return Flow::Return(0);
    }
    let device = k.field(block, DEVICE);
    let routine = routine(k, device, Operation::NextFile);
    k.tail_call(routine, &[block, entry])
}

/// A driver's `firstfile`, given how it finds the next match.
pub fn begin_search(k: &mut Kernel, find_next: fn(&mut Kernel) -> Option<Found>) -> Flow {
    let [_, pattern, entry] = k.arguments();
    let pattern = k.string(pattern);
    k.keep_text(SEARCH_PATTERN, &pattern);
    k.state.files.search_position = 0;
    continue_search(k, entry, find_next)
}

pub fn continue_search(
    k: &mut Kernel,
    entry: u32,
    find_next: fn(&mut Kernel) -> Option<Found>,
) -> Flow {
    let Some(Found { mut name, attributes, size, sector, index }) = find_next(k) else {
        return Flow::Return(0);
    };
    k.state.files.search_position = index + 1;
    name.push(0);
    name.truncate(20);
    k.set_bytes(entry, &name);
    k.set_words(entry.wrapping_add(0x14), &[attributes, size]);
    k.set_field(entry, 0x20, sector);
    Flow::Return(entry)
}
