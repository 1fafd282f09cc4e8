//! GCC laid these variables out and gave them their values, so reading them back through our types
//! checks every offset, mask and sign against the compiler. Sources are in `tests/data`.

use object::{Object, ObjectSection, ObjectSymbol};

use crate::{Opened, values};

pub const C_FILES: [&[u8]; 5] = [
    include_bytes!("../data/mips-2.elf"),
    include_bytes!("../data/m68k-3.elf"),
    include_bytes!("../data/mips-4-zdebug.elf"),
    include_bytes!("../data/mips-5-zstd.elf"),
    include_bytes!("../data/m68k-5-zlib.elf"),
];
pub const CPP_FILES: [&[u8]; 2] =
    [include_bytes!("../data/cpp-5.elf"), include_bytes!("../data/cpp-4-types.elf")];

/// GCC's stabs in both of their places, and our own DWARF 1 for GCC's variables.
pub const PERIOD_FILES: [&[u8]; 3] = [
    include_bytes!("../data/mips-mdebug.elf"),
    include_bytes!("../data/m68k-stabs.elf"),
    include_bytes!("../data/mips-1.elf"),
];

pub fn is_big_endian(elf: &[u8]) -> bool {
    elf[5] == 2
}

fn open(elf: &[u8]) -> Opened {
    Opened::new(elf, is_big_endian(elf)).unwrap()
}

/// A variable's value as the file holds it.
fn variable(elf: &[u8], name: &str) -> String {
    let opened = open(elf);
    let symbol = opened.symbols.lookup(name).unwrap();
    let file = object::read::elf::ElfFile32::<object::Endianness>::parse(elf).unwrap();
    let section = file.symbol_by_name(&symbol.name).unwrap().section_index().unwrap();
    let (section, size) = (file.section_by_index(section).unwrap(), symbol.size.unwrap());
    let bytes = section.data_range(symbol.address.into(), size.into()).unwrap().unwrap();
    let ty = opened.info.type_of(symbol).unwrap().unwrap();
    assert_eq!(ty.size(), size);
    values(&ty, bytes, is_big_endian(elf))
}

#[test]
fn a_struct_reads_back_as_it_was_initialised_in_every_version_and_byte_order() {
    for elf in C_FILES.into_iter().chain(PERIOD_FILES) {
        assert_eq!(
            variable(elf, "toy"),
            ".id=7 .pos.x=-2 .pos.y=300 .visible=1 .lean=-9 .timer=1234 .tilt=-3 .mood=200 (HAPPY) \
             .cells[0][0]=1 .cells[0][1]=2 .cells[0][2]=3 .cells[1][0]=4 .cells[1][1]=5 .cells[1][2]=-6 \
             .word=286331153 .bytes[0]=17 .bytes[1]=17 .bytes[2]=17 .bytes[3]=17 .speed=1.5 \
             .score=-5000000000 .next=4660 (0x1234) .unseen=0 (0x0) .think=0 (0x0) \
             .weight=4611686018427387904 (0x4000000000000000)"
        );
        assert_eq!(variable(elf, "packed"), ".a=33 .wide=-1000 .b=48879");
    }
}

#[test]
fn types_go_by_tag_or_typedef_and_have_the_compilers_sizes() {
    for elf in C_FILES {
        let opened = open(elf);
        let [toy, packed, route] =
            ["struct  Toy", "Packed", "Route"].map(|name| opened.named(name).size());
        assert_eq!(variable(elf, "sizes"), format!("[0]={toy} [1]={packed} [2]={}", 4 * route));
        let mood = opened.named("enum Mood");
        assert_eq!(
            mood.as_number().unwrap().show(mood.as_number().unwrap().value(u64::MAX)),
            "-1 (SAD)"
        );
        assert!(opened.info.type_named("union Toy").unwrap().is_none());
        assert!(["Toy", "Vec", "Mood"].iter().all(|name| opened.info.type_names().contains(name)));
        let unseen = opened.info.type_named("Unseen").unwrap_err().to_string();
        assert!(unseen.starts_with("game.dbg, .debug_info+0x"), "{unseen}");
        assert!(unseen.ends_with("`struct Unseen` is declared, but never defined"), "{unseen}");
    }
}

/// The offsets are those of gdb's `ptype /o`.
#[test]
fn bytes_are_named_by_the_smallest_member_that_holds_them() {
    let (mips, m68k) = (open(C_FILES[0]), open(C_FILES[4]));
    assert_eq!(mips.member("routes", 3 * 16 + 14, 2), "routes[3].path[2].y");
    assert_eq!(mips.member("toy", 2, 4), "toy.pos");
    assert_eq!(mips.member("toy", 5, 1), "toy.pos.y+0x1");
    assert_eq!(mips.member("toy", 1, 1), "toy+0x1");
    assert_eq!(mips.member("toy", 8, 1), "toy.timer");
    assert_eq!(mips.member("toy", 28, 4), "toy.word");
    assert_eq!(m68k.member("toy", 24, 2), "toy.cells[1][2]");
    assert_eq!(m68k.member("toy", 6, 1), "toy.visible");
    assert_eq!(m68k.member("spawns", 10, 2), "spawns[2].y");
    assert_eq!(m68k.member("last.0", 2, 2), "last.0.y");
}

#[test]
fn a_class_has_its_bases_members_and_not_its_static_ones() {
    for elf in CPP_FILES {
        let hero = variable(elf, "game::hero");
        let (pointer, rest) = hero.split_once(" .hidden=").unwrap();
        assert!(pointer.starts_with(".x=5 .hidden_8=6 ._vptr="), "{hero}");
        assert_eq!(rest, "7 .state=1 (Run) .method=0 (0x0) .last=1");
        assert_eq!(variable(elf, "game::Actor::count"), "=3");
        let opened = open(elf);
        assert_eq!(opened.named("class Actor").size(), opened.named("game::Actor").size());
        assert_eq!(opened.member("game::hero", 4, 4), "game::hero.x");
    }
}

/// The lines are those of `objdump --dwarf=decodedline`.
#[test]
fn code_has_its_source_line() {
    for elf in C_FILES {
        let expected: &[_] = match is_big_endian(elf) {
            true => &[
                (0x1FE, ""),
                (0x200, "toys.c:43"),
                (0x210, "toys.c:44"),
                (0x21A, "toys.c:45"),
                (0x21C, ""),
            ],
            false => &[(0x8001_0014, "toys.c:43"), (0x8001_0018, "toys.c:44"), (0x8001_002C, "")],
        };
        for (address, line) in expected {
            assert_eq!(open(elf).line(*address), *line);
        }
    }
}

#[test]
fn stabs_give_classes_and_the_compilers_sizes() {
    for elf in &PERIOD_FILES[..2] {
        let [toy, packed] = ["struct Toy", "Packed"].map(|name| open(elf).named(name).size());
        assert!(variable(elf, "sizes").starts_with(&format!("[0]={toy} [1]={packed} ")));
    }
    let hero = variable(include_bytes!("../data/cpp-mdebug.elf"), "game::hero");
    assert!(hero.contains(".x=5 ") && hero.contains(" .hidden=7 .state=1 (Run) "), "{hero}");
}

/// The lines are those that `dwarf1.s` states.
#[test]
fn dwarf_1_gives_lines() {
    let opened = open(PERIOD_FILES[2]);
    let start = opened.symbols.lookup("start").unwrap().address;
    assert_eq!(
        [0, 12, 16].map(|offset| opened.line(start + offset)),
        ["toys.c:43", "toys.c:44", ""]
    );
}
