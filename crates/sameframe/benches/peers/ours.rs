//! sameframe, through the same calls that its users make.

use std::hint::black_box;
use std::ops::Range;
use std::path::Path;

use sameframe::{Call, Console, HookId, Hooks, Limit, Oracle};
use sameframe_formats::PsExe;
use sameframe_oracle::Tooling;

use crate::Result;
use crate::guest::{self, Cpu};
use crate::player::Player;
use crate::work::Sample;

/// Enough for a program to have loaded, and to be drawing its scene.
pub const BOOT_FRAMES: u64 = 600;
const IDLE_OF_EACH_KIND: usize = 50;

fn open(game: &Path) -> Result<Oracle> {
    Ok(sameframe::open(game)?)
}

fn booted(game: &Path) -> Result<Oracle> {
    let mut oracle = open(game)?;
    oracle.run(Limit::VSyncs(BOOT_FRAMES))?;
    Ok(oracle)
}

fn time_frames(
    oracle: &mut Oracle,
    hooks: &mut Hooks,
    player: &Player,
    frames: u64,
    drawing: bool,
) -> Result<Sample> {
    let last = oracle.vsyncs() + frames;
    oracle.set_drawing(drawing);
    Sample::of(frames, || {
        for frame in 0..frames {
            oracle.set_pads(&player.pads(frame));
            oracle.run_with(hooks, Limit::VSyncs(1))?;
            if drawing {
                black_box(oracle.picture());
            }
        }
        if oracle.vsyncs() == last { Ok(0) } else { Err("the program ended early".into()) }
    })
}

pub fn frames(game: &Path, player: &Player, frames: u64, drawing: bool) -> Result<Sample> {
    time_frames(&mut open(game)?, &mut Hooks::new(), player, frames, drawing)
}

/// This starts after the boot, which clears all of RAM and so would fire any watch.
pub fn idle_hooks(game: &Path, frames: u64, hooked: bool) -> Result<Sample> {
    let places = if hooked { quiet_places(game, frames)? } else { Vec::new() };
    let (mut oracle, mut hooks) = (booted(game)?, Hooks::new());
    for &place in &places {
        hook(&mut hooks, place);
    }
    let sample = time_frames(&mut oracle, &mut hooks, &Player::default(), frames, false)?;
    if hooks.never_fired().len() != usize::from(hooked) * 2 * IDLE_OF_EACH_KIND {
        return Err("there were not enough places where hooks never fire".into());
    }
    Ok(Sample { answer: oracle.state_hash(), ..sample })
}

#[derive(Clone, Copy)]
enum Place {
    Code(u32),
    Data(u32),
}

fn hook(hooks: &mut Hooks, place: Place) -> HookId {
    match place {
        Place::Code(at) => hooks.before(at, |_| Ok(())),
        Place::Data(at) => hooks.on_write(at..at + 4, |_, _| Ok(())),
    }
}

/// Scatters hooks through the program and watches through its RAM, where they share pages with busy code and
/// data as a user's would, and keeps those that a trial run never fires.
fn quiet_places(game: &Path, frames: u64) -> Result<Vec<Place>> {
    let mut trial = booted(game)?;
    let (code, data) = match trial.console() {
        Console::MegaDrive => (0x200..0x4_0000, 0xFF_0000..0x100_0000),
        _ => (0x8001_0000..0x8005_0000, 0x8001_0000..0x8020_0000),
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut words = |range: Range<u32>, count| {
        (0..count).map(|_| random.u32(range.clone()) & !3).collect::<Vec<_>>()
    };
    let places = words(code, 100)
        .into_iter()
        .map(Place::Code)
        .chain(words(data, 1000).into_iter().map(Place::Data));
    let mut hooks = Hooks::new();
    let mut quiet: Vec<_> = places.map(|place| (place, hook(&mut hooks, place))).collect();
    for _ in 0..frames.div_ceil(50) {
        trial.run_with(&mut hooks, Limit::VSyncs(50))?;
        let fired: Vec<_> = quiet.extract_if(.., |(_, id)| hooks.hits(*id) > 0).collect();
        fired.into_iter().for_each(|(_, id)| hooks.remove(id));
    }
    let (code, data): (Vec<_>, Vec<_>) = quiet
        .into_iter()
        .map(|(place, _)| place)
        .partition(|place| matches!(place, Place::Code(_)));
    Ok([code, data]
        .into_iter()
        .flat_map(|places| places.into_iter().take(IDLE_OF_EACH_KIND))
        .collect())
}

/// A console that holds the guest image, and the addresses of that and of some RAM.
fn console_with_image(cpu: Cpu) -> Result<(Oracle, u32, u32)> {
    let mut image = cpu.image();
    let (base, ram) = if cpu == Cpu::Mips { (0x8001_0000, 0x8010_0000) } else { (0, 0xFF_0000) };
    if cpu == Cpu::Mips {
        image = PsExe { entry: base, load_address: base, text: image.into(), ..PsExe::default() }
            .to_bytes();
    } else {
        image[..8].copy_from_slice([0xFF_FE00, guest::LOOP].map(u32::to_be_bytes).as_flattened());
        image[0x100..0x104].copy_from_slice(b"SEGA");
    }
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, image)?;
    Ok((open(file.path())?, base, ram))
}

pub fn watched_loop(cpu: Cpu, passes: u64, fires: bool) -> Result<Sample> {
    let (mut oracle, image, ram) = console_with_image(cpu)?;
    let arguments =
        [image + guest::BYTES, image + guest::IMAGE_END, image + guest::TABLE, ram + guest::STORED];
    let in_registers = ["a0", "a1", "a2", "a3"].into_iter().zip(arguments);
    let call = in_registers
        .fold(Call::new(image + guest::LOOP).budget(1 << 30), |call, (name, value)| {
            call.register(name, value.into())
        });
    let watched = ram + if fires { guest::STORED } else { guest::UNTOUCHED };
    Sample::of(passes * cpu.instructions_in_a_pass(), || {
        let (mut sum, mut crc, mut hooks) = (0, 0, Hooks::new());
        hooks.on_write(watched..watched + 4, |_, access| {
            sum += access.new;
            Ok(())
        });
        for _ in 0..passes {
            crc = oracle.call_with(&call, &mut hooks, |oracle| Ok(oracle.result()))?;
        }
        drop(hooks);
        Ok(sum + u64::from(crc))
    })
}

pub fn calls(calls: u64) -> Result<Sample> {
    let (mut oracle, image, ram) = console_with_image(Cpu::Mips)?;
    Sample::of(calls, || {
        (0..calls).try_fold(0, |sum, index| {
            Ok(sum + u64::from(oracle.call(image + guest::FUNCTION, &[ram, index as u32])?))
        })
    })
}

/// After a frame: takes a snapshot of it, then goes back to the one before it. Both have a frame's changes to copy.
pub fn snapshots(game: &Path, frames: u64) -> Result<Sample> {
    let mut oracle = booted(game)?;
    let older = oracle.snapshot();
    Sample::of_parts(
        frames,
        &mut oracle,
        |oracle| Ok(oracle.run(Limit::VSyncs(1)).map(drop)?),
        |oracle| {
            black_box(oracle.snapshot());
            Ok(oracle.restore(&older)?)
        },
    )
}
