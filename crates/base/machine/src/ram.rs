//! Flat memory with one door for writes, so that dirty pages, watches and compiled code all hear
//! of every one.
//!
//! Offsets count from the start of the memory. The console folds mirrors and keeps offsets in
//! range: one out of range is a bug in the console, and panics.

use std::ops::Range;

use crate::ram_image::Page;
use crate::{AccessKind, RamImage, StateError};

/// Small pages keep isolated calls cheap, and code apart from data.
pub const PAGE_BITS: usize = 10;
pub const PAGE_SIZE: usize = 1 << PAGE_BITS;

/// The bits of a page's flags. All but `CLEAN` are also kept per byte.
pub mod flag {
    /// Not written since the last snapshot or restore.
    pub const CLEAN: u8 = 1;
    pub const WRITE_WATCHED: u8 = 2;
    /// Compiled code was made from it.
    pub const CODE: u8 = 4;
    pub const READ_WATCHED: u8 = 8;
    /// A store to a page with none of these needs no further care.
    pub const STORE_MASK: u8 = CLEAN | WRITE_WATCHED | CODE;
}

/// Pointers for generated code, valid until the [`Ram`] is dropped.
///
/// A direct store is sound only if the page's flags lack [`flag::STORE_MASK`], or if they lack
/// [`flag::CLEAN`] and the marks of the bytes stored lack it.
#[derive(Clone, Copy, Debug)]
pub struct RawRam {
    pub bytes: *mut u8,
    /// One per page.
    pub flags: *const u8,
    /// One per byte.
    pub marks: *const u8,
}

/// Live memory. ROM is one too, so that patches to it are part of snapshots.
pub struct Ram {
    bytes: Vec<u8>,
    flags: Vec<u8>,
    /// Allocated zeroed, so the host backs only the pages that get a mark.
    marks: Vec<u8>,
    /// The contents of every clean page.
    base: RamImage,
    dirty: Vec<u32>,
    watched: Vec<Range<usize>>,
    stale_code: Vec<u32>,
}

impl Ram {
    /// `size` zero bytes, rounded up to whole pages.
    pub fn new(size: usize) -> Self {
        let base = RamImage::zeroed(size);
        let size = base.pages() * PAGE_SIZE;
        Self {
            bytes: vec![0; size],
            flags: vec![flag::CLEAN; base.pages()],
            marks: vec![0; size],
            base,
            dirty: Vec::new(),
            watched: Vec::new(),
            stale_code: Vec::new(),
        }
    }

    /// A memory with the same contents and no marks, whose snapshots share pages with this one's.
    pub fn fork(&mut self) -> Self {
        let mut fork = Self::new(self.bytes.len());
        fork.base = self.snapshot();
        for (index, page) in self.bytes.as_chunks::<PAGE_SIZE>().0.iter().enumerate() {
            // Untouched zero pages cost the host nothing.
            if *page != [0; PAGE_SIZE] {
                fork.bytes[page_range(index)].copy_from_slice(page);
            }
        }
        fork
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Reads without looking at watches; see [`Ram::is_watched`].
    #[inline(always)]
    pub fn read<const N: usize>(&self, offset: usize) -> [u8; N] {
        let mut value = [0; N];
        value.copy_from_slice(&self.bytes[offset..offset + N]);
        value
    }

    /// The [`flag`]s of the page that holds `offset`.
    #[inline(always)]
    pub fn page_flags(&self, offset: usize) -> u8 {
        self.flags[offset >> PAGE_BITS]
    }

    /// Whether any of `N` bytes, all in one page, is watched.
    #[inline(always)]
    pub fn is_watched<const N: usize>(&self, kind: AccessKind, offset: usize) -> bool {
        let bit = watch_bit(kind);
        self.page_flags(offset) & bit != 0 && self.marks_of::<N>(offset) & bit != 0
    }

    /// Whether any byte of a range of any length is watched.
    pub fn is_range_watched(&self, kind: AccessKind, range: Range<usize>) -> bool {
        let bit = watch_bit(kind);
        self.flags[pages_of(&range)].iter().any(|flags| flags & bit != 0)
            && self.marks[range].iter().any(|marks| marks & bit != 0)
    }

    /// Stores `N` bytes, all in one page. Returns the old ones if any is watched.
    #[inline(always)]
    #[must_use = "a watched write must be reported"]
    pub fn write<const N: usize>(&mut self, offset: usize, value: [u8; N]) -> Option<[u8; N]> {
        let flags = self.page_flags(offset);
        if flags & flag::STORE_MASK != 0
            && (flags & flag::CLEAN != 0 || self.marks_of::<N>(offset) & flag::STORE_MASK != 0)
        {
            std::hint::cold_path();
            return self.write_flagged(offset, value);
        }
        self.bytes[offset..offset + N].copy_from_slice(&value);
        None
    }

    /// Marks a range as written, and lends it. Watches do not see this: it is for pokes, loaders,
    /// memory that the CPU cannot address, and ranges that [`Ram::is_range_watched`] has cleared.
    #[inline]
    pub fn unwatched_mut(&mut self, range: Range<usize>) -> &mut [u8] {
        for page in pages_of(&range) {
            if self.flags[page] & flag::CLEAN != 0 {
                self.make_dirty(page);
            }
            if self.flags[page] & flag::CODE != 0 {
                let within =
                    range.start.max(page << PAGE_BITS)..range.end.min((page + 1) << PAGE_BITS);
                if self.marks[within].iter().any(|marks| marks & flag::CODE != 0) {
                    self.drop_code(page);
                }
            }
        }
        &mut self.bytes[range]
    }

    /// Watches a range, cut short at the end of the memory.
    pub fn watch(&mut self, kind: AccessKind, range: Range<usize>) {
        let range = range.start.min(self.bytes.len())..range.end.min(self.bytes.len());
        self.mark(range.clone(), watch_bit(kind));
        self.watched.push(range);
    }

    pub fn clear_watches(&mut self) {
        const KEPT: u8 = !(flag::READ_WATCHED | flag::WRITE_WATCHED);
        for range in self.watched.drain(..) {
            self.flags[pages_of(&range)].iter_mut().for_each(|flags| *flags &= KEPT);
            self.marks[range].iter_mut().for_each(|marks| *marks &= KEPT);
        }
    }

    /// Notes that code was compiled from a range. When any such byte changes, its page loses all
    /// its code marks and is listed by [`Ram::take_stale_code`].
    pub fn mark_code(&mut self, range: Range<usize>) {
        self.mark(range, flag::CODE);
    }

    #[inline]
    pub fn has_stale_code(&self) -> bool {
        !self.stale_code.is_empty()
    }

    /// The numbers of the pages whose compiled code must be dropped.
    pub fn take_stale_code(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.stale_code)
    }

