//! CPU time and memory, as the kernel accounts them.
#![allow(unsafe_code)]

#[cfg(unix)]
fn resources(who: libc::c_int) -> libc::rusage {
    // SAFETY: the structure is plain numbers, and `getrusage` only fills it in.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(who, &raw mut usage);
        usage
    }
}

/// User and system time of all our threads, and of the child processes that have ended.
#[cfg(unix)]
pub fn cpu_seconds() -> f64 {
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let both = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(resources);
    both.iter().map(|usage| seconds(usage.ru_utime) + seconds(usage.ru_stime)).sum()
}

/// The most memory that this process or one of its children has held.
#[cfg(unix)]
pub fn peak_megabytes() -> u64 {
    let peak = resources(libc::RUSAGE_SELF)
        .ru_maxrss
        .max(resources(libc::RUSAGE_CHILDREN).ru_maxrss) as u64;
    peak * if cfg!(target_os = "macos") { 1 } else { 1024 } / 1_000_000
}

#[cfg(not(unix))]
pub fn cpu_seconds() -> f64 {
    eprintln!("The benchmark runs only on Unix, which counts the CPU time of child processes.");
    std::process::exit(2)
}

#[cfg(not(unix))]
pub fn peak_megabytes() -> u64 {
    cpu_seconds() as u64
}
