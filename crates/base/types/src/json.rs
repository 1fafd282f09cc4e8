//! Values as JSON: a struct is an object, and an array a list.

use serde_json::{Map, Value as Json, json};

use crate::{Form, Member, Type, Value, suggestion};

impl Type {
    /// Takes its numbers from `values`.
    pub fn to_json(&self, values: &mut dyn Iterator<Item = Value>) -> Json {
        match self.form() {
            Form::Number(_) => json!(values.next()),
            Form::Array { count, item } => (0..*count).map(|_| item.to_json(values)).collect(),
            Form::Struct(members) => {
                let entry = |member: &Member| (member.name.clone(), member.ty.to_json(values));
                members.iter().map(entry).collect::<Map<_, _>>().into()
            }
        }
    }

    /// Adds the numbers of an input that someone wrote to `values`, as the game would hold them.
    /// A struct may be a list, and members left out are 0. `path` names it in messages.
    pub fn read_input(
        &self,
        json: &Json,
        path: &str,
        values: &mut Vec<Value>,
    ) -> Result<(), String> {
        match (self.form(), json) {
            (Form::Number(number), _) => {
                let value = if json.is_null() { Some(0.into()) } else { Value::from_json(json) };
                let value =
                    value.ok_or_else(|| format!("`{path}` must be a number, not {json}"))?;
                let word = number.store(value, 0).ok_or_else(|| {
                    format!("in `{path}`, {value} does not fit {}", number.primitive.name())
                })?;
                values.push(number.value(word));
                Ok(())
            }
            (Form::Array { count, item }, _) => {
                let count = *count as usize;
                if !json.is_null() && json.as_array().is_none_or(|items| items.len() != count) {
                    return Err(format!("`{path}` must be a list of {count}"));
                }
                (0..count).try_for_each(|index| {
                    item.read_input(&json[index], &format!("{path}[{index}]"), values)
                })
            }
            (Form::Struct(members), _) => {
                check_members(members, json, path)?;
                members.iter().enumerate().try_for_each(|(index, Member { name, ty, .. })| {
                    let own = json.get(name).unwrap_or(&json[index]);
                    ty.read_input(own, &format!("{path}.{name}"), values)
                })
            }
        }
    }
}

fn check_members(members: &[Member], json: &Json, path: &str) -> Result<(), String> {
    let names = || members.iter().map(|member| member.name.as_str());
    match json {
        Json::Null => Ok(()),
        Json::Array(items) if items.len() == members.len() => Ok(()),
        Json::Object(entries) => {
            match entries.keys().find(|key| names().all(|name| name != *key)) {
                Some(key) => {
                    Err(format!("`{path}` has no member `{key}`; {}", suggestion(key, names())))
                }
                None => Ok(()),
            }
        }
        _ => Err(format!("`{path}` must be an object of its members")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::tests::toys;

    fn read(json: Json) -> Result<Json, String> {
        let mut values = Vec::new();
        toys().read_input(&json, "toys", &mut values)?;
        Ok(toys().to_json(&mut values.into_iter()))
    }

    #[test]
    fn an_input_may_leave_members_out_or_list_them() {
        let whole = read(json!([{"id": 255}, [2, [[1, 2, 65535], null]], null, {}])).unwrap();
        assert_eq!(whole[0], json!({"id": 255, "cells": [[0, 0, 0], [0, 0, 0]]}));
        assert_eq!(whole[1], json!({"id": 2, "cells": [[1, 2, -1], [0, 0, 0]]}));
    }

    #[test]
    fn a_wrong_input_is_named_by_its_path() {
        let message = |first: Json| read(json!([first, null, null, null])).unwrap_err();
        assert_eq!(message(json!({"id": 256})), "in `toys[0].id`, 256 does not fit u8");
        assert_eq!(message(json!({"cells": [1]})), "`toys[0].cells` must be a list of 2");
        assert_eq!(
            message(json!({"cels": 1})),
            "`toys[0]` has no member `cels`; did you mean `cells`?"
        );
    }
}
