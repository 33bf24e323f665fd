//! Errors, warnings and notes, with those of one rule together.

use std::collections::HashSet;

use super::excerpt;
use super::page::Page;
use crate::model::config::ignore::Ignore;
use crate::output::fold::Group;
use crate::report::excerpt::Excerpt;
use crate::report::{ChartReport, Finding, Level, Purpose};
use crate::rules::Rule;
use crate::words::{location, some_of};

pub fn write(page: &mut Page, chart: &ChartReport, groups: &[Group<Finding>]) {
    // Several errors may point at one line, as they do at the version in `Chart.yaml`.
    let mut shown = HashSet::new();
    for group in groups {
        let location = group
            .first
            .key_location()
            .filter(|location| shown.insert(location.clone()));
        findings(
            page,
            group,
            location.and_then(|location| chart.excerpts.get(&location)),
        );
        // Other commands do not read the configuration's ignores. An object that is hurt is for mending, not for accepting.
        if matches!(chart.purpose, Purpose::Policy | Purpose::Review)
            && group.first.rule != Rule::ObjectsHurt
            && group.first.level == Level::Error
            && let Some(ignore) = Ignore::of_finding(group.first)
        {
            // In a review, one setting is often behind a finding for each CRD.
            let is_for_all = chart.purpose == Purpose::Review && group.size() > 1;
            page.ignore(&if is_for_all {
                ignore.for_any_subject()
            } else {
                ignore
            });
        }
    }
}

/// `source` is that of the first finding.
fn findings(page: &mut Page, group: &Group<Finding>, mut source: Option<&Excerpt>) {
    let most = match group.first.level {
        Level::Error => 3,
        Level::Warning => 2,
        Level::Note => 1,
    };
    page.gap();
    let mut shown = group.members().take(most).peekable();
    while let Some(finding) = shown.next() {
        page.finding(finding, &finding.message);
        if let Some(file) = &finding.file {
            page.arrow(&location(file, finding.line));
        }
        if let Some(source) = source.take() {
            page.lines(&excerpt::of_error(source, page.look));
        }
        if shown.peek().is_none_or(|next| next.help != finding.help) {
            page.field("help", &finding.help);
        }
    }
    if group.size() > most {
        let rest = group.members().skip(most);
        let subjects =
            rest.map(|finding| finding.subject.as_ref().unwrap_or(&finding.message).clone());
        page.field("also", &some_of(subjects, 2));
    }
}
