//! A shell that kills a child's descendants when its own input closes, as it does however we end.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// `$1` is the descendants' mark, and `$2` a folder to remove. A marked process may start another
/// before it is killed, so the search is repeated.
const SCRIPT: &str = r#"
PATH=/usr/bin:/bin:$PATH
read group && { read _; kill -s KILL -- "-$group"; }
for _ in 1 2 3 4 5; do
    marked=$(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits)
    [ -n "$marked" ] || break
    kill -s KILL $(echo "$marked" | cut -d / -f 3)
done
[ -z "$2" ] || rm -rf -- "$2"
"#;

pub(crate) struct Watchdog(Child);

impl Watchdog {
    /// Starts before `command` does, so that the child is never without it.
    pub fn start(command: &mut Command, scratch: Option<&Path>) -> io::Result<Self> {
        let mark = RandomState::new().hash_one(()) as usize >> 2 | 1 << (usize::BITS - 2);
        #[cfg(target_os = "linux")]
        mark_descendants(command, mark);
        #[cfg(not(target_os = "linux"))]
        let _ = command;
        Command::new("/bin/sh")
            .args(["-c", SCRIPT, "watchdog", &mark.to_string()])
            .args(scratch)
            // A group of its own keeps it out of reach of Ctrl-C.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }

    pub fn watch_group(&mut self, group: u32) {
        if let Some(input) = &mut self.0.stdin {
            _ = writeln!(input, "{group}");
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input, which sets it off.
        _ = self.0.wait();
    }
}

/// A descendant may leave the group, as a daemon does. It still inherits the limit on file locks,
/// which Linux shows in `/proc` and does not enforce, so a random limit tells whose it is.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn mark_descendants(command: &mut Command, mark: usize) {
    let limit = libc::rlimit { rlim_cur: mark as libc::rlim_t, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: between fork and exec this makes one system call, with a pointer to its own data.
    unsafe {
        command.pre_exec(move || {
            // If this is refused, the group is still killed.
            libc::setrlimit(libc::RLIMIT_LOCKS, &limit);
            Ok(())
        });
    }
}
