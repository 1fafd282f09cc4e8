//! A type as a trace holds it. One that is read back is held to the same limits as any other.

use serde::{Deserialize, Serialize};

use crate::{Form, Member, Number, Type};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredType {
    size: u32,
    form: StoredForm,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredForm {
    Number(Number),
    Array(u32, Type),
    /// Each member's name, offset and type.
    Struct(Vec<(String, u32, Type)>),
}

impl From<Type> for StoredType {
    fn from(ty: Type) -> Self {
        let member = |member: &Member| (member.name.clone(), member.offset, member.ty.clone());
        let form = match ty.form() {
            Form::Number(number) => StoredForm::Number(Number::clone(number)),
            Form::Array { count, item } => StoredForm::Array(*count, Type::clone(item)),
            Form::Struct(members) => StoredForm::Struct(members.iter().map(member).collect()),
        };
        Self { size: ty.size(), form }
    }
}

impl TryFrom<StoredType> for Type {
    type Error = String;

    fn try_from(stored: StoredType) -> Result<Self, String> {
        let member = |(name, offset, ty)| Member { name, offset, ty };
        let ty = match stored.form {
            StoredForm::Number(number) => {
                let bits = 8 * number.primitive.width() as u32;
                let is_valid = number.shift < bits
                    && number.fraction_bits <= bits
                    && number.turn.is_none_or(|turn| turn >= 2);
                // The offsets are stored, so alignment no longer matters.
                return is_valid
                    .then(|| Type::of_number(number, 1).with_size(stored.size))
                    .ok_or_else(|| "a number has an impossible shift, fraction or turn".into());
            }
            StoredForm::Array(count, item) => item.array(count),
            StoredForm::Struct(members) => {
                Type::of_members(members.into_iter().map(member).collect())
            }
        };
        Ok(ty.map_err(|error| error.to_string())?.with_size(stored.size))
    }
}
