//! Tests that need recorded figures, a real game or an outside program.

#[path = "../it/program.rs"]
mod program;

fn main() {
    let mut tests = Vec::new();
    sameframe_testkit::run(tests)
}
