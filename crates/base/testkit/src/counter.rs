//! A cartridge small enough to read, for tests whose expected values follow from its listing.

use tempfile::TempDir;

/// Each pass of `loop` adds 1 to `count`, and stores `clamp(count)`, at most 5, in `clamped`.
const CODE: [(usize, &[u16]); 6] = [
    (0, &[0x00FF, 0xFE00, 0x0000, 0x0200]),
    (
        0x200,
        &[
            0x46FC, 0x2700, //         200        move.w #$2700,sr
            0x5279, 0x00FF, 0x0000, // 204 loop:  addq.w #1,count
            0x3039, 0x00FF, 0x0000, // 20A        move.w count,d0
            0x6100, 0x00EE, //         210        bsr.w clamp
            0x33C0, 0x00FF, 0x0002, // 214        move.w d0,clamped
            0x0C79, 0x0004, 0x00FF, 0x0000, // 21A cmpi.w #4,count
            0x6C06, //                 222        bge.s done
            0x5279, 0x00E0, 0x0004, // 224        addq.w #1,early, through a mirror
            0x60D8, //                 22A done:  bra.s loop
        ],
    ),
    (0x300, &[0x0C40, 0x0005, 0x6F02, 0x7005, 0x4E75]), // clamp: cmpi.w #5,d0; ble.s; moveq #5,d0; rts
    (0x320, &[0x6100, 0x001E, 0xD0AF, 0x0004, 0x4E75]), // roll: bsr.w rand; add.l 4(sp),d0; rts
    (0x340, &[0x7009, 0x4E75]),                         // rand: moveq #9,d0; rts
    (0x360, &[0x60FE]),                                 // spin: bra.s spin
];

const SYMBOLS: &str = "loop = 0x204;\ndone = 0x22A;\nclamp = 0x300; // type:func\nroll = 0x320; // type:func\n\
    rand = 0x340; // type:func\nspin = 0x360; // type:func\n\
    count = 0xFF0000;\nclamped = 0xFF0002;\nearly = 0xFF0004;\n";

/// A folder with `counter.bin`, and `s.toml`: ten ticks of three fields, with `top` among the plain
/// keys and `rest` after the fields.
pub fn folder(top: &str, rest: &str) -> TempDir {
    let rom = crate::cartridge(&CODE);
    let scenario = format!(
        "game = 'counter.bin'\nsymbols = ['counter.sym']\ntick = 'done'\nticks = 10\n{top}\n[fields]\n\
         count = {{ at = 'count', type = 'u16' }}\nclamped = {{ at = 'clamped', type = 'i16' }}\n\
         early = {{ at = 'early', type = 'u16' }}\n{rest}\n"
    );
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, bytes) in [
        ("counter.bin", &rom[..]),
        ("counter.sym", SYMBOLS.as_bytes()),
        ("s.toml", scenario.as_bytes()),
    ] {
        std::fs::write(folder.path().join(name), bytes).expect("room for three small files");
    }
    folder
}

/// The true trace of ten ticks, after `change` has had each tick's row.
pub fn trace(change: impl Fn(i64, &mut [i64; 3])) -> String {
    let row = |tick: i64| {
        let mut row = [tick, tick.min(5), tick.min(3)];
        change(tick, &mut row);
        format!("{tick},{},{},{}\n", row[0], row[1], row[2])
    };
    format!("tick,count,clamped,early\n{}", (1..=10).map(row).collect::<String>())
}
