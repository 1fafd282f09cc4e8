//! The lines of an AS listing's body, each `(depth) line/ address : bytes    source`.

use super::hex_address;

/// The column, after the address's colon, where the source text starts.
const SOURCE_COLUMN: usize = 21;

/// One line that has an address.
pub struct ListingLine<'a> {
    /// Its number in the listing, from 1.
    pub number: usize,
    /// Inside a structure, the offset.
    pub address: u32,
    /// The bytes assembled, or `=` and a value, or a note such as `(MACRO)`.
    pub output: &'a str,
    /// Without its colon.
    pub label: Option<&'a str>,
    /// With its size, as in `ds.b`. It is empty if there is none.
    pub operation: &'a str,
    /// Without the comment.
    pub operands: &'a str,
    /// Whether it is assembled for the Z80.
    pub is_z80: bool,
    /// What stands before the address.
    margin: &'a str,
}

impl<'a> ListingLine<'a> {
    fn parse(number: usize, line: &'a str, is_z80: bool) -> Option<Self> {
        let (place, rest) = line.split_once(" :")?;
        let (margin, address) = place.rsplit_once(['/', ' '])?;
        let (output, source) = rest.split_at_checked(SOURCE_COLUMN.min(rest.len()))?;
        // A value or a note takes one column more than bytes do.
        let is_wider = output.trim_start().starts_with(['=', '(', '[']);
        let source = source.strip_prefix(' ').filter(|_| is_wider).unwrap_or(source);
        let source = source.split(';').next().unwrap_or_default();
        let has_colon = source.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        let has_label = has_colon || !source.starts_with([' ', '\t']);
        let (label, source) = if has_label { first_word(source) } else { ("", source) };
        let (operation, operands) = first_word(source);
        Some(Self {
            number,
            address: hex_address(address)?,
            output: output.trim(),
            label: Some(label).filter(|label| !label.is_empty()),
            // `!` asks for the built-in operation where a macro has its name.
            operation: operation.trim_start_matches('!'),
            operands: operands.trim(),
            is_z80,
            margin,
        })
    }

    /// Whether its operation is one of these, in any letter case and size.
    pub fn is_any(&self, operations: &[&str]) -> bool {
        let stem = self.operation.split('.').next().unwrap_or_default();
        operations.iter().any(|operation| stem.eq_ignore_ascii_case(operation))
    }

    /// How many bytes it shows.
    pub fn assembled_bytes(&self) -> u32 {
        let shown =
            self.output.bytes().take_while(|byte| byte.is_ascii_hexdigit() || *byte == b' ');
        shown.filter(u8::is_ascii_hexdigit).count() as u32 / 2
    }

    /// How many `include`s deep its source file is, and its line there.
    pub fn source_place(&self) -> Option<(usize, u32)> {
        let margin = self.margin.trim_end_matches([' ', '/']);
        let (depth, line) = match margin.strip_prefix('(') {
            Some(rest) => rest.split_once(')')?,
            None => ("0", margin),
        };
        Some((depth.parse().ok()?, line.trim().parse().ok()?))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let is_gap = |c: char| c.is_ascii_whitespace() || c == ':';
    let text = text.trim_start_matches(is_gap);
    text.split_once(is_gap).unwrap_or((text, ""))
}

/// The lines of a listing that have an address.
pub fn listing_lines(text: &str) -> impl Iterator<Item = ListingLine<'_>> {
    let (mut is_z80, mut saved) = (false, Vec::new());
    let body = text.lines().take_while(|line| !line.trim_start().starts_with("Symbol Table"));
    (1..).zip(body).filter_map(move |(number, line)| {
        let line = ListingLine::parse(number, line, is_z80)?;
        if line.is_any(&["cpu"]) {
            is_z80 = line.operands.starts_with(['z', 'Z']);
        } else if line.is_any(&["save"]) {
            saved.push(is_z80);
        } else if line.is_any(&["restore"]) {
            is_z80 = saved.pop().unwrap_or(false);
        }
        Some(line)
    })
}
