//! The part of version 1 of the libretro interface that is needed to run a core with no window and no sound.

use std::ffi::{c_char, c_uint, c_void};

pub const API_VERSION: c_uint = 1;

/// Set on commands that were experimental when they were added.
pub const EXPERIMENTAL: c_uint = 0x1_0000;
pub const GET_CAN_DUPE: c_uint = 3;
pub const SHUTDOWN: c_uint = 7;
pub const GET_SYSTEM_DIRECTORY: c_uint = 9;
pub const SET_PIXEL_FORMAT: c_uint = 10;
pub const SET_HW_RENDER: c_uint = 14;
pub const GET_VARIABLE: c_uint = 15;
pub const SET_VARIABLES: c_uint = 16;
pub const GET_VARIABLE_UPDATE: c_uint = 17;
pub const GET_SAVE_DIRECTORY: c_uint = 31;
pub const SET_MEMORY_MAPS: c_uint = 36;
pub const GET_AUDIO_VIDEO_ENABLE: c_uint = 47;
pub const GET_INPUT_BITMASKS: c_uint = 51;

pub const ENABLE_VIDEO: i32 = 1;
pub const ENABLE_AUDIO: i32 = 2;
pub const FAST_SAVE_STATES: i32 = 4;
pub const HARD_DISABLE_AUDIO: i32 = 8;

pub const DEVICE_JOYPAD: c_uint = 1;
pub const DEVICE_ANALOG: c_uint = 5;
/// The button number that asks for all buttons at once.
pub const JOYPAD_MASK: c_uint = 256;

pub const MEMORY_SYSTEM_RAM: c_uint = 2;
pub const MEMORY_VIDEO_RAM: c_uint = 3;
pub const MEMORY_IS_CONSTANT: u64 = 1;
pub const MEMORY_IS_BIG_ENDIAN: u64 = 2;

pub const PIXELS_XRGB8888: c_uint = 1;
pub const PIXELS_RGB565: c_uint = 2;

pub type Environment = unsafe extern "C" fn(c_uint, *mut c_void) -> bool;
pub type VideoRefresh = unsafe extern "C" fn(*const c_void, c_uint, c_uint, usize);
pub type AudioSample = extern "C" fn(i16, i16);
pub type AudioBatch = extern "C" fn(*const i16, usize) -> usize;
pub type InputPoll = extern "C" fn();
pub type InputState = extern "C" fn(c_uint, c_uint, c_uint, c_uint) -> i16;

#[repr(C)]
#[derive(Default)]
pub struct SystemInfo {
    pub library_name: *const c_char,
    pub library_version: *const c_char,
    pub valid_extensions: *const c_char,
    pub need_fullpath: bool,
    pub block_extract: bool,
}

#[repr(C)]
#[derive(Default)]
pub struct AvInfo {
    pub base_size: [c_uint; 2],
    pub max_size: [c_uint; 2],
    pub aspect_ratio: f32,
    pub frames_per_second: f64,
    pub sample_rate: f64,
}

#[repr(C)]
pub struct GameInfo {
    pub path: *const c_char,
    pub data: *const c_void,
    pub size: usize,
    pub meta: *const c_char,
}

#[repr(C)]
pub struct Variable {
    pub key: *const c_char,
    pub value: *const c_char,
}

#[repr(C)]
pub struct MemoryDescriptor {
    pub flags: u64,
    pub pointer: *mut u8,
    pub offset: usize,
    pub start: usize,
    pub select: usize,
    pub disconnect: usize,
    pub length: usize,
    pub address_space: *const c_char,
}

#[repr(C)]
pub struct MemoryMap {
    pub descriptors: *const MemoryDescriptor,
    pub count: c_uint,
}
