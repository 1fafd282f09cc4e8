//! Small files of each binary format.

use std::io::{Cursor, Write};

pub fn put(file: &mut [u8], offset: usize, bytes: impl AsRef<[u8]>) {
    file[offset..][..bytes.as_ref().len()].copy_from_slice(bytes.as_ref());
}

pub fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// 32 KiB in which byte `n` is `n % 251`, but for the header.
pub fn rom() -> Vec<u8> {
    let mut rom: Vec<u8> = (0..0x8000).map(|n| (n % 251) as u8).collect();
    put(&mut rom, 0x100, [b' '; 0x100]);
    put(&mut rom, 0x100, "SEGA MEGA DRIVE");
    put(&mut rom, 0x150, "A   TEST");
    put(&mut rom, 0x1B0, b"RA\xF8\x20\0\x20\0\x01\0\x20\x03\xFF");
    put(&mut rom, 0x1F0, "JU");
    rom
}

pub fn ps_exe() -> Vec<u8> {
    let mut file = vec![0; 0x1000];
    put(&mut file, 0, "PS-X EXE");
    put(&mut file, 0x10, words(&[0x8001_0004, 0x8002_0000, 0x8001_0000, 0x800]));
    put(&mut file, 0x30, words(&[0x801F_FF00]));
    put(&mut file, 0x800, "code");
    file
}

/// A little-endian MIPS program of one segment: 4 bytes in the file and 16 in memory.
pub fn elf(entry: u32, flags: u32) -> Vec<u8> {
    let header = words(&[0x8_0002, 1, entry, 52, 0, flags, 0x20_0034, 0x28_0001, 0]);
    let segment = words(&[1, 84, entry, entry, 4, 16, 5, 4]);
    [b"\x7FELF\x01\x01\x01\0\0\0\0\0\0\0\0\0", &header[..], &segment, b"code"].concat()
}

pub fn record(name: &[u8], lba: u32, size: u32, is_directory: bool) -> Vec<u8> {
    let mut record = vec![0; (33 + name.len()).next_multiple_of(2)];
    (record[0], record[25], record[32]) =
        (record.len() as u8, u8::from(is_directory) * 2, name.len() as u8);
    put(&mut record, 2, lba.to_le_bytes());
    put(&mut record, 10, size.to_le_bytes());
    put(&mut record, 33, name);
    record
}

/// 24 cooked sectors: the root in 18, `DATA` in 19, `SYSTEM.CNF` in 20, and `DATA/MAIN.EXE` from 21.
pub fn iso() -> Vec<u8> {
    let config =
        b"BOOT = cdrom:\\DATA\\MAIN.EXE;1 demo\r\nTCB=4\r\nEVENT = 10\r\nSTACK = 801FFFF0\r\n";
    let mut iso = vec![0; 24 * 2048];
    put(&mut iso, 16 * 2048, b"\x01CD001");
    put(&mut iso, 16 * 2048 + 40, "OURS    ");
    let own = record(&[0], 18, 2048, true);
    put(&mut iso, 16 * 2048 + 156, &own);
    let root = [
        own,
        record(b"DATA", 19, 2048, true),
        record(b"SYSTEM.CNF;1", 20, config.len() as u32, false),
    ];
    put(&mut iso, 18 * 2048, root.concat());
    put(&mut iso, 19 * 2048, record(b"MAIN.EXE;1", 21, 0x1000, false));
    put(&mut iso, 20 * 2048, config);
    put(&mut iso, 21 * 2048, ps_exe());
    iso
}

/// [`iso`] as Mode 2 Form 1 sectors.
pub fn raw_track() -> Vec<u8> {
    let sector = |(lba, data): (usize, &[u8])| {
        let header = [0, 2, (lba / 10 * 16 + lba % 10) as u8, 2, 0, 0, 8, 0, 0, 0, 8, 0];
        [&[0][..], &[0xFF; 10], &[0], &header, data, &[0; 280]].concat()
    };
    iso().chunks(2048).enumerate().flat_map(sector).collect()
}

pub fn psyq_sym() -> Vec<u8> {
    let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
    let record = |value: u32, tag: u8, parts: &[&[u8]]| {
        [&value.to_le_bytes()[..], &[tag], &parts.concat()].concat()
    };
    let define = |value, class: u8, size: u8, name| {
        record(value, 0x94, &[&[class, 0, 4, 0, size, 0, 0, 0], &text(name)])
    };
    [
        b"MND\x01\0\0\0\0".to_vec(),
        record(0x8001_0000, 0x88, &[&[1, 0, 0, 0], &text("main.c")]),
        record(0x8001_0004, 0x82, &[&[3]]),
        record(0x8001_0000, 0x8C, &[&[0; 20], &text("main.c"), &text("main")]),
        record(0x8001_0040, 0x8E, &[&[9, 0, 0, 0]]),
        define(0, 10, 8, ".0fake"),
        define(4, 8, 0, "speed"),
        record(0, 0x96, &[&[13, 0, 8, 0, 8, 0, 0, 0, 0, 0], &text(".0fake"), &text("Ship")]),
        define(0x8002_0000, 2, 8, "ship"),
        record(0x8001_0000, 2, &[&text("main")]),
        record(0x8001_0100, 2, &[&text("VSync")]),
    ]
    .concat()
}

pub fn bk2(header: &str, log: &str) -> Vec<u8> {
    zip(&[("Header.txt", header.as_bytes()), ("Input Log.txt", log.as_bytes())])
}

pub fn gmv(flags: u8, frames: &[u8]) -> Vec<u8> {
    [b"Gens Movie TESTA\0\0\0\x0063", &[flags][..], &[0; 41], frames].concat()
}

/// One frame, after the unwritten record 0, with `first_port` on the first pad and no second pad.
pub fn p2m2(first_port: [u8; 6]) -> Vec<u8> {
    let mut file = vec![0; 570 + 72];
    put(&mut file, 0, b"\x01PCSX2-v2");
    file[561] = 1;
    put(&mut file, 570 + 36, first_port);
    file
}

/// An ELF file of sections (name, address, size) and untyped symbols (name, address, size, section from 1).
pub fn elf_with_sections(
    sections: &[(&str, u32, u32)],
    symbols: &[(&str, u32, u32, u32)],
) -> Vec<u8> {
    const HEADER: u32 = 52;
    let mut strings = vec![0];
    let mut string = |name: &str| {
        let offset = strings.len() as u32;
        strings.extend(name.bytes().chain([0]));
        offset
    };
    let mut table = vec![0; 16];
    for &(name, address, size, section) in symbols {
        table.extend(words(&[string(name), address, size, section << 16 | 0x10]));
    }
    let mut headers = vec![0; 40];
    for &(name, address, size) in sections {
        headers.extend(words(&[string(name), 1, 7, address, 0, size, 0, 0, 4, 0]));
    }
    strings.resize(strings.len().next_multiple_of(4), 0);
    let strings_index = sections.len() as u32 + 2;
    let [table_size, strings_size] = [table.len() as u32, strings.len() as u32];
    headers.extend(words(&[0, 2, 0, 0, HEADER, table_size, strings_index, 1, 4, 16]));
    headers.extend(words(&[0, 3, 0, 0, HEADER + table_size, strings_size, 0, 0, 1, 0]));

    let mut file = b"\x7FELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend(words(&[8 << 16 | 2, 1, 0, 0, HEADER + table_size + strings_size, 0]));
    file.extend(words(&[HEADER, 40 << 16, strings_index << 16 | (strings_index + 1)]));
    [file, table, strings, headers].concat()
}
