//! Tests that need recorded figures, a real game or an outside program.

mod gdb;
#[path = "../it/program.rs"]
mod program;
mod tube;

fn main() {
    let mut tests = Vec::new();
    tests.extend(tube::tests());
    tests.extend(gdb::tests());
    sameframe_testkit::run(tests)
}
