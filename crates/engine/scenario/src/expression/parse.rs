//! The syntax of expressions: Rust's operators and precedence, `[a]`, `u16(a)` and `as`.

use std::sync::Arc;

use super::Operator::{self, *};
use super::{Expr, Scope};
use crate::Type;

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

/// What a name is looked up as first: a field and a symbol may share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Address,
    Value,
}

pub(super) fn parse(text: &str, scope: &Scope, role: Role) -> Result<Expr, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("an expression may have at most {MAX_LENGTH} characters"));
    }
    let mut parser = Parser { whole: text, rest: text, scope, nesting: 0 };
    let expr = parser.binary(0, role)?;
    if parser.rest.trim().is_empty() { Ok(expr) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    scope: &'a Scope,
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

    fn binary(&mut self, above: u8, role: Role) -> Result<Expr, String> {
        let mut left = self.unary(role)?;
        while self.take("as ") {
            let kind =
                Type::named(self.word()).ok_or_else(|| self.expected("a type such as i16"))?;
            left = Expr::Cast(kind, Arc::new(left));
        }
        while let Some(&(token, level, operator)) =
            OPERATORS.iter().find(|(token, ..)| self.rest.trim_start().starts_with(token))
            && level > above
        {
            self.take(token);
            left = Expr::binary(operator, left, self.binary(level, role)?);
        }
        Ok(left)
    }

    fn unary(&mut self, role: Role) -> Result<Expr, String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("an expression may nest at most {MAX_NESTING} deep"));
        }
        let expr = if self.take("-") {
            Expr::binary(Subtract, Expr::Constant(0), self.unary(role)?)
        } else if self.take("~") {
            Expr::binary(BitXor, Expr::Constant(-1), self.unary(role)?)
        } else if self.take("!") {
            // What has no value is not true.
            Expr::binary(
                Equal,
                Expr::Constant(0),
                Expr::binary(Or, Expr::Constant(0), self.unary(role)?),
            )
        } else {
            self.primary(role)?
        };
        self.nesting -= 1;
        Ok(expr)
    }

    fn enclosed(&mut self, role: Role, closer: &str) -> Result<Expr, String> {
        let inner = self.binary(0, role)?;
        if self.take(closer) { Ok(inner) } else { Err(self.expected(&format!("`{closer}`"))) }
    }

    fn primary(&mut self, role: Role) -> Result<Expr, String> {
        if self.take("(") {
            return self.enclosed(role, ")");
        }
        if self.take("[") {
            return Ok(Expr::Pointer(Arc::new(self.enclosed(Role::Address, "]")?)));
        }
        if self.take("`") {
            let (name, rest) =
                self.rest.split_once('`').ok_or_else(|| self.expected("a closing backtick"))?;
            self.rest = rest;
            return self.scope.resolve(name, role);
        }
        let word = self.word();
        if word.is_empty() {
            return Err(self.expected("a number or a name"));
        }
        if let Some(value) = number(word) {
            return Ok(Expr::Constant(value));
        }
        if !self.take("(") {
            return self.scope.resolve(word, role);
        }
        match word {
            "exists" => Ok(Expr::Exists(Arc::new(self.enclosed(role, ")")?))),
            "arg" => match self.enclosed(Role::Value, ")")?.fixed() {
                Some(index @ 0..64) => Ok(Expr::Argument(index as usize)),
                _ => Err("`arg` takes a number from 0 to 63".into()),
            },
            "resident" => {
                let name = self.word();
                let expr = Expr::Resident(self.scope.overlay(name)?, Arc::new(Expr::Constant(1)));
                if self.take(")") {
                    Ok(Expr::Exists(Arc::new(expr)))
                } else {
                    Err(self.expected("`)`"))
                }
            }
            _ => match Type::named(word) {
                Some(kind) => Ok(Expr::Read(kind, Arc::new(self.enclosed(Role::Address, ")")?))),
                None => {
                    let known = Type::NAMES
                        .map(|(name, _)| name)
                        .into_iter()
                        .chain(["exists", "arg", "resident"]);
                    Err(format!(
                        "unknown function `{word}`; {}",
                        sameframe_oracle::suggestion(word, known)
                    ))
                }
            },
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
