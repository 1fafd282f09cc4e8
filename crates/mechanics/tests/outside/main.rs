//! The ports against figures recorded from the retail games.

mod tube;

fn main() {
    sameframe_testkit::run(tube::tests());
}
