//! A field, bound to a game: where it lies, and its value now.

use std::sync::Arc;

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterId;
use sameframe_oracle::Result;
use sameframe_types::{Number, Value};

use crate::expression::{Context, Expr, Operator, Scope};
use crate::spec::{FieldSpec, Location};

#[derive(Clone, Debug)]
pub(crate) enum Storage {
    Memory(Expr),
    Register(RegisterId),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub number: Number,
    pub storage: Storage,
}

impl Field {
    pub fn bind(spec: &FieldSpec, scope: &Scope) -> Result<Self> {
        let storage = match &spec.location {
            Some(Location::Register(name)) => Storage::Register(scope.register(name)?),
            Some(Location::Memory(at)) => Storage::Memory(scope.address(at)?),
            None => return Err(spec.place.error("a trace cannot be run; give a scenario")),
        };
        Ok(Self { number: spec.number.clone(), storage })
    }

    pub fn address(&self, context: Context) -> Option<Address> {
        match &self.storage {
            Storage::Memory(at) => at.address(context),
            Storage::Register(_) => None,
        }
    }

    /// Its address, if that does not depend on the running game.
    pub fn fixed_address(&self) -> Option<Address> {
        match &self.storage {
            Storage::Memory(at) => at.fixed().map(|at| at as Address),
            Storage::Register(_) => None,
        }
    }

    #[inline]
    pub fn sample(&self, context: Context) -> Value {
        let word = match &self.storage {
            Storage::Memory(at) => {
                at.address(context).and_then(|at| context.read(at, self.number.primitive))
            }
            Storage::Register(id) => context.register(*id),
        };
        word.map_or(Value::Absent, |word| self.number.value(word))
    }

    /// Its value, for conditions that name it.
    pub fn expression(&self) -> Expr {
        let primitive = self.number.primitive;
        let mut expr = match &self.storage {
            Storage::Memory(at) => Expr::Read(primitive, Arc::new(at.clone())),
            Storage::Register(id) => Expr::Cast(primitive, Arc::new(Expr::Register(*id))),
        };
        if let Some(mask) = self.number.mask {
            let masked = Expr::binary(Operator::BitAnd, expr, Expr::Constant(mask as i64));
            expr = Expr::Cast(primitive, Arc::new(masked));
        }
        match self.number.shift {
            0 => expr,
            shift => Expr::binary(Operator::ShiftRight, expr, Expr::Constant(shift.into())),
        }
    }
}
