use sameframe_formats::SymbolKind::{Constant, Data, Function, Label};
use sameframe_formats::{Symbol, SymbolKind, Symbols};

use crate::assert_refused;
use crate::fixtures::{elf_with_sections, psyq_sym, words};

pub const SPLAT: &str = "// game\nmain = 0x80010000; // type:func size:0x40\nspeed = 2147614720;\n\
    Vec<int,2> = 0x80020010; // type:s32\ngone = 0x80010010; // ignore:true\n\
    update = 0x80100000; // segment:cave\nupdate = 0x80100020; // segment:town\n";

pub const GNU_MAP: &str =
    "Discarded input sections\n .text.gone 0x00000000 0x10 a.o\n\nLinker script and memory map\n
                0x00200000                        RAM_SIZE = 0x200000
.text           0x80010000       0x60
 *(.text .text.*)
 .text.a_static_function
                0x80010000       0x20 a.o
 *fill*         0x80010020        0x8
 .text          0x80010028       0x38 b.o
                0x80010028                main
                0x80010060                        . = ALIGN (0x4)
.bss            0x0000000080020000        0x4
 COMMON         0x0000000080020000        0x4 b.o
                0x0000000080020000                speed\n";

pub const PSYQ_MAP: &str = "  Start     Stop   Length      Obj Group            Section name
 80010000 8001003F 00000040 80010000 text             .text
 80020000 80020003 00000004 80020000 bss              .bss\n
  Address  Names alphabetically\n 80010000 MAIN\n 80020000 SPEED\n 00000040 _TEXT_SIZE
  Address  Names in address order\n 00000040 _TEXT_SIZE\n 80010000 MAIN\n 80020000 SPEED\n";

pub const AS_LISTING: &str = "       1/       0 :                     \tsave
       2/       0 :                     \tCPU Z80
       3/     204 :                     zPlay:
       4/     204 :                     \trestore
(1)    4/     202 : (STRUCT)             zSong:\tzTrack
(1)    5/     200 :                     Start:
(1)    6/     200 : 4E71                \tnop
(1)    7/     208 : 0001                Table:\tdc.w 1
\x0C AS V1.42 - Source File a.asm - Page 2\n
  Symbol Table (* = unused):
  --------------------------\n
*DATE :   \"1/1/01\" - |  Player :   FFFFFFFFFFFFB000 - |
 Start :         200 C | *Table :   208 C |
 x_pos :          10 - |  zPlay :   204 C |
 zPlay.loop :    206 C |  zSong.Tempo :  205 C |\n";

pub const GHIDRA: &str = "\"Type\",\"Name\",\"Location\"\n\"Function\",\"Sum<a,b>\",\"80010000\"\n\
    \"Instruction Label\",\"caseD_1\",\"80010008\"\n\"Data Label\",\"speed\",\"town::80020000\"\n\"Parameter\",\"n\",\"a0\"\n";

pub const NM: &str =
    "main T ffffffff80010000 3b0\tD:/a b/main.c:13\nputs U\nspeed b ffffffff80020000 \n";

pub const NOCASH: &str =
    "00000000 0\n80010000 main,00000040\n80020000 .dbl:0004\n80020000 speed\n\x1A";

/// The columns are those of real listings.
pub const ASM68K_LISTING: &str = "\
00000000                            ; a game
00000000 =FFFFF600                  lives:\t\tequ $FFFFF600
00000000 =00000001                  count = 1
00000000 =00000002                  count = count+1
00000000                            wait:\tmacro
00000000                            again:\tbra.s\tagain
00000000                            \tendm
00000000 00FF FE00                  Vectors:\tdc.l $FFFE00
00000200                            Start
00000200 5278 F600                  \t\taddq.w\t#1,(lives).w
00000204                            \t@loop:
00000204 60FE                     M \tbra.s\t@loop
00000206                            Title:
00000206 5345 4741 204D 4547 4120+  \t\tdc.b \"SEGA MEGA DRIVE: 1\"
";

