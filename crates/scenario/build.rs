//! Fingerprints the source that decides an emulated state, so that the start cache never serves
//! one made by other code. A published package has no sibling folders, and its version says it all.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

const CRATES: [&str; 13] = [
    "formats",
    "m68000",
    "machine",
    "math",
    "megadrive",
    "mips",
    "oracle",
    "ps1",
    "ps1-devices",
    "ps2",
    "recompiler",
    "scenario",
    "z80",
];

fn main() {
    let mut hasher = DefaultHasher::new();
    hasher.write(env!("CARGO_PKG_VERSION").as_bytes());
    println!("cargo::rerun-if-changed=build.rs");
    for folder in CRATES.map(|name| Path::new("..").join(name).join("src")) {
        if folder.is_dir() {
            println!("cargo::rerun-if-changed={}", folder.display());
            hash_folder(&folder, &mut hasher);
        }
    }
    println!("cargo::rustc-env=SAMEFRAME_SOURCE_HASH={:016x}", hasher.finish());
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|e| e.path()).collect();
    paths.sort();
    for path in paths {
        match std::fs::read(&path) {
            Ok(bytes) => hasher.write(&bytes),
            Err(_) => hash_folder(&path, hasher),
        }
    }
}
