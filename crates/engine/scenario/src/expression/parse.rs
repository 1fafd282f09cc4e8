//! The syntax of expressions: Rust's operators and precedence, `[a]`, `u16(a)` and `as`.

use sameframe_oracle::Result;
use sameframe_types::{Primitive, suggestion};

use super::Operator::{self, *};
use crate::document::{Content, Node, Place};

const MAX_LENGTH: usize = 2000;
const MAX_NESTING: usize = 32;

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, u8, Operator); 18] = [
    ("||", 1, Or),
    ("&&", 2, And),
    ("==", 3, Equal),
    ("!=", 3, NotEqual),
    ("<<", 7, ShiftLeft),
    (">>", 7, ShiftRight),
    ("<=", 3, LessOrEqual),
    (">=", 3, GreaterOrEqual),
    ("<", 3, Less),
    (">", 3, Greater),
    ("|", 4, BitOr),
    ("^", 5, BitXor),
    ("&", 6, BitAnd),
    ("+", 8, Add),
    ("-", 8, Subtract),
    ("*", 9, Multiply),
    ("/", 9, Divide),
    ("%", 9, Remainder),
];

/// An expression as it was written, with its names not yet looked up.
#[derive(Clone, Debug)]
pub struct Formula {
    pub(super) syntax: Syntax,
    pub place: Place,
    /// The key that it stands under, for messages.
    pub(super) key: String,
}

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Number(i64),
    Name(String),
    /// `toys[3].cells[1]`. The name may have members in it too.
    Indexed(String, Vec<Step>),
    Read(Primitive, Box<Syntax>),
    Pointer(Box<Syntax>),
    Cast(Primitive, Box<Syntax>),
    Exists(Box<Syntax>),
    Argument(Box<Syntax>),
    Resident(String),
    /// An address in the version that the symbols are carried from.
    Carried(Box<Syntax>),
    Binary(Operator, Box<Syntax>, Box<Syntax>),
}

/// One step into a struct or an array.
#[derive(Clone, Debug)]
pub(super) enum Step {
    Index(Syntax),
    Member(String),
}

impl Formula {
    pub(crate) fn read(node: &Node) -> Result<Self> {
        match &node.content {
            Content::Integer(value) => Ok(Self::number(*value, node)),
            Content::Flag(flag) => Ok(Self::number((*flag).into(), node)),
            Content::Text(text) => Self::within(text, node),
            _ => Err(node.error(format_args!(
                "`{}` must be a whole number, or an expression in quotes",
                node.key
            ))),
        }
    }

    /// An expression that is some of `node`'s text.
    pub(crate) fn within(text: &str, node: &Node) -> Result<Self> {
        Ok(Self::of(parse(text).map_err(|cause| node.error(cause))?, node))
    }

    /// The symbol that `node`'s own key names.
    pub(crate) fn key_of(node: &Node) -> Self {
        Self::of(Syntax::Name(node.key.clone()), node)
    }

    pub(crate) fn number(value: i64, node: &Node) -> Self {
        Self::of(Syntax::Number(value), node)
    }

    /// The names in it, the roots of paths apart.
    pub(crate) fn names(&self) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![&self.syntax]);
        while let Some(syntax) = pending.pop() {
            match syntax {
                Syntax::Name(name) => names.push(name.as_str()),
                Syntax::Indexed(_, steps) => {
                    pending.extend(steps.iter().filter_map(|step| match step {
                        Step::Index(index) => Some(index),
                        Step::Member(_) => None,
                    }))
                }
                Syntax::Read(_, inner)
                | Syntax::Pointer(inner)
                | Syntax::Cast(_, inner)
                | Syntax::Exists(inner)
                | Syntax::Carried(inner)
                | Syntax::Argument(inner) => pending.push(inner),
                Syntax::Binary(_, left, right) => pending.extend([&**left, right]),
                Syntax::Number(_) | Syntax::Resident(_) => {}
            }
        }
        names
    }

    fn of(syntax: Syntax, node: &Node) -> Self {
        Self { syntax, place: node.place(), key: node.key.clone() }
    }
}

impl Syntax {
    fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::Binary(operator, Box::new(left), Box::new(right))
    }
}

