//! Strings and ranges of bytes, as arguments, results and events have them.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};

/// Two are the same if their bytes are, whichever way each was written.
#[derive(Clone, Debug, Default)]
pub struct Blob {
    /// A string's are without its terminator.
    pub bytes: Vec<u8>,
    pub is_text: bool,
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Blob {
    pub fn text(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), is_text: true }
    }

    pub fn raw(bytes: impl Into<Vec<u8>>) -> Self {
        Self { bytes: bytes.into(), is_text: false }
    }

    /// From a string, or from `{"bytes":"AAEC"}` in base64.
    pub fn from_json(json: &Json) -> Option<Self> {
        match json {
            Json::String(text) => Some(Self::text(text.as_str())),
            _ => STANDARD.decode(json.get("bytes")?.as_str()?).ok().map(Self::raw),
        }
    }

    /// Text that is not UTF-8, as Shift JIS is not, goes as bytes.
    pub fn to_json(&self) -> Json {
        match self.as_str() {
            Some(text) => text.into(),
            None => json!({"bytes": Self::base64(&self.bytes)}),
        }
    }

    pub fn base64(bytes: &[u8]) -> String {
        STANDARD.encode(bytes)
    }

    fn as_str(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|_| self.is_text)
    }
}

/// `"text"`, or `<00ff>`.
impl fmt::Display for Blob {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(text) = self.as_str() {
            return write!(f, "{text:?}");
        }
        f.write_str("<")?;
        self.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str(">")
    }
}
