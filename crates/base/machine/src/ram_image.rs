//! Immutable copies of memory that share their unchanged pages.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{PAGE_BITS, PAGE_SIZE, StateError};

const GROUP_PAGES: usize = 32;

pub(crate) type Page = [u8; PAGE_SIZE];
type Group = [Arc<Page>; GROUP_PAGES];

/// A [`Ram`](crate::Ram)'s contents at one moment. Clones share everything.
///
/// A page that was written always gets a new allocation, even when its bytes came out the same,
/// so that [`RamImage::shared_bytes`] can prove that nothing wrote it.
#[derive(Clone)]
pub struct RamImage {
    groups: Arc<Vec<Arc<Group>>>,
    pages: usize,
}

/// The pages in which one image differs from another: an image's form in a state file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RamDelta(Vec<(u32, ByteBuf)>);

impl RamImage {
    /// `size` zero bytes, rounded up to whole pages.
    pub fn zeroed(size: usize) -> Self {
        let zero = Arc::new([0; PAGE_SIZE]);
        let group = Arc::new(std::array::from_fn(|_| zero.clone()));
        let pages = size.div_ceil(PAGE_SIZE);
        Self { groups: Arc::new(vec![group; pages.div_ceil(GROUP_PAGES)]), pages }
    }

    /// How many bytes from `offset` on went unwritten between the two images, up to the end of a page or a group of them.
    pub fn shared_bytes(&self, other: &Self, offset: usize) -> usize {
        let index = offset >> PAGE_BITS;
        let group = index / GROUP_PAGES;
        let end = if Arc::ptr_eq(&self.groups[group], &other.groups[group]) {
            self.pages.min((group + 1) * GROUP_PAGES)
        } else {
            index + usize::from(Arc::ptr_eq(self.page(index), other.page(index)))
        };
        (end * PAGE_SIZE).saturating_sub(offset)
    }

    /// What must be applied to `base` (the memory at power-on, say) to give this image.
    pub fn delta_from(&self, base: &Self) -> RamDelta {
        let changed = self.unshared_pages(base).filter(|&i| self.page(i) != base.page(i));
        RamDelta(changed.map(|index| (index as u32, self.page(index).to_vec().into())).collect())
    }

    pub fn with_delta(&self, delta: &RamDelta) -> Result<Self, StateError> {
        let mut image = self.clone();
        for (index, bytes) in &delta.0 {
            match Page::try_from(bytes.as_slice()) {
                Ok(page) if (*index as usize) < self.pages => {
                    image.set_page(*index as usize, &page)
                }
                _ => return Err(StateError::Damaged(format!("memory page {index} does not fit"))),
            }
        }
        Ok(image)
    }

    pub(crate) fn pages(&self) -> usize {
        self.pages
    }

    #[inline]
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.groups, &other.groups)
    }

    #[inline]
    pub(crate) fn page(&self, index: usize) -> &Arc<Page> {
        &self.groups[index / GROUP_PAGES][index % GROUP_PAGES]
    }

    pub(crate) fn set_page(&mut self, index: usize, bytes: &Page) {
        let group = &mut Arc::make_mut(&mut self.groups)[index / GROUP_PAGES];
        Arc::make_mut(group)[index % GROUP_PAGES] = Arc::new(*bytes);
    }

    pub(crate) fn unshared_pages<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = usize> + 'a {
        (self.groups.iter().zip(other.groups.iter()).enumerate())
            .filter(|(_, (ours, theirs))| !Arc::ptr_eq(ours, theirs))
            .flat_map(|(group, _)| group * GROUP_PAGES..self.pages.min((group + 1) * GROUP_PAGES))
            .filter(|&index| !Arc::ptr_eq(self.page(index), other.page(index)))
    }
}

impl std::fmt::Debug for RamImage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "RamImage({} pages)", self.pages)
    }
}