    pub fn raw(&mut self) -> RawRam {
        RawRam {
            bytes: self.bytes.as_mut_ptr(),
            flags: self.flags.as_ptr(),
            marks: self.marks.as_ptr(),
        }
    }

    /// Copies the dirty pages, and shares the rest with the last snapshot.
    pub fn snapshot(&mut self) -> RamImage {
        let pages = self.bytes.as_chunks::<PAGE_SIZE>().0;
        for index in self.dirty.drain(..) {
            self.base.set_page(index as usize, &pages[index as usize]);
            self.flags[index as usize] |= flag::CLEAN;
        }
        self.base.clone()
    }

    /// Copies back the pages that are dirty, or that `image` does not share with the last snapshot.
    #[inline]
    pub fn restore(&mut self, image: &RamImage) -> Result<(), StateError> {
        if !self.base.is_same(image) {
            self.change_base(image)?;
        }
        while let Some(index) = self.dirty.pop() {
            self.restore_page(index as usize, image.page(index as usize));
        }
        Ok(())
    }

    fn change_base(&mut self, image: &RamImage) -> Result<(), StateError> {
        if image.pages() != self.base.pages() {
            return Err(StateError::WrongMachine);
        }
        let old = std::mem::replace(&mut self.base, image.clone());
        for index in image.unshared_pages(&old) {
            if self.flags[index] & flag::CLEAN != 0 {
                self.restore_page(index, image.page(index));
            }
        }
        Ok(())
    }

    #[inline]
    fn restore_page(&mut self, index: usize, page: &Page) {
        let range = page_range(index);
        if self.flags[index] & flag::CODE != 0 {
            let pairs = self.bytes[range.clone()].iter().zip(page);
            // Without an early exit, this loop vectorises.
            let changed_marks = (pairs.zip(&self.marks[range.clone()]))
                .fold(0, |all, ((old, new), marks)| all | if old == new { 0 } else { *marks });
            if changed_marks & flag::CODE != 0 {
                self.drop_code(index);
            }
        }
        self.bytes[range].copy_from_slice(page);
        self.flags[index] |= flag::CLEAN;
    }

    #[inline(always)]
    fn marks_of<const N: usize>(&self, offset: usize) -> u8 {
        self.marks[offset..offset + N].iter().fold(0, |all, marks| all | marks)
    }

    #[inline(never)]
    fn write_flagged<const N: usize>(&mut self, offset: usize, value: [u8; N]) -> Option<[u8; N]> {
        let page = offset >> PAGE_BITS;
        let old = self.read::<N>(offset);
        let marks = if self.flags[page] == flag::CLEAN { 0 } else { self.marks_of::<N>(offset) };
        if self.flags[page] & flag::CLEAN != 0 {
            self.make_dirty(page);
        }
        if marks & flag::CODE != 0 && old != value {
            self.drop_code(page);
        }
        self.bytes[offset..offset + N].copy_from_slice(&value);
        (marks & flag::WRITE_WATCHED != 0).then_some(old)
    }

    fn make_dirty(&mut self, page: usize) {
        self.flags[page] &= !flag::CLEAN;
        self.dirty.push(page as u32);
    }

    #[cold]
    fn drop_code(&mut self, page: usize) {
        self.flags[page] &= !flag::CODE;
        self.marks[page_range(page)].iter_mut().for_each(|marks| *marks &= !flag::CODE);
        self.stale_code.push(page as u32);
    }

    fn mark(&mut self, range: Range<usize>, bit: u8) {
        self.flags[pages_of(&range)].iter_mut().for_each(|flags| *flags |= bit);
        self.marks[range].iter_mut().for_each(|marks| *marks |= bit);
    }
}

#[inline(always)]
fn watch_bit(kind: AccessKind) -> u8 {
    match kind {
        AccessKind::Read => flag::READ_WATCHED,
        AccessKind::Write => flag::WRITE_WATCHED,
    }
}

#[inline]
fn page_range(index: usize) -> Range<usize> {
    index << PAGE_BITS..(index + 1) << PAGE_BITS
}

#[inline]
fn pages_of(range: &Range<usize>) -> Range<usize> {
    if range.is_empty() { 0..0 } else { range.start >> PAGE_BITS..range.end.div_ceil(PAGE_SIZE) }
}