fn overlays(symbols: &Symbols) -> Vec<(&str, Option<&str>)> {
    symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.overlay.as_deref())).collect()
}

fn read(file: impl Into<Vec<u8>>) -> Symbols {
    Symbols::from_bytes("symbols", file).unwrap()
}

#[track_caller]
fn assert_reads(
    file: impl Into<Vec<u8>>,
    format: &str,
    expected: &[(&str, u32, Option<u32>, SymbolKind)],
) {
    let symbols = read(file);
    let found: Vec<_> =
        symbols.iter().map(|s| (s.name.as_str(), s.address, s.size, s.kind)).collect();
    assert_eq!((symbols.format(), &found[..], symbols.warnings()), (format, expected, &[][..]));
}

#[test]
fn a_gnu_map_gives_statics_by_their_sections() {
    assert_reads(
        GNU_MAP,
        "gnu-ld-map",
        &[
            ("a_static_function", 0x8001_0000, Some(0x20), Function),
            ("RAM_SIZE", 0x20_0000, None, Constant),
            ("main", 0x8001_0028, None, Function),
            ("speed", 0x8002_0000, None, Data),
        ],
    );
}

#[test]
fn a_psyq_map_gives_each_name_once_in_any_case() {
    let expected = [
        ("MAIN", 0x8001_0000, None, Function),
        ("SPEED", 0x8002_0000, None, Data),
        ("_TEXT_SIZE", 0x40, None, Constant),
    ];
    assert_reads(PSYQ_MAP, "psyq-map", &expected);
    assert_eq!(read(PSYQ_MAP).lookup("speed").unwrap().address, 0x8002_0000);
}

#[test]
fn a_psyq_sym_file_gives_sizes_and_members_and_loads_up_to_an_unknown_tag() {
    assert_reads(
        psyq_sym(),
        "psyq-sym",
        &[
            ("main", 0x8001_0000, Some(0x40), Function),
            ("Ship.speed", 4, None, Constant),
            ("ship", 0x8002_0000, Some(8), Data),
            ("VSync", 0x8001_0100, None, Label),
        ],
    );
    let partial = read([psyq_sym(), vec![0, 0, 0, 0, 0x77, 1, 2]].concat());
    assert_eq!(partial.len(), 4);
    assert!(partial.warnings()[0].contains(&format!("byte {:#x}", psyq_sym().len())));
}

#[test]
fn a_listing_describes_68000_addresses_with_neither_constants_nor_z80_labels() {
    let symbols = read(AS_LISTING);
    assert_eq!(symbols.describe(0x206).as_deref(), Some("Start+0x6"));
    assert_eq!(symbols.describe(0xFF_B010).as_deref(), Some("Player+0x10"));
    assert_eq!(symbols.describe(0x10), None);
    assert_eq!(symbols.lookup("x_pos").unwrap().address, 0x10);
    assert_eq!(symbols.lookup("Table").unwrap().kind, Data);
}

#[test]
fn ghidra_columns_are_read_by_name() {
    assert_reads(
        GHIDRA,
        "ghidra-csv",
        &[("Sum<a,b>", 0x8001_0000, None, Function), ("speed", 0x8002_0000, None, Data)],
    );
    let recomp = "Name,Start,End,Size\nmain,0x00100000,0x00100040,64\n";
    assert_reads(recomp, "ghidra-csv", &[("main", 0x10_0000, Some(64), Function)]);
}

#[test]
fn one_symbol_a_line_is_read_from_nm_and_armips() {
    let expected =
        [("main", 0x8001_0000, Some(0x3B0), Function), ("speed", 0x8002_0000, None, Data)];
    assert_reads(NM, "nm", &expected);
    assert_reads("80010000 000003b0 T main\n         U puts\n80020000 B speed\n", "nm", &expected);
    assert_reads(
        NOCASH,
        "nocash-sym",
        &[("main", 0x8001_0000, Some(0x40), Function), ("speed", 0x8002_0000, None, Label)],
    );
}

