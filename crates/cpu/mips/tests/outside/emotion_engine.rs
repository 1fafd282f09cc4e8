//! The R5900 against logs from a console, and both processors' descriptions against the
//! conformance cases and GNU objdump.

use std::path::{Path, PathBuf};
use std::process::Command;

use fastrand::Rng;
use sameframe_conformance::{Case, run_file};
use sameframe_machine::isa::{Flow, Isa, IsaKind};
use sameframe_mips::describe::{R3000, R5900};
use sameframe_mips::{r3000, r5900};
use sameframe_testkit::{Trial, data, program, test};

use crate::agreement::{Processor, State};

const R5900_FILES: [&str; 4] = ["r5900-integer", "r5900-mmi", "r5900-fpu", "r5900-vu0-macro"];

/// objdump gives these a `zero` operand, a code or a control register's name. It also takes the
/// operands of the last three from other fields than Sony's manuals do.
const SPELLED_OTHERWISE: &str =
    "div divu div1 divu1 break tge tgeu tlt tltu teq tne cfc1 ctc1 sqrt.s vadda vmsuba";

pub fn tests() -> Vec<Trial> {
    let file = |name: &str| [data(&format!("vectors/{name}.jsonl.gz"))];
    let mut tests = Vec::new();
    for name in R5900_FILES {
        tests.push(test(format!("{name}_matches_the_console"), file(name), |[path]| {
            run_file(&path, r5900::vectors::run).unwrap().require_all().unwrap();
        }));
        tests.push(test(format!("{name}_is_described"), file(name), described::<r5900::Cpu>));
    }
    for name in ["r3000a", "gte-redux"] {
        tests.push(test(format!("{name}_is_described"), file(name), described::<r3000::Cpu>));
    }
    let objdump = [program("mipsel-linux-gnu-objdump")];
    tests.push(test("disassembly_matches_objdump", objdump, |[objdump]| {
        assert!(lines_that_match(&R3000, &objdump, "mips:3000") > 2000);
        assert!(lines_that_match(&R5900, &objdump, "mips:5900") > 10_000);
    }));
    tests
}

/// Each case's first instruction, on the case's registers.
fn described<P: Processor>([path]: [PathBuf; 1]) {
    let mut random = Rng::with_seed(1);
    let check = |case: &Case| {
        let (pc, memory) = (case.before.register("pc") as u32, case.load());
        let word = u32::from_le_bytes([0, 1, 2, 3].map(|offset| memory.get(pc + offset)));
        let id = |name: &str| match name.strip_prefix("gte").and_then(|n| n.parse::<u8>().ok()) {
            Some(15 | 28) => None,
            Some(index) => Some(P::ISA.register_named("vxy0")? + index),
            None => P::ISA.register_named(name),
        };
        let listed = case.before.regs.iter().filter_map(|(name, value)| Some((id(name)?, value.0)));
        State::<P>::new(word, &listed.collect::<Vec<_>>(), &mut random).check(&mut random).map(drop)
    };
    run_file(&path, check).unwrap().require_all().unwrap();
}

/// A line as its mnemonic and its operands, with numbers in one base and no decoration.
fn tokens(line: &str) -> Vec<String> {
    let canonical = |token: &str| {
        let (sign, digits) = token.strip_prefix('-').map_or((1, token), |digits| (-1, digits));
        let hex = digits.strip_prefix("0x").and_then(|hex| i64::from_str_radix(hex, 16).ok());
        hex.map_or(token.replace("s8", "fp"), |value| ((sign * value) as i32).to_string())
    };
    let line = line.to_lowercase().replace('$', "");
    line.split([' ', '\t', ',', '(', ')'])
        .filter(|token| !token.is_empty())
        .map(canonical)
        .collect()
}

/// Compares every word that objdump knows, apart from the spellings that we choose differently.
fn lines_that_match(isa: &dyn Isa, objdump: &Path, machine: &str) -> usize {
    let mut random = Rng::with_seed(2);
    let word = |index: u32| {
        let opcode = [random.u32(..64), 0, 0x1c, 0x11, 0x12][index as usize % 5];
        let cleared = [6, 11, 16, 21].map(|bit| if random.u8(..3) == 0 { 31 << bit } else { 0 });
        opcode << 26 | random.u32(..1 << 26) & !cleared.iter().sum::<u32>()
    };
    let bytes: Vec<u8> = (0..60_000).map(word).flat_map(u32::to_le_bytes).collect();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(machine.replace(':', "-"));
    std::fs::write(&path, &bytes).unwrap();
    let options =
        ["-D", "-z", "-b", "binary", "-EL", "-M", "no-aliases,gpr-names=32", "-m", machine];
    let listing = Command::new(objdump).args(options).arg(&path).output().unwrap().stdout;
    let listing = String::from_utf8(listing).unwrap();
    let lines = listing.lines().filter_map(|line| line.splitn(3, '\t').nth(2));
    let mut matched = 0;
    for (address, (theirs, word)) in (0..).step_by(4).zip(lines.zip(bytes.chunks(4))) {
        let described = isa.describe(address, word);
        let (ours, theirs) = (tokens(&isa.text(address, word, &|_| None)), tokens(theirs));
        let is_unknown = [".word", "c0", "c1", "c2"].contains(&&*theirs[0]);
        if described.flow == Flow::Illegal || is_unknown || theirs[0].contains("neg") {
            continue;
        }
        let is_pseudo = !ours[0].starts_with(described.mnemonic) || ours[0].len() > theirs[0].len();
        // objdump repeats a vector's fields after each operand.
        let agrees = |(ours, theirs): (&String, &String)| {
            theirs.strip_prefix(ours).is_some_and(|rest| rest.chars().all(|c| "xyzw".contains(c)))
        };
        let same = ours.len() == theirs.len() && ours.iter().zip(&theirs).all(agrees);
        let is_expected = SPELLED_OTHERWISE.split(' ').any(|name| name == described.mnemonic)
            || isa.kind() == IsaKind::R3000 && described.mnemonic.ends_with("c2");
        assert!(same || is_pseudo || is_expected, "{ours:?}, but objdump gives {theirs:?}");
        matched += usize::from(same);
    }
    matched
}
