//! An integer loop on the Emotion Engine, run by a whole `sameframe call` of any release.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::work::Sample;

const BASE: u32 = 0x40_0000;
const HEADER_WORDS: usize = 16;
const VARIABLE_BYTES: u32 = 0x2000;
const INSTRUCTIONS_PER_ROUND: u64 = 11;

/// Mixes a sum with a table of 256 words, for `a0` rounds.
const CODE: [u32; 16] = [
    0x3c05_0040, // lui a1,0x40
    0x34a5_0800, // ori a1,a1,0x800
    0x2402_0001, // li v0,1
    0x3088_03fc, // again: andi t0,a0,0x3fc
    0x0105_4021, // addu t0,t0,a1
    0x8d09_0000, // lw t1,0(t0)
    0x0002_5140, // sll t2,v0,5
    0x004a_1021, // addu v0,v0,t2
    0x0049_1026, // xor v0,v0,t1
    0x0002_51c2, // srl t2,v0,7
    0x004a_1021, // addu v0,v0,t2
    0x2484_ffff, // addiu a0,a0,-1
    0x1480_fff6, // bnez a0,again
    0xad02_0000, // sw v0,0(t0)
    0x03e0_0008, // jr ra
    0x0000_0000, // nop
];

const SCENARIO: &str = r#"game = "loop.prg"
[functions.mix]
at = "0x400040"
args = ["u32"]
returns = "u32"
budget = 100_000_000_000
"#;

/// The code as a Metrowerks overlay, which is the simplest PS2 program that can be loaded.
fn overlay() -> Vec<u8> {
    let (code_bytes, magic) = (size_of_val(&CODE) as u32, u32::from_le_bytes(*b"MWo3"));
    let end = BASE + 4 * HEADER_WORDS as u32 + code_bytes;
    let mut words = vec![magic, 1, BASE, code_bytes, 0, VARIABLE_BYTES, end, end];
    words.resize(HEADER_WORDS, 0);
    words.into_iter().chain(CODE).flat_map(u32::to_le_bytes).collect()
}

pub fn measure(program: &Path, rounds: u64) -> Result<Sample> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("loop.prg"), overlay())?;
    std::fs::write(folder.path().join("loop.toml"), SCENARIO)?;
    let mut command = Command::new(std::path::absolute(program)?);
    command.args(["call", "loop.toml", "mix", &rounds.to_string(), "--json"]).current_dir(&folder);
    Sample::of(rounds * INSTRUCTIONS_PER_ROUND, || {
        let output = command.output()?;
        let reply = serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap_or_default();
        let printed = [output.stdout, output.stderr].concat();
        reply["result"].as_u64().ok_or_else(|| String::from_utf8_lossy(&printed).into())
    })
}
