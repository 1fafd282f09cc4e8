//! A cartridge that lags and feels it, for tests whose expected values follow from its listing.

use tempfile::TempDir;

/// Tick `n` works for `n % 16 * 12,000` cycles, where a frame has 126,000, so five ticks in sixteen
/// lag. Each then adds the count of VBlanks to `sum`. The pad is read in VBlanks that end a wait.
const CODE: [(usize, &[u16]); 4] = [
    (0, &[0x00FF, 0xFE00, 0x0000, 0x0200]),
    (0x78, &[0x0000, 0x0300]),
    (
        0x200,
        &[
            0x33FC, 0x8124, 0x00C0, 0x0004, // 200       move.w #$8124,$C00004
            0x46FC, 0x2000, //                 208       move.w #$2000,sr
            0x13FC, 0x0001, 0x00FF, 0x0000, // 20C loop: move.b #1,waiting
            0x4A39, 0x00FF, 0x0000, //         214 wait: tst.b waiting
            0x66F8, //                         21A       bne.s wait
            0x5279, 0x00FF, 0x0002, //         21C       addq.w #1,ticks
            0x3039, 0x00FF, 0x0002, //         222       move.w ticks,d0
            0x0240, 0x000F, //                 228       andi.w #15,d0
            0xC0FC, 0x0190, //                 22C       mulu.w #400,d0
            0x5279, 0x00FF, 0x0008, //         230 work: addq.w #1,laps
            0x51C8, 0xFFF8, //                 236       dbf d0,work
            0x3039, 0x00FF, 0x0004, //         23A       move.w vblanks,d0
            0xD179, 0x00FF, 0x0006, //         240       add.w d0,sum
            0x60C4, //                         246 done: bra.s loop
        ],
    ),
    (
        0x300,
        &[
            0x5279, 0x00FF, 0x0004, //                 300       addq.w #1,vblanks
            0x4A39, 0x00FF, 0x0000, //                 306       tst.b waiting
            0x6710, //                                 30C       beq.s out
            0x13F9, 0x00A1, 0x0003, 0x00FF, 0x000A, // 30E       move.b $A10003,pad
            0x4239, 0x00FF, 0x0000, //                 318       clr.b waiting
            0x4E73, //                                 31E out:  rte
        ],
    ),
];

/// The address of `done`, as a scenario's `tick`.
pub const TICK_AT_DONE: &str = "tick = '0x246'";

/// A folder with `lagging.bin`.
pub fn folder() -> TempDir {
    let folder = tempfile::tempdir().expect("a temporary folder");
    std::fs::write(folder.path().join("lagging.bin"), crate::cartridge(&CODE))
        .expect("room for a small file");
    folder
}

/// A scenario for that folder, with `more` before its fields: `ticks`, `vblanks`, `sum` and `pad`.
pub fn scenario(more: &str) -> String {
    format!(
        "game = 'lagging.bin'\n{more}\n[fields]\nticks = {{ at = '0xFF0002', type = 'u16' }}\n\
         vblanks = {{ at = '0xFF0004', type = 'u16' }}\nsum = {{ at = '0xFF0006', type = 'u16' }}\n\
         pad = {{ at = '0xFF000A', type = 'u8' }}\n"
    )
}
