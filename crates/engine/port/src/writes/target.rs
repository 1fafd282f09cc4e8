//! Finding a part of a field in the port's memory.

use serde::Deserialize;

use super::gdb::Gdb;
use crate::connection::Connection;
use crate::path::split_index;
use crate::protocol;

/// What one hardware watchpoint covers.
const MAX_BYTES: u64 = 8;

/// The answer to `locate`.
#[derive(Deserialize, PartialEq)]
pub(super) struct Place {
    pub pid: Option<u32>,
    address: u64,
    size: u64,
    #[serde(rename = "type")]
    type_name: Option<String>,
    /// What is left to follow within a Rust type.
    #[serde(default)]
    path: String,
}

impl Place {
    pub fn ask(port: &mut Connection, field: &str, path: &str) -> Result<Self, String> {
        if !port.can("locate") {
            return Err("the port does not answer `locate`".into());
        }
        let answer =
            port.ask(&protocol::locate(field, path), &"`locate`").map_err(|e| e.to_string())?;
        Self::deserialize(answer)
            .map_err(|cause| format!("the port's answer to `locate` is wrong: {cause}"))
    }
}

/// Some bytes of the port that GDB is attached to.
pub(super) struct Target {
    pub address: u64,
    pub size: u64,
    /// A language, and an expression in it for the value.
    value: Option<(&'static str, String)>,
}

impl Target {
    pub fn at(gdb: &mut Gdb, place: &Place) -> Result<Self, String> {
        let (address, type_name) = (place.address, place.type_name.as_deref().unwrap_or_default());
        if !place.path.is_empty() {
            let whole = format!("(*({address} as *mut {type_name}))");
            return Self::of(gdb, "rust", whole + plain(&place.path)?).map_err(|cause| {
                format!("gdb cannot find `{}` in the port's `{type_name}` ({cause})", place.path)
            });
        }
        let sign = match type_name {
            "i8" | "i16" | "i32" | "i64" | "isize" => Some("signed"),
            "u8" | "u16" | "u32" | "u64" | "usize" | "bool" => Some("unsigned"),
            _ => None,
        };
        let value = sign.zip(c_integer(place.size));
        let value = value.map(|(sign, integer)| ("c", format!("*({sign} {integer}*){address}")));
        Ok(Self { address, size: place.size, value })
    }

    /// The global variable that has the field's name.
    pub fn global(gdb: &mut Gdb, field: &str, path: &str) -> Result<Self, String> {
        let expression = match split_index(path) {
            Some((bytes, "")) if bytes.len() > 1 => {
                format!("{}[{}]@{}", plain(field)?, bytes.start, bytes.len())
            }
            _ => [plain(field)?, plain(path)?].concat(),
        };
        // A function of the C library may have the name, as `time` and `index` do.
        let variables = gdb.command(&format!("-symbol-info-variables --name ^{field}$"))?;
        if variables["symbols"]["debug"][0].is_null() && !field.contains(['.', '[']) {
            return Err("there is none".into());
        }
        Self::of(gdb, "c", expression)
    }

    fn of(gdb: &mut Gdb, language: &'static str, expression: String) -> Result<Self, String> {
        let address = match language {
            "rust" => format!("(&{expression}) as u64"),
            _ => format!("(unsigned long long)&({expression})"),
        };
        let mut number = |expression: &str| {
            let text = gdb.evaluate(language, expression)?;
            text.parse().map_err(|_| format!("`{expression}` is {text}"))
        };
        let (address, size) = (number(&address)?, number(&format!("sizeof({expression})"))?);
        Ok(Self { address, size, value: Some((language, expression)) })
    }

    /// Makes every write stop the port.
    pub fn watch(&self, gdb: &mut Gdb) -> Result<(), String> {
        let (address, size) = (self.address, self.size);
        if !(1..=MAX_BYTES).contains(&size) {
            return Err(format!(
                "it takes {size} bytes in the port, and a watchpoint covers {MAX_BYTES}"
            ));
        }
        // GDB passes over a write that leaves the expression's value alone, so that holds a count.
        // Each piece takes one of the processor's four watchpoints, so they are as wide as can be.
        let (mut expression, mut offset) = (String::from("++$writes"), 0);
        while offset < size {
            let width = 1 << (size - offset).ilog2();
            let integer = c_integer(width).unwrap_or_default();
            expression += &format!(" + 0 * *({integer}*){}", address.wrapping_add(offset));
            offset += width;
        }
        gdb.console("set language c")?;
        gdb.console("set $writes = 0")?;
        gdb.console(&format!("watch {expression}"))?;
        match gdb.command("-break-list")?["BreakpointTable"]["body"][0]["type"].as_str() {
            Some("hw watchpoint") => Ok(()),
            _ => Err("this machine gives gdb no hardware watchpoints".into()),
        }
    }

    /// What it holds now, if that is a whole number.
    pub fn read(&self, gdb: &mut Gdb) -> Option<i64> {
        let (language, expression) = self.value.as_ref()?;
        match gdb.evaluate(language, expression).ok()?.split(' ').next()? {
            "false" => Some(0),
            "true" => Some(1),
            number => number.parse().ok(),
        }
    }
}

fn c_integer(size: u64) -> Option<&'static str> {
    [(1, "char"), (2, "short"), (4, "int"), (8, "long long")]
        .into_iter()
        .find_map(|(bytes, name)| (bytes == size).then_some(name))
}

/// A name must stay a name: GDB's expressions can call functions and run commands.
fn plain(name: &str) -> Result<&str, String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.[]".contains(c));
    is_plain.then_some(name).ok_or_else(|| format!("`{name}` is not a name in C"))
}
