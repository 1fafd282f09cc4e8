//! The text of one stab: `name:`, a letter for what it is, and a type, which may define others on the way.

use super::Reader;
use crate::catalogue::{Field, Global, Id, Node, NumberKind, Position};
use crate::printable;

/// A linked list of structs may each be defined inside the one before.
const MAX_NESTING: usize = 200;

/// Each method gives `None` for text that it does not understand.
pub(super) struct Parser<'a> {
    reader: &'a mut Reader,
    rest: &'a [u8],
    nesting: usize,
}

impl<'a> Parser<'a> {
    pub fn new(reader: &'a mut Reader, text: &'a [u8]) -> Self {
        Self { reader, rest: text, nesting: 0 }
    }

    /// `value` is a static variable's address.
    pub fn stab(mut self, value: u32) -> Option<()> {
        // Some only mark a place, such as a function's end.
        let Some(name) = self.name() else { return Some(()) };
        let letter = self.rest.first().copied().filter(u8::is_ascii_alphabetic);
        self.rest = &self.rest[usize::from(letter.is_some())..];
        // A constant has a value in place of a type.
        if letter == Some(b'c') {
            return Some(());
        }
        let is_also_typedef = letter == Some(b'T') && self.take(b"t");
        let ty = self.ty()?;
        let catalogue = &mut self.reader.catalogue;
        let keyword = match catalogue.nodes.get(&ty) {
            Some(Node::Enumeration { .. }) => "enum",
            _ => "struct",
        };
        match letter {
            _ if name.trim().is_empty() || name.starts_with(['$', '.']) => {}
            Some(b'T') if matches!(catalogue.nodes.get(&ty), Some(Node::Declared(_))) => {}
            Some(b'T') => {
                catalogue.name_type(keyword, "", &name, ty);
                if is_also_typedef {
                    catalogue.name_type("", "", &name, ty);
                }
            }
            Some(b't') => catalogue.name_type("", "", &name, ty),
            Some(b'G') => {
                catalogue.add_global(Global { name, linkage_name: None, address: None, ty })
            }
            Some(b'S' | b'V') => {
                catalogue.add_global(Global {
                    name,
                    linkage_name: None,
                    address: Some(value).filter(|&at| at != 0),
                    ty,
                });
            }
            _ => {}
        }
        Some(())
    }

