//! Command lines that users type.

use std::process::{Command, ExitStatus};

/// A command line, as the system's shell runs it.
#[cfg(unix)]
pub fn shell(command_line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", command_line]);
    command
}

/// A command line, as the system's shell runs it.
#[cfg(windows)]
pub fn shell(command_line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    // /D skips the user's start-up commands, which may print. /S removes just the outer quotes.
    let mut command = Command::new("cmd.exe");
    command.raw_arg(format!("/D /S /C \"{}\"", with_backslashes_in_program(command_line)));
    command
}

/// Whether a shell's status says that it found no such program. `cmd.exe` may also give 1 for that.
pub fn is_not_found(status: ExitStatus) -> bool {
    status.code() == Some(if cfg!(windows) { 9009 } else { 127 })
}

/// `cmd.exe` reads `./port` as the program `.` with the switch `/port`.
#[cfg(any(windows, test))]
fn with_backslashes_in_program(command_line: &str) -> String {
    let (command_line, mut is_quoted) = (command_line.trim_start(), false);
    let end = command_line.find(|c: char| {
        is_quoted ^= c == '"';
        !is_quoted && (c.is_whitespace() || "<>|&".contains(c))
    });
    let (program, rest) = command_line.split_at(end.unwrap_or(command_line.len()));
    program.replace('/', "\\") + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_programs_slashes_are_turned_round() {
        for (typed, run) in [
            ("./port", r".\port"),
            (" out/port /x a/b", r"out\port /x a/b"),
            (r#""my ports/port" "a/b c""#, r#""my ports\port" "a/b c""#),
            ("./port<in/file", r".\port<in/file"),
            ("python ./port.py", "python ./port.py"),
        ] {
            assert_eq!(with_backslashes_in_program(typed), run);
        }
    }
}
