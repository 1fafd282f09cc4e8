//! The folders depend on each other as `docs/architecture.md` says.

use std::path::Path;

/// Each may depend on itself and on those before it.
const ORDER: [&str; 9] =
    ["math", "mechanics", "base", "cpu", "consoles", "analysis", "engine", "tools", "sameframe"];

/// The only crates of `consoles` that anything above it may name.
const DOORS: [&str; 2] = ["registry", "libretro"];

#[test]
fn no_crate_depends_on_a_later_folder_or_on_one_console() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut crates = Vec::new();
    for (rank, folder) in ORDER.iter().enumerate() {
        let inner = root.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in inner.chain([root.join(folder)]) {
            if let Ok(manifest) = std::fs::read_to_string(path.join("Cargo.toml")) {
                crates.push((
                    rank,
                    path.file_name().unwrap().to_str().unwrap().to_owned(),
                    manifest,
                ));
            }
        }
    }
    assert!(crates.len() > 25 && root.read_dir().unwrap().count() == ORDER.len());
    for (rank, name, manifest) in &crates {
        let manifest = manifest.split("[dev-dependencies]").next().unwrap();
        let is_used = |other: &str| {
            [".", " ="].iter().any(|end| manifest.contains(&format!("\nsameframe-{other}{end}")))
        };
        for (other_rank, other, _) in crates.iter().filter(|(_, other, _)| is_used(other)) {
            let is_one_console =
                ORDER[*other_rank] == "consoles" && !DOORS.contains(&other.as_str());
            assert!(
                other_rank == rank || other_rank < rank && !is_one_console,
                "{name} depends on {other}"
            );
        }
    }
}
