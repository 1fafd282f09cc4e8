//! `sameframe-math`, on tuples.

use pyo3::exceptions::{PyIndexError, PyOverflowError};
use pyo3::prelude::*;
use sameframe_math::libgte::{self, Normalised, Overflow};
use sameframe_math::{Angle, Angles, Matrix, SineTable, Vector, ee, gte};

type Long = [i32; 3];
type Short = [i16; 3];
type Rows = [Short; 3];
type Triple = (i32, i32, i32);
type Triples = (Triple, Triple, Triple);

fn triple(vector: impl Into<Vector>) -> Triple {
    vector.into().to_array().into()
}

fn triples(matrix: Matrix) -> Triples {
    matrix.rows.map(|row| Triple::from(row.map(i32::from))).into()
}

fn matrix(rows: Rows) -> Matrix {
    Matrix { rows }
}

fn overflow(error: Overflow) -> PyErr {
    PyOverflowError::new_err(error.to_string())
}

fn normalised(result: Result<Normalised<impl Into<Vector>>, Overflow>) -> PyResult<(Triple, i32)> {
    result.map(|own| (triple(own.unit), own.squared_length)).map_err(overflow)
}

fn table(is_old: bool) -> SineTable {
    if is_old { SineTable::Old } else { SineTable::Standard }
}

macro_rules! functions {
    (
        $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*
        @rotations: $($rotation:ident),*; turns: $($turn:ident),*;
    ) => {
        $(#[pyfunction] fn $name($($argument: $type),*) -> $result { $body })*
        $(#[pyfunction] #[pyo3(signature = (angles, *, old_table = false))]
        fn $rotation(angles: Long, old_table: bool) -> Triples {
            triples(libgte::$rotation(Angles::new(angles[0], angles[1], angles[2]), table(old_table)))
        })*
        $(#[pyfunction] #[pyo3(signature = (angle, rows, *, old_table = false))]
        fn $turn(angle: i32, rows: Rows, old_table: bool) -> Triples {
            triples(libgte::$turn(Angle(angle), &matrix(rows), table(old_table)))
        })*

        pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            $(module.add_function(wrap_pyfunction!($rotation, module)?)?;)*
            $(module.add_function(wrap_pyfunction!($turn, module)?)?;)*
            module.add_class::<Float>()?;
            module.add_class::<Gte>()?;
            module.add_class::<Ps1Rand>()?;
            module.add_class::<Ps2Rand>()
        }
    };
}

functions! {
    rsin(angle: i32) -> i32 = libgte::rsin(Angle(angle));
    rcos(angle: i32) -> i32 = libgte::rcos(Angle(angle));
    csin(angle: i32) -> i32 = libgte::csin(Angle(angle));
    ccos(angle: i32) -> i32 = libgte::ccos(Angle(angle));
    ratan2(y: i32, x: i32) -> i32 = libgte::ratan2(y, x).0;
    square_root0(n: i32) -> i32 = libgte::square_root0(n);
    square_root12(n: i32) -> i32 = libgte::square_root12(n);
    vector_normal(vector: Long) -> PyResult<(Triple, i32)> = normalised(libgte::vector_normal(vector.into()));
    vector_normal_s(vector: Long) -> PyResult<(Triple, i32)> = normalised(libgte::vector_normal_s(vector.into()));
    vector_normal_ss(vector: Short) -> PyResult<(Triple, i32)> = normalised(libgte::vector_normal_ss(vector.into()));
    matrix_normal(rows: Rows) -> PyResult<Triples> = libgte::matrix_normal(&matrix(rows)).map(triples).map_err(overflow);
    apply_matrix(rows: Rows, vector: Short) -> Triple = triple(libgte::apply_matrix(&matrix(rows), vector.into()));
    apply_matrix_lv(rows: Rows, vector: Long) -> Triple = triple(libgte::apply_matrix_lv(&matrix(rows), vector.into()));
    mul_matrix0(left: Rows, right: Rows) -> Triples = triples(libgte::mul_matrix0(&matrix(left), &matrix(right)));
    outer_product0(a: Long, b: Long) -> Triple = triple(libgte::outer_product0(a.into(), b.into()));
    outer_product12(a: Long, b: Long) -> Triple = triple(libgte::outer_product12(a.into(), b.into()));
    @rotations: rot_matrix, rot_matrix_gte, rot_matrix_yxz, rot_matrix_zyx;
    turns: rot_matrix_x, rot_matrix_y, rot_matrix_z;
}

#[pyclass(frozen, module = "sameframe.math")]
pub struct Float(ee::Float);

/// A `Float`, or one of Python's numbers, rounded to nearest as a compiler rounds a constant.
#[derive(FromPyObject)]
enum Operand<'py> {
    Own(PyRef<'py, Float>),
    Number(f32),
}

