use sameframe_formats::{Console, Disc, Game, Result, Track, TrackKind};

use crate::assert_refused;
use crate::fixtures::*;

fn open_among(name: &str, files: &[(&str, &[u8])]) -> Result<Disc> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    Disc::open(folder.path().join(name))
}

fn extents(disc: &Disc) -> Vec<[u32; 3]> {
    disc.tracks().iter().map(|track| [track.pregap_start, track.start, track.end]).collect()
}

#[test]
fn a_cooked_image_gets_the_headers_of_the_raw_one() {
    let without_headers: Vec<u8> =
        raw_track().chunks(2352).flat_map(|sector| sector[16..].to_vec()).collect();
    for image in [iso(), without_headers, raw_track()] {
        let disc = Disc::from_bytes("x.iso", image).unwrap();
        assert_eq!(
            disc.tracks(),
            [Track { number: 1, kind: TrackKind::Mode2, pregap_start: 0, start: 0, end: 24 }]
        );
        assert_eq!(
            (0..24).flat_map(|lba| disc.read_raw(lba).unwrap()).collect::<Vec<_>>(),
            raw_track()
        );
        assert_refused(disc.read_raw(24), &["x.iso, sector 24", "ends"]);
    }
}

#[test]
fn files_are_listed_and_found_in_any_spelling() {
    let disc = Disc::from_bytes("x", raw_track()).unwrap();
    let paths: Vec<String> = disc.files().unwrap().into_iter().map(|file| file.path).collect();
    assert_eq!(paths, ["DATA", "DATA/MAIN.EXE", "SYSTEM.CNF"]);
    for path in ["cdrom:\\DATA\\MAIN.EXE;1", "/data/main.exe", "cdrom0:Data\\\\Main.exe"] {
        assert_eq!(disc.read_file(&disc.find(path).unwrap().unwrap()).unwrap(), ps_exe());
    }
    assert_eq!(disc.find("SYSTEM.CNF/X").unwrap(), None);
    let boot = disc.boot().unwrap();
    assert_eq!(
        (boot.console, boot.file.lba, boot.argument.as_str()),
        (Console::PlayStation, 21, "demo")
    );
    assert_eq!((boot.threads, boot.events, boot.stack), (Some(4), Some(16), Some(0x801F_FFF0)));
}

#[test]
fn a_file_with_form_2_sectors_is_extracted_with_its_subheaders() {
    let mut track = raw_track();
    track[22 * 2352 + 18] = 0x24;
    let disc = Disc::from_bytes("x", track.clone()).unwrap();
    let extracted = disc.extract(&disc.find("DATA/MAIN.EXE").unwrap().unwrap()).unwrap();
    assert_eq!(
        extracted,
        [&track[21 * 2352 + 16..22 * 2352], &track[22 * 2352 + 16..23 * 2352]].concat()
    );
}

#[test]
fn a_folder_that_holds_its_parent_is_listed_once() {
    let mut image = iso();
    put(&mut image, 19 * 2048, record(b"ROOT.AGAIN;1", 18, 2048, true));
    assert_eq!(Disc::from_bytes("x", image).unwrap().files().unwrap().len(), 3);
}

#[test]
fn index_00_is_stored_in_the_file_and_pregap_is_not() {
    let sheet = "FILE \"a.bin\" BINARY\nTRACK 01 MODE2/2352\nINDEX 01 00:00:00\n\
        TRACK 02 AUDIO\nINDEX 00 00:00:24\nINDEX 01 00:00:26\nTRACK 03 AUDIO\nPREGAP 00:02:00\nINDEX 01 00:00:27\n";
    let bin = [raw_track(), vec![1; 2 * 2352], vec![2; 2352], vec![3; 2352]].concat();
    let disc = open_among("a.cue", &[("a.cue", sheet.as_bytes()), ("a.bin", &bin)]).unwrap();
    assert_eq!(extents(&disc), [[0, 0, 24], [24, 26, 27], [27, 177, 178]]);
    assert_eq!([25, 26, 176, 177].map(|lba| disc.read_raw(lba).unwrap()[9]), [1, 2, 0, 3]);
}

