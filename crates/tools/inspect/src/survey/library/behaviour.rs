//! Routines known by their answers: Sony's maths, which answers as `sameframe-math` does, and `VSync`.
//! Each small routine is called on a few inputs.

use sameframe_codemap::{CodeMap, Routine};
use sameframe_machine::Address;
use sameframe_math::libgte::{self, Normalised};
use sameframe_math::{Angle, Angles, Matrix, ShortVector, SineTable, Vector};
use sameframe_oracle::{Call, Limit, Oracle, Tooling};
use sameframe_scenario::Session;

use super::Name;

const MAX_STEPS: usize = 400;
const MAX_CALLEES: usize = 4;
const BUDGET_CYCLES: u64 = 20_000;
/// Kernel RAM that the BIOS leaves alone, with room for three arguments.
const SCRATCH: Address = 0x8000_FE00;
const SLOT_BYTES: u32 = 64;
/// Routines that round differently agree on most inputs, so there must be enough.
const PROBES: i32 = 24;
const VSYNCS_COUNTED: u32 = 7;

#[derive(PartialEq)]
enum Argument {
    Number(i32),
    /// A pointer to these bytes.
    In(Vec<u8>),
    /// A pointer to bytes that start as the first, and must end as the second.
    Out(Vec<u8>, Vec<u8>),
}

use Argument::{In, Number, Out};

/// A call, and the result that it must have if that is a number.
type Probe = (Vec<Argument>, Option<i32>);

/// Numbers that differ from probe to probe, with both signs.
struct Inputs(i32, SineTable);

impl Inputs {
    fn number(&self, index: i32, limit: i32) -> i32 {
        ((self.0 * 31 + index + 7).wrapping_mul(0x9E37_79B1u32 as i32) >> 8) % limit
    }

    fn short(&self, index: i32) -> ShortVector {
        [0, 1, 2].map(|axis| self.number(index + axis, 4000) as i16).into()
    }

    fn long(&self, index: i32) -> Vector {
        self.short(index).into()
    }

    fn matrix(&self, index: i32) -> Matrix {
        libgte::rot_matrix(self.short(index).into(), SineTable::Standard)
    }

    fn rotation(&self, routine: fn(Angles, SineTable) -> Matrix) -> Option<Probe> {
        Some((
            vec![In(shorts(self.short(0))), out(elements(routine(self.short(0).into(), self.1)))],
            None,
        ))
    }

    fn turn(&self, routine: fn(Angle, &Matrix, SineTable) -> Matrix) -> Option<Probe> {
        let (angle, before) = (self.number(5, 4000), self.matrix(0));
        Some((
            vec![
                Number(angle),
                Out(elements(before), elements(routine(Angle(angle), &before, self.1))),
            ],
            None,
        ))
    }

    fn cross(&self, routine: fn(Vector, Vector) -> Vector) -> Option<Probe> {
        let [a, b] = [self.long(0), self.long(3)];
        Some((vec![In(longs(a)), In(longs(b)), out(longs(routine(a, b)))], None))
    }

    fn scalar(&self, limit: i32, routine: impl Fn(i32) -> i32) -> Option<Probe> {
        let input =
            if limit > 0xFFFF { self.number(0, limit).abs() } else { self.number(0, limit) };
        Some((vec![Number(input)], Some(routine(input))))
    }
}

fn shorts(vector: ShortVector) -> Vec<u8> {
    <[i16; 3]>::from(vector).map(i16::to_le_bytes).concat()
}

fn longs(vector: Vector) -> Vec<u8> {
    <[i32; 3]>::from(vector).map(i32::to_le_bytes).concat()
}

fn elements(matrix: Matrix) -> Vec<u8> {
    <[i16; 9]>::from(matrix).map(i16::to_le_bytes).concat()
}

fn out(after: Vec<u8>) -> Argument {
    Out(vec![0x55; after.len()], after)
}

fn normalised<T>(input: Vec<u8>, result: Normalised<T>, bytes: fn(T) -> Vec<u8>) -> Option<Probe> {
    Some((vec![In(input), out(bytes(result.unit))], Some(result.squared_length)))
}

type MakeProbe = fn(&Inputs) -> Option<Probe>;

