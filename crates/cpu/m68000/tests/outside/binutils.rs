//! Disassembly is right if an assembler that we did not write makes the same bytes from it.

use std::path::Path;
use std::process::Command;

use sameframe_m68000::M68000;
use sameframe_machine::isa::{Flow, Isa};

/// Valid as a displacement, an index word, a register list, a bit number and a byte constant.
const EXTENSION: [u8; 2] = [0x00, 0x16];

pub fn reassemble(assembler: &Path, objcopy: &Path) {
    let (mut source, mut expected, mut lines) = (String::new(), Vec::<u8>::new(), Vec::new());
    for opcode in 0..=u16::MAX {
        let bytes = [opcode.to_be_bytes(), EXTENSION, EXTENSION, EXTENSION, EXTENSION].concat();
        let at = expected.len() as u32;
        let instruction = M68000.describe(at, &bytes);
        // GNU as turns ADD #n,Dn and its kin into the immediate forms, and refuses a displacement of -1.
        let is_respelled = matches!(instruction.mnemonic, "add" | "sub" | "cmp" | "and" | "or")
            && opcode & 0x3F == 0x3C;
        if instruction.flow == Flow::Illegal || is_respelled || opcode & 0xF0FF == 0x60FF {
            continue;
        }
        let from_here = |address: u32| format!(".{:+}", address.wrapping_sub(at) as i32);
        let is_absolute = |address| matches!(address, 0x16 | 0x16_0016);
        let relative = M68000.text(at, &bytes, &|address| Some(from_here(address)));
        let text = match relative.split_once("(.") {
            Some(_) => M68000.text(at, &bytes, &|to| (!is_absolute(to)).then(|| from_here(to))),
            None => relative,
        };
        source += &format!(" {}\n", text.replace('$', "0x"));
        lines.push((expected.len(), usize::from(instruction.length), text));
        expected.extend(&bytes[..usize::from(instruction.length)]);
    }
    assert!(lines.len() > 45_000, "only {} opcodes are legal", lines.len());

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("all.s"), source).unwrap();
    let run = |program: &Path, arguments: &str| {
        let output =
            Command::new(program).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{:.2000}", String::from_utf8_lossy(&output.stderr));
    };
    run(assembler, "-m68000 --register-prefix-optional all.s -o all.o");
    run(objcopy, "-O binary all.o all.bin");
    let assembled = std::fs::read(folder.path().join("all.bin")).unwrap();
    for (at, length, text) in lines {
        assert_eq!(assembled[at..at + length], expected[at..at + length], "{text}");
    }
}
