//! Where a Rust port keeps a field, so that a debugger can watch it.

use serde_json::{Value as Json, json};

use crate::path::split_index;

/// What [`Port::locate`](crate::Port::locate) gives.
///
/// Public, through `sameframe`.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    address: usize,
    /// Of the value, or of one item.
    size: usize,
    type_name: &'static str,
    items: Option<usize>,
}

impl Location {
    /// A number or a struct. Its members are found through the debug information.
    pub fn of<T>(value: &T) -> Self {
        Self { items: None, ..Self::of_items(std::slice::from_ref(value)) }
    }

    /// A list or a block of bytes.
    pub fn of_items<T>(items: &[T]) -> Self {
        Self {
            address: items.as_ptr().expose_provenance(),
            size: size_of::<T>(),
            type_name: std::any::type_name::<T>(),
            items: Some(items.len()),
        }
    }

    /// The answer to `locate`. What is left of the path is for the debugger to follow.
    pub(crate) fn answer(self, path: &str) -> Option<Json> {
        let (items, path) = match self.items {
            None => (0..1, path),
            Some(count) if path.is_empty() => (0..count, path),
            Some(count) => split_index(path).filter(|(items, _)| items.end <= count)?,
        };
        Some(json!({
            "pid": std::process::id(),
            "address": self.address + items.start * self.size,
            "size": items.len() * self.size,
            "type": (items.len() == 1).then_some(self.type_name),
            "path": path,
        }))
    }
}
