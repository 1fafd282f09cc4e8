use sameframe_formats::{Console, Content, Game, PsExe, RomLayout, SaveRam};

use crate::assert_refused;
use crate::fixtures::*;

#[test]
fn a_cartridge_is_the_same_however_it_was_dumped() {
    let plain = rom();
    let swapped: Vec<u8> = (0..plain.len()).map(|n| plain[n ^ 1]).collect();
    let mut interleaved = vec![0; 512];
    for block in plain.chunks(0x4000) {
        interleaved.extend(block.iter().skip(1).step_by(2).chain(block.iter().step_by(2)));
    }
    let sha1 = Game::from_bytes("rom", plain.clone()).unwrap().sha1().unwrap();
    for (file, layout) in [
        (swapped, RomLayout::ByteSwapped),
        (interleaved[512..].to_vec(), RomLayout::Interleaved),
        (zip(&[("read me.txt", b"hello"), ("roms/a.smd", &interleaved)]), RomLayout::Interleaved),
        ([vec![0; 512], plain.clone()].concat(), RomLayout::Plain),
        (gzip(&plain), RomLayout::Plain),
    ] {
        let game = Game::from_bytes("misleading.iso", file).unwrap();
        let Content::MegaDrive(cartridge) = &game.content else { panic!("{}", game.kind()) };
        assert_eq!((cartridge.layout, &cartridge.bytes[..]), (layout, &plain[..]));
        assert!(game.matches_sha1(&sha1.to_uppercase()).unwrap());
    }
}

#[test]
fn both_headers_of_a_locked_on_cartridge_are_read() {
    let mut image = rom();
    image.resize(0x20_0000, 0);
    image.extend(rom());
    let Content::MegaDrive(cartridge) = Game::from_bytes("rom", image).unwrap().content else {
        panic!()
    };
    let header = cartridge.locked_on_header().unwrap();
    assert_eq!((header.title.as_str(), header.regions.as_str()), ("A TEST", "JU"));
    assert_eq!(header.save_ram, Some(SaveRam { start: 0x20_0001, end: 0x20_03FF }));
}

#[test]
fn a_cartridge_with_no_header_is_known_by_its_vectors() {
    let mut image = vec![0; 0x400];
    put(&mut image, 0, [0, 0xFF, 0xFE, 0, 0, 0, 2, 0]);
    assert_eq!(Game::from_bytes("rom", image).unwrap().kind(), "mega-drive-rom");
    assert_refused(
        Game::from_bytes("notes.md", "# Notes\n".repeat(200)),
        &["notes.md", "not a game"],
    );
}

#[test]
fn an_executable_gives_its_registers_and_survives_rewriting() {
    let exe = PsExe::parse(&ps_exe()).unwrap();
    assert_eq!(
        (exe.entry, exe.gp, exe.load_address, exe.stack_base),
        (0x8001_0004, 0x8002_0000, 0x8001_0000, 0x801F_FF00)
    );
    assert_eq!(exe.to_bytes(), ps_exe());
    assert_refused(PsExe::parse(&ps_exe()[..0x800]), &["cut short"]);
}

#[test]
fn a_cpe_file_loads_its_chunks_with_zeros_between() {
    let load = |address, byte| [&[1][..], &words(&[address, 1]), &[byte]].concat();
    let file = [
        b"CPE\x01\x08\0\x03\x90\0",
        &words(&[0x8001_0000])[..],
        &load(0x8001_0002, 7),
        &load(0x8001_0000, 5),
        &[0],
    ];
    let exe = PsExe::parse(&file.concat()).unwrap();
    assert_eq!(
        (exe.entry, exe.load_address, &exe.text[..]),
        (0x8001_0000, 0x8001_0000, &[5, 0, 7][..])
    );
}

#[test]
fn an_elf_file_tells_its_console() {
    let console =
        |entry, flags| Game::from_bytes("SLUS_202.67", elf(entry, flags)).unwrap().console();
    assert_eq!(console(0x8001_0000, 0x1001), Console::PlayStation);
    assert_eq!(console(0x10_0008, 0x2092_4001), Console::PlayStation2);
    let mut x86 = elf(0, 0);
    x86[18] = 3;
    assert_refused(Game::from_bytes("a.out", x86), &["another processor"]);
}

