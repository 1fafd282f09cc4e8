//! Where the kernel keeps things in the first 64 KiB of RAM.
//!
//! Addresses below 0x500 are documented and fixed. The others that programs reach, through the tables
//! or by patching, are where psx-spx reports them. The rest are our own choice.

pub const RAM_MEGABYTES: u32 = 0x60;
pub const EXCEPTION_VECTOR: u32 = 0x80;
/// The entry points of the A, B and C functions, 16 bytes apart.
pub const FUNCTION_VECTORS: u32 = 0xA0;

// The table of tables: each is an address and a size in bytes.
pub const CHAINS: u32 = 0x100;
pub const PROCESS: u32 = 0x108;
pub const THREADS: u32 = 0x110;
pub const EVENTS: u32 = 0x120;
pub const FILES: u32 = 0x140;
pub const DEVICES: u32 = 0x150;

pub const COMMAND_LINE: u32 = 0x180;

/// The jump tables of the A, B and C functions.
pub const FUNCTION_TABLES: [u32; 3] = [0x200, 0x874, 0x674];
pub const FUNCTION_COUNTS: [u32; 3] = [0xC0, 0x100, 0x80];
pub const DISPATCHERS: u32 = 0x5A0;
pub const EXCEPTION_HANDLER: u32 = 0xC80;

/// B(5Bh). Sony's libraries patch the kernel up to 0x198C bytes beyond it, and call three routines there.
pub const CHANGE_CLEAR_PAD: u32 = 0x43D0;
/// Nine words that a patch zeroes to stop the pad handler acknowledging the vertical blank.
pub const PAD_ACKNOWLEDGE_CODE: u32 = CHANGE_CLEAR_PAD + 0x62C;
/// The early card handler, which libcard finds through the exception handler and patches. It never runs.
pub const EARLY_CARD_HANDLER: u32 = 0x6400;

/// The kernel's own links of the exception chains, 16 bytes each.
pub const CHAIN_LINKS: u32 = 0x6D00;
pub const DEVICE_BLOCKS: u32 = 0x6EE0;
/// The jump buffer that ends an exception when the program has hooked none.
pub const DEFAULT_HOOK: u32 = 0x7460;
pub const HIDDEN_PAD_BUFFERS: u32 = 0x74A0;
pub const CHARACTER_BUFFER: u32 = 0x74F0;
pub const EXCEPTION_STACK: u32 = 0x8000_85D8;
pub const FILE_BLOCKS: u32 = 0x8648;
pub const RANDOM_SEED: u32 = 0x9010;
/// The stack in use while one program replaces another.
pub const LOADER_STACK: u32 = 0x8000_AF00;
pub const TOKEN_BUFFER: u32 = 0xB000;
pub const CURRENT_DIRECTORY: u32 = 0xB100;
pub const SEARCH_PATTERN: u32 = 0xB200;
pub const LOADER_PATH: u32 = 0xB300;
/// The most that each of the four buffers above holds, with its terminator.
pub const TEXT_BUFFER_BYTES: usize = 0x100;
pub const PROGRAM_HEADER: u32 = 0xB870;
/// The number of threads, the number of events, and the top of the stack.
pub const CONFIGURATION: u32 = 0xB940;

pub const KERNEL_HEAP: u32 = 0xA000_E000;
pub const KERNEL_HEAP_BYTES: u32 = 0x2000;
pub const DEFAULT_STACK: u32 = 0x801F_FF00;
