//! Ways into typed data, as C writes them: `toys[3].cells[1][2]`.

use std::sync::Arc;

use sameframe_types::{Form, Type, suggestion};

use super::{Expr, Links, Operator};

/// Typed data, and where it lies.
#[derive(Clone, Debug)]
pub struct Part {
    pub at: Expr,
    pub ty: Type,
}

/// What a path can start from.
#[derive(Clone, Debug)]
pub(crate) enum Root {
    Part(Part),
    /// An array that may be too long to be a type, from its first item.
    Array(Part, u32),
    Linked(Arc<Links>, Type),
}

impl Root {
    /// `name` is the path so far, for messages.
    pub fn index(self, name: &str, index: Expr) -> Result<Self, String> {
        let (first, count) = match self {
            Self::Linked(links, ty) => {
                return Ok(Self::Part(Part { at: Expr::Nth(links, Arc::new(index)), ty }));
            }
            Self::Array(first, count) => (first, count),
            Self::Part(Part { at, ty }) => match ty.form() {
                Form::Array { count, item } => (Part { at, ty: Type::clone(item) }, *count),
                _ => return Err(format!("`{name}` is not an array")),
            },
        };
        if index.fixed().is_some_and(|index| !(0..count.into()).contains(&index)) {
            return Err(format!("the indices of `{name}` are 0 to {}", count - 1));
        }
        let offset =
            Expr::binary(Operator::Multiply, index, Expr::Constant(first.ty.size().into()));
        Ok(Self::Part(Part { at: Expr::binary(Operator::Add, first.at, offset), ty: first.ty }))
    }

    pub fn member(self, name: &str, wanted: &str) -> Result<Self, String> {
        let Part { at, ty } = self.into_part(name)?;
        let Form::Struct(members) = ty.form() else {
            return Err(format!("`{name}` is not a struct, so it has no member `{wanted}`"));
        };
        let member = members.iter().find(|member| member.name == wanted).ok_or_else(|| {
            let hint = suggestion(wanted, members.iter().map(|member| member.name.as_str()));
            format!("`{name}` has no member `{wanted}`; {hint}")
        })?;
        let at = Expr::binary(Operator::Add, at, Expr::Constant(member.offset.into()));
        Ok(Self::Part(Part { at, ty: member.ty.clone() }))
    }

    pub fn into_part(self, name: &str) -> Result<Part, String> {
        match self {
            Self::Part(part) => Ok(part),
            Self::Array(..) | Self::Linked(..) => {
                Err(format!("`{name}` needs an index, as in `{name}[0]`"))
            }
        }
    }
}

impl Part {
    /// A number's value; or else, its address.
    pub(crate) fn value(self) -> Expr {
        match self.ty.as_number() {
            Some(number) => Expr::of_word(number, Expr::Read(number.primitive, Arc::new(self.at))),
            None => self.at,
        }
    }
}
