//! Other people's ELF files, against what gdb and addr2line make of them.

use std::path::Path;
use std::process::Command;

use sameframe_debuginfo::DebugInfo;
use sameframe_formats::{SymbolKind, Symbols};
use sameframe_testkit::{game, program, run, test};

const FILES: [(&str, &str); 2] = [
    ("psx_pong", "4ed33fa162f510b96ecef68e1d1822e214f7b8b8"),
    ("psx_asteroids", "fd7bb1c7c8292211fcf853c9606de70fdd4ae16b"),
];

fn main() {
    let tests = FILES.into_iter().flat_map(|(name, sha1)| {
        [
            test(
                format!("{name}_has_the_offsets_that_gdb_gives"),
                [game(sha1), program("gdb-multiarch")],
                |[elf, gdb]| offsets_agree(&elf, &gdb),
            ),
            test(
                format!("{name}_has_the_lines_that_addr2line_gives"),
                [game(sha1), program("addr2line")],
                |[elf, tool]| lines_agree(&elf, &tool),
            ),
        ]
    });
    run(tests.collect())
}

fn open(elf: &Path) -> (Symbols, DebugInfo) {
    let symbols = Symbols::open(elf).unwrap();
    let info = DebugInfo::new(&symbols, false, 8);
    (symbols, info)
}

fn lines_of(command: &mut Command) -> Vec<String> {
    let output = command.output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

/// Up to 40 numbers of each variable. gdb cannot take a bit field's address.
fn offsets_agree(elf: &Path, gdb: &Path) {
    let (symbols, info) = open(elf);
    let (mut command, mut ours) = (Command::new(gdb), Vec::new());
    let is_unique = |name: &str| symbols.all_named(name).len() == 1 && !name.contains('.');
    for symbol in symbols.iter().filter(|s| s.kind == SymbolKind::Data && is_unique(&s.name)) {
        let ty = match info.type_of(symbol) {
            Ok(Some(ty)) => ty,
            Err(error) if !error.to_string().contains("declared with no length") => {
                panic!("{error}")
            }
            _ => continue,
        };
        let leaves = ty.leaves().into_iter().enumerate().step_by(ty.numbers().div_ceil(40));
        for (index, leaf) in leaves.filter(|(_, leaf)| leaf.number.mask.is_none()) {
            let part = format!("{}{}", symbol.name, ty.path_of(index));
            command
                .arg("-ex")
                .arg(format!(r#"printf "{part} %x %d\n", (unsigned)&{part}, sizeof({part})"#));
            ours.push(format!(
                "{part} {:x} {}",
                symbol.address + leaf.offset,
                leaf.number.primitive.width()
            ));
        }
    }
    assert_eq!(ours, lines_of(command.args(["-batch", "-nx"]).arg(elf)));
    println!("{} numbers agree", ours.len());
    assert!(ours.len() > 50 && info.warnings().is_empty());
}

/// Every instruction of every function that has a size.
fn lines_agree(elf: &Path, addr2line: &Path) {
    let (symbols, info) = open(elf);
    let functions = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let addresses: Vec<_> =
        functions.flat_map(|f| (f.address..f.address + f.size.unwrap_or(0)).step_by(4)).collect();
    let arguments = addresses.iter().map(|address| format!("{address:#x}"));
    let theirs = lines_of(Command::new(addr2line).arg("-se").arg(elf).args(arguments));
    let mut agreed = 0;
    for (address, theirs) in addresses.iter().zip(&theirs) {
        let theirs = theirs
            .split(" (")
            .next()
            .filter(|line| !line.ends_with([':', '?']) && !line.ends_with(":0"));
        let ours = info.source_line(*address, None).map(|line| line.to_string());
        assert_eq!(
            ours.as_deref().and_then(|line| line.rsplit('/').next()),
            theirs,
            "at {address:#x}"
        );
        agreed += usize::from(ours.is_some());
    }
    println!("{agreed} instructions agree");
    assert!(agreed > 500);
}
