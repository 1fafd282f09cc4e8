//! Generated programs, built twice by GCC for each processor.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use sameframe_carry::Carry;
use sameframe_codemap::Program;
use sameframe_formats::{Elf, Game, Symbols};
use sameframe_testkit::{Trial, program, test};

use crate::marks::Marks;
use crate::source::{Order, Source};

pub struct Target {
    pub name: &'static str,
    pub compiler: &'static str,
    flags: &'static str,
    start: &'static str,
}

const MIPS_START: &str = r#"__asm__(".globl _start; _start: la $28, _gp; j run");"#;
pub const TARGETS: [Target; 3] = [
    Target {
        name: "r3000",
        compiler: "mipsel-linux-gnu-gcc",
        flags: "-O2 -march=r3000 -mabi=32 -mfp32 -msoft-float -fno-pic -mno-abicalls -G8 -Wl,-Ttext=0x80010000",
        start: MIPS_START,
    },
    Target {
        name: "r5900",
        compiler: "mipsel-linux-gnu-gcc",
        flags: "-O1 -march=r5900 -msingle-float -mabi=eabi -mgp64 -mlong32 -fno-pic -mno-abicalls -G0 -Wl,-Ttext=0x100000",
        start: MIPS_START,
    },
    Target {
        name: "m68000",
        compiler: "m68k-linux-gnu-gcc",
        flags: "-O2 -m68000 -Wl,-Ttext=0x200,-Tbss=0xFF0000",
        start: r#"__asm__(".globl _start; _start: jmp run");"#,
    },
];
const FLAGS: &str = "-ffreestanding -nostdlib -static -w -fno-inline -fno-ipa-icf -fno-ipa-cp -fno-toplevel-reorder -Wl,-N,--build-id=none,--no-warn-rwx-segments";

pub fn tests() -> Vec<Trial> {
    let seeds = std::env::var("SAMEFRAME_CARRY_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let test_of = |(target, index): (&'static Target, usize)| {
        let name = format!("a_fifth_of_the_functions_are_edited_on_the_{}", target.name);
        test(name, [program(target.compiler)], move |[compiler]| {
            let mut marks = Marks::default();
            for seed in 0..seeds {
                let order =
                    [Order::FilesShuffled, Order::Kept, Order::Shuffled][(seed + index) % 3];
                let mut rng = Rng::with_seed((100 * index + seed) as u64);
                let first = Source::new(&mut rng);
                let (old, symbols) = build(&compiler, target, &first.text());
                let (new, truth) = build(&compiler, target, &first.later(&mut rng, order).text());
                let pair = Marks::new(&Carry::new(&old, &symbols, &new).unwrap(), &truth);
                println!("{} {order:?}: {pair}", target.name);
                marks.add(pair);
            }
            println!("{}: {marks}", target.name);
            marks.require(0.9, 0.7, 0.01);
        })
    };
    TARGETS.iter().zip(0..).map(test_of).collect()
}

/// The program is bare bytes and an entry, as on a console: it does not say what is code, or `gp`.
pub fn build(compiler: &Path, target: &Target, source: &str) -> (Program, Symbols) {
    let folder = tempfile::tempdir().unwrap();
    let (text, linked) = (folder.path().join("game.c"), folder.path().join("game.elf"));
    std::fs::write(&text, format!("{}\n{}", target.start, source)).unwrap();
    let flags = FLAGS.split(' ').chain(target.flags.split(' '));
    assert!(
        Command::new(compiler)
            .args(flags)
            .arg(&text)
            .arg("-o")
            .arg(&linked)
            .status()
            .unwrap()
            .success()
    );

    let elf = Elf::parse(&std::fs::read(&linked).unwrap()).unwrap();
    let mut program =
        Program::new(Program::from_game(&Game::open(&linked).unwrap()).unwrap().isa());
    program.entries.push(elf.entry);
    for segment in elf.segments {
        program.add_code(segment.address, segment.data);
    }
    (program, Symbols::open(&linked).unwrap())
}
