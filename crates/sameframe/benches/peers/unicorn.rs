//! Unicorn 2, through its C interface.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::Path;

use libloading::Library;

use crate::Result;
use crate::guest::{self, Cpu};
use crate::work::Sample;

const IMAGE: u32 = 0x1_0000;
const RAM: u32 = 0x10_0000;
const PAGE: usize = 4096;
const HOOK_INTERRUPT: c_int = 1;
const HOOK_WRITE: c_int = 1 << 11;
const MIPS_V0: c_int = 4;
const MIPS_A0: c_int = 6;
const MIPS_RA: c_int = 33;
const M68K_A0: c_int = 1;
const M68K_D0: c_int = 9;

type Engine = *mut c_void;
type Stop = unsafe extern "C" fn(Engine) -> c_int;

/// An engine with the image and one page of RAM. It lasts as long as the process.
struct Unicorn {
    engine: Engine,
    ram: *mut u8,
    write_register: unsafe extern "C" fn(Engine, c_int, *const u64) -> c_int,
    read_register: unsafe extern "C" fn(Engine, c_int, *mut u64) -> c_int,
    start: unsafe extern "C" fn(Engine, u64, u64, u64, usize) -> c_int,
    stop: Stop,
    add_hook: unsafe extern "C" fn(
        Engine,
        *mut usize,
        c_int,
        *const c_void,
        *const c_void,
        u64,
        u64,
        ...
    ) -> c_int,
}

fn check(status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(format!("Unicorn gave error {status}").into()) }
}

impl Unicorn {
    fn new(library: &Path, cpu: Cpu, mut image: Vec<u8>) -> Result<Self> {
        let (architecture, mode) = if cpu == Cpu::Mips { (3, 4) } else { (7, 1 << 30) };
        image.resize(image.len().next_multiple_of(PAGE), 0);
        let (size, mut engine, ram) =
            (image.len(), std::ptr::null_mut(), vec![0; PAGE].leak().as_mut_ptr());
        // SAFETY: the signatures are those of `unicorn.h`, and the library and both memories are never freed.
        unsafe {
            let library = Box::leak(Box::new(Library::new(library)?));
            let open = library
                .get::<unsafe extern "C" fn(c_int, c_int, *mut Engine) -> c_int>("uc_open")?;
            let map = library
                .get::<unsafe extern "C" fn(Engine, u64, usize, u32, *mut u8) -> c_int>(
                    "uc_mem_map_ptr",
                )?;
            check(open(architecture, mode, &raw mut engine))?;
            // Stores are quicker to memory that cannot hold code.
            let (read_and_execute, read_and_write) = (5, 3);
            check(map(engine, IMAGE.into(), size, read_and_execute, image.leak().as_mut_ptr()))?;
            check(map(engine, RAM.into(), PAGE, read_and_write, ram))?;
            Ok(Self {
                engine,
                ram,
                write_register: *library.get("uc_reg_write")?,
                read_register: *library.get("uc_reg_read")?,
                start: *library.get("uc_emu_start")?,
                stop: *library.get("uc_emu_stop")?,
                add_hook: *library.get("uc_hook_add")?,
            })
        }
    }

    /// Runs from `start` to `until`, with `arguments` in consecutive registers, and reads the register `result`.
    fn call(
        &self,
        [start, until]: [u32; 2],
        first: c_int,
        arguments: &[u32],
        result: c_int,
    ) -> Result<u32> {
        let mut value = 0;
        (first..)
            .zip(arguments)
            .try_for_each(|(register, &argument)| self.set(register, argument))?;
        // SAFETY: the engine is open, and no register is wider than `value`.
        unsafe {
            check((self.start)(self.engine, start.into(), until.into(), 0, 0))?;
            check((self.read_register)(self.engine, result, &raw mut value))?;
        }
        Ok(value as u32)
    }

    fn set(&self, register: c_int, value: u32) -> Result<()> {
        // SAFETY: as in `call`.
        check(unsafe { (self.write_register)(self.engine, register, &u64::from(value)) })
    }

    /// # Safety
    /// `callback` has the signature of its `kind`, with a `&T` last, and `data` outlives every run.
    unsafe fn hook<T>(
        &self,
        kind: c_int,
        callback: *const c_void,
        data: &T,
        [first, last]: [u32; 2],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        check(unsafe {
            (self.add_hook)(
                self.engine,
                &mut 0,
                kind,
                callback,
                std::ptr::from_ref(data).cast(),
                first.into(),
                last.into(),
            )
        })
    }
}

pub fn watched_loop(library: &Path, cpu: Cpu, passes: u64, fires: bool) -> Result<Sample> {
    extern "C" fn add_up(
        _: Engine,
        _kind: c_int,
        _address: u64,
        _size: c_int,
        value: i64,
        sum: &Cell<u64>,
    ) {
        sum.set(sum.get() + u64::from(value as u32));
    }
    let (unicorn, sum) = (Unicorn::new(library, cpu, cpu.image())?, Cell::new(0));
    let watched = RAM + if fires { guest::STORED } else { guest::UNTOUCHED };
    // SAFETY: that is a memory hook's signature, and `sum` outlives the runs below.
    unsafe { unicorn.hook(HOOK_WRITE, add_up as *const c_void, &sum, [watched, watched + 3])? };
    let arguments =
        [IMAGE + guest::BYTES, IMAGE + guest::IMAGE_END, IMAGE + guest::TABLE, RAM + guest::STORED];
    let (first, result) = if cpu == Cpu::Mips { (MIPS_A0, MIPS_V0) } else { (M68K_A0, M68K_D0) };
    Sample::of(passes * cpu.instructions_in_a_pass(), || {
        let mut crc = 0;
        for _ in 0..passes {
            crc = unicorn.call(
                [IMAGE + guest::LOOP, IMAGE + cpu.loop_end()],
                first,
                &arguments,
                result,
            )?;
        }
        Ok(sum.get() + u64::from(crc))
    })
}

/// The function returns to a `syscall` whose hook stops the engine: an end address would be translated anew each time.
pub fn calls(library: &Path, calls: u64) -> Result<Sample> {
    const SYSCALL: u8 = 0x0C;
    extern "C" fn end_call(engine: Engine, _number: u32, stop: &Stop) {
        // SAFETY: a hook may stop its own engine.
        unsafe { stop(engine) };
    }
    let mut image = Cpu::Mips.image();
    image[0] = SYSCALL;
    let unicorn = Unicorn::new(library, Cpu::Mips, image)?;
    // SAFETY: that is an interrupt hook's signature, and the engine outlives the runs below.
    unsafe { unicorn.hook(HOOK_INTERRUPT, end_call as *const c_void, &unicorn.stop, [1, 0])? };
    unicorn.set(MIPS_RA, IMAGE)?;
    Sample::of(calls, || {
        (0..calls).try_fold(0, |sum, index| {
            // SAFETY: the page is ours, and the engine is not running.
            unsafe { unicorn.ram.write_bytes(0, PAGE) };
            Ok(sum
                + u64::from(unicorn.call(
                    [IMAGE + guest::FUNCTION, 0],
                    MIPS_A0,
                    &[RAM, index as u32],
                    MIPS_V0,
                )?))
        })
    })
}
