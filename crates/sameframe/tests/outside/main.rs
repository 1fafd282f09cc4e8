//! Tests that need recorded figures, a real game or an outside program.

mod attract;
mod browser;
mod gdb;
#[path = "../it/program.rs"]
mod program;
mod tube;

fn main() {
    let mut tests = Vec::new();
    tests.extend(tube::tests());
    tests.extend(gdb::tests());
    tests.extend(attract::tests());
    tests.extend(browser::tests());
    sameframe_testkit::run(tests)
}