const ROUTINES: [(&str, MakeProbe); 23] = [
    ("csin", |own| own.scalar(4000, |angle| libgte::csin(Angle(angle)))),
    ("ccos", |own| own.scalar(4000, |angle| libgte::ccos(Angle(angle)))),
    ("rsin", |own| own.scalar(9000, |angle| libgte::rsin(Angle(angle)))),
    ("rcos", |own| own.scalar(9000, |angle| libgte::rcos(Angle(angle)))),
    ("SquareRoot0", |own| own.scalar(1 << 22, libgte::square_root0)),
    ("SquareRoot12", |own| own.scalar(1 << 22, libgte::square_root12)),
    ("ratan2", |own| {
        let [y, x] = [own.number(0, 5000), own.number(1, 5000)];
        Some((vec![Number(y), Number(x)], Some(libgte::ratan2(y, x).0)))
    }),
    ("RotMatrix", |own| own.rotation(libgte::rot_matrix)),
    ("RotMatrix_gte", |own| own.rotation(libgte::rot_matrix_gte)),
    ("RotMatrixYXZ", |own| own.rotation(libgte::rot_matrix_yxz)),
    ("RotMatrixZYX", |own| own.rotation(libgte::rot_matrix_zyx)),
    ("RotMatrixX", |own| own.turn(libgte::rot_matrix_x)),
    ("RotMatrixY", |own| own.turn(libgte::rot_matrix_y)),
    ("RotMatrixZ", |own| own.turn(libgte::rot_matrix_z)),
    ("OuterProduct0", |own| own.cross(libgte::outer_product0)),
    ("OuterProduct12", |own| own.cross(libgte::outer_product12)),
    ("VectorNormal", |own| {
        normalised(longs(own.long(0)), libgte::vector_normal(own.long(0)).ok()?, longs)
    }),
    ("VectorNormalS", |own| {
        normalised(longs(own.long(0)), libgte::vector_normal_s(own.long(0)).ok()?, shorts)
    }),
    ("VectorNormalSS", |own| {
        normalised(shorts(own.short(0)), libgte::vector_normal_ss(own.short(0)).ok()?, shorts)
    }),
    ("MatrixNormal", |own| {
        Some((
            vec![
                In(elements(own.matrix(0))),
                out(elements(libgte::matrix_normal(&own.matrix(0)).ok()?)),
            ],
            None,
        ))
    }),
    ("ApplyMatrix", |own| {
        let (matrix, vector) = (own.matrix(0), own.short(3));
        Some((
            vec![
                In(elements(matrix)),
                In(shorts(vector)),
                out(longs(libgte::apply_matrix(&matrix, vector))),
            ],
            None,
        ))
    }),
    ("ApplyMatrixLV", |own| {
        let (matrix, vector) =
            (own.matrix(0), Vector::from([3, 4, 5].map(|index| own.number(index, 1 << 20))));
        Some((
            vec![
                In(elements(matrix)),
                In(longs(vector)),
                out(longs(libgte::apply_matrix_lv(&matrix, vector))),
            ],
            None,
        ))
    }),
    ("MulMatrix0", |own| {
        let [a, b] = [own.matrix(0), own.matrix(3)];
        Some((
            vec![In(elements(a)), In(elements(b)), out(elements(libgte::mul_matrix0(&a, &b)))],
            None,
        ))
    }),
];

pub(super) fn find(session: &mut Session, map: &CodeMap) -> Vec<Name> {
    let mut oracle = session.oracle_mut().fork();
    let is_small = |routine: &&Routine| {
        (3..=MAX_STEPS).contains(&routine.steps.len()) && routine.callees.len() <= MAX_CALLEES
    };
    let candidates: Vec<_> = map.routines().iter().filter(is_small).collect();
    let mut names = Vec::new();
    for (name, make) in ROUTINES {
        let probes =
            |table| (0..PROBES).filter_map(|probe| make(&Inputs(probe, table))).collect::<Vec<_>>();
        let mut tables = Vec::from([SineTable::Standard, SineTable::Old].map(probes));
        tables.dedup();
        names.extend(innermost(name, &candidates, |entry| {
            tables.iter().any(|probes| probes.iter().all(|probe| passes(&mut oracle, entry, probe)))
        }));
    }
    let mut later = oracle.fork();
    if later.run(Limit::VSyncs(VSYNCS_COUNTED.into())).is_ok() {
        names.extend(innermost("VSync", &candidates, |entry| {
            is_vsync([&mut oracle, &mut later], entry)
        }));
    }
    names
}

/// A game's own routine that only calls the library's answers alike, and is left out.
fn innermost(
    name: &str,
    candidates: &[&Routine],
    mut answers: impl FnMut(Address) -> bool,
) -> Vec<Name> {
    let matches: Vec<_> = candidates.iter().filter(|routine| answers(routine.entry)).collect();
    let calls_another = |routine: &Routine| {
        matches
            .iter()
            .any(|other| other.entry != routine.entry && routine.callees.contains(&other.entry))
    };
    let own = matches.iter().filter(|routine| !calls_another(routine));
    own.map(|routine| Name::new(name, routine.entry, "its results")).collect()
}

/// Given a negative number it counts frames, and given 1 it counts something else.
fn is_vsync([now, later]: [&mut Oracle; 2], function: Address) -> bool {
    let result = |oracle: &mut Oracle, argument: i32| {
        let call = Call::new(function).arguments(&[argument as u32]).budget(BUDGET_CYCLES);
        oracle
            .isolated(|oracle| {
                oracle.call_with(&call, &mut Default::default(), |oracle| Ok(oracle.result()))
            })
            .ok()
    };
    let Some(frames) = result(now, -1) else { return false };
    // Either machine may stand between a VSync and its interrupt.
    result(later, -1).is_some_and(|own| own.wrapping_sub(frames).abs_diff(VSYNCS_COUNTED) <= 1)
        && result(now, -2) == Some(frames)
        && result(now, 1).is_some_and(|lines| lines != frames)
}

fn passes(oracle: &mut Oracle, function: Address, (arguments, result): &Probe) -> bool {
    let slots = (0..).map(|index| SCRATCH + index * SLOT_BYTES).zip(arguments);
    let outcome = oracle.isolated(|oracle| {
        let mut words = Vec::new();
        for (at, argument) in slots.clone() {
            words.push(match argument {
                Number(value) => *value as u32,
                In(bytes) | Out(bytes, _) => oracle.write_bytes(at, bytes).map(|()| at)?,
            });
        }
        oracle.call_with(
            &Call::new(function).arguments(&words).budget(BUDGET_CYCLES),
            &mut Default::default(),
            |oracle| {
                let holds = |(at, argument): (Address, &Argument)| match argument {
                    Number(_) => true,
                    In(bytes) | Out(_, bytes) => oracle.machine().holds(at, bytes),
                };
                Ok(result.is_none_or(|result| oracle.result() == result as u32)
                    && slots.clone().all(holds))
            },
        )
    });
    outcome.unwrap_or(false)
}
