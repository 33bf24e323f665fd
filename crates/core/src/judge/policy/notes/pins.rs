//! Whether a command fetches the CRDs of an earlier release.

use std::sync::LazyLock;

use regex::Regex;

use super::coverage::code_of;
use super::document::Passage;
use crate::model::shell;
use crate::version::{self, Version};

/// A version in running text or in an address.
pub static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)[0-9]+(\.([0-9]+|x))+(-(alpha|beta|rc|ea|pre|dev)(\.?[0-9]+)*)?")
        .expect("the pattern is valid")
});

/// What shows that a version in a command is out of date.
pub struct Pins<'a> {
    pub old: &'a Version,
    pub new: &'a Version,
    /// What the notes of the last release said of that release and of earlier ones.
    pub published: &'a [&'a Passage],
}

impl Pins<'_> {
    /// The version that `command` is pinned to, if it is an earlier release of the chart or of the app.
    pub fn outdated(&self, command: &str) -> Option<String> {
        let pins: Vec<_> = VERSION.find_iter(command).collect();
        let is = |pin: &regex::Match, version: &Version| {
            version::parse(pin.as_str()).as_ref() == Some(version)
        };
        if pins.iter().any(|pin| is(pin, self.new)) {
            return None;
        }
        let is_outdated = |pin: &regex::Match| {
            let before = command[..pin.start()].trim_end_matches(['v', ' ', '=']);
            let is_older = version::parse(pin.as_str()).is_some_and(|it| it < *self.old);
            is(pin, self.old)
                || (is_older && before.ends_with("--version"))
                || self.was_published(command, pin.as_str())
        };
        let pin = pins.into_iter().find(is_outdated)?;
        Some(pin.as_str().into())
    }

    /// An app's version says nothing by itself, but the same command gets the same CRDs as it did then.
    fn was_published(&self, command: &str, pin: &str) -> bool {
        // `release-1.2` is a branch, which moves.
        let is_exact = pin.matches('.').count() == 2 && !pin.ends_with('x');
        let with_pin = self.published.iter().filter(|it| it.code.contains(pin));
        let mut earlier = with_pin.flat_map(|passage| shell::pipelines(&code_of(&[passage])));
        is_exact && earlier.any(|pipeline| pipeline.text() == command)
    }
}