impl Operand<'_> {
    fn get(&self) -> ee::Float {
        match self {
            Self::Own(own) => own.0,
            Self::Number(number) => ee::Float::from_f32(*number),
        }
    }
}

#[pymethods]
impl Float {
    #[new]
    fn new(value: Operand) -> Self {
        Self(value.get())
    }
    #[staticmethod]
    fn from_bits(bits: u32) -> Self {
        Self(ee::Float::from_bits(bits))
    }
    #[staticmethod]
    fn from_int(value: i32) -> Self {
        Self(ee::Float::from_i32(value))
    }
    #[getter]
    fn bits(&self) -> u32 {
        self.0.to_bits()
    }
    fn sqrt(&self) -> Self {
        Self(self.0.sqrt())
    }
    fn rsqrt(&self, radicand: Operand) -> Self {
        Self(self.0.rsqrt(radicand.get()))
    }
    fn madd(&self, a: Operand, b: Operand) -> Self {
        Self(self.0.madd(a.get(), b.get()))
    }
    fn msub(&self, a: Operand, b: Operand) -> Self {
        Self(self.0.msub(a.get(), b.get()))
    }
    fn __add__(&self, other: Operand) -> Self {
        Self(self.0 + other.get())
    }
    fn __sub__(&self, other: Operand) -> Self {
        Self(self.0 - other.get())
    }
    fn __mul__(&self, other: Operand) -> Self {
        Self(self.0 * other.get())
    }
    fn __truediv__(&self, other: Operand) -> Self {
        Self(self.0 / other.get())
    }
    fn __radd__(&self, other: Operand) -> Self {
        Self(other.get() + self.0)
    }
    fn __rsub__(&self, other: Operand) -> Self {
        Self(other.get() - self.0)
    }
    fn __rmul__(&self, other: Operand) -> Self {
        Self(other.get() * self.0)
    }
    fn __rtruediv__(&self, other: Operand) -> Self {
        Self(other.get() / self.0)
    }
    fn __neg__(&self) -> Self {
        Self(-self.0)
    }
    fn __abs__(&self) -> Self {
        Self(self.0.abs())
    }
    fn __richcmp__(&self, other: Operand, test: pyo3::basic::CompareOp) -> bool {
        test.matches(self.0.cmp(&other.get()))
    }
    fn __float__(&self) -> f64 {
        self.0.into()
    }
    fn __int__(&self) -> i32 {
        self.0.to_i32()
    }
    fn __repr__(&self) -> String {
        format!("Float({})", self.0)
    }
    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        Self(self.0)
    }
}

#[pyclass(module = "sameframe.math")]
pub struct Ps1Rand(libgte::Rand);

#[pymethods]
impl Ps1Rand {
    #[new]
    fn new(state: u32) -> Self {
        Self(libgte::Rand { seed: state })
    }
    #[getter]
    fn state(&self) -> u32 {
        self.0.seed
    }
    fn draw(&mut self) -> i32 {
        self.0.draw()
    }
    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        Self(self.0)
    }
}

#[pyclass(module = "sameframe.math")]
pub struct Ps2Rand(ee::Rand);

#[pymethods]
impl Ps2Rand {
    #[new]
    fn new(state: u64) -> Self {
        Self(ee::Rand::from_state(state))
    }
    #[getter]
    fn state(&self) -> u64 {
        self.0.state()
    }
    fn draw(&mut self) -> i32 {
        self.0.draw()
    }
    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        Self::new(self.state())
    }
}

#[pyclass(module = "sameframe.math")]
pub struct Gte(gte::Gte);

fn register(number: usize) -> PyResult<usize> {
    (number < 32)
        .then_some(number)
        .ok_or_else(|| PyIndexError::new_err("the registers are 0 to 31"))
}

#[pymethods]
impl Gte {
    #[new]
    fn new() -> Self {
        Self(gte::Gte::new())
    }
    fn read_data(&self, number: usize) -> PyResult<u32> {
        Ok(self.0.read_data(register(number)?))
    }
    fn read_control(&self, number: usize) -> PyResult<u32> {
        Ok(self.0.read_control(register(number)?))
    }
    fn write_data(&mut self, number: usize, value: i64) -> PyResult<()> {
        register(number).map(|number| self.0.write_data(number, value as u32))
    }
    fn write_control(&mut self, number: usize, value: i64) -> PyResult<()> {
        register(number).map(|number| self.0.write_control(number, value as u32))
    }
    fn execute(&mut self, command: u32) {
        self.0.execute(command);
    }
    fn __deepcopy__(&self, _memo: Py<PyAny>) -> Self {
        Self(self.0.clone())
    }
}
