//! The first place in which a port's result differs from the original's.

use sameframe_types::{Blob, Form, Judge, Number, Ruling, Type, Value};
use serde_json::Value as Json;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mismatch {
    /// What follows `result`, such as `.out[2]`.
    pub path: String,
    pub original: Json,
    pub port: Json,
    pub note: Option<String>,
    /// For a number, a string or a range: how many of those come before it, and which byte differs.
    pub leaf: Option<(usize, u32)>,
}

/// `ty` is the result's, if the function is declared. Keys that the port adds to an object are
/// ignored, as everywhere on the protocol.
pub(crate) fn find(
    judge: &mut Judge,
    case: u64,
    ty: Option<&Type>,
    original: &Json,
    port: &Json,
) -> Option<Mismatch> {
    Walk { judge, case, path: String::new(), leaves: 0 }.visit(ty, original, port)
}

struct Walk<'a> {
    judge: &'a mut Judge,
    case: u64,
    path: String,
    leaves: usize,
}

impl Walk<'_> {
    fn visit(&mut self, ty: Option<&Type>, original: &Json, port: &Json) -> Option<Mismatch> {
        let form = ty.map(Type::form);
        match (original, port) {
            _ if Value::from_json(original).is_none()
                && let Some(ours) = Blob::from_json(original) =>
            {
                self.blob(&ours, original, port)
            }
            (Json::Array(ours), Json::Array(theirs)) if ours.len() == theirs.len() => {
                let item =
                    if let Some(Form::Array { item, .. }) = form { Some(&**item) } else { None };
                let mut pairs = ours.iter().zip(theirs).enumerate();
                pairs.find_map(|(index, (ours, theirs))| {
                    self.enter(&format!("[{index}]"), item, ours, theirs)
                })
            }
            (Json::Object(ours), Json::Object(_)) => ours.iter().find_map(|(key, ours)| {
                let members =
                    if let Some(Form::Struct(members)) = form { &members[..] } else { &[] };
                let member = members.iter().find(|member| member.name == *key);
                self.enter(&format!(".{key}"), member.map(|member| &member.ty), ours, &port[key])
            }),
            _ => self.leaf(ty.and_then(Type::as_number), original, port),
        }
    }

    fn enter(
        &mut self,
        step: &str,
        ty: Option<&Type>,
        original: &Json,
        port: &Json,
    ) -> Option<Mismatch> {
        self.path += step;
        let found = self.visit(ty, original, port);
        self.path.truncate(self.path.len() - step.len());
        found
    }

    fn blob(&mut self, ours: &Blob, original: &Json, port: &Json) -> Option<Mismatch> {
        self.leaves += 1;
        let theirs = Blob::from_json(port);
        if theirs.as_ref() == Some(ours) {
            return None;
        }
        let theirs = theirs.map(|theirs| theirs.bytes);
        let same =
            ours.bytes.iter().zip(theirs.iter().flatten()).take_while(|(a, b)| a == b).count();
        let byte =
            |bytes: &[u8]| bytes.get(same).map_or("missing".into(), |byte| format!("{byte:#04x}"));
        let note = theirs.map(|theirs| {
            format!(
                "Byte {same} is {} in the original and {} in the port.",
                byte(&ours.bytes),
                byte(&theirs)
            )
        });
        let (original, port) = (original.clone(), port.clone());
        Some(Mismatch {
            path: self.path.clone(),
            original,
            port,
            note,
            leaf: Some((self.leaves - 1, same as u32)),
        })
    }

    fn leaf(&mut self, number: Option<&Number>, original: &Json, port: &Json) -> Option<Mismatch> {
        let ruling = match (recorded_value(original), Value::from_json(port)) {
            (Some(ours), Some(theirs)) => {
                let undeclared = Number::undeclared();
                self.judge.rule(
                    self.case,
                    ("result", &self.path),
                    number.unwrap_or(&undeclared),
                    [ours, theirs],
                )
            }
            _ if original == port => Ruling::Same,
            _ => Ruling::Differs(None),
        };
        self.leaves += 1;
        let Ruling::Differs(note) = ruling else { return None };
        let leaf = original.is_number().then(|| (self.leaves - 1, 0));
        Some(Mismatch {
            path: self.path.clone(),
            original: original.clone(),
            port: port.clone(),
            note,
            leaf,
        })
    }
}

/// The original's only floats are `f32`s, whole or not.
fn recorded_value(json: &Json) -> Option<Value> {
    match json.as_f64().filter(|_| json.is_f64()) {
        Some(float) if f64::from(float as f32) == float || float.fract() != 0.0 => {
            Some(Value::Float(float as f32))
        }
        _ => Value::from_json(json),
    }
}

#[cfg(test)]
mod tests {
    use sameframe_types::{Accepted, Member, Pattern, Primitive};
    use serde_json::json;

    use super::*;

    fn path(judge: &mut Judge, ty: Option<&Type>, port: Json) -> Option<String> {
        find(judge, 1, ty, &json!({"heading": 4095, "at": [1, 0.5]}), &port).map(|found| found.path)
    }

    #[test]
    fn the_first_part_that_differs_is_named() {
        let judge = &mut Judge::default();
        assert_eq!(path(judge, None, json!({"heading": 4095, "at": [1, 0.5], "more": 1})), None);
        assert_eq!(path(judge, None, json!({"heading": 4095, "at": [1, 0.25]})).unwrap(), ".at[1]");
        assert_eq!(path(judge, None, json!({"heading": 4095, "at": [1]})).unwrap(), ".at");
        assert_eq!(path(judge, None, json!({"at": [1, 0.5]})).unwrap(), ".heading");
    }

    #[test]
    fn results_have_angles_and_accepted_differences_as_fields_do() {
        let angle = Type::of_number(Number { turn: Some(4096), ..Number::new(Primitive::I16) }, 4);
        let ty = Type::of_members(vec![Member { name: "heading".into(), offset: 0, ty: angle }])
            .unwrap();
        let pattern = Pattern::new("result.at[*]");
        let accepted = Accepted {
            pattern,
            reason: "rounding".into(),
            within: Some(1.0),
            ticks: None,
            during: 1..=1,
        };
        let judge = &mut Judge::new(&[accepted]);
        assert_eq!(path(judge, Some(&ty), json!({"heading": -1, "at": [2, 0.5]})), None);
        assert_eq!(
            path(judge, Some(&ty), json!({"heading": -1, "at": [3, 0.5]})).unwrap(),
            ".at[0]"
        );
        assert_eq!(path(judge, None, json!({"heading": -1, "at": [1, 0.5]})).unwrap(), ".heading");
    }
}
