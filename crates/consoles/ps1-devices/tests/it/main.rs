//! The four chips, driven through their ports.

mod beam;
mod cdrom;
mod decoder;
mod disc;
mod gpu;
mod lazy_drawing;
mod mdec;
mod screen;
mod spu;
mod spu_batches;

/// A state as it comes back from a state file.
fn through_a_file<T: serde::Serialize + serde::de::DeserializeOwned>(state: &T) -> T {
    postcard::from_bytes(&postcard::to_stdvec(state).unwrap()).unwrap()
}
