//! Matches a text against a pattern.

use std::sync::{Arc, OnceLock};

use regex_automata::meta::Regex;
use regex_syntax::hir::{
    Class, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Look, Repetition,
};

use super::translate;
use crate::memo::{Memo, Unreadable};

/// Memory that one automaton may take.
pub const AUTOMATON_BYTES: usize = 16 << 20;
/// Memory that a matcher takes at least, and for each state.
const MATCHER_BYTES: usize = 8 << 10;
const STATE_BYTES: usize = 128;

pub struct GoPattern {
    pub(super) tree: Result<Hir, Unreadable>,
    /// For ASCII text, and built at the first match: most patterns are only ever parsed.
    matcher: OnceLock<Option<Regex>>,
    /// The same, for where it occurs.
    finder: OnceLock<Option<Regex>>,
}

/// The pattern with this text, parsed once.
pub fn get(source: &str) -> Arc<GoPattern> {
    static PATTERNS: Memo<GoPattern> = Memo::new();
    PATTERNS.get(source, |source| {
        let tree = translate::parse(source);
        let (bytes, states) = tree.as_ref().map_or((0, 0), weight);
        let bytes =
            bytes + states.saturating_mul(STATE_BYTES).min(2 * AUTOMATON_BYTES) + MATCHER_BYTES;
        (
            GoPattern {
                tree,
                matcher: OnceLock::new(),
                finder: OnceLock::new(),
            },
            bytes,
        )
    })
}

/// About how many bytes a tree takes, and how many states its matcher has.
fn weight(tree: &Hir) -> (usize, usize) {
    match tree.kind() {
        HirKind::Literal(text) => (text.0.len(), text.0.len()),
        HirKind::Class(Class::Unicode(class)) => (size_of_val(class.ranges()), 1),
        HirKind::Repetition(repeat) => {
            let (bytes, states) = weight(&repeat.sub);
            (
                bytes,
                states.saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize),
            )
        }
        other => other.subs().iter().map(weight).fold((0, 1), |sum, sub| {
            (sum.0 + sub.0, sum.1.saturating_add(sub.1))
        }),
    }
}

impl GoPattern {
    /// Why Go refuses the pattern, if it surely does.
    pub(crate) fn refusal(&self) -> Option<&str> {
        match &self.tree {
            Err(Unreadable::Refused(reason)) => Some(reason),
            Ok(_) | Err(Unreadable::Unsupported) => None,
        }
    }

    /// Whether the pattern is found anywhere in the text. `None` if it is invalid or too large.
    pub(crate) fn matches(&self, text: &str) -> Option<bool> {
        let tree = self.tree.as_ref().ok()?;
        if !text.is_ascii() {
            return Some(matcher(&anywhere(tree), text)?.is_match(text));
        }
        let for_ascii = self.matcher.get_or_init(|| matcher(&anywhere(tree), ""));
        Some(for_ascii.as_ref()?.is_match(text))
    }

    /// Each occurrence in the text, from the left. `None` if the pattern is invalid or too large.
    pub(crate) fn occurrences<'t>(&self, text: &'t str) -> Option<Vec<&'t str>> {
        let tree = self.tree.as_ref().ok()?;
        let find = |finder: &Regex| {
            let found = finder.find_iter(text);
            found.map(|found| text.get(found.range())).collect()
        };
        if text.is_ascii() {
            find(self.finder.get_or_init(|| matcher(tree, "")).as_ref()?)
        } else {
            find(&matcher(tree, text)?)
        }
    }

    /// Whether every occurrence has at least one character.
    pub(crate) fn is_never_empty(&self) -> bool {
        let shortest = self.tree.as_ref().map(|it| it.properties().minimum_len());
        matches!(shortest, Ok(Some(1..)))
    }
}

/// A matcher for ASCII and the characters of `more`. With all of Unicode, `\pL{1,256}` would take megabytes.
fn matcher(tree: &Hir, more: &str) -> Option<Regex> {
    let more = more
        .chars()
        .filter(|letter| !letter.is_ascii())
        .map(|letter| ClassUnicodeRange::new(letter, letter));
    let alphabet = ClassUnicode::new(more.chain([ClassUnicodeRange::new('\0', '\x7f')]));
    // Texts are short, so the engines that are slow to build never pay for themselves.
    let quick = Regex::config()
        .dfa(false)
        .onepass(false)
        .auto_prefilter(false)
        .nfa_size_limit(Some(AUTOMATON_BYTES));
    Regex::builder()
        .configure(quick)
        .build_from_hir(&within(tree, &alphabet))
        .ok()
}

/// The tree with its classes cut down to an alphabet.
fn within(tree: &Hir, alphabet: &ClassUnicode) -> Hir {
    let each = |subs: &[Hir]| subs.iter().map(|sub| within(sub, alphabet)).collect();
    match tree.kind() {
        HirKind::Class(Class::Unicode(class)) => {
            let mut class = class.clone();
            class.intersect(alphabet);
            Hir::class(Class::Unicode(class))
        }
        HirKind::Repetition(repeat) => Hir::repetition(repeat.with(within(&repeat.sub, alphabet))),
        HirKind::Concat(subs) => Hir::concat(each(subs)),
        HirKind::Alternation(subs) => Hir::alternation(each(subs)),
        _ => tree.clone(),
    }
}

/// Skips whole characters before the pattern, since `\B` would also hold between the bytes of one.
pub fn anywhere(tree: &Hir) -> Hir {
    let skipped = Repetition {
        min: 0,
        max: None,
        greedy: false,
        sub: Box::new(Hir::dot(Dot::AnyChar)),
    };
    Hir::concat(vec![
        Hir::look(Look::Start),
        Hir::repetition(skipped),
        tree.clone(),
    ])
}
