//! Reads Go's pattern syntax into the tree of `regex-syntax`, whose own parser gives many patterns another meaning.

use regex_syntax::hir::{Class, ClassUnicode, Dot, Hir, Look, Repetition};

use super::characters::{Flags, Parsed, Parser, refuse};
use super::classes::span;
use crate::limits::EXPRESSION_BYTES;
use crate::memo::Unreadable;

/// Go's limit on a repeat count, and on the product of nested counts.
const MOST_REPEATS: u32 = 1000;
const DEEPEST: usize = 50;

/// A part of a pattern, and the largest product of nested repeat counts in it.
struct Piece {
    tree: Hir,
    repeats: u32,
}

impl From<Hir> for Piece {
    fn from(tree: Hir) -> Self {
        Self { tree, repeats: 1 }
    }
}

pub fn parse(source: &str) -> Parsed<Hir> {
    if source.len() > EXPRESSION_BYTES {
        return Err(Unreadable::Unsupported);
    }
    let mut parser = Parser {
        rest: source,
        flags: Flags::default(),
    };
    let piece = parser.alternatives(0)?;
    if parser.rest.is_empty() {
        Ok(piece.tree)
    } else {
        refuse("unexpected )")
    }
}

fn join(pieces: Vec<Piece>, combine: fn(Vec<Hir>) -> Hir) -> Piece {
    let repeats = pieces.iter().map(|piece| piece.repeats).max().unwrap_or(1);
    Piece {
        tree: combine(pieces.into_iter().map(|piece| piece.tree).collect()),
        repeats,
    }
}

fn class_piece(class: ClassUnicode) -> Piece {
    Hir::class(Class::Unicode(class)).into()
}

impl Parser<'_> {
    fn alternatives(&mut self, depth: usize) -> Parsed<Piece> {
        if depth > DEEPEST {
            return Err(Unreadable::Unsupported);
        }
        let mut branches = vec![self.sequence(depth)?];
        while self.eat("|") {
            branches.push(self.sequence(depth)?);
        }
        Ok(join(branches, Hir::alternation))
    }

    fn sequence(&mut self, depth: usize) -> Parsed<Piece> {
        let mut pieces: Vec<Piece> = Vec::new();
        // The number of pieces when the last repeat was read.
        let mut repeated_at = 0;
        let mut just_repeated = false;
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let Some((min, max)) = self.repeat()? else {
                self.atom(depth, &mut pieces)?;
                just_repeated = false;
                continue;
            };
            if just_repeated {
                return refuse("a repeat is repeated");
            }
            let Some(piece) = pieces.pop() else {
                return refuse("nothing to repeat");
            };
            if repeated_at > pieces.len() {
                // Only `a*(?i)*` and the like get here, and they could nest without limit.
                return Err(Unreadable::Unsupported);
            }
            let repeats = if max == Some(0) {
                1
            } else {
                piece.repeats * max.unwrap_or(min).max(1)
            };
            if repeats > MOST_REPEATS {
                return refuse("nested repeat counts multiply to more than 1000");
            }
            let greedy = self.eat("?") == self.flags.lazy;
            let tree = Hir::repetition(Repetition {
                min,
                max,
                greedy,
                sub: Box::new(piece.tree),
            });
            pieces.push(Piece { tree, repeats });
            repeated_at = pieces.len();
            just_repeated = true;
        }
        Ok(join(pieces, Hir::concat))
    }

    /// A brace that does not start a well-formed count is an ordinary character.
    fn repeat(&mut self) -> Parsed<Option<(u32, Option<u32>)>> {
        for (sign, counts) in [("*", (0, None)), ("+", (1, None)), ("?", (0, Some(1)))] {
            if self.eat(sign) {
                return Ok(Some(counts));
            }
        }
        let Some((inside, rest)) = self
            .rest
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'))
        else {
            return Ok(None);
        };
        let count = |text: &str| {
            let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
            (is_number && (text == "0" || !text.starts_with('0')))
                .then(|| text.parse().unwrap_or(u32::MAX))
        };
        let (low, high) = inside.split_once(',').unwrap_or((inside, inside));
        let (Some(min), max) = (count(low), count(high)) else {
            return Ok(None);
        };
        if max.is_none() && !high.is_empty() {
            return Ok(None);
        }
        self.rest = rest;
        if min > MOST_REPEATS || max.is_some_and(|max| max > MOST_REPEATS || max < min) {
            return refuse("a repeat count is above 1000, or its bounds are reversed");
        }
        Ok(Some((min, max)))
    }

    fn atom(&mut self, depth: usize, pieces: &mut Vec<Piece>) -> Parsed<()> {
        let Flags {
            multi_line,
            dot_all,
            ..
        } = self.flags;
        let looks = [
            (
                "^",
                if multi_line {
                    Look::StartLF
                } else {
                    Look::Start
                },
            ),
            ("$", if multi_line { Look::EndLF } else { Look::End }),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        if let Some((_, look)) = looks.into_iter().find(|(sign, _)| self.eat(sign)) {
            pieces.push(Hir::look(look).into());
        } else if self.eat("(") {
            pieces.extend(self.group(depth)?);
        } else if self.eat("[") {
            pieces.push(class_piece(self.class()?));
        } else if self.eat(".") {
            pieces.push(
                Hir::dot(if dot_all {
                    Dot::AnyChar
                } else {
                    Dot::AnyCharExceptLF
                })
                .into(),
            );
        } else if self.eat(r"\Q") {
            let quoted = self
                .until(r"\E")
                .unwrap_or_else(|| std::mem::take(&mut self.rest));
            pieces.extend(
                quoted
                    .chars()
                    .map(|letter| class_piece(self.signed(span(letter, letter), false))),
            );
        } else if let Some(class) = self.escaped_class()? {
            pieces.push(class_piece(class));
        } else {
            let letter = self.character()?;
            pieces.push(class_piece(self.signed(span(letter, letter), false)));
        }
        Ok(())
    }

    /// `None` for a group that only sets flags, which then last to the end of the group around it.
    fn group(&mut self, depth: usize) -> Parsed<Option<Piece>> {
        let outer = self.flags;
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &str| {
                !name.is_empty() && name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
            };
            if !self.until(">").is_some_and(is_name) {
                return refuse("a look-behind, or an invalid group name");
            }
        } else if self.eat("?") && self.read_flags()? == ')' {
            return Ok(None);
        }
        let inner = self.alternatives(depth + 1)?;
        self.flags = outer;
        if self.eat(")") {
            Ok(Some(inner))
        } else {
            refuse("missing )")
        }
    }

    /// Returns the character that ends the flags.
    fn read_flags(&mut self) -> Parsed<char> {
        let mut on = true;
        let mut may_end = true;
        loop {
            let next = self.next();
            match next {
                Some('i') => self.flags.ignore_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_all = on,
                Some('U') => self.flags.lazy = on,
                Some('-') if on => on = false,
                Some(end @ (':' | ')')) if may_end => return Ok(end),
                _ => return refuse("a look-ahead, or an unknown flag"),
            }
            may_end = next != Some('-');
        }
    }
}
