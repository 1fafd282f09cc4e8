//! Disassembly. Each letter of an instruction's syntax stands for one field; see [`Builder::field`].

use sameframe_machine::Address;
use sameframe_machine::isa::RegisterInfo;
use sameframe_math::gte::command;

use super::builder::Builder;
use super::names::GTE;
use crate::r5900::vu0::fields;

const AXES: [&str; 4] = ["x", "y", "z", "w"];

fn number(value: i32) -> String {
    match value {
        -9..=9 => value.to_string(),
        ..-9 => format!("-{:#x}", value.unsigned_abs()),
        _ => format!("{value:#x}"),
    }
}

impl Builder {
    pub(super) fn text(
        &self,
        registers: &[RegisterInfo],
        name: &dyn Fn(Address) -> Option<String>,
    ) -> String {
        let (mnemonic, syntax) = self.spelling();
        let place = |at| name(at).unwrap_or_else(|| format!("{at:#x}"));
        let mut text = mnemonic.to_owned();
        for letter in syntax.chars() {
            text += &match letter {
                'a' => place(self.word.jump_target(self.instruction.address)),
                'b' => place(self.branch_target()),
                _ => self.field(letter, registers),
            };
        }
        text.truncate(text.trim_end().len());
        text
    }

    /// The usual pseudo-instruction, where there is one.
    fn spelling(&self) -> (&'static str, &'static str) {
        let mnemonic = self.instruction.mnemonic;
        match (mnemonic, self.word.rs(), self.word.rt()) {
            ("sll", ..) if self.word.0 == 0 => ("nop", ""),
            ("or" | "daddu", _, 0) => ("move", " d,s"),
            ("addu", _, 0) if !self.is_r5900 => ("move", " d,s"),
            ("addiu", 0, _) => ("li", " t,j"),
            ("ori", 0, _) => ("li", " t,u"),
            ("beq", 0, 0) | ("bgez", 0, _) => ("b", " b"),
            ("bgezal", 0, _) => ("bal", " b"),
            ("beq", _, 0) => ("beqz", " s,b"),
            ("bne", _, 0) => ("bnez", " s,b"),
            ("beql", _, 0) => ("beqzl", " s,b"),
            ("bnel", _, 0) => ("bnezl", " s,b"),
            _ => (mnemonic, self.syntax),
        }
    }

    fn field(&self, letter: char, registers: &[RegisterInfo]) -> String {
        let word = self.word;
        let named = |first: u8, index: usize| registers[usize::from(first) + index].name.to_owned();
        let option = |bit: u32, name| if word.0 & bit == 0 { "" } else { name };
        match letter {
            ',' => ", ".into(),
            's' => named(0, word.rs()),
            't' => named(0, word.rt()),
            'd' => named(0, word.rd()),
            'j' => number(word.signed()),
            'u' => number(word.unsigned() as i32),
            'h' => word.sa().to_string(),
            'k' => number(word.rt() as i32),
            'm' => format!("{}({})", number(word.signed()), named(0, word.rs())),
            'n' => format!("${}", word.rd()),
            'c' if word.0 >> 6 == 0 => String::new(),
            'c' => number((word.0 >> 6) as i32),
            'W' => format!("{:#010x}", word.0),
            // The GTE.
            'g' => named(GTE, word.rd()),
            'G' => named(GTE + 32, word.rd()),
            'w' => named(GTE, word.rt()),
            'o' => [option(command::SF, "sf "), option(command::LM, "lm")]
                .concat()
                .trim()
                .replace(' ', ", "),
            'M' => {
                let [offset, vector, matrix] = [13, 15, 17].map(|bit| (word.0 >> bit & 3) as usize);
                let matrix = ["rt", "llm", "lcm", "reserved"][matrix];
                let vector = ["v0", "v1", "v2", "ir"][vector];
                let offset = ["tr", "bk", "fc", "0"][offset];
                format!("{matrix}, {vector}, {offset}{}", option(command::SF | command::LM, ", "))
            }
            // The FPU.
            'S' => format!("f{}", word.rd()),
            'T' => format!("f{}", word.rt()),
            'D' => format!("f{}", word.sa()),
            // VU0.
            '1' => format!("vf{}", word.rd()),
            '2' => format!("vf{}", word.rt()),
            '3' => format!("vf{}", word.sa()),
            '4' => format!("vi{}", word.rd()),
            '5' => format!("vi{}", word.rt()),
            '6' => format!("vi{}", word.sa()),
            'i' => option(1, ".i").into(),

            '.' => fields(word).fold(".".to_owned(), |text, field| text + AXES[field]),
            'x' => AXES[word.rs() & 3].into(),
            'y' => AXES[word.rs() >> 2 & 3].into(),
            'z' => AXES[word.function() as usize & 3].into(),
            'e' => number((word.sa() as i32) << 27 >> 27),
            'p' => number(8 * (word.0 >> 6 & 0x7fff) as i32),
            'A' => "acc".into(),
            _ => letter.to_ascii_lowercase().into(),
        }
    }
}