#[test]
fn a_name_at_two_addresses_needs_its_overlay() {
    let symbols = read(SPLAT);
    assert_refused(symbols.lookup("update"), &["several addresses", "`cave::update`"]);
    assert_eq!(symbols.lookup("town::update").unwrap().address, 0x8010_0020);
    assert_refused(symbols.lookup("sped"), &["unknown symbol `sped`", "did you mean `speed`?"]);
    assert_refused(symbols.lookup("gone"), &["unknown symbol"]);
}

#[test]
fn an_address_is_described_only_within_its_symbol() {
    let mut symbols = read(SPLAT);
    assert_eq!(symbols.describe(0x8001_003C).as_deref(), Some("main+0x3c"));
    assert_eq!(symbols.describe(0x8001_0040), None);
    symbols.merge([Symbol::new("__start", 0x8001_0000, Label)].into_iter().collect());
    symbols.set_address_mask(0x1FFF_FFFF);
    assert_eq!(symbols.describe(0xA001_0000).as_deref(), Some("main"));
}

#[test]
fn symbols_are_written_for_splat_and_a_stray_line_is_reported() {
    let text = read(SPLAT).to_splat();
    assert!(text.starts_with(
        "main = 0x80010000; // type:func size:0x40\nspeed = 0x80020000;\n\
         Vec<int,2> = 0x80020010; // type:s32 filename:sym_80020010\n"
    ));
    assert!(text.ends_with("update = 0x80100020; // segment:town allow_duplicated:True\n"));
    assert_eq!(
        read(text + "oops = 0xZZ;").warnings(),
        ["symbols, line 6: skipped `oops = 0xZZ;`, which is not a symbol"]
    );
    assert_refused(Symbols::from_bytes("x.sym", "Dear reader,\nhello."), &["x.sym", "no symbols"]);
}

/// splat's own parser was given this output, and accepted it.
#[test]
fn splat_text_keeps_its_attributes_and_holds_nothing_that_splat_refuses() {
    let text = "main = 0x80010000; // type:func rom:0x800 note:mine\n\
        count = 0x80020000; // type:s32 force_migration:True\ngone = 0x80030000; // ignore:yes\n";
    let mut symbols = read(text);
    symbols.merge([Symbol::new("A::operator=", 0x8004_0000, Function)].into_iter().collect());
    assert_eq!(
        symbols.to_splat(),
        "main = 0x80010000; // type:func rom:0x800\n\
         count = 0x80020000; // type:s32 force_migration:True\n\
         A::operator_ = 0x80040000; // type:func filename:sym_80040000\n"
    );
}

#[test]
fn an_asm68k_listing_gives_its_labels_and_values() {
    let expected = [
        ("lives", 0xFFFF_F600, None, Label),
        ("count", 2, None, Constant),
        ("Vectors", 0, None, Data),
        ("Start", 0x200, None, Label),
        ("Start.loop", 0x204, None, Label),
        ("Title", 0x206, None, Data),
    ];
    assert_reads(ASM68K_LISTING, "asm68k-listing", &expected);
}

/// GNU binutils made the file from `mdebug.s`. Linked without `-x`, `nm` shows these
/// addresses for `helper` and `lives`; `speed` is the next word.
#[test]
fn statics_come_from_the_mdebug_section() {
    let symbols = read(include_bytes!("../data/mdebug.elf"));
    let found = |name| symbols.lookup(name).map(|s| (s.address, s.size, s.kind)).unwrap();
    assert_eq!(found("helper"), (0x10_0008, Some(8), Function));
    assert_eq!(found("lives"), (0x10_0010, None, Data));
    assert_eq!(found("speed"), (0x10_0014, None, Data));
    assert_eq!(symbols.all_named("_start").len(), 1);
    assert_refused(symbols.lookup("int"), &["unknown symbol"]);
}