#[test]
fn a_disc_has_one_hash_in_one_file_or_several_and_answers_to_its_first_track() {
    let sheet = b"FILE 1.bin BINARY\nTRACK 1 MODE2/2352\nINDEX 1 0:0:0\nFILE 2.bin BINARY\nTRACK 2 AUDIO\nINDEX 1 0:0:0";
    let game = Game::from_bytes(
        "x",
        zip(&[("a.cue", sheet), ("1.bin", &raw_track()), ("2.bin", &[7; 2352])]),
    )
    .unwrap();
    let sha1 = |bytes| Game::from_bytes("x", bytes).unwrap().sha1().unwrap();
    assert_eq!(game.sha1().unwrap(), sha1([raw_track(), vec![7; 2352]].concat()));
    assert!(game.matches_sha1(&sha1(raw_track())).unwrap());
    assert!(!game.matches_sha1(&sha1(iso())).unwrap());
}

#[test]
fn cue_sheets_are_read_as_they_are_found() {
    for file_line in [
        "file \"\"GAME.BIN\"\" binary",
        "FILE \"C:\\rips\\game.bin\" BINARY",
        "FILE \"old name.bin\"",
    ] {
        let sheet = format!(
            "\u{FEFF}REM x\r\n{file_line}\r\n\ttrack 1 mode1/2048\r\n index 1 00:00:00\r\n INDEX 02 00:00:05"
        );
        let disc =
            open_among("game.cue", &[("game.cue", sheet.as_bytes()), ("game.bin", &raw_track())])
                .unwrap();
        assert_eq!(disc.label().unwrap(), "OURS");
    }
}

#[test]
fn a_wave_file_gives_its_samples() {
    let wave = [
        b"RIFF\0\0\0\0WAVEfmt ",
        &words(&[2])[..],
        b"..data",
        &words(&[2352]),
        &[9; 2352],
        b"LIST",
    ]
    .concat();
    let disc = open_among(
        "a.cue",
        &[("a.cue", b"FILE a.wav WAVE\nTRACK 1 AUDIO\nINDEX 1 0:0:0"), ("a.wav", &wave)],
    )
    .unwrap();
    assert_eq!((disc.sector_count(), disc.read_raw(0).unwrap()), (1, [9; 2352]));
}

#[test]
fn a_bad_cue_sheet_is_refused_by_line() {
    let open =
        |sheet: &str| open_among("a.cue", &[("a.cue", sheet.as_bytes()), ("b.bin", &raw_track())]);
    let missing = open("FILE c.bin BINARY\nTRACK 1 AUDIO\nINDEX 1 0:0:0");
    assert!(!missing.as_ref().unwrap_err().is_not_found());
    assert_refused(missing, &["a.cue, line 1", "`c.bin`"]);
    assert_refused(
        open("FILE b.bin BINARY\nTRACK 1 AUDIO\nINDEX 1 soon"),
        &["line 3", "`soon`", "MM:SS:FF"],
    );
    assert_refused(
        open("FILE b.bin BINARY\nTRACK 1 AUDIO\nINDEX 1 0:0:0\nTRACK 2 AUDIO\nINDEX 1 9:0:0"),
        &["too short"],
    );
}

#[test]
fn an_sbi_file_marks_sectors() {
    let sbi = [b"SBI\0\x03\x08\x05\x01", &[0; 10][..], b"\x00\x02\x10\x02...."].concat();
    let disc =
        open_among("a.bin", &[("a.bin", &raw_track()), ("a.sbi", &sbi[..sbi.len() - 1])]).unwrap();
    let marked: Vec<u32> = (0..20_000).filter(|&lba| disc.has_bad_subchannel(lba)).collect();
    assert_eq!(marked, [10, (3 * 60 + 8) * 75 + 5 - 150]);
}
