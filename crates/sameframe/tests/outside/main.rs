//! Tests that need recorded figures, a real game or an outside program.

mod attract;
mod browser;
mod builds;
mod gdb;
mod libgte;
mod play;
#[path = "../it/program.rs"]
#[allow(dead_code, reason = "these tests use only some of it")]
mod program;
mod retime;
mod tube;
mod why;

fn main() {
    let mut tests = Vec::new();
    tests.extend(libgte::tests());
    tests.extend(play::tests());
    tests.extend(retime::tests());
    tests.extend(tube::tests());
    tests.extend(gdb::tests());
    tests.extend(attract::tests());
    tests.extend(browser::tests());
    tests.extend(builds::tests());
    tests.extend(why::tests());
    sameframe_testkit::run(tests)
}
