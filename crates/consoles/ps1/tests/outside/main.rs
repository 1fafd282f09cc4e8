//! Tests on programs that are not ours. Each is skipped unless `SAMEFRAME_GAMES` holds its program.

mod cases;
mod console_logs;
mod devices;
mod homebrew;
mod open_bios;

fn main() {
    let tests = [
        homebrew::tests(),
        cases::tests(),
        console_logs::tests(),
        devices::tests(),
        open_bios::tests(),
    ];
    sameframe_testkit::run(tests.into_iter().flatten().collect());
}
