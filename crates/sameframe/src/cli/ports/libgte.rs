//! The `libgte` port: `sameframe-math` served under Sony's names.

use sameframe::{Error, Port, PortCall, PortReply};
use sameframe_math::libgte::{self, Normalised, Overflow, Rand};
use sameframe_math::{Angle, Angles, Matrix, ShortVector, SineTable, Vector};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

type Short = [i16; 3];
type Long = [i32; 3];
type Elements = [i16; 9];

/// Sony's PlayStation maths routines, for `check`
#[derive(clap::Args)]
pub struct Options {
    /// Use the sine table of PsyQ 3 and Net Yaroze in the rotation routines
    #[arg(long)]
    old_table: bool,
}

impl Options {
    pub fn port(self) -> sameframe::Result<Box<dyn Port>> {
        Ok(Box::new(Libgte(if self.old_table { SineTable::Old } else { SineTable::Standard })))
    }
}

struct Libgte(SineTable);

impl Port for Libgte {
    fn call(&mut self, call: &PortCall) -> sameframe::Result<PortReply> {
        answer(&call.function, &call.args, self.0).map(PortReply::new).map_err(Error::bad_input)
    }
}

/// Vectors and matrices are flat arrays, and output pointers are left out.
fn answer(name: &str, args: &[Value], table: SineTable) -> Result<Value, String> {
    let args = Arguments { name, args };
    let rotation = |routine: fn(Angles, SineTable) -> Matrix| {
        let (angles,): (Short,) = args.parse("three 16-bit angles in an array")?;
        Ok(matrix(routine(ShortVector::from(angles).into(), table)))
    };
    let turn = |routine: fn(Angle, &Matrix, SineTable) -> Matrix| {
        let (angle, before): (i32, Elements) = args.parse("an angle and a matrix")?;
        Ok(matrix(routine(Angle(angle), &before.into(), table)))
    };
    let cross = |routine: fn(Vector, Vector) -> Vector| {
        let (a, b): (Long, Long) = args.parse("two vectors")?;
        Ok(vector(routine(a.into(), b.into())))
    };
    let integer = || args.parse("a 32-bit integer").map(|(n,): (i32,)| n);
    let long = || args.parse("a vector").map(|(v,): (Long,)| Vector::from(v));
    match name {
        "rsin" => Ok(libgte::rsin(Angle(integer()?)).into()),
        "rcos" => Ok(libgte::rcos(Angle(integer()?)).into()),
        "csin" => Ok(libgte::csin(Angle(integer()?)).into()),
        "ccos" => Ok(libgte::ccos(Angle(integer()?)).into()),
        "SquareRoot0" => Ok(libgte::square_root0(integer()?).into()),
        "SquareRoot12" => Ok(libgte::square_root12(integer()?).into()),
        "ratan2" => args.parse("y and x").map(|(y, x)| libgte::ratan2(y, x).0.into()),
        "RotMatrix" => rotation(libgte::rot_matrix),
        "RotMatrix_gte" => rotation(libgte::rot_matrix_gte),
        "RotMatrixYXZ" => rotation(libgte::rot_matrix_yxz),
        "RotMatrixZYX" => rotation(libgte::rot_matrix_zyx),
        "RotMatrixX" => turn(libgte::rot_matrix_x),
        "RotMatrixY" => turn(libgte::rot_matrix_y),
        "RotMatrixZ" => turn(libgte::rot_matrix_z),
        "OuterProduct0" => cross(libgte::outer_product0),
        "OuterProduct12" => cross(libgte::outer_product12),
        "VectorNormal" => normalised(libgte::vector_normal(long()?)),
        "VectorNormalS" => normalised(libgte::vector_normal_s(long()?)),
        "VectorNormalSS" => {
            let (v,): (Short,) = args.parse("a 16-bit vector")?;
            normalised(libgte::vector_normal_ss(v.into()))
        }
        "MatrixNormal" => {
            let (m,): (Elements,) = args.parse("a matrix")?;
            libgte::matrix_normal(&m.into()).map(matrix).map_err(|error| error.to_string())
        }
        "ApplyMatrix" => {
            let (m, v): (Elements, Short) = args.parse("a matrix and a 16-bit vector")?;
            Ok(vector(libgte::apply_matrix(&m.into(), v.into())))
        }
        "ApplyMatrixLV" => {
            let (m, v): (Elements, Long) = args.parse("a matrix and a vector")?;
            Ok(vector(libgte::apply_matrix_lv(&m.into(), v.into())))
        }
        "MulMatrix0" => {
            let (a, b): (Elements, Elements) = args.parse("two matrices")?;
            Ok(matrix(libgte::mul_matrix0(&a.into(), &b.into())))
        }
        "rand" => {
            let mut generator = args.parse("the seed, unsigned").map(|(seed,)| Rand { seed })?;
            Ok(json!({ "ret": generator.draw(), "seed": generator.seed }))
        }
        _ => Err(format!("libgte has no routine named `{name}`; docs/math.md lists them")),
    }
}

struct Arguments<'a> {
    name: &'a str,
    args: &'a [Value],
}

impl Arguments<'_> {
    fn parse<T: DeserializeOwned>(&self, expected: &str) -> Result<T, String> {
        serde_json::from_value(self.args.into())
            .map_err(|error| format!("{} takes {expected}: {error}", self.name))
    }
}

fn vector(vector: Vector) -> Value {
    json!(vector.to_array())
}

fn matrix(matrix: Matrix) -> Value {
    json!(Elements::from(matrix))
}

fn normalised(result: Result<Normalised<impl Into<Vector>>, Overflow>) -> Result<Value, String> {
    let Normalised { unit, squared_length } = result.map_err(|error| error.to_string())?;
    Ok(json!({ "out": vector(unit.into()), "ret": squared_length }))
}
