//! The child's side: one core, answering requests until its parent goes away.

use std::io::{self, Write};
use std::sync::mpsc;

use crate::protocol::{self, BLOCK, Reply, Request};
use crate::{Core, Error, Result};

/// Serves a [`CoreProcess`](crate::CoreProcess) on standard input and output, then ends this process.
pub fn serve() -> ! {
    let (requests, inbox) = mpsc::channel();
    // A thread of its own notices the parent's death even while the core hangs.
    std::thread::spawn(move || {
        while let Ok(request) = protocol::receive(&mut io::stdin().lock(), &mut io::sink()) {
            let _ = requests.send(request);
        }
        std::process::exit(0)
    });
    let Ok(mut replies) = reply_stream() else { std::process::exit(2) };
    let mut core = None;
    for request in inbox {
        let reply = answer(&mut core, request).unwrap_or_else(Reply::Failed);
        // A parent that no longer listens has also closed our input, which ends the process.
        let _ = protocol::send(&mut replies, &reply);
    }
    std::process::exit(0)
}

fn answer(core: &mut Option<Core>, request: Request) -> Result<Reply> {
    Ok(match (request, core) {
        (Request::Load { settings, scratch }, core) => {
            Reply::Loaded(core.insert(Core::load(&settings, &scratch)?).info().clone())
        }
        (_, None) => return Err(Error("no core is loaded".into())),
        (Request::Advance { pads, blocks }, Some(core)) => {
            pads.iter().try_for_each(|pads| core.run_frame(pads))?;
            let read =
                |start: u32| (start, (0..BLOCK).map(|offset| core.peek(start | offset)).collect());
            Reply::Blocks(blocks.into_iter().map(read).collect())
        }
        (Request::Poke { address, bytes }, Some(core)) => Reply::Poked(
            (0..).zip(bytes).all(|(offset, byte)| core.poke(address.wrapping_add(offset), byte)),
        ),
        (Request::VideoRam, Some(core)) => Reply::VideoRam(core.video_ram()),
        (Request::Record(frames), Some(core)) => Reply::Recorded(
            frames
                .iter()
                .map(|pads| core.run_frame(pads).map(|()| core.take_ram_changes()))
                .collect::<Result<_>>()?,
        ),
        (Request::MemoryHash, Some(core)) => Reply::MemoryHash(core.memory_hash()),
        (Request::Picture, Some(core)) => {
            Reply::Picture(core.picture().map(|p| (p.width, p.height, p.pixels)))
        }
    })
}

/// Cores print as they please, so replies take a copy of standard output, and the original joins standard error.
#[cfg(unix)]
#[allow(unsafe_code)]
fn reply_stream() -> io::Result<impl Write> {
    use std::os::fd::AsFd;
    unsafe extern "C" {
        fn dup2(from: i32, to: i32) -> i32;
    }
    let copy = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and nothing owns them.
    if unsafe { dup2(2, 1) } < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(std::fs::File::from(copy))
    }
}

/// Here each C runtime in the process keeps its own hold on standard output, so it cannot be taken away
/// from them, and the parent picks the replies out. The copy only avoids Rust's buffering by lines.
#[cfg(windows)]
fn reply_stream() -> io::Result<impl Write> {
    use std::os::windows::io::AsHandle;
    Ok(std::fs::File::from(io::stdout().as_handle().try_clone_to_owned()?))
}
