//! C++ names as their source spells them, from the Itanium, GNU v2 and Metrowerks manglings.

use std::fmt;

/// The demanglers recurse, so longer names stay as they are.
const MAX_MANGLED_BYTES: usize = 512;
/// Back references can make a short name stand for an enormous one.
const MAX_DEMANGLED_BYTES: usize = 8192;

/// A C++ name in two lengths.
pub(super) struct Demangled {
    /// `Toy::update`.
    pub name: String,
    /// `Toy::update(int) const`.
    pub signature: String,
}

/// `None` if the name is not a mangled one.
pub(super) fn demangle(mangled: &str) -> Option<Demangled> {
    if mangled.len() > MAX_MANGLED_BYTES || !mangled.is_ascii() {
        return None;
    }
    if mangled.starts_with("_Z") {
        return itanium(mangled);
    }
    // GNU v2 marks destructors and static members with `$` or `.`, and all else with `__`.
    if !(mangled.contains("__") || mangled.starts_with('_') && mangled.contains(['$', '.'])) {
        return None;
    }
    let signature = metrowerks(mangled).or_else(|| gnu_v2(mangled))?;
    Some(Demangled { name: without_parameters(&signature).into(), signature })
}

fn itanium(mangled: &str) -> Option<Demangled> {
    let symbol = cpp_demangle::Symbol::new(mangled).ok()?;
    let text = |options| {
        let mut text = ShortText::default();
        symbol.structured_demangle(&mut text, &options).ok().map(|()| text.0)
    };
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    Some(Demangled { name: text(options.no_params())?, signature: text(options)? })
}

fn metrowerks(mangled: &str) -> Option<String> {
    cwdemangle::demangle(mangled, &cwdemangle::DemangleOptions::default())
}

fn gnu_v2(mangled: &str) -> Option<String> {
    // `N` repeats a parameter, and the library makes as many copies as the count after it says.
    let has_long_count = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count() > 3;
    if mangled.split('N').skip(1).any(has_long_count) {
        return None;
    }
    let demangled =
        gnuv2_demangle::demangle(mangled, &gnuv2_demangle::DemangleConfig::new()).ok()?;
    let mut text = ShortText::default();
    fmt::write(&mut text, format_args!("{demangled}")).ok().map(|()| text.0)
}

fn without_parameters(signature: &str) -> &str {
    let Some(inside) = signature.trim_end_matches(" const").strip_suffix(')') else {
        return signature;
    };
    let mut depth = 1;
    let opening = inside.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    opening.map_or(signature, |at| &signature[..at])
}

/// Text that fails to grow past the limit.
#[derive(Default)]
struct ShortText(String);

impl fmt::Write for ShortText {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0 += piece;
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}
