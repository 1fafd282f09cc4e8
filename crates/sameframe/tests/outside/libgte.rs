//! `sameframe-math` against Sony's own routines: their recorded calls, and their code run live.

use std::path::Path;

use sameframe::{Call, Hooks, Limit, Oracle};
use sameframe_math::{Angle, Angles, Matrix, ShortVector, SineTable, Vector, libgte};
use sameframe_testkit::{Trial, data, game, test};

use crate::program::Scratch;

/// `crunched.ps-exe` of ABelliqueux/3dcam-headers, and where it unpacks PsyQ's routines.
const THREE_D_CAM: &str = "c0347c0375f0c7cd9271ddc5143a6861ff24459f";
const ROT_MATRIX: u32 = 0x8001_9080;
const VECTOR_NORMAL: u32 = 0x8001_9550;
const MATRIX_NORMAL: u32 = 0x8001_9670;
const MUL_MATRIX0: u32 = 0x8001_9760;
const APPLY_MATRIX_LV: u32 = 0x8001_99D0;
const ROT_MATRIX_GTE: u32 = 0x8001_9D80;

/// `build/MAIN.elf` of mkead1232/psx-asteroids, which has Sony's `csin` and `ccos` by name.
const ASTEROIDS: &str = "fd7bb1c7c8292211fcf853c9606de70fdd4ae16b";

/// The scratchpad, where each argument gets 64 bytes.
const ARGUMENTS: u32 = 0x1F80_0000;

pub fn tests() -> Vec<Trial> {
    vec![
        test("every_recorded_libgte_call_passes_check", [data("libgte")], |[folder]| {
            let standard = check_all(&folder, "") + check_all(&folder.join("secondhand"), "");
            assert_eq!(
                (standard, check_all(&folder.join("old-table"), "--old-table")),
                (6650, 2000)
            );
        }),
        test("sonys_own_routines_agree_with_ours_in_the_oracle", [game(THREE_D_CAM)], |[path]| {
            let mut sony = Sony::unpack(&path);
            heading_1430_gives_the_recorded_way(&mut sony);
            fresh_inputs_agree(&mut sony);
        }),
        test("sonys_csin_and_ccos_agree_with_ours_on_every_angle", [game(ASTEROIDS)], |[path]| {
            let mut run = sameframe::Scenario::load(path).unwrap().start().unwrap();
            let mut random = fastrand::Rng::with_seed(1);
            let far = (0..2000).map(|_| random.i32(i32::MIN + 1..)).collect::<Vec<_>>();
            let [csin, ccos] = ["csin", "ccos"].map(|name| run.address(name).unwrap());
            for angle in (-8192..=8192).chain(far).chain([i32::MAX, i32::MIN + 1]) {
                let sonys =
                    [csin, ccos].map(|at| run.oracle().call(at, &[angle as u32]).unwrap() as i32);
                assert_eq!(
                    [libgte::csin, libgte::ccos].map(|ours| ours(Angle(angle))),
                    sonys,
                    "{angle}"
                );
            }
        }),
    ]
}

/// Replays a folder's files of calls, and gives how many there were.
fn check_all(folder: &Path, options: &str) -> u64 {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    let calls: Vec<u8> = files.flat_map(|path| std::fs::read(path).unwrap()).collect();
    let port = format!("sameframe port libgte {options}");
    let scratch = Scratch::with(&[("calls.jsonl", &calls)]);
    let result = scratch.run(&["check", "calls.jsonl", "--port", &port, "--json"]).json(0);
    assert_eq!(result["failed"], 0);
    result["cases"].as_u64().unwrap()
}

struct Sony(Oracle);

impl Sony {
    fn unpack(path: &Path) -> Self {
        let mut oracle = sameframe::open(path).unwrap();
        oracle.run(Limit::VSyncs(200)).unwrap();
        Self(oracle)
    }

