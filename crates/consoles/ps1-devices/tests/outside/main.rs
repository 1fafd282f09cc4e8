//! The GPU and MDEC against the VRAM dumps and logs in JaCzekanski/ps1-tests, found by SHA-1.
//!
//! That suite has no built programs, so each test sends the commands that its scene consists of.

#[path = "../it/decoder.rs"]
mod decoder;
mod dump;
mod gpu;
mod mdec;
#[path = "../it/screen.rs"]
mod screen;

fn main() {
    sameframe_testkit::run(gpu::tests().into_iter().chain(mdec::tests()).collect())
}
