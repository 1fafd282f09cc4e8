//! The guard is for the whole process, so no other test here may replace a file that it has read.

use std::fs;
use std::io::Write;
use std::path::Path;

use sameframe_formats::{
    AtomicFile, Game, declare_outputs, protect_inputs, read_bytes, read_disposable,
    remove_stale_report, write_atomically,
};

use crate::assert_refused;
use crate::fixtures::{iso, rom};

const SHEET: &str = "FILE \"track.iso\" BINARY\nTRACK 01 MODE1/2048\nINDEX 01 00:00:00\n";

fn guarded_folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    protect_inputs();
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn no_file_of_a_disc_is_replaced_by_any_name_or_thread() {
    let folder =
        guarded_folder(&[("a.cue", SHEET.as_bytes()), ("track.iso", &iso()), ("a.sbi", b"SBI\0")]);
    let at = |name: &str| folder.path().join(name);
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut names = vec!["a.cue", "track.iso", "a.sbi", "./track.iso"];
    #[cfg(unix)]
    {
        fs::hard_link(at("track.iso"), at("hard")).unwrap();
        std::os::unix::fs::symlink("track.iso", at("soft")).unwrap();
        names.extend(["hard", "soft"]);
    }
    let begun_before = AtomicFile::create(&at("track.iso")).unwrap();
    std::thread::scope(|scope| drop(scope.spawn(|| Game::open(at("a.cue")).unwrap())));
    for name in names {
        assert_refused(write_atomically(&at(name), "lost"), &[name, "is an input of this run"]);
    }
    assert_refused(begun_before.commit(), &["is an input"]);
    assert_eq!(fs::read(at("track.iso")).unwrap(), iso());
}

#[test]
fn a_declared_output_is_refused_when_it_is_opened_and_then_stays() {
    let folder = guarded_folder(&[("game.bin", &rom()), ("cache", b"old")]);
    let at = |name: &str| folder.path().join(name);
    declare_outputs([at("game.bin")]).unwrap();
    assert_refused(Game::open(at("game.bin")), &["is an input"]);
    assert_refused(write_atomically(&at("game.bin"), "an error report"), &["is an input"]);
    assert_refused(declare_outputs([at("new"), at("./new")]), &["two outputs"]);

    read_disposable(&at("cache"), 10).unwrap();
    write_atomically(&at("cache"), "new").unwrap();
    assert_eq!(read_bytes(&at("cache"), 10).unwrap(), b"new");
}

#[test]
fn only_a_report_that_is_no_input_is_removed() {
    let page = b"<!DOCTYPE html><html>";
    let folder = guarded_folder(&[
        ("old.html", page),
        ("old.xml", b"<?xml version"),
        ("read.html", page),
        ("unopened.bin", &rom()),
    ]);
    let at = |name: &str| folder.path().join(name);
    read_bytes(&at("read.html"), 100).unwrap();
    assert_refused(remove_stale_report(&at("read.html")), &["is an input"]);
    for name in ["old.html", "old.xml", "unopened.bin", "absent"] {
        remove_stale_report(&at(name)).unwrap();
    }
    let mut left = names_in(folder.path());
    left.sort();
    assert_eq!(left, ["read.html", "unopened.bin"]);
}

#[test]
fn an_output_has_no_name_until_it_is_whole() {
    let folder = guarded_folder(&[]);
    let path = folder.path().join("out");
    for (before, byte) in [(&[][..], 1), (&["out"], 2)] {
        let mut file = AtomicFile::create(&path).unwrap();
        file.write_all(&[byte; 100_000]).unwrap();
        assert_eq!(names_in(folder.path()), before);
        file.commit().unwrap();
        assert_eq!(names_in(folder.path()), ["out"]);
        assert_eq!(fs::read(&path).unwrap(), [byte; 100_000]);
    }
}

#[test]
fn a_digest_changes_with_each_file_of_a_disc() {
    let folder = guarded_folder(&[("a.cue", SHEET.as_bytes()), ("track.iso", &iso())]);
    let at = |name: &str| folder.path().join(name);
    let digest = || Game::open(at("a.cue")).unwrap().digest().unwrap();
    let mut seen = vec![digest()];
    assert_eq!(digest(), seen[0]);
    let mut patched = iso();
    patched[100] ^= 1;
    let changes = [
        ("a.sbi", b"SBI\0".to_vec()),
        ("a.sbi", b"SBI\0\0\x02\x10\x02abc".to_vec()),
        ("track.iso", patched),
        ("a.cue", format!("{SHEET}POSTGAP 00:02:00\n").into()),
    ];
    for (name, bytes) in changes {
        fs::write(at(name), bytes).unwrap();
        assert!(!seen.contains(&digest()), "{name}");
        seen.push(digest());
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_can_be_tried_as_one_kind_and_then_another() {
    protect_inputs();
    let (reader, mut writer) = std::io::pipe().unwrap();
    let path = format!("/dev/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&reader));
    std::thread::spawn(move || writer.write_all(&rom()));
    assert_refused(read_bytes(path.as_ref(), 100), &["limit of 100 bytes"]);
    let expected = Game::from_bytes("rom", rom()).unwrap().sha1();
    assert_eq!(Game::open(&path).unwrap().sha1(), expected);
    assert_eq!(Game::open(&path).unwrap().sha1(), expected);
}
