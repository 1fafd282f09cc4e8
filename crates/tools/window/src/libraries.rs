//! Checks for a display and its libraries beforehand, because winit panics without some of them.

const WAYLAND: &[&str] = &["libwayland-client.so.0", "libxkbcommon.so.0"];
const X11: &[&str] = &[
    "libX11.so.6",
    "libX11-xcb.so.1",
    "libxcb.so.1",
    "libXcursor.so.1",
    "libXi.so.6",
    "libxkbcommon.so.0",
    "libxkbcommon-x11.so.0",
];

/// Says what is missing.
pub fn check() -> Result<(), String> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    // This is winit's order of preference.
    if is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET") {
        load(WAYLAND)
    } else if is_set("DISPLAY") {
        load(X11)
    } else {
        Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".into())
    }
}

fn load(libraries: &[&str]) -> Result<(), String> {
    // The BSDs number their libraries differently, and winit also tries the bare name.
    let is_missing =
        |name: &&str| !loads(name) && !name.rsplit_once('.').is_some_and(|(bare, _)| loads(bare));
    let missing: Vec<_> = libraries.iter().copied().filter(is_missing).collect();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(format!("install the system's packages of {}", missing.join(", "))),
    }
}

#[allow(unsafe_code)]
fn loads(name: &str) -> bool {
    // SAFETY: these are the system libraries that winit loads next, and nothing in them is called.
    // They are never unloaded.
    unsafe { libloading::Library::new(name) }.map(std::mem::forget).is_ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_missing_library_is_named() {
        let error = super::load(&["libsameframe-absent.so.0"]).unwrap_err();
        assert!(error.contains("libsameframe-absent.so.0"), "{error}");
    }
}