    /// Calls a routine with pointers to `inputs` and then to its output, and reads that back.
    fn call(&mut self, routine: u32, inputs: &[Vec<u8>]) -> sameframe::Result<[u8; 18]> {
        let pointers: Vec<_> = (0..=inputs.len() as u32).map(|i| ARGUMENTS + 64 * i).collect();
        self.0.isolated(|oracle| {
            for (&at, bytes) in pointers.iter().zip(inputs) {
                oracle.write_bytes(at, bytes)?;
            }
            let mut output = [0; 18];
            let call = Call::new(routine).arguments(&pointers).budget(100_000);
            let read = |oracle: &mut Oracle| oracle.read_bytes(pointers[inputs.len()], &mut output);
            oracle.call_with(&call, &mut Hooks::new(), read)?;
            Ok(output)
        })
    }

    fn matrix(&mut self, routine: u32, inputs: &[Vec<u8>]) -> Option<Matrix> {
        let bytes = self.call(routine, inputs).ok()?;
        Some(std::array::from_fn(|i| i16::from_le_bytes(bytes.as_chunks().0[i])).into())
    }

    fn vector(&mut self, routine: u32, inputs: &[Vec<u8>]) -> Option<Vector> {
        let bytes = self.call(routine, inputs).ok()?;
        Some(std::array::from_fn(|i| i32::from_le_bytes(bytes.as_chunks().0[i])).into())
    }
}

fn short(vector: ShortVector) -> Vec<u8> {
    vector.to_array().map(i16::to_le_bytes).concat()
}

fn long(vector: Vector) -> Vec<u8> {
    vector.to_array().map(i32::to_le_bytes).concat()
}

fn elements(matrix: Matrix) -> Vec<u8> {
    <[i16; 9]>::from(matrix).map(i16::to_le_bytes).concat()
}

/// The figure was measured on a retail game, and recorded from this program in another emulator.
fn heading_1430_gives_the_recorded_way(sony: &mut Sony) {
    let turned = sony.matrix(ROT_MATRIX, &[short(ShortVector::new(0, 1430, 0))]).unwrap();
    let body = sony.matrix(MATRIX_NORMAL, &[elements(turned)]).unwrap();
    let way = sony.vector(APPLY_MATRIX_LV, &[elements(body), long(Vector::new(0, 0, 4096))]);
    assert_eq!(way, Some(Vector::new(3333, 0, -2394)));
}

/// These inputs were not among those that the roundings were fitted to. `None` is a CPU exception.
fn fresh_inputs_agree(sony: &mut Sony) {
    let mut random = fastrand::Rng::with_seed(1430);
    for _ in 0..2000 {
        let shift = random.u32(..32);
        let mut number = || match random.u8(..16) {
            0 => [i32::MIN, i32::MAX, -32768, 0][random.usize(..4)],
            _ => random.i32(..) >> shift,
        };
        let [v, rows @ ..] = [(); 7].map(|()| Vector::new(number(), number(), number()));
        let [a, b] = [0, 3].map(|i| Matrix::from_rows([0, 1, 2].map(|j| rows[i + j].truncated())));
        let (angles, table) = (Angles::from(v.truncated()), SineTable::Standard);
        for (routine, inputs, ours) in [
            (ROT_MATRIX, vec![short(v.truncated())], Some(libgte::rot_matrix(angles, table))),
            (
                ROT_MATRIX_GTE,
                vec![short(v.truncated())],
                Some(libgte::rot_matrix_gte(angles, table)),
            ),
            (MATRIX_NORMAL, vec![elements(a)], libgte::matrix_normal(&a).ok()),
            (MUL_MATRIX0, vec![elements(a), elements(b)], Some(libgte::mul_matrix0(&a, &b))),
        ] {
            assert_eq!(ours, sony.matrix(routine, &inputs), "{routine:#x} of {v:?} {a:?} {b:?}");
        }
        for (routine, inputs, ours) in [
            (VECTOR_NORMAL, vec![long(v)], libgte::vector_normal(v).ok().map(|normal| normal.unit)),
            (APPLY_MATRIX_LV, vec![elements(a), long(v)], Some(libgte::apply_matrix_lv(&a, v))),
        ] {
            assert_eq!(ours, sony.vector(routine, &inputs), "{routine:#x} of {v:?} {a:?}");
        }
    }
}
