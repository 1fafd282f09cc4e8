//! The output of GDB's machine interface, as its manual's "GDB/MI Output Syntax" gives it.

use serde_json::{Map, Value as Json};

/// The results of a record, such as `reason="exited",frame={line="3"}`, as an object. Names within
/// a list are dropped.
pub(super) fn results(mut text: &str) -> Json {
    Json::Object(items(&mut text).into_iter().collect::<Map<_, _>>())
}

/// Reads up to and including a closing bracket.
fn items(text: &mut &str) -> Vec<(String, Json)> {
    let mut items = Vec::new();
    while let Some(start) = text.find(['"', '{', '[', '}', ']']) {
        let name = text[..start].trim_matches([',', '=']).to_owned();
        let opening = text.as_bytes()[start];
        *text = &text[start + 1..];
        let value = match opening {
            b'"' => string(text).into(),
            b'{' => self::items(text).into_iter().collect(),
            b'[' => self::items(text).into_iter().map(|(_, item)| item).collect(),
            _ => break,
        };
        items.push((name, value));
    }
    items
}

/// Reads a C string, up to and including its closing quote.
fn string(text: &mut &str) -> String {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        let (byte, after) = match rest {
            [] | [b'"', ..] => break,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', b'n' | b't', after @ ..] => (b' ', after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
    *text = text.get(text.len() - rest.len() + 1..).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    /// The forms are those of the manual's grammar.
    #[test]
    fn tuples_lists_and_escapes_are_read() {
        let text =
            r#"stack=[frame={func="a<[u8]>",file="caf\303\251 \"x\".c"},frame={args=[]}],n="2""#;
        let frames = json!([{"func": "a<[u8]>", "file": "café \"x\".c"}, {"args": []}]);
        assert_eq!(super::results(text), json!({"stack": frames, "n": "2"}));
    }
}
