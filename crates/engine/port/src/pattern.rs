//! Reading an answer that differs from an earlier one only in its whole numbers, as most do.
//!
//! The pattern is taken from an answer that was read as JSON, so it knows nothing of the protocol.

use sameframe_types::Value;

/// More might not fit an `i64`.
const MAX_DIGITS: usize = 18;

/// An answer's text, with holes in place of its fields' values.
#[derive(Default)]
pub(crate) struct Pattern {
    text: Vec<u8>,
    /// Where each hole is in the text, and the field that it is for, unless that was not asked for.
    holes: Vec<(usize, Option<usize>)>,
}

impl Pattern {
    /// `line` is JSON, and `fields` are its fields in order, which are all whole numbers or null.
    /// `None` if there are other numbers in it too.
    pub fn of(line: &[u8], fields: &[Option<usize>]) -> Option<Self> {
        let (mut pattern, mut fields) = (Self::default(), fields.iter());
        let (mut rest, mut is_in_string) = (line, false);
        while let Some(&first) = rest.first() {
            if !is_in_string && matches!(first, b'-' | b'0'..=b'9' | b'n') {
                pattern.holes.push((pattern.text.len(), *fields.next()?));
                rest = read_value(rest)?.1;
                continue;
            }
            is_in_string ^= first == b'"';
            let (text, after) = rest.split_at_checked(if first == b'\\' { 2 } else { 1 })?;
            pattern.text.extend(text);
            rest = after;
        }
        Some(pattern)
    }

    /// Whether `line` fits. If so, `values` has each field that was asked for.
    pub fn read(&self, mut line: &[u8], values: &mut Vec<(usize, Value)>) -> bool {
        values.clear();
        let mut start = 0;
        for &(end, field) in &self.holes {
            let Some((value, rest)) =
                line.strip_prefix(&self.text[start..end]).and_then(read_value)
            else {
                return false;
            };
            values.extend(field.map(|field| (field, value)));
            (line, start) = (rest, end);
        }
        !self.text.is_empty() && *line == self.text[start..]
    }
}

/// `null` or a whole number, and what follows it.
#[inline]
fn read_value(text: &[u8]) -> Option<(Value, &[u8])> {
    let (is_negative, text) = match text {
        [b'n', b'u', b'l', b'l', rest @ ..] => return Some((Value::Absent, rest)),
        [b'-', b'1'..=b'9', ..] => (true, &text[1..]),
        [b'0', rest @ ..] => return Some((Value::Integer(0), rest)),
        _ => (false, text),
    };
    let (mut number, mut digits) = (0, 0);
    while let Some(digit @ b'0'..=b'9') = text.get(digits).filter(|_| digits < MAX_DIGITS) {
        number = number * 10 + i64::from(digit - b'0');
        digits += 1;
    }
    let number = if is_negative { -number } else { number };
    (digits > 0).then(|| (Value::Integer(number.into()), &text[digits..]))
}

#[cfg(test)]
mod tests {
    use serde_json::Value as Json;

    use super::*;

    /// serde_json is the reference. The damage is to any part of a line, in or out of a hole.
    #[test]
    fn whatever_fits_is_read_as_json_reads_it() {
        let line = |[x, y, z]: [&str; 3]| {
            format!(r#"{{"fields": {{"p1":{x}, "n\"-2":{y},"z":{z} }},"events":[]}}"#) + "\r\n"
        };
        let pattern = Pattern::of(line(["-7", "null", "0"]).as_bytes(), &[Some(2), None, Some(0)]);
        let (pattern, mut random) = (pattern.unwrap(), fastrand::Rng::with_seed(19));
        let (mut values, mut fits) = (Vec::new(), 0);
        let odd = ["null", "0", "-0", "01", "1.5", "1e3", "-", "", "true", "9223372036854775808"];
        for _ in 0..4000 {
            let texts = [(); 3].map(|()| match random.u8(..4) {
                0 => random.choice(odd).unwrap().into(),
                _ => (random.i64(..) >> random.u8(..64)).to_string(),
            });
            let mut line = line(texts.each_ref().map(String::as_str)).into_bytes();
            if random.u8(..4) == 0 {
                let at = random.usize(..line.len());
                line.splice(at..at + random.usize(..2), random.choice(*b"0-1,\"} n."));
            }
            if pattern.read(&line, &mut values) {
                let json: Json = serde_json::from_slice(&line).unwrap();
                let field = |name| Value::from_json(json["fields"].get(name).unwrap()).unwrap();
                assert_eq!(values, [(2, field("p1")), (0, field("z"))]);
                fits += 1;
            }
        }
        assert!((1000..3000).contains(&fits), "{fits}");
    }

    #[test]
    fn an_answer_with_other_numbers_in_it_has_no_pattern() {
        assert!(Pattern::of(br#"{"took":5,"fields":{"x":1}}"#, &[Some(0)]).is_none());
        assert!(Pattern::of(br#"{"fields":{"x":1234567890123456789}}"#, &[Some(0)]).is_none());
        assert!(!Pattern::default().read(b"", &mut Vec::new()));
    }
}
