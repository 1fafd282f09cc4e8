//! States that users have stored must open in every later release. These files are never made
//! again: a new format or model adds its own. The hashes are those of the runs that saved them.

use std::path::Path;

#[test]
fn states_of_format_1_open_whole() -> sameframe::Result<()> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples");
    for (game, state, hash) in [
        ("tube/tube.bin", "tube-1.state", 0x300d_a0b3_283e_7081),
        ("playroom/playroom.exe", "playroom-1.state", 0x4dcb_264c_0a8a_019a),
        ("field/volume1.elf", "field-1.state", 0xb6db_62e7_d19f_cd5a),
    ] {
        let mut oracle = sameframe::open(samples.join(game))?;
        oracle.load_state(samples.join("states").join(state))?;
        assert_eq!(oracle.state_hash(), hash, "{state}");
    }
    Ok(())
}
