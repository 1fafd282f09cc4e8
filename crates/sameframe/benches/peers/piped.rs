//! `compare` of Sonic 1 with a piped C port, and `run` on the same scenario.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::commands::sameframe;
use crate::player::Player;
use crate::work::Sample;

const FIELDS: [(&str, u32, &str); 10] = [
    ("x", 0xFF_D008, "i16"),
    ("y", 0xFF_D00C, "i16"),
    ("x_speed", 0xFF_D010, "i16"),
    ("y_speed", 0xFF_D012, "i16"),
    ("inertia", 0xFF_D014, "i16"),
    ("status", 0xFF_D022, "u8"),
    ("angle", 0xFF_D026, "u8"),
    ("rings", 0xFF_FE20, "u16"),
    ("camera_x", 0xFF_F700, "i16"),
    ("frame", 0xFF_FE04, "u16"),
];

pub fn measure(game: &Path, player: &Player, ticks: u64, compares: bool) -> Result<Sample> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let game = serde_json::to_string(&std::path::absolute(game)?)?;
    let fields = FIELDS
        .map(|(name, at, kind)| format!("{name} = {{ at = '{at:#x}', type = '{kind}' }}\n"))
        .concat();
    let scenario =
        format!("game = {game}\ninput = 'play.pad'\nticks = {ticks}\n[fields]\n{fields}");
    fs::write(folder.join("play.toml"), scenario)?;
    let line = |tick| {
        let held: Vec<_> = player.pads(tick)[0].buttons.iter().map(|held| held.name()).collect();
        format!("1 {}\n", if held.is_empty() { "-".into() } else { held.join(" ") })
    };
    fs::write(folder.join("play.pad"), (0..ticks).map(line).collect::<String>())?;
    if !compares {
        return Sample::of(ticks, || sameframe(folder, &["run", "play.toml"]));
    }
    build_port(folder)?;
    Sample::of(ticks, || sameframe(folder, &["compare", "play.toml", "--port", "./port"]))
}

fn build_port(folder: &Path) -> Result<()> {
    sameframe(folder, &["run", "play.toml", "--trace", "values.csv"])?;
    let mut values = Vec::new();
    for row in fs::read_to_string(folder.join("values.csv"))?.lines().skip(1) {
        for cell in row.split(',').skip(1) {
            values.extend(cell.parse::<i32>()?.to_ne_bytes());
        }
    }
    fs::write(folder.join("values.bin"), values)?;
    fs::write(folder.join("port.c"), include_str!("replay.c"))?;
    let names = format!("-DNAMES={}", FIELDS.map(|(name, ..)| format!("{name:?}")).join(","));
    let header = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../../bindings/c");
    let mut cc = Command::new("cc");
    let built = cc.args(["-O2", &names, header, "-o", "port", "port.c"]).current_dir(folder);
    if built.status()?.success() { Ok(()) } else { Err("the port did not compile".into()) }
}
