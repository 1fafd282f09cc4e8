//! Fingerprints the source that decides an emulated state, so that the start cache never serves
//! one made by other code. A published package has no sibling folders, and its version says it all.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

/// Whole folders of `crates/`, so that a new crate in one needs no line here.
const FOLDERS: [&str; 5] = ["math", "base", "cpu", "consoles", "engine"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hasher.write(env!("CARGO_PKG_VERSION").as_bytes());
    println!("cargo::rerun-if-changed=build.rs");
    // Only `cargo package` writes this file. In a checkout, a missing folder fails the build.
    if !Path::new("Cargo.toml.orig").exists() {
        for folder in FOLDERS.map(|name| Path::new("../..").join(name)) {
            hash_sources(&folder, &mut hasher).map_err(|error| {
                io::Error::other(format!("{}: {error}; has it moved?", folder.display()))
            })?;
        }
    }
    println!("cargo::rustc-env=SAMEFRAME_SOURCE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_sources(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if folder.ends_with("src") {
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_sources(&path, hasher)?;
        } else if path.iter().any(|part| part == "src") {
            hasher.write(&fs::read(&path)?);
        }
    }
    Ok(())
}