    fn take(&mut self, token: &[u8]) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &[u8]) -> Option<()> {
        self.take(token).then_some(())
    }

    fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        let length = self.rest.iter().position(|&byte| byte == end)?;
        self.rest.split_off(..=length).map(|text| &text[..length])
    }

    /// Up to a colon that is not one of a C++ scope's two.
    fn name(&mut self) -> Option<String> {
        let (rest, is_colon) = (self.rest, |text: &[u8], at: usize| text.get(at) == Some(&b':'));
        let end = (0..rest.len()).find(|&at| {
            is_colon(rest, at) && !is_colon(rest, at + 1) && !is_colon(rest, at.wrapping_sub(1))
        })?;
        self.rest = &rest[end + 1..];
        Some(printable(&String::from_utf8_lossy(&rest[..end])))
    }

    /// With a leading zero it is octal, and may have 128 bits.
    fn number(&mut self) -> Option<i128> {
        let is_negative = self.take(b"-");
        let length = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits = str::from_utf8(self.rest.split_off(..length)?).ok()?;
        let value = u128::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 })
            .ok()? as i128;
        Some(if is_negative { value.wrapping_neg() } else { value })
    }

    fn number_then(&mut self, end: &[u8]) -> Option<i128> {
        self.number().filter(|_| self.take(end))
    }

    fn is_at_number(&self) -> bool {
        matches!(self.rest.first(), Some(b'0'..=b'9' | b'(' | b'-'))
    }

    /// A type's number, its definition, or both.
    fn ty(&mut self) -> Option<Id> {
        let id = if !self.is_at_number() {
            self.reader.new_id()
        } else {
            let (file, number) = match self.take(b"(") {
                true => (self.number_then(b",")?, self.number_then(b")")?),
                false => (0, self.number()?),
            };
            let id = self.reader.id_of(file.try_into().ok()?, number.try_into().ok()?)?;
            if number < 0 {
                // Of the built-in types, GCC uses only `bool`, which an attribute gives its size.
                self.take(b";");
                self.define(id, Node::Number { bytes: 4, kind: NumberKind::Unsigned });
            }
            if !self.take(b"=") {
                return Some(id);
            }
            id
        };
        self.nesting += 1;
        (self.nesting <= MAX_NESTING).then_some(())?;
        let node = self.definition(id)?;
        self.nesting -= 1;
        self.define(id, node);
        Some(id)
    }

    fn define(&mut self, id: Id, node: Node) {
        let bits = match node {
            Node::Number { bytes, .. } | Node::Enumeration { bytes, .. } => bytes.checked_mul(8),
            Node::Alias(other) => self.reader.bits.get(&other).copied(),
            _ => None,
        };
        self.reader.bits.extend(bits.map(|bits| (id, bits)));
        self.reader.catalogue.nodes.insert(id, node);
    }

    fn definition(&mut self, id: Id) -> Option<Node> {
        let mut size = None;
        while matches!(self.rest, [b'@', letter, ..] if letter.is_ascii_alphabetic()) {
            match self.take(b"@s") {
                true => size = Some(u64::try_from(self.number_then(b";")?).ok()? / 8),
                false => drop(self.until(b';')?),
            }
        }
        if self.is_at_number() {
            let is_built_in = self.rest.starts_with(b"-");
            return Some(match (self.ty()?, size) {
                (other, _) if other == id => Node::NotData,
                (_, Some(bytes)) if is_built_in => {
                    Node::Number { bytes, kind: NumberKind::Unsigned }
                }
                (other, _) => Node::Alias(other),
            });
        }
        let pointer = Node::Number { bytes: 4, kind: NumberKind::Pointer };
        match self.rest.split_off_first()? {
            b'r' => self.range(id, size),
            b'R' => {
                let (_, bytes, _) =
                    (self.number_then(b";")?, self.number_then(b";")?, self.number_then(b";"));
                Some(Node::Number { bytes: bytes.try_into().ok()?, kind: NumberKind::Float })
            }
            b'*' | b'&' => self.ty().map(|_| pointer),
            b'@' => {
                self.ty().and_then(|_| self.expect(b",")).and_then(|()| self.ty()).map(|_| pointer)
            }
            b'k' | b'B' => self.ty().map(Node::Alias),
            b'f' => self.ty().map(|_| Node::NotData),
            b'#' => self.method_type(),
            b'a' => {
                let index = self.ty()?;
                let lengths = vec![self.reader.lengths.get(&index).copied().flatten()];
                Some(Node::Array { item: self.ty()?, lengths })
            }
            b'e' => self.enumeration(size.unwrap_or(4)),
            b's' | b'u' => self.record(),
            // Unions are known by the same keyword as structs, since a stab's name comes before its kind.
            b'x' => {
                let keyword = if *self.rest.split_off_first()? == b'e' { "enum" } else { "struct" };
                Some(Node::Declared(format!("{keyword} {}", self.name()?)))
            }
            _ => None,
        }
    }

    /// A number's size follows from its bounds. A float has its size in place of the lower one.
    fn range(&mut self, id: Id, size: Option<u64>) -> Option<Node> {
        self.ty().and_then(|_| self.expect(b";"))?;
        let (low, high) = (self.number_then(b";")?, self.number_then(b";")?);
        let length =
            high.checked_sub(low).and_then(|span| u64::try_from(span.checked_add(1)?).ok());
        self.reader.lengths.insert(id, length.filter(|&length| length > 0 && length < 1 << 32));
        let (bytes, kind) = match (low, high) {
            (1.., 0) => (low.try_into().ok()?, NumberKind::Float),
            (0, -1) => (4, NumberKind::Unsigned),
            (0, 127) => (1, NumberKind::Signed),
            _ => {
                let bytes = u64::from((128 - high.leading_zeros()).div_ceil(8)).next_power_of_two();
                (bytes, if low == 0 { NumberKind::Unsigned } else { NumberKind::Signed })
            }
        };
        Some(Node::Number { bytes: size.unwrap_or(bytes), kind })
    }

    fn method_type(&mut self) -> Option<Node> {
        self.take(b"#");
        self.ty()?;
        while self.take(b",") {
            self.ty()?;
        }
        self.expect(b";").map(|()| Node::NotData)
    }

    fn enumeration(&mut self, bytes: u64) -> Option<Node> {
        let mut names = Vec::new();
        while !self.take(b";") {
            let name = self.name()?;
            names.push((self.number_then(b",")?, name));
        }
        Some(Node::Enumeration { bytes, is_signed: false, names })
    }

    fn record(&mut self) -> Option<Node> {
        let (bytes, mut fields) = (self.number()?.try_into().ok()?, Vec::new());
        let bases = if self.take(b"!") { self.number_then(b",")? } else { 0 };
        for _ in 0..bases {
            let is_virtual = self.rest.split_off(..2)?[0] == b'1';
            let (first_bit, ty) = (self.number_then(b",")?, self.ty()?);
            self.expect(b";")?;
            if !is_virtual {
                fields.push(Field {
                    name: None,
                    ty,
                    position: Position::Byte(u64::try_from(first_bit).ok()? / 8),
                });
            }
        }
        while !self.take(b";") {
            let name = self.until(b':')?;
            match self.take(b":") {
                true => self.methods()?,
                false => fields.extend(self.field(name)?),
            }
        }
        // Which class holds the pointer to the virtual table.
        if self.take(b"~%") {
            self.ty().and_then(|_| self.expect(b";"))?;
        }
        Some(Node::Record { bytes, fields })
    }

    /// The inner `None` is a static member.
    fn field(&mut self, name: &[u8]) -> Option<Option<Field>> {
        if self.take(b"/") {
            self.rest.split_off_first()?;
        }
        let ty = self.ty()?;
        if self.take(b":") {
            return self.until(b';').map(|_| None);
        }
        self.expect(b",")?;
        let first = u64::try_from(self.number()?).ok()?;
        let count = if self.take(b",") { u64::try_from(self.number()?).ok()? } else { 0 };
        self.expect(b";")?;
        let is_partial = count > 0
            && self.reader.bits.get(&ty).is_some_and(|&bits| bits != count || first % 8 != 0);
        let position =
            if is_partial { Position::Bits { first, count } } else { Position::Byte(first / 8) };
        let name = match name {
            [] => None,
            [b'$' | b'.', b'v', b'f', ..] => Some("_vptr".into()),
            name => Some(printable(&String::from_utf8_lossy(name))),
        };
        Some(Some(Field { name, ty, position }))
    }

    /// The overloads of one name. They matter only for the types that they define.
    fn methods(&mut self) -> Option<()> {
        while !self.take(b";") {
            self.ty().and_then(|_| self.expect(b":"))?;
            self.until(b';')?;
            // Its visibility, its qualifiers, and whether it is virtual.
            if self.rest.split_off(..3)?[2] == b'*' {
                self.number_then(b";")?;
                self.ty().and_then(|_| self.expect(b";"))?;
            }
        }
        Some(())
    }
}