pub(super) fn parse(text: &str) -> Result<Syntax, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("an expression may have at most {MAX_LENGTH} characters"));
    }
    let mut parser = Parser { whole: text, rest: text, nesting: 0 };
    let syntax = parser.binary(0)?;
    if parser.rest.trim().is_empty() { Ok(syntax) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("`{}` ends where {what} should be", self.whole),
            rest => format!("in `{}`, expected {what} at `{rest}`", self.whole),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let end =
            rest.find(|c: char| !c.is_alphanumeric() && !"_.:@$".contains(c)).unwrap_or(rest.len());
        self.rest = &rest[end..];
        &rest[..end]
    }

    fn binary(&mut self, above: u8) -> Result<Syntax, String> {
        let mut left = self.unary()?;
        while self.take("as ") {
            let primitive =
                Primitive::named(self.word()).ok_or_else(|| self.expected("a type such as i16"))?;
            left = Syntax::Cast(primitive, Box::new(left));
        }
        while let Some(&(token, level, operator)) =
            OPERATORS.iter().find(|(token, ..)| self.rest.trim_start().starts_with(token))
            && level > above
        {
            self.take(token);
            left = Syntax::binary(operator, left, self.binary(level)?);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Syntax, String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("an expression may nest at most {MAX_NESTING} deep"));
        }
        let syntax = if self.take("-") {
            Syntax::binary(Subtract, Syntax::Number(0), self.unary()?)
        } else if self.take("~") {
            Syntax::binary(BitXor, Syntax::Number(-1), self.unary()?)
        } else if self.take("!") {
            // `0 || x` has a value even where `x` has none, so `!x` is then true.
            let holds = Syntax::binary(Or, Syntax::Number(0), self.unary()?);
            Syntax::binary(Equal, Syntax::Number(0), holds)
        } else {
            self.primary()?
        };
        self.nesting -= 1;
        Ok(syntax)
    }

    fn close(&mut self, closer: &str) -> Result<(), String> {
        if self.take(closer) { Ok(()) } else { Err(self.expected(&format!("`{closer}`"))) }
    }

    fn enclosed(&mut self, closer: &str) -> Result<Box<Syntax>, String> {
        let inner = self.binary(0)?;
        self.close(closer).map(|()| Box::new(inner))
    }

    fn primary(&mut self) -> Result<Syntax, String> {
        if self.take("(") {
            return Ok(*self.enclosed(")")?);
        }
        if self.take("[") {
            return Ok(Syntax::Pointer(self.enclosed("]")?));
        }
        if self.take("`") {
            let (name, rest) =
                self.rest.split_once('`').ok_or_else(|| self.expected("a closing backtick"))?;
            self.rest = rest;
            return Ok(Syntax::Name(name.into()));
        }
        match self.word() {
            "" => Err(self.expected("a number or a name")),
            word if let Some(value) = number(word) => Ok(Syntax::Number(value)),
            word => match self.take("(") {
                true => self.function(word),
                false if self.rest.starts_with('[') => self.steps(word),
                false => Ok(Syntax::Name(word.into())),
            },
        }
    }

    fn steps(&mut self, name: &str) -> Result<Syntax, String> {
        let mut steps = Vec::new();
        loop {
            if self.take("[") {
                steps.push(Step::Index(*self.enclosed("]")?));
            } else if self.take(".") {
                steps.extend(self.word().split('.').map(|member| Step::Member(member.into())));
            } else {
                return Ok(Syntax::Indexed(name.into(), steps));
            }
        }
    }

    fn function(&mut self, name: &str) -> Result<Syntax, String> {
        match name {
            "exists" => Ok(Syntax::Exists(self.enclosed(")")?)),
            "arg" => Ok(Syntax::Argument(self.enclosed(")")?)),
            "carried" => Ok(Syntax::Carried(self.enclosed(")")?)),
            "resident" => {
                let overlay = self.word().into();
                self.close(")").map(|()| Syntax::Resident(overlay))
            }
            _ if let Some(primitive) = Primitive::named(name) => {
                Ok(Syntax::Read(primitive, self.enclosed(")")?))
            }
            _ => {
                let reads = Primitive::NAMES.map(|(name, _)| name);
                let known = reads.into_iter().chain(["exists", "arg", "resident", "carried"]);
                Err(format!("unknown function `{name}`; {}", suggestion(name, known)))
            }
        }
    }
}

fn number(word: &str) -> Option<i64> {
    let word = word.to_ascii_lowercase();
    let prefixed = [("0x", 16), ("$", 16), ("0b", 2)]
        .into_iter()
        .find_map(|(p, radix)| Some((word.strip_prefix(p)?, radix)));
    let (digits, radix) =
        prefixed.or(word.starts_with(|c: char| c.is_ascii_digit()).then_some((&word, 10)))?;
    u64::from_str_radix(&digits.replace('_', ""), radix).ok().map(|bits| bits as i64)
}