#[test]
fn overlays_and_states_of_the_ps2_are_recognised() {
    let file =
        [b"MWo3", &words(&[1, 0x40_0000, 4, 0, 8, 0, 0])[..], b"town.bin", &[0; 24], b"code"]
            .concat();
    let Content::Overlay(overlay) = Game::from_bytes("x", file).unwrap().content else { panic!() };
    assert_eq!(
        (overlay.name.as_str(), overlay.load_address, overlay.bss_size),
        ("town.bin", 0x40_0000, 8)
    );

    let state =
        Game::from_bytes("x.p2s", zip(&[("iopMemory.bin", b"iop"), ("eeMemory.bin", b"abc")]))
            .unwrap();
    // FIPS 180's example.
    assert_eq!(
        (state.kind(), state.sha1().unwrap().as_str()),
        ("pcsx2-state", "a9993e364706816aba3e25717850c26c9cd0d89d")
    );
}

#[test]
fn files_that_are_no_game_are_named_for_what_they_are() {
    assert_refused(Game::from_bytes("x", ""), &["empty"]);
    assert_refused(Game::from_bytes("x", b"7z\xBC\xAF\x27\x1C"), &["7-Zip", "unpack"]);
    assert_refused(
        Game::from_bytes("x", zip(&[("a.md", &rom()), ("b.md", &rom())])),
        &["several games", "`b.md`"],
    );
    let folder = tempfile::tempdir().unwrap();
    assert_refused(Game::open(folder.path()), &["folder"]);
    assert!(Game::open(folder.path().join("absent.bin")).unwrap_err().is_not_found());
}

#[test]
fn an_executable_that_a_console_would_start_is_read_with_a_warning() {
    let changed = |offset, bytes: &[u8]| {
        let mut file = ps_exe();
        put(&mut file, offset, bytes);
        file
    };
    let overstated = changed(0x1C, &words(&[0x1_0800]));
    for file in [overstated.clone(), changed(0x1C, &[0; 4]), changed(0, &[0; 8])] {
        let game = Game::from_bytes("x", file).unwrap();
        let Content::PsExe(exe) = &game.content else { panic!("{}", game.kind()) };
        assert_eq!((exe.to_bytes(), game.warnings().len()), (ps_exe(), 1));
    }
    assert_refused(Game::from_bytes("x", &overstated[..0x900]), &["cut short"]);
    assert_refused(Game::from_bytes("x", vec![0; 0x1000]), &["not a game"]);
}

/// The frame is RFC 8878's: a header, a run of 1,000 zeros, and a last block of three raw bytes.
#[test]
fn a_state_packed_with_zstandard_is_read_and_checked() {
    let frame = b"\x28\xB5\x2F\xFD\0\x38\x42\x1F\0\0\x19\0\0abc";
    let memory = [&[0; 1000][..], b"abc"].concat();
    let state = |crc: u32| {
        let sizes = words(&[crc, frame.len() as u32, memory.len() as u32, 12]);
        let head = [&[63, 0, 0, 0, 93, 0, 0, 0, 33, 0][..], &sizes].concat();
        let entry = [&b"PK\x03\x04"[..], &head, b"eeMemory.bin", frame].concat();
        let index = [&b"PK\x01\x02\x3F\0"[..], &head, &[0; 14], b"eeMemory.bin"].concat();
        let end = words(&[0, 0x1_0001, index.len() as u32, entry.len() as u32]);
        Game::from_bytes("x.p2s", [&entry[..], &index, b"PK\x05\x06", &end, &[0; 2]].concat())
    };
    let mut crc = flate2::Crc::new();
    crc.update(&memory);
    let Content::Ps2Memory(read) = state(crc.sum()).unwrap().content else { panic!() };
    assert_eq!(read[..], memory);
    assert_refused(state(1), &["checksum"]);
}
