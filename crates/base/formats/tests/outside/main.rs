//! The readers against other people's files and tools.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use sameframe_formats::{Content, Disc, Game, PadScript, PsExe, Radix, SymbolKind, Symbols, Trace};
use sameframe_testkit::{data, game, program, run, test};

const PSX3D: &str = "8fc08bd818967e2dc7f67390abd5817da97b579e";
const SONIC_3_AND_KNUCKLES: &str = "cfbf98c36c776677290a872547ac47c53d2761d6";
const PS2_ENGINE: &str = "34cb51662486159ed9f9a392864adfa7cd1119e0";
/// psx-pong's `template.elf` and `template.map`.
const PONG: [&str; 2] =
    ["4ed33fa162f510b96ecef68e1d1822e214f7b8b8", "e4b501d4ee4aa088e03f37611a431d850deacad5"];
/// beesnbombs' `CUBEWAVE.EXE` and `main.sym`.
const CUBEWAVE: [&str; 2] =
    ["bb38e7e48b3c32a195cbe048dafbbbf4a3a9bad6", "9920b3b7b65244384976adc8ce9bb43f033ee820"];
/// OpenGGF's `s3k-cnz-sonic-tails.bk2`.
const MOVIE: &str = "94fcde004a8d112fddb23476f4f7d47e5720ef4a";

fn main() {
    run(vec![
        test(
            "a_chd_made_by_chdman_reads_as_its_cue_sheet",
            [game(PSX3D), program("chdman")],
            |[iso, chdman]| {
                chd_agrees_with_cue(&iso, &chdman);
            },
        ),
        test("a_gnu_map_agrees_with_its_elf_file", [program("mipsel-linux-gnu-gcc")], |[gcc]| {
            let folder = tempfile::tempdir().unwrap();
            let source: String = (0..60)
                .map(|n| format!("int f{}(void) {{ return {n}; }}\n", "_x".repeat(n)))
                .collect();
            std::fs::write(folder.path().join("a.c"), source).unwrap();
            let arguments =
                ["-nostdlib", "-static", "-ffunction-sections", "-Wl,-Map=a.map,-ef", "a.c"];
            assert!(
                Command::new(gcc).args(arguments).current_dir(&folder).status().unwrap().success()
            );
            functions_agree(&folder.path().join("a.out"), &folder.path().join("a.map"));
        }),
        test("nm_output_agrees_with_its_elf_file", PONG.map(game), |[elf, map]| {
            functions_agree(&elf, &map)
        }),
        test(
            "an_elf_file_has_the_functions_that_nm_lists",
            [game(PS2_ENGINE), program("nm")],
            |[elf, nm]| {
                let listed =
                    Symbols::from_bytes("nm", Command::new(nm).arg(&elf).output().unwrap().stdout)
                        .unwrap();
                let ours = functions(&Symbols::open(elf).unwrap());
                assert!(ours.len() == 6039 && ours.is_subset(&functions(&listed)));
            },
        ),
        test(
            "psyq_functions_end_with_a_return_in_their_executable",
            CUBEWAVE.map(game),
            |[exe, sym]| {
                const JR_RA: [u8; 4] = 0x03E0_0008_u32.to_le_bytes();
                let (exe, symbols) = (
                    PsExe::parse(&std::fs::read(exe).unwrap()).unwrap(),
                    Symbols::open(sym).unwrap(),
                );
                let main = symbols.lookup("main").unwrap();
                let end = (main.address + main.size.unwrap() - exe.load_address) as usize;
                assert_eq!(
                    (&exe.text[end - 8..end - 4], symbols.warnings()),
                    (&JR_RA[..], &[][..])
                );
            },
        ),
        test(
            "a_bizhawk_movie_knows_its_rom_whose_checksum_holds",
            [game(MOVIE), game(SONIC_3_AND_KNUCKLES)],
            |[movie, rom]| {
                let (script, game) = (PadScript::open(movie).unwrap(), Game::open(rom).unwrap());
                assert_eq!(script.movie().unwrap().was_made_for(&game), Some(true));
                let Content::MegaDrive(rom) = game.content else { panic!("not a cartridge") };
                assert_eq!(rom.checksum(), rom.header().checksum);
            },
        ),
        test(
            "a_recorded_trace_has_a_row_for_each_line",
            [data("traces/sk_attract.csv")],
            |[path]| {
                let trace = Trace::open(&path).unwrap();
                let lines = std::fs::read_to_string(path).unwrap().lines().count();
                assert_eq!(trace.read(&trace.columns(), Radix::Decimal).unwrap().rows(), lines - 1);
            },
        ),
    ])
}

fn functions(symbols: &Symbols) -> BTreeSet<(String, u32)> {
    symbols
        .iter()
        .filter(|s| s.kind == SymbolKind::Function)
        .map(|s| (s.name.clone(), s.address))
        .collect()
}

fn functions_agree(elf: &Path, map: &Path) {
    let (elf, mapped) = (Symbols::open(elf).unwrap(), functions(&Symbols::open(map).unwrap()));
    assert!(mapped.len() > 50);
    for (name, address) in mapped {
        assert!(elf.all_named(&name).iter().any(|symbol| symbol.address == address), "{name}");
    }
}

/// A data track, then audio tracks with a stored pregap, an absent one, and lengths that need padding.
fn chd_agrees_with_cue(iso: &Path, chdman: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let mut rng = fastrand::Rng::with_seed(1);
    std::fs::write(path("1.bin"), &std::fs::read(iso).unwrap()[..201 * 2352]).unwrap();
    std::fs::write(
        path("2.bin"),
        (0..13 * 2352).map(|n| n as u8 / 4 + rng.u8(..3)).collect::<Vec<_>>(),
    )
    .unwrap();
    let sheet = "FILE \"1.bin\" BINARY\nTRACK 01 MODE2/2352\nINDEX 01 00:00:00\n\
        FILE \"2.bin\" BINARY\nTRACK 02 AUDIO\nINDEX 00 00:00:00\nINDEX 01 00:00:05\n\
        FILE \"3.bin\" BINARY\nTRACK 03 AUDIO\nPREGAP 00:02:00\nINDEX 01 00:00:00\n";
    std::fs::write(path("a.cue"), sheet).unwrap();
    std::fs::copy(path("2.bin"), path("3.bin")).unwrap();
    let made = Command::new(chdman)
        .args(["createcd", "-i", "a.cue", "-o", "a.chd"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(made.status.success());

    let [cue, chd] = ["a.cue", "a.chd"].map(|name| Disc::open(path(name)).unwrap());
    assert_eq!(cue.tracks(), chd.tracks());
    assert!(
        (0..cue.sector_count()).all(|lba| cue.read_raw(lba).unwrap() == chd.read_raw(lba).unwrap())
    );
    assert_eq!(
        Game::open(path("a.cue")).unwrap().sha1(),
        Game::open(path("a.chd")).unwrap().sha1()
    );

    let whole = std::fs::read(path("a.chd")).unwrap();
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = whole.clone();
        let at = [rng.usize(8..600), rng.usize(whole.len() - 200..whole.len())][rng.usize(..2)];
        damaged[at] = rng.u8(..);
        refused +=
            u32::from(Disc::from_bytes("x", damaged).and_then(|disc| disc.read_raw(16)).is_err());
    }
    assert!(refused > 0);
}
