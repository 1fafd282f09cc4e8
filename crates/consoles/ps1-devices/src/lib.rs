//! The PlayStation's GPU, SPU, MDEC and CD-ROM drive, written from the psx-spx documents.
//!
//! Each chip sits behind its register ports and DMA streams and knows nothing of the bus. Time is
//! passed in as CPU cycles since power-on and must not decrease. A chip catches up when it is
//! asked to, and its state never depends on when or how often that happens.

mod adpcm;
mod cdrom;
mod gpu;
mod halfwords;
mod mdec;
mod spu;

pub use cdrom::{Cdrom, CdromState};
pub use gpu::{Beam, Blank, Gpu, GpuState, TappedCommand, VideoClock};
pub use mdec::{MDEC_CYCLES_PER_WORD, Mdec, MdecState};
pub use spu::{SOUND_RAM_BYTES, Spu, SpuState};

const _: () = assert!(cfg!(target_endian = "little"), "pixels are regrouped by casting");

/// The time of an event that is not going to happen.
pub const NEVER: u64 = u64::MAX;

/// CPU cycles in a second.
pub const CPU_HZ: u64 = 33_868_800;

/// Hashes plain state through its portable encoding, so that every host gets the same value.
fn hash_state(state: &impl serde::Serialize) -> u64 {
    let bytes = postcard::to_stdvec(state).expect("plain data always encodes");
    xxhash_rust::xxh3::xxh3_64(&bytes)
}

/// The low `bits` bits of `value` as a signed number.
#[inline(always)]
const fn sign_extend(value: u32, bits: u32) -> i32 {
    ((value << (32 - bits)) as i32) >> (32 - bits)
}

#[inline(always)]
fn saturate(sample: i32) -> i16 {
    sample.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
