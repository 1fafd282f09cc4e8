//! What a core calls back: its questions about the frontend, its pictures and its reads of the pads.
//!
//! The callbacks carry no context, so their state is global, and a process has one core at a time.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use sameframe_machine::Picture;

use crate::abi;
use crate::memory::Span;
use crate::retropad::RetroPad;

#[derive(Default)]
pub struct Frontend {
    pub in_use: bool,
    pub system_folder: CString,
    pub save_folder: CString,
    /// Each option's value. A core keeps the pointers, so an entry is never replaced.
    pub values: BTreeMap<String, CString>,
    /// The options that the core declared, each with its choices, the default first.
    pub declared: BTreeMap<String, Vec<String>>,
    pub audio_video: i32,
    pub pads: [RetroPad; 2],
    pub spans: Vec<Span>,
    pub frame: Frame,
    pub wants_gpu: bool,
    pub shut_down: bool,
}

/// The latest picture, in the core's own format.
#[derive(Default)]
pub struct Frame {
    format: c_uint,
    width: u32,
    height: u32,
    bytes: Vec<u8>,
}

pub fn frontend() -> MutexGuard<'static, Frontend> {
    static FRONTEND: LazyLock<Mutex<Frontend>> = LazyLock::new(Mutex::default);
    FRONTEND.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Frame {
    pub fn picture(&self) -> Option<Picture> {
        let widen = |value: u16, bits: u32| {
            let value = u32::from(value) & ((1 << bits) - 1);
            value << (8 - bits) | value >> (2 * bits - 8)
        };
        let halves = self.bytes.as_chunks().0.iter().map(|&half| u16::from_ne_bytes(half));
        let pixels = match self.format {
            abi::PIXELS_XRGB8888 => self
                .bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_ne_bytes(word) & 0xFF_FFFF)
                .collect(),
            abi::PIXELS_RGB565 => halves
                .map(|p| widen(p >> 11, 5) << 16 | widen(p >> 5, 6) << 8 | widen(p, 5))
                .collect(),
            _ => halves
                .map(|p| widen(p >> 10, 5) << 16 | widen(p >> 5, 5) << 8 | widen(p, 5))
                .collect(),
        };
        (!self.bytes.is_empty()).then_some(Picture {
            width: self.width,
            height: self.height,
            pixels,
        })
    }
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// # Safety
/// `data` is null, or points to what the libretro interface prescribes for `command`.
pub unsafe extern "C" fn environment(command: c_uint, data: *mut c_void) -> bool {
    let mut state = frontend();
    // SAFETY: each arm casts `data`, which is not null there, to the type that its command prescribes.
    unsafe {
        match command & !abi::EXPERIMENTAL {
            abi::SHUTDOWN => state.shut_down = true,
            abi::GET_INPUT_BITMASKS => {}
            _ if data.is_null() => return false,
            abi::GET_CAN_DUPE => *data.cast() = true,
            abi::GET_VARIABLE_UPDATE => *data.cast() = false,
            abi::GET_SYSTEM_DIRECTORY => *data.cast() = state.system_folder.as_ptr(),
            abi::GET_SAVE_DIRECTORY => *data.cast() = state.save_folder.as_ptr(),
            abi::GET_AUDIO_VIDEO_ENABLE => *data.cast() = state.audio_video,
            abi::SET_PIXEL_FORMAT if *data.cast::<c_uint>() <= abi::PIXELS_RGB565 => {
                state.frame = Frame { format: *data.cast(), ..Frame::default() };
            }
            abi::SET_VARIABLES => state.declare(data.cast()),
            abi::GET_VARIABLE => {
                let variable = &mut *data.cast::<abi::Variable>();
                variable.value = state
                    .values
                    .get(&string(variable.key))
                    .map_or(std::ptr::null(), |value| value.as_ptr());
                return !variable.value.is_null();
            }
            abi::SET_MEMORY_MAPS => state.spans = spans(&*data.cast()),
            abi::SET_HW_RENDER => {
                state.wants_gpu = true;
                return false;
            }
            _ => return false,
        }
    }
    true
}

impl Frontend {
    /// Cores fall back to this first form of options, `Title; default|other`, when newer ones are declined.
    ///
    /// # Safety
    /// `variable` starts an array that ends with a null key.
    unsafe fn declare(&mut self, mut variable: *const abi::Variable) {
        // SAFETY: the caller's promise.
        unsafe {
            while !(*variable).key.is_null() {
                let (key, text) = (string((*variable).key), string((*variable).value));
                let choices = text.split_once("; ").map_or("", |(_, choices)| choices);
                let choices: Vec<String> = choices.split('|').map(str::to_owned).collect();
                self.values
                    .entry(key.clone())
                    .or_insert_with(|| CString::new(choices[0].clone()).unwrap_or_default());
                self.declared.insert(key, choices);
                variable = variable.add(1);
            }
        }
    }
}

/// # Safety
/// `map` holds as many descriptors as it says.
unsafe fn spans(map: &abi::MemoryMap) -> Vec<Span> {
    // SAFETY: the caller's promise.
    let descriptors = (0..map.count as usize).map(|index| unsafe { &*map.descriptors.add(index) });
    let spans = descriptors.map(|descriptor| Span {
        host: match descriptor.pointer.expose_provenance() {
            0 => 0,
            pointer => pointer.wrapping_add(descriptor.offset),
        },
        start: descriptor.start,
        select: descriptor.select,
        disconnect: descriptor.disconnect,
        length: descriptor.length,
        swizzle: 0,
        constant: descriptor.flags & abi::MEMORY_IS_CONSTANT != 0,
        big_endian: descriptor.flags & abi::MEMORY_IS_BIG_ENDIAN != 0,
    });
    spans.collect()
}

/// # Safety
/// `pixels` is null for a repeated frame, or holds `height` rows that are `pitch` bytes apart.
pub unsafe extern "C" fn video_refresh(
    pixels: *const c_void,
    width: c_uint,
    height: c_uint,
    pitch: usize,
) {
    let mut state = frontend();
    if pixels.is_null() || state.audio_video & abi::ENABLE_VIDEO == 0 {
        return;
    }
    let frame = &mut state.frame;
    let row_bytes = width as usize * if frame.format == abi::PIXELS_XRGB8888 { 4 } else { 2 };
    (frame.width, frame.height) = (width, height);
    frame.bytes.clear();
    for row in 0..height as usize {
        // SAFETY: the caller's promise.
        frame.bytes.extend_from_slice(unsafe {
            std::slice::from_raw_parts(pixels.cast::<u8>().add(row * pitch), row_bytes)
        });
    }
}

pub extern "C" fn audio_sample(_left: i16, _right: i16) {}

pub extern "C" fn audio_batch(_samples: *const i16, frames: usize) -> usize {
    frames
}

pub extern "C" fn input_poll() {}

pub extern "C" fn input_state(port: c_uint, device: c_uint, index: c_uint, id: c_uint) -> i16 {
    let Some(pad) = frontend().pads.get(port as usize).copied() else { return 0 };
    // The low byte is the basic kind of device.
    match (device & 0xFF, index, id) {
        (abi::DEVICE_JOYPAD, _, abi::JOYPAD_MASK) => pad.buttons as i16,
        (abi::DEVICE_JOYPAD, _, 0..16) => (pad.buttons >> id & 1) as i16,
        (abi::DEVICE_ANALOG, 0..2, 0..2) => pad.axes[(index * 2 + id) as usize],
        _ => 0,
    }
}
