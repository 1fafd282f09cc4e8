//! The Mega Drive, as a [`Machine`](sameframe_machine::Machine).
//!
//! The 68000 runs in slices between scheduled events. The VDP and the Z80 lag behind it, and catch
//! up only at those events and when the 68000 touches them: never because someone is looking, so
//! looking changes nothing. `docs/mega-drive.md` lists what is modelled and what is not.

mod board;
mod bus;
mod cartridge;
mod clock;
mod console;
mod device_log;
mod devices;
mod header;
mod io;
mod options;
mod run;
mod setup;
mod sound;
mod state;
mod vdp;
mod wait_loop;
mod watches;

pub use console::MegaDrive;
pub use options::{Controller, Options, Region, SetupError};
pub use setup::SETUP;
