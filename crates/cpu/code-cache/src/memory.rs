//! Memory for a recompiler's code, which is never writable and executable at once.
//!
//! A write makes the chunks that it touches writable, and they stay so until the code is next run.
//! A block and all its links therefore cost about two system calls. Two mappings of one memory
//! would cost none, but a forked process (Python's `multiprocessing`) would share them with its
//! parent, and each would overwrite the other's code.
#![allow(unsafe_code)]

use region::Protection;

/// Protection changes for this much at a time. A smaller chunk means more calls for a block's
/// links, and a larger one more pages in each call.
const CHUNK_BYTES: usize = 32 << 10;

/// A fixed stretch of memory for generated code, addressed by offsets.
pub struct CodeCache {
    memory: region::Allocation,
    /// The chunks that are writable. All others are executable.
    writable: Vec<usize>,
}

// SAFETY: the cache alone owns its memory, and nothing in it refers to a thread.
unsafe impl Send for CodeCache {}

impl CodeCache {
    /// At least `size` zero bytes, or `None` if the system refuses to run generated code.
    pub fn new(size: usize) -> Option<Self> {
        let size = size.next_multiple_of(CHUNK_BYTES);
        let memory = region::alloc(size, Protection::READ_WRITE).ok()?;
        // SAFETY: the range is the new allocation, to which nothing refers yet.
        unsafe { region::protect(memory.as_ptr::<u8>(), size, Protection::READ_EXECUTE) }.ok()?;
        Some(Self { memory, writable: Vec::new() })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the allocation is this long and always readable, and writing takes `&mut self`.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr(), self.memory.len()) }
    }

    /// Panics if the bytes do not fit.
    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        let length = self.bytes()[offset..][..bytes.len()].len();
        for chunk in offset / CHUNK_BYTES..(offset + length).div_ceil(CHUNK_BYTES) {
            if !self.writable.contains(&chunk) {
                self.protect(chunk, Protection::READ_WRITE);
                self.writable.push(chunk);
            }
        }
        // SAFETY: the range is in the allocation and writable, and `bytes` cannot borrow from it.
        unsafe { self.memory.as_mut_ptr::<u8>().add(offset).copy_from(bytes.as_ptr(), length) };
    }

    /// Makes all that was written executable, and returns where offset 0 is. The code may be run
    /// until the next [`CodeCache::write`].
    #[inline]
    pub fn executable(&mut self) -> *const u8 {
        while let Some(chunk) = self.writable.pop() {
            self.protect(chunk, Protection::READ_EXECUTE);
        }
        self.memory.as_ptr()
    }

    #[cold]
    fn protect(&mut self, chunk: usize, protection: Protection) {
        let start = self.memory.as_ptr::<u8>().wrapping_add(chunk * CHUNK_BYTES);
        // SAFETY: the chunk is in the allocation, and stays readable.
        unsafe { region::protect(start, CHUNK_BYTES, protection) }
            .expect("the system allowed this when the cache was made, so it is out of memory");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the operating system says of each chunk.
    fn protections(cache: &CodeCache) -> Vec<Protection> {
        let chunks = cache.bytes().chunks(CHUNK_BYTES);
        chunks.map(|chunk| region::query(chunk.as_ptr()).unwrap().protection()).collect()
    }

    #[test]
    fn a_chunk_is_writable_or_executable_but_never_both() {
        let (write, run) = (Protection::READ_WRITE, Protection::READ_EXECUTE);
        let mut cache = CodeCache::new(3 * CHUNK_BYTES).unwrap();
        assert_eq!(protections(&cache), [run; 3]);
        cache.write(CHUNK_BYTES - 1, &[1, 2]);
        assert_eq!(protections(&cache), [write, write, run]);
        cache.executable();
        assert_eq!(protections(&cache), [run; 3]);
        assert_eq!(cache.bytes()[CHUNK_BYTES - 2..][..4], [0, 1, 2, 0]);
    }

    #[test]
    #[should_panic(expected = "out of range")]
    fn a_write_past_the_end_is_stopped() {
        CodeCache::new(CHUNK_BYTES).unwrap().write(CHUNK_BYTES - 1, &[0; 2]);
    }

    /// The bytes are `mov eax, 1` and `ret`, from Intel's manual.
    #[test]
    #[cfg(target_arch = "x86_64")]
    fn patched_code_runs_as_patched() {
        let mut cache = CodeCache::new(1).unwrap();
        cache.write(0, &[0xb8, 1, 0, 0, 0, 0xc3]);
        for value in [7, 9] {
            cache.write(1, &[value]);
            // SAFETY: the cache starts with a function of this signature.
            let function: extern "sysv64" fn() -> u32 =
                unsafe { std::mem::transmute(cache.executable()) };
            assert_eq!(function(), value.into());
        }
    }
}
