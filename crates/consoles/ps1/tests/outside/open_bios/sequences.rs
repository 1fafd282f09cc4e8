//! Seeded sequences of calls, one kind for each part of the kernel.

use super::kernel::{Action, Argument, BUFFER};
use fastrand::Rng;

pub type Sequence = fn(&mut Rng) -> Vec<Action>;

pub const SEQUENCES: [(&str, Sequence); 7] = [
    ("events_threads_and_counters", events),
    ("pad_and_card_services", services),
    ("card_files", card_files),
    ("card_commands", card_commands),
    ("the_disc_and_its_interrupts", disc),
    ("the_c_library", library),
    ("printf", printf),
];

const STEPS: usize = 24;

impl From<u32> for Argument {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A call whose result counts; or after `void`, one that has none.
macro_rules! call {
    (void $name:ident $function:literal $(, $argument:expr)*) => {
        Action::Call(stringify!($name), $function, vec![$(Argument::from($argument)),*], false)
    };
    ($name:ident $function:literal $(, $argument:expr)*) => {
        Action::Call(stringify!($name), $function, vec![$(Argument::from($argument)),*], true)
    };
}

fn pick<T: Copy, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    choices[random.usize(..N)]
}

fn steps(opening: Vec<Action>, step: impl FnMut() -> Vec<Action>) -> Vec<Action> {
    opening.into_iter().chain(std::iter::repeat_with(step).take(STEPS).flatten()).collect()
}

/// The five after the kernel's own are free.
fn listen(class: u32, specs: &[u32], first: u32) -> Vec<Action> {
    let open = |(&spec, index): (&u32, u32)| {
        [
            call!(OpenEvent 0xB08, class, spec, 0x2000, 0),
            call!(EnableEvent 0xB0C, 0xF100_0000 + index),
        ]
    };
    specs.iter().zip(first..).flat_map(open).collect()
}

fn events(random: &mut Rng) -> Vec<Action> {
    steps(listen(0x1234, &[1, 2], 5), || {
        let (spec, event) = (random.u32(1..3), 0xF100_0000 + random.u32(5..9));
        let timer = random.u32(..4);
        vec![match random.u8(..14) {
            0 | 1 => call!(OpenEvent 0xB08, 0x1234, spec, pick(random, [0x1000, 0x2000]), 0),
            2 => call!(CloseEvent 0xB09, event),
            3 => call!(EnableEvent 0xB0C, event),
            4 => call!(DisableEvent 0xB0D, event),
            5 | 6 => call!(void DeliverEvent 0xB07, 0x1234, spec),
            7 => call!(void UnDeliverEvent 0xB20, 0x1234, spec),
            8 => call!(TestEvent 0xB0B, event),
            9 => call!(OpenTh 0xB0E, BUFFER, BUFFER, 0),
            10 => call!(CloseTh 0xB0F, 0xFF00_0000 + random.u32(1..4)),
            11 => Action::Syscall(random.u32(1..3)),
            12 => call!(ChangeClearRCnt 0xC0A, timer, 1),
            _ if random.bool() => call!(enable_timer_irq 0xB04, timer),
            _ => call!(disable_timer_irq 0xB05, timer),
        }]
    })
}

fn services(random: &mut Rng) -> Vec<Action> {
    let init_pad = || call!(InitPAD 0xB12, BUFFER, 0x22, BUFFER + 0x40, 0x22);
    steps(vec![Action::Wait { frames: 2 }, init_pad(), call!(void InitCARD 0xB4A, 1)], || {
        let change = match random.u8(..7) {
            0 | 1 => call!(void StartPAD 0xB13),
            2 => call!(void StopPAD 0xB14),
            3 => call!(void StartCARD 0xB4B),
            4 => call!(void StopCARD 0xB4C),
            5 => call!(void InitCARD 0xB4A, random.u32(..2)),
            _ => Action::Syscall(random.u32(1..3)),
        };
        // The buffer then shows whether the pads are being read.
        let settle = Action::Wait { frames: 2 };
        vec![change, settle.clone(), Action::Store(BUFFER + 1, 0), settle]
    })
}

fn with_cards() -> Vec<Action> {
    let start = vec![
        call!(void InitCARD 0xB4A, 0),
        call!(void StartCARD 0xB4B),
        call!(void _bu_init 0xA70),
    ];
    let specs = [4, 0x100, 0x2000, 0x8000];
    [start, listen(0xF400_0001, &specs, 5), listen(0xF000_0011, &specs, 9)].concat()
}

fn forget_card_events() -> Vec<Action> {
    (5..13).map(|index| call!(TestEvent 0xB0B, 0xF100_0000 + index)).collect()
}

fn card_files(random: &mut Rng) -> Vec<Action> {
    steps(with_cards(), || {
        let [name, other] =
            [(); 2].map(|()| pick(random, ["bu00:ONE", "bu00:TWO", "bu00:TWO", "bu10:ONE"]));
        let close = call!(close 0xB36, 2);
        let actions = match random.u8(..9) {
            0..3 => vec![call!(open 0xB32, name, 0x200 | random.u32(1..3) << 16), close],
            3..6 => {
                let length = pick(random, [128, 256, 300, 512]);
                let (mode, reads) = (pick(random, [3, 0x8003]), random.bool());
                vec![
                    call!(open 0xB32, name, mode),
                    call!(lseek 0xB33, 2, pick(random, [0, 128, 130, 0x1000]), 0),
                    if reads {
                        call!(read 0xB34, 2, BUFFER, length)
                    } else {
                        call!(write 0xB35, 2, BUFFER + 4, length)
                    },
                    Action::Wait { frames: 16 },
                    // OpenBIOS does not count the last sector of an asynchronous read.
                    call!(lseek 0xB33, 2, 0, u32::from(mode == 3 || !reads)),
                    close,
                ]
            }
            6 => vec![
                call!(firstfile 0xB42, pick(random, ["bu00:*", "bu00:T??", "bu10:*"]), BUFFER),
                call!(nextfile 0xB43, BUFFER),
            ],
            7 => vec![call!(erase 0xB45, name)],
            _ => vec![call!(rename 0xB44, name, other)],
        };
        [actions, forget_card_events()].concat()
    })
}

