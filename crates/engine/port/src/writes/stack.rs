//! From GDB's frames at a write to the port's own line.

use std::path::Path;

use serde_json::Value as Json;

use crate::PortWrite;

/// A write by a library is put down to the port's own line that called it.
pub(super) fn describe(frames: &[Json], value: Option<i64>) -> PortWrite {
    let text = |frame: &Json, key: &str| {
        frame[key].as_str().filter(|&text| text != "??").map(String::from)
    };
    let is_own =
        |frame: &&Json| text(frame, "fullname").is_some_and(|file| !is_system_file(file.as_ref()));
    let mut own = frames.iter().filter(is_own);
    let frame = own.next().or(frames.first()).unwrap_or(&Json::Null);
    PortWrite {
        function: text(frame, "func"),
        file: text(frame, "file"),
        line: text(frame, "line").and_then(|line| line.parse().ok()),
        value,
        callers: own.filter_map(|frame| text(frame, "func")).collect(),
    }
}

/// The system's libraries and headers, and Rust's standard library.
pub(super) fn is_system_file(file: &Path) -> bool {
    let is_rusts = file.to_string_lossy().contains("/rustlib/src/rust/library/");
    is_rusts
        || ["/usr/include", "/usr/lib", "/usr/lib32", "/usr/lib64", "/lib", "/lib64", "/rustc"]
            .iter()
            .any(|root| file.starts_with(root))
}