#[test]
fn an_empty_section_is_an_overlay_only_if_it_has_contents_elsewhere() {
    let sections = [
        (".sdata", 0x10_0000, 0),
        (".sbss", 0x10_0000, 4),
        ("field", 0x20_0000, 0),
        ("town", 0x20_0000, 0),
    ];
    let symbols = [
        ("_fdata", 0x10_0000, 0, 1),
        ("lives", 0x10_0000, 4, 2),
        ("update", 0x20_0050, 8, 3),
        ("update", 0x20_0048, 8, 4),
    ];
    assert_eq!(
        overlays(&read(elf_with_sections(&sections, &symbols))),
        [("_fdata", None), ("lives", None), ("update", Some("field")), ("update", Some("town"))]
    );
}

/// The records are psx-spx's.
#[test]
fn a_linker_s_label_is_in_the_overlay_that_was_set_if_it_lies_there() {
    let record = |value: u32, tag: u8, rest: &[u8]| [&words(&[value])[..], &[tag], rest].concat();
    let mut file = b"MND\x01\0\0\0\0".to_vec();
    for number in [4, 5] {
        file.extend(record(0x8010_0000, 0x98, &words(&[0x100, number])));
    }
    for number in [4, 5] {
        file.extend(record(number, 0x9A, &[]));
        file.extend(record(0x8010_0000, 2, b"\x04init"));
    }
    file.extend(record(0x8001_0000, 2, b"\x04main"));
    assert_eq!(
        overlays(&read(file)),
        [("init", Some("overlay_4")), ("init", Some("overlay_5")), ("main", None)]
    );
}

#[test]
fn a_name_in_overlapping_sections_gets_only_what_they_agree_on() {
    let symbols = read(
        " 80020000 800200FF 00000100 80020000 town town.text
 80020100 800203FF 00000300 80020100 town town.data
 80020000 800202FF 00000300 80020000 cave cave.text
  Address  Names alphabetically\n 80020000 think\n 80020200 draw\n 80020300 shops\n",
    );
    assert_eq!(symbols.iter().map(|s| s.kind).collect::<Vec<_>>(), [Function, Label, Data]);
    assert_eq!(overlays(&symbols), [("think", None), ("draw", None), ("shops", Some("town"))]);
}

#[test]
fn a_list_of_one_s_own_is_read_or_says_what_was_left_out() {
    let list = "0x80010c2c move func size=448 # steers\n0x80032838 player data size=0x18\n";
    let expected =
        [("move", 0x8001_0C2C, Some(448), Function), ("player", 0x8003_2838, Some(24), Data)];
    assert_reads(list, "nocash-sym", &expected);
    assert_eq!(
        read("80010000 main void 3\n").warnings(),
        ["symbols, line 1: ignored `void 3` after the name `main`"]
    );
    for other in [
        "00000000 ab cd ef 01\n",
        "80010000 <main>:\n",
        "ticks = 900\n",
        "main\t00100000\t16\tFUNC\tfoo\n",
    ] {
        assert_refused(Symbols::from_bytes("x", other), &["no symbols"]);
    }
    assert_refused(Symbols::from_bytes("x", " AS V1.42 - Page 1\n"), &["no symbol table"]);
}

#[test]
fn no_symbol_is_dropped_in_silence() {
    let symbols = read("a = 0x1G;\nb\x1B = 0x20;\nc\u{A0}=\u{A0}0x30;\n");
    assert_eq!((overlays(&symbols), symbols.warnings().len()), (vec![("c", None)], 2));
    assert_refused(Symbols::from_bytes("x", "a = 0x10;\nb\0 = 0x20;"), &["line 2", "zero byte"]);
}

