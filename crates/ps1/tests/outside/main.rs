//! Tests on programs that are not ours. Each is skipped unless `SAMEFRAME_GAMES` holds its program.

mod homebrew;

fn main() {
    sameframe_testkit::run(homebrew::tests());
}
