//! Printing to the terminal.
//!
//! The text joins the machine's TTY as the program wrote it, with tabs and line ends unexpanded, and
//! whichever driver the program has installed as `tty`.

use super::{Flow, Kernel};

/// A damaged format could ask for gigabytes of padding.
const WIDEST: usize = 1024;
const NULL_TEXT: &[u8] = b"<NULL>";

pub fn putchar(k: &mut Kernel) -> Flow {
    let character = k.argument(0);
    k.board.tty.print(&[character as u8]);
    Flow::Return(character)
}

pub fn puts(k: &mut Kernel) -> Flow {
    let address = k.argument(0);
    let text = if address == 0 { NULL_TEXT.to_vec() } else { k.string(address) };
    k.board.tty.print(&text);
    Flow::Return(text.len() as u32)
}

pub fn printf(k: &mut Kernel) -> Flow {
    let address = k.argument(0);
    let format = k.string(address);
    let mut formatter = Formatter { k, rest: &format, next_argument: 1, text: Vec::new() };
    while let Some(byte) =
        formatter.take(|_| true).filter(|_| formatter.text.len() < crate::memory::RAM_BYTES)
    {
        match byte {
            b'%' => formatter.convert(),
            _ => formatter.text.push(byte),
        }
    }
    let text = formatter.text;
    if k.fault.is_none() {
        k.board.tty.print(&text);
    }
    Flow::Return(text.len() as u32)
}

struct Formatter<'a, 'k> {
    k: &'a mut Kernel<'k>,
    rest: &'a [u8],
    next_argument: usize,
    text: Vec<u8>,
}

/// All of a conversion before its letter.
#[derive(Default)]
struct Style {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    is_short: bool,
}

impl Formatter<'_, '_> {
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let (&byte, rest) = self.rest.split_first().filter(|(byte, _)| wanted(**byte))?;
        self.rest = rest;
        Some(byte)
    }

    fn argument(&mut self) -> u32 {
        self.next_argument += 1;
        self.k.argument(self.next_argument - 1)
    }

    fn count(&mut self) -> i32 {
        if self.take(|byte| byte == b'*').is_some() {
            return (self.argument() as i32).clamp(-(WIDEST as i32), WIDEST as i32);
        }
        let digits = std::iter::from_fn(|| self.take(|byte| byte.is_ascii_digit()));
        digits.fold(0, |count, digit| (count * 10 + i32::from(digit - b'0')).min(WIDEST as i32))
    }

    /// The parts may come in any order, as in `%2-d`.
    fn style(&mut self) -> Style {
        let mut style = Style::default();
        loop {
            if let Some(flag) = self.take(|byte| b"+- #0".contains(&byte)) {
                style.flags.push(flag);
            } else if let Some(size) = self.take(|byte| b"hlL".contains(&byte)) {
                style.is_short = size == b'h';
            } else if self.take(|byte| byte == b'.').is_some() {
                style.precision = usize::try_from(self.count()).ok();
            } else if matches!(self.rest.first(), Some(b'*' | b'1'..=b'9')) {
                let width = self.count();
                style.flags.extend((width < 0).then_some(b'-'));
                style.width = width.unsigned_abs() as usize;
            } else {
                return style;
            }
        }
    }

    fn convert(&mut self) {
        let style = self.style();
        let body = match self.take(|_| true) {
            None => return,
            Some(b'c') => vec![self.argument() as u8],
            Some(b's') => match self.argument() {
                0 => NULL_TEXT.to_vec(),
                address => self
                    .k
                    .string_up_to(address, style.precision.map_or(1 << 16, |limit| limit as u32)),
            },
            Some(b'n') => {
                let (address, length) = (self.argument(), self.text.len() as u32);
                return if style.is_short {
                    self.k.set_half(address, length as u16)
                } else {
                    self.k.set_word(address, length)
                };
            }
            Some(letter) if b"diDuUoOpxX".contains(&letter) => {
                style.number(letter, self.argument()).into_bytes()
            }
            Some(other) => vec![other],
        };
        let padding = vec![b' '; style.width.saturating_sub(body.len())];
        self.text.extend(if style.has(b'-') { [body, padding] } else { [padding, body] }.concat());
    }
}

impl Style {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// A short is sign-extended even when it is printed as unsigned.
    fn number(&self, letter: u8, value: u32) -> String {
        let value =
            if self.is_short && !b"DUOp".contains(&letter) { value as i16 as u32 } else { value };
        let marked = |prefix| if self.has(b'#') && value != 0 { prefix } else { "" };
        let (prefix, digits) = match letter {
            b'u' | b'U' => ("", value.to_string()),
            b'o' | b'O' => (marked("0"), format!("{value:o}")),
            b'x' | b'p' => (marked("0x"), format!("{value:x}")),
            b'X' => (marked("0X"), format!("{value:X}")),
            _ if (value as i32) < 0 => ("-", value.wrapping_neg().to_string()),
            _ if self.has(b'+') => ("+", value.to_string()),
            _ => (if self.has(b' ') { " " } else { "" }, value.to_string()),
        };
        let is_zero_padded = self.has(b'0') && !self.has(b'-');
        let length = self.precision.unwrap_or(if is_zero_padded {
            self.width.saturating_sub(prefix.len())
        } else {
            0
        });
        format!("{prefix}{digits:0>length$}")
    }
}
