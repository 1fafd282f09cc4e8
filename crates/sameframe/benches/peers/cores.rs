//! The emulators, as libretro cores in this process, at their fastest settings.

use std::path::Path;

use sameframe_libretro::{Core, Settings};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::ours::BOOT_FRAMES;
use crate::player::Player;
use crate::work::Sample;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Peer {
    PicoDrive,
    PcsxRearmed,
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::PicoDrive => "PicoDrive",
            Self::PcsxRearmed => "PCSX-ReARMed",
        }
    }

    /// Beyond these, audio is always hard-disabled, and video is off unless drawing.
    fn options(self, drawing: bool) -> Vec<String> {
        const ALWAYS: [&str; 7] = [
            "drc=enabled",
            "nostalls=enabled",
            "dithering=disabled",
            "spu_reverb=disabled",
            "spu_interpolation=off",
            // Despite their names, these two turn CD and XA audio off.
            "nocdaudio=disabled",
            "noxadecoding=disabled",
        ];
        let skipping: &[&str] =
            if drawing { &[] } else { &["frameskip_type=fixed_interval", "frameskip_interval=10"] };
        match self {
            Self::PicoDrive => Vec::new(),
            Self::PcsxRearmed => ALWAYS
                .iter()
                .chain(skipping)
                .map(|option| format!("pcsx_rearmed_{option}"))
                .collect(),
        }
    }
}

fn with_core(
    peer: Peer,
    core: &Path,
    game: &Path,
    drawing: bool,
    work: impl FnOnce(&mut Core) -> Result<Sample>,
) -> Result<Sample> {
    let mut settings = Settings { video: drawing, audio: false, ..Settings::new(core, game) };
    peer.options(drawing).iter().try_for_each(|option| settings.set(option))?;
    let scratch = tempfile::tempdir()?;
    work(&mut Core::load(&settings, scratch.path())?)
}

fn run(core: &mut Core, frames: u64) -> Result<()> {
    Ok((0..frames).try_for_each(|_| core.run_frame(&Default::default()))?)
}

pub fn frames(
    peer: Peer,
    core: &Path,
    game: &Path,
    player: &Player,
    frames: u64,
    drawing: bool,
) -> Result<Sample> {
    with_core(peer, core, game, drawing, |core| {
        Sample::of(frames, || {
            (0..frames).try_for_each(|frame| core.run_frame(&player.pads(frame)))?;
            Ok(0)
        })
    })
}

pub fn snapshots(core: &Path, game: &Path, frames: u64) -> Result<Sample> {
    with_core(Peer::PcsxRearmed, core, game, false, |core| {
        let (mut older, mut newer) = (Vec::new(), Vec::new());
        run(core, BOOT_FRAMES)?;
        core.save_state(&mut older)?;
        Sample::of_parts(
            frames,
            core,
            |core| run(core, 1),
            |core| {
                core.save_state(&mut newer)?;
                Ok(core.load_state(&older)?)
            },
        )
    })
}
