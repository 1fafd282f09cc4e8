//! Tests on programs that are not ours. Each is skipped unless `SAMEFRAME_GAMES` holds its program.

mod devices;
mod homebrew;

fn main() {
    sameframe_testkit::run(homebrew::tests().into_iter().chain(devices::tests()).collect());
}