#[test]
fn an_address_takes_the_name_that_its_listing_uses_most_and_never_an_end() {
    let line = |source: &str| format!("       1/       0 :                     {source}\n");
    let body = [
        "\tbsr Fall",
        "\tjsr Fall ; not Null, Null or Null",
        "\tdc.l Null",
        "\tlea Buffer_End_Padded+Buffer_End_Padded",
    ];
    let table = "Symbol Table (* = unused):\n Null : 200 C | Fall : 200 C | Abandoned : 200 C |\n\
        Buffer_End_Padded : FF0100 C | Player : FF0100 - | TableEnd : 300 C | EndSonic : 300 C |\n";
    let symbols = read(body.map(line).concat() + table);
    let names = [0x204, 0xFF_0124, 0x300].map(|address| symbols.describe(address).unwrap());
    assert_eq!(names, ["Fall+0x4", "Player+0x24", "EndSonic"]);
}

#[test]
fn a_librarys_own_labels_name_only_code_that_has_no_other_name() {
    let symbols = read(
        "80010000 T rsin\n80010020 t $libgte/sin.rel.text@00000020\n\
         80010100 t $libgte/cor.rel.text@00000000\n80010110 t $libgte/cor.rel.text@00000010\n",
    );
    assert_eq!(symbols.describe(0x8001_0024).unwrap(), "rsin+0x24");
    assert_eq!(symbols.describe(0x8001_0114).unwrap(), "$libgte/cor.rel.text@00000000+0x14");
}

/// The Itanium names are as `c++filt` gives them. The others were worked out from their manglings' rules.
#[test]
fn cpp_names_are_shown_demangled_and_found_by_either_form() {
    let names = [
        ("_ZN4game5Actor6updateEi", "game::Actor::update", "game::Actor::update(int)"),
        ("_ZN4game4heroE", "game::hero", "game::hero"),
        ("move__3Toyif", "Toy::move", "Toy::move(int, float)"),
        ("_._3Toy", "Toy::~Toy", "Toy::~Toy(void)"),
        ("_3Toy.count", "Toy::count", "Toy::count"),
        ("draw__4DoorCFPv", "Door::draw", "Door::draw(void*) const"),
        ("__ct__4DoorFv", "Door::Door", "Door::Door()"),
        ("__main", "__main", "__main"),
        ("plain__name", "plain__name", "plain__name"),
        ("f__FiN4000000000_0", "f__FiN4000000000_0", "f__FiN4000000000_0"),
    ];
    let symbols: Symbols =
        (1..).zip(names).map(|(at, names)| Symbol::new(names.0, at, Function)).collect();
    for (address, (mangled, name, signature)) in (1..).zip(names) {
        assert_eq!(symbols.describe(address).unwrap(), name);
        for form in [mangled, name, signature] {
            assert_eq!(symbols.lookup(form).unwrap().address, address);
        }
    }
    let overloads = read("80010000 T _Z1fi\n80010010 T _Z1fc\n");
    assert!(overloads.lookup("f").unwrap_err().to_string().ends_with("such as `_Z1fi` or `_Z1fc`"));
    assert_eq!(overloads.lookup("f(char)").unwrap().address, 0x8001_0010);
}

#[test]
fn damaged_cpp_names_never_panic() {
    let names = [
        "__ct__Q24game5ActorFRC3Vec",
        "get__Ct3Map2ZiZP3Toyi",
        "run__9List<i,4>FPFPA3_i_vM3ToyFv_v",
        "_ZNK3MapIiP3ToyE3getERKS1_",
        "_vt$3Toy",
    ];
    let rounds = std::env::var("SAMEFRAME_MUTATIONS").map_or(400, |count| count.parse().unwrap());
    let (mut rng, alphabet) = (fastrand::Rng::with_seed(1), names.concat().into_bytes());
    let mut demangled = 0;
    for name in names.iter().cycle().take(rounds * names.len()) {
        let mut name = name.as_bytes().to_vec();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..name.len());
            name.splice(
                at..at + rng.usize(..2),
                rng.choice(&alphabet).copied().filter(|_| rng.u8(..4) > 0),
            );
        }
        name.truncate(rng.usize(4..80));
        let symbol = Symbol::new(String::from_utf8(name).unwrap(), 0, Function);
        demangled += usize::from(symbol.display_name() != symbol.name);
    }
    assert!(demangled > 0);
}
