//! Which of the processes under a command line can be debugged, from `/proc`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use object::{Object, ReadCache};

const INTERPRETERS: [&str; 14] = [
    "python", "pypy", "node", "deno", "bun", "java", "dotnet", "mono", "ruby", "perl", "lua",
    "luajit", "php", "wine",
];

/// Those of `root` and its descendants that have debug information, the deepest first.
pub(super) fn debuggable(root: u32) -> Result<Vec<u32>, String> {
    let programs = family(root).into_iter().rev().filter_map(|pid| Some((pid, program(pid)?)));
    let (interpreted, native): (Vec<_>, Vec<_>) =
        programs.partition(|(_, name)| is_interpreter(name));
    let found: Vec<_> =
        native.iter().map(|&(pid, _)| pid).filter(|&pid| has_debug_information(pid)).collect();
    match (interpreted.first(), native.first()) {
        _ if !found.is_empty() => Ok(found),
        (Some((_, name)), _) => Err(format!(
            "the port runs in `{name}`, and only native code can be watched; --save-requests lets you \
             replay it in your own debugger"
        )),
        (None, Some((_, name))) => Err(format!(
            "`{name}` has no debug information; build the port with -g, or with `debug = true` in Cargo"
        )),
        (None, None) => Err("the port is no longer running".into()),
    }
}

/// A process and its descendants, parents before children.
fn family(root: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let parents: Vec<(u32, u32)> = pids.filter_map(|pid| Some((pid, parent(pid)?))).collect();
    let (mut family, mut next) = (vec![root], 0);
    while let Some(&member) = family.get(next) {
        let children = parents.iter().filter(|&&(pid, parent)| parent == member && pid != root);
        family.extend(children.map(|&(pid, _)| pid));
        next += 1;
    }
    family
}

fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // The name, in brackets, may hold anything.
    stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

fn program(pid: u32) -> Option<String> {
    Some(fs::read_link(format!("/proc/{pid}/exe")).ok()?.file_name()?.to_string_lossy().into())
}

fn is_interpreter(name: &str) -> bool {
    INTERPRETERS.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

/// In the program, or in a library that is not the system's.
fn has_debug_information(pid: u32) -> bool {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap_or_default();
    let code = maps.lines().filter(|line| line.contains(" r-xp "));
    let files = code.filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
    let own: BTreeSet<_> = files.filter(|file| !super::is_system_file(file)).collect();
    own.iter().any(|file| has_debug_section(file))
}

fn has_debug_section(path: &Path) -> bool {
    let Ok(file) = File::open(path).map(ReadCache::new) else { return false };
    object::File::parse(&file).is_ok_and(|object| object.section_by_name(".debug_info").is_some())
}
