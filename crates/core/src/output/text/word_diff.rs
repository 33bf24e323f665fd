//! The words that differ between two texts, written as `git diff --word-diff` writes them.

use similar::{Algorithm, DiffTag};

use crate::escape;
use crate::output::Look;
use crate::output::paint::{ERROR, GOOD};
use crate::output::sentences::clip;
use crate::schema::diff::from_first_difference;

/// Equal words shown on each side of a difference.
const CONTEXT: usize = 4;
/// A diff takes quadratic time, so what follows this many words counts as replaced.
const MOST_WORDS: usize = 1000;
/// Differences shown, and the characters of each, unless the user asks for all.
const MOST_EDITS: usize = 4;
const EDIT_WIDTH: usize = 100;

/// One escaped line, or `None` if the texts differ only in their spaces.
pub fn line(old: &str, new: &str, look: Look) -> Option<String> {
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>());
    if old == new {
        return None;
    }
    let start = old
        .iter()
        .zip(&new)
        .take_while(|(old, new)| old == new)
        .count();
    let [old_end, new_end] = [&old, &new].map(|words| words.len().min(start + MOST_WORDS));
    let edits = similar::capture_diff(Algorithm::Myers, &old, 0..old_end, &new, 0..new_end);
    let mut edits: Vec<_> = edits.iter().map(similar::DiffOp::as_tag_tuple).collect();
    if old.get(old_end..) != new.get(new_end..) {
        edits.push((DiffTag::Replace, old_end..old.len(), new_end..new.len()));
    }
    let (most_edits, width) = if look.all {
        (usize::MAX, usize::MAX)
    } else {
        (MOST_EDITS, EDIT_WIDTH)
    };
    let show = |words: &[&str]| escape::terminal(&clip(&words.join(" "), width));
    let (mut parts, mut shown, last) = (Vec::new(), 0, edits.len().saturating_sub(1));
    for (index, (tag, in_old, in_new)) in edits.into_iter().enumerate() {
        let before = old.get(in_old).unwrap_or_default();
        let after = new.get(in_new).unwrap_or_default();
        if tag == DiffTag::Equal {
            let head = if index == 0 { 0 } else { CONTEXT };
            let tail = if index == last { 0 } else { CONTEXT };
            match before.len() > head + tail + 1 {
                true => parts.extend([
                    show(&before[..head]),
                    "...".into(),
                    show(&before[before.len() - tail..]),
                ]),
                false => parts.push(show(before)),
            }
        } else if shown == most_edits {
            parts.push("...".into());
            break;
        } else {
            let mut texts = [before.join(" "), after.join(" ")];
            if texts.iter().any(|text| text.chars().count() > width) {
                texts = from_first_difference(&texts[0], &texts[1]);
            }
            let [old, new] = texts.map(|text| show(&[&text]));
            let removed = (!before.is_empty()).then(|| look.paint(ERROR, format!("[-{old}-]")));
            let added = (!after.is_empty()).then(|| look.paint(GOOD, format!("{{+{new}+}}")));
            parts.push(removed.into_iter().chain(added).collect());
            shown += 1;
        }
    }
    parts.retain(|part| !part.is_empty());
    Some(parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_near_a_difference_are_shown() {
        let diff = line(
            "a b c d e f g old h i j k l m",
            "a b c d e f g\nnew h i j k l m",
            Look::default(),
        );
        assert_eq!(diff.unwrap(), "... d e f g [-old-]{+new+} h i j k ...");
        assert_eq!(line("a b", "a\n b", Look::default()), None);
    }

    #[test]
    fn a_long_word_is_shown_from_where_it_differs() {
        let [old, new] = ["sm", "smh"].map(|units| format!("{}[{units}]", "é".repeat(200)));
        let diff = line(&old, &new, Look::default()).unwrap();
        assert!(
            diff.contains("[sm]-]") && diff.contains("[smh]+}"),
            "{diff}"
        );
    }

    #[test]
    fn long_texts_with_nothing_in_common_give_a_short_line() {
        let [old, new] = ["a", "b"].map(|word| {
            (0..100_000)
                .map(|n| format!("{word}{n} "))
                .collect::<String>()
        });
        assert!(line(&old, &new, Look::default()).unwrap().len() < 500);
    }
}
