//! Keeping a movie in step with the emulator that recorded it.
//!
//! A core shows only its RAM between frames, but that tells how far its CPU had got. Where ours has
//! got elsewhere, or only just in time, the frame is played again with its VSync held back and
//! every write watched, to find the stretch in which the two RAMs are nearest. A cue then ends the
//! frame there. No error is left to grow, so the search never has to go back more than a frame.

mod follower;
mod probe;
mod ram;
mod report;

use std::sync::mpsc;

use sameframe_formats::{PadScript, Retiming};
use sameframe_libretro::CoreProcess;
use sameframe_oracle::{Error, Oracle, Result};

pub use follower::Follower;
pub use report::{Lost, Report};

/// The core runs this many frames for each request, and at most so many batches ahead of us.
const BATCH_FRAMES: usize = 32;
const BATCHES_AHEAD: usize = 4;

/// Plays `movie` in `core` and follows it in `oracle`, both from power-on. `progress` hears of each frame.
pub fn retime(
    oracle: Oracle,
    mut core: CoreProcess,
    movie: &PadScript,
    mut progress: impl FnMut(u64),
) -> Result<(Retiming, Report)> {
    let mut follower = Follower::new(oracle, core.info().system_ram_bytes)?;
    std::thread::scope(|scope| -> Result<()> {
        let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        scope.spawn(move || {
            (1..=movie.ticks()).step_by(BATCH_FRAMES).try_for_each(|first| {
                let frames = (first..=movie.ticks()).take(BATCH_FRAMES);
                let rows: Vec<_> = frames.map(|frame| movie.pads_at(frame)).collect();
                sender.send((first, core.record(&rows))).ok()
            })
        });
        for (first, batch) in batches {
            let batch = batch.map_err(|error| Error::bad_input(error.to_string()))?;
            for (frame, changes) in (first..).zip(&batch) {
                follower.follow(&movie.pads_at(frame), changes)?;
                if follower.lost().is_some() {
                    return Ok(());
                }
                progress(frame);
            }
        }
        Ok(())
    })?;
    Ok(follower.finish())
}