fn card_commands(random: &mut Rng) -> Vec<Action> {
    steps(with_cards(), || {
        let (port, sector) = (pick(random, [0, 0, 0x10]), random.u32(64..70));
        let (command, frames) = match random.u8(..6) {
            0 | 1 => (call!(_card_info 0xAAB, port), 6),
            2 => (call!(_card_load 0xAAC, port), 90),
            3 | 4 => (call!(_card_read 0xB4F, port, sector, BUFFER), 6),
            _ => (call!(_card_write 0xB4E, port, sector, BUFFER + 4), 6),
        };
        let outcome = vec![command, Action::Wait { frames }, call!(_card_status 0xB5C, port >> 4)];
        [outcome, forget_card_events()].concat()
    })
}

fn disc(random: &mut Rng) -> Vec<Action> {
    let opening = [vec![Action::Syscall(2)], listen(0xF000_0003, &[0x200], 5)].concat();
    let mut actions = steps(opening, || {
        let name = pick(random, ["cdrom:\\CHILD.EXE;1", "cdrom:DOUBLE.BIN;1", "cdrom:\\MISSING;1"]);
        let actions = match random.u8(..6) {
            0 | 1 => vec![
                call!(open 0xB32, name, 1),
                call!(void TestEvent 0xB0B, 0xF100_0000),
                call!(lseek 0xB33, 2, pick(random, [0, 0x800, 4]), 0),
                call!(read 0xB34, 2, BUFFER, pick(random, [0x800, 0x800, 100])),
                call!(close 0xB36, 2),
            ],
            2 => vec![call!(CdReadSector 0xAA5, 1, random.u32(16..20), BUFFER)],
            3 => vec![call!(CdGetStatus 0xAA6)],
            // Nop, and a command that the drive does not have.
            _ => vec![
                Action::Store(0x1F80_1800, 0),
                Action::Store(0x1F80_1801, pick(random, [0x01, 0x17])),
                Action::Wait { frames: 2 },
            ],
        };
        [actions, (0..6).map(|index| call!(TestEvent 0xB0B, 0xF100_0000 + index)).collect()]
            .concat()
    });
    actions.extend([call!(void _96_remove 0xA72), call!(void _96_init 0xA71)]);
    actions
}

fn library(random: &mut Rng) -> Vec<Action> {
    steps(vec![call!(void srand 0xA30, random.u32(..))], || {
        let [a, b] = [(); 2].map(|()| pick(random, ["", "abc", "abcabd", "b", "Hello, world"]));
        let (letter, length) = (pick(random, *b"abdo, H").into(), random.u32(1..9));
        let letter: u32 = letter;
        let number = pick(random, ["12", "-7", " 31z", "z"]);
        let code =
            pick(random, [0x8140, 0x824F, 0x8260, 0x82A0, 0x8396, 0x889F, 0x8940, 0x9872, 0x41]);
        vec![match random.u8(..19) {
            0 => call!(strcat 0xA15, a, b),
            1 => call!(strcmp 0xA17, a, b),
            2 => call!(strncmp 0xA18, a, b, length),
            3 => call!(strcpy 0xA19, BUFFER, b),
            4 => call!(strncpy 0xA1A, BUFFER, b, length),
            5 => call!(strlen 0xA1B, a),
            6 => call!(strchr 0xA1E, a, letter),
            7 => call!(strrchr 0xA1F, a, letter),
            8 => call!(toupper 0xA25, letter),
            9 => call!(memcpy 0xA2A, BUFFER + length, BUFFER + 64, length),
            10 => call!(memset 0xA2B, BUFFER + 1, letter, length),
            11 => call!(memchr 0xA2E, a, letter, length),
            12 => call!(rand 0xA2F),
            13 => call!(atoi 0xA10, number),
            14 => call!(strtol 0xA0D, number, 0, 10),
            15 => call!(void getchar 0xB3C),
            16 => call!(abs 0xA0E, random.u32(..)),
            17 if code > 0xFF => call!(Krom2Offset 0xB53, code),
            _ => call!(Krom2RawAdd 0xB51, code),
        }]
    })
}

fn printf(random: &mut Rng) -> Vec<Action> {
    steps(Vec::new(), || {
        let style = pick(random, ["", "5", "-5", "05", "+", "8.3", "l"]);
        let format = format!("[%{style}{}]", pick(random, ["d", "u", "x", "X", "o"]));
        let value = pick(random, [0, 7, 4660, u32::MAX]);
        let text = pick(random, ["[%s]", "[%6s]", "[%-6s]", "[%.2s]"]);
        vec![call!(void printf 0xA3F, &*format, value), call!(void printf 0xA3F, text, "word")]
    })
}
