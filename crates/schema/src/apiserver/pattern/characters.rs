//! The parts of Go's pattern syntax that stand for one character: literals, escapes and classes.

use regex_syntax::hir::ClassUnicode;

use super::classes::{posix_class, ranges, span, unicode_class};
use crate::memo::Unreadable;

pub type Parsed<T> = Result<T, Unreadable>;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignore_case: bool,
    pub multi_line: bool,
    pub dot_all: bool,
    pub lazy: bool,
}

pub struct Parser<'a> {
    pub rest: &'a str,
    pub flags: Flags,
}

pub fn refuse<T>(reason: &str) -> Parsed<T> {
    Err(Unreadable::Refused(reason.to_owned()))
}

impl<'a> Parser<'a> {
    pub fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    pub fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Takes the text before `end`, and `end` itself.
    pub fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Go folds case first, and negates afterwards.
    pub fn signed(&self, mut class: ClassUnicode, negated: bool) -> ClassUnicode {
        if self.flags.ignore_case {
            class.case_fold_simple();
        }
        if negated {
            class.negate();
        }
        class
    }

    pub fn class(&mut self) -> Parsed<ClassUnicode> {
        let negated = self.eat("^");
        let mut class = ClassUnicode::empty();
        // The first member may be `]`.
        loop {
            class.union(&self.class_member()?);
            if self.eat("]") {
                break;
            }
        }
        if negated {
            class.negate();
        }
        Ok(class)
    }

    fn class_member(&mut self) -> Parsed<ClassUnicode> {
        if let Some((name, rest)) = self
            .rest
            .strip_prefix("[:")
            .and_then(|rest| rest.split_once(":]"))
        {
            self.rest = rest;
            let Some(pairs) = posix_class(name.strip_prefix('^').unwrap_or(name)) else {
                return refuse("unknown class name");
            };
            return Ok(self.signed(ranges(pairs), name.starts_with('^')));
        }
        if let Some(class) = self.escaped_class()? {
            return Ok(class);
        }
        let low = self.character()?;
        let high = if !self.rest.starts_with("-]") && self.eat("-") {
            self.character()?
        } else {
            low
        };
        if high < low {
            refuse("a range is reversed")
        } else {
            Ok(self.signed(span(low, high), false))
        }
    }

    /// `\d`, `\p{Greek}` and their like.
    pub fn escaped_class(&mut self) -> Parsed<Option<ClassUnicode>> {
        let Some(letter) = self
            .rest
            .strip_prefix('\\')
            .and_then(|rest| rest.chars().next())
        else {
            return Ok(None);
        };
        let ascii: Option<&[u8]> = match letter {
            'd' | 'D' => Some(b"09"),
            's' | 'S' => Some(b"\t\n\x0c\r  "),
            'w' | 'W' => posix_class("word"),
            'p' | 'P' => None,
            _ => return Ok(None),
        };
        self.rest = self.rest.get(2..).unwrap_or_default();
        if let Some(pairs) = ascii {
            return Ok(Some(self.signed(ranges(pairs), letter.is_uppercase())));
        }
        let name = if self.eat("{") {
            self.until("}").map(str::to_owned)
        } else {
            self.next().map(String::from)
        };
        let Some(name) = name else {
            return refuse("a Unicode class is not closed");
        };
        let class = unicode_class(name.strip_prefix('^').unwrap_or(&name))?;
        Ok(Some(self.signed(
            class,
            letter.is_uppercase() != name.starts_with('^'),
        )))
    }

    pub fn character(&mut self) -> Parsed<char> {
        match self.next() {
            None => return refuse("missing ]"),
            Some('\\') => {}
            Some(plain) => return Ok(plain),
        }
        let is_octal = |c: char| c.is_digit(8);
        let code = match self.next() {
            Some('a') => 7,
            Some('t') => 9,
            Some('n') => 10,
            Some('v') => 11,
            Some('f') => 12,
            Some('r') => 13,
            Some('x') => self.hexadecimal()?,
            // One digit alone would be a back-reference.
            Some(first @ '0'..='7') if first == '0' || self.rest.starts_with(is_octal) => {
                self.octal(first)
            }
            Some(sign) if sign.is_ascii() && !sign.is_ascii_alphanumeric() => sign.into(),
            Some(other) => return refuse(&format!("unknown escape \\{other}")),
            None => return refuse("it ends in a backslash"),
        };
        // Go takes a surrogate, which Rust has no character for.
        char::from_u32(code).ok_or(Unreadable::Unsupported)
    }

    /// Reads up to two more digits.
    fn octal(&mut self, first: char) -> u32 {
        let mut code = u32::from(first) - u32::from('0');
        for _ in 0..2 {
            let Some(digit) = self.rest.chars().next().and_then(|c| c.to_digit(8)) else {
                break;
            };
            self.next();
            code = code * 8 + digit;
        }
        code
    }

    fn hexadecimal(&mut self) -> Parsed<u32> {
        let digits = if self.eat("{") {
            self.until("}")
        } else {
            let (digits, rest) = self.rest.split_at_checked(2).unzip();
            self.rest = rest.unwrap_or_default();
            digits
        };
        let code = digits
            .filter(|digits| !digits.starts_with('+'))
            .and_then(|text| u32::from_str_radix(text, 16).ok());
        code.filter(|code| *code <= char::MAX.into())
            .map_or_else(|| refuse("invalid escape \\x"), Ok)
    }
}
