//! Which of the processes under a command line can be debugged, from `/proc`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use object::{Object, ReadCache};

const INTERPRETERS: [&str; 14] = [
    "python", "pypy", "node", "deno", "bun", "java", "dotnet", "mono", "ruby", "perl", "lua",
    "luajit", "php", "wine",
];

const SHELLS: [&str; 5] = ["sh", "dash", "bash", "zsh", "busybox"];

/// Those of `root` and its descendants that have debug information, the deepest first. There are
/// none if it has ended, as a port that plays ahead may have.
pub(super) fn debuggable(root: u32) -> Result<Vec<u32>, String> {
    let programs: Vec<_> =
        family(root).into_iter().rev().filter_map(|pid| Some((pid, program(pid)?))).collect();
    let native = programs.iter().filter(|(_, name)| !is_interpreter(name));
    let found: Vec<_> =
        native.map(|&(pid, _)| pid).filter(|&pid| has_debug_information(pid)).collect();
    let likeliest =
        programs.iter().map(|(_, name)| name).min_by_key(|name| SHELLS.contains(&name.as_str()));
    match likeliest.filter(|_| found.is_empty()) {
        None => Ok(found),
        Some(name) if is_interpreter(name) => Err(format!(
            "the port runs in `{name}`, and only native code can be watched; --save-requests lets you \
             replay it in your own debugger"
        )),
        Some(name) => Err(format!(
            "`{name}` has no debug information; build the port with -g, or with `debug = true` in Cargo"
        )),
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
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    INTERPRETERS.contains(&name) || SHELLS.contains(&name)
}

/// In the program, or in a library that is not the system's.
fn has_debug_information(pid: u32) -> bool {
    let maps = fs::read_to_string(format!("/proc/{pid}/maps")).unwrap_or_default();
    let code = maps.lines().filter(|line| line.contains(" r-xp "));
    let files = code.filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])));
    let own: BTreeSet<_> = files.filter(|file| !super::stack::is_system_file(file)).collect();
    own.iter().any(|file| has_debug_section(file))
}

fn has_debug_section(path: &Path) -> bool {
    let Ok(file) = File::open(path).map(ReadCache::new) else { return false };
    object::File::parse(&file).is_ok_and(|object| object.section_by_name(".debug_info").is_some())
}
