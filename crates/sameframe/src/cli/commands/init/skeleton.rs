//! The port that `init` writes. Each skeleton is a whole program with one field, `frames`, and a line that
//! declares that field is repeated for each of the scenario's.

use sameframe::Value;
use sameframe_inspect::outline::Variable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    C,
    Python,
}

/// A line of a skeleton, and what takes its place for each field.
type Repeated = (&'static str, fn(&Variable, &str) -> String);

impl Language {
    fn sources(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Rust => &[
                ("src/main.rs", include_str!("../../skeletons/main.rs.in")),
                ("Cargo.toml", include_str!("../../skeletons/Cargo.toml.in")),
            ],
            Self::C => &[
                ("port.c", include_str!("../../skeletons/port.c")),
                ("sameframe.h", sameframe_c::HEADER),
            ],
            Self::Python => &[("port.py", include_str!("../../skeletons/port.py"))],
        }
    }

    fn repeated(self) -> &'static [Repeated] {
        match self {
            Self::Rust => &[
                ("    frames: u16,", |own, _| format!("    {}: {},", own.name, own.ty)),
                ("        frames: 0,", |own, value| format!("        {}: {value},", own.name)),
                (r#"                    "frames": game.frames,"#, |own, _| {
                    format!(r#"                    "{0}": game.{0},"#, own.name)
                }),
            ],
            Self::C => &[
                ("    uint16_t frames;", |own, _| format!("    {} {};", c_type(own.ty), own.name)),
                ("    .frames = 0,", |own, value| format!("    .{} = {value},", own.name)),
                (r#"    SAMEFRAME_NUMBER(&port, "frames", game.frames);"#, |own, _| {
                    format!(r#"    SAMEFRAME_NUMBER(&port, "{0}", game.{0});"#, own.name)
                }),
            ],
            Self::Python => &[("    frames: int = 0", |own, value| {
                format!(
                    "    {}: {} = {value}",
                    own.name,
                    if own.ty == "f32" { "float" } else { "int" }
                )
            })],
        }
    }

    pub fn file_names(self) -> impl Iterator<Item = &'static str> {
        self.sources().iter().map(|&(name, _)| name)
    }

    /// Each file's name and text. `values` are the fields' as the first tick ends.
    pub fn files(self, fields: &[Variable], values: &[Value]) -> Vec<(&'static str, String)> {
        let start = |index: usize| match (values.get(index), fields[index].name) {
            (Some(Value::Integer(count)), "frames") => (*count as u16).wrapping_sub(1).to_string(),
            (Some(Value::Integer(value)), _) => value.to_string(),
            (Some(Value::Float(value)), _) if value.is_finite() => format!("{value:?}"),
            _ => if fields[index].ty == "f32" { "0.0" } else { "0" }.into(),
        };
        let counts = fields.iter().any(|own| own.name == "frames");
        let lines_for = |line: &str| match self.repeated().iter().find(|(own, _)| *own == line) {
            Some((_, make)) => {
                (0..fields.len()).map(|index| make(&fields[index], &start(index)) + "\n").collect()
            }
            None if !counts && line.contains(".frames") => String::new(),
            None => format!("{line}\n"),
        };
        self.sources()
            .iter()
            .map(|&(name, text)| (name, text.lines().map(lines_for).collect()))
            .collect()
    }

    /// What builds the port and compares it, from its folder.
    pub fn commands(self) -> &'static str {
        match self {
            Self::Rust => "cargo build && sameframe compare scenario.toml --port \"cargo run -q\"",
            Self::C if cfg!(windows) => {
                r"gcc -o port.exe port.c && sameframe compare scenario.toml --port .\port.exe"
            }
            Self::C => "cc -o port port.c && sameframe compare scenario.toml --port ./port",
            Self::Python if cfg!(windows) => {
                "sameframe compare scenario.toml --port \"python port.py\""
            }
            Self::Python => "sameframe compare scenario.toml --port \"python3 port.py\"",
        }
    }
}

fn c_type(ty: &str) -> String {
    match ty.split_at(1) {
        ("f", _) => "float".into(),
        ("u", bits) => format!("uint{bits}_t"),
        (_, bits) => format!("int{bits}_t"),
    }
}
