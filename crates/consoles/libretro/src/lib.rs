//! Runs any libretro core frame by frame, and reads its memory and picture.
//!
//! A core has global state and can crash or hang, so [`CoreProcess`] keeps it in a child process that runs
//! [`serve`]. [`Core`] is the same core loaded into this process. There are no hooks: a core shows only what
//! its memory holds between frames. Cores that draw with OpenGL or Vulkan are not supported.

#![warn(missing_docs)]

mod abi;
mod changes;
mod content;
mod core;
mod emulator;
mod frontend;
mod log;
mod memory;
mod process;
mod protocol;
mod retropad;
mod server;
mod settings;

pub use crate::core::{Core, CoreInfo};
pub use changes::RamChanges;
pub use emulator::CoreEmulator;
pub use process::CoreProcess;
pub use server::serve;
pub use settings::Settings;

/// A core that could not be loaded, refused something, crashed or hung.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{0}")]
pub struct Error(String);

/// The result of asking a core to do something.
pub type Result<T> = std::result::Result<T, Error>;

impl From<sameframe_formats::Error> for Error {
    fn from(error: sameframe_formats::Error) -> Self {
        Self(error.to_string())
    }
}
