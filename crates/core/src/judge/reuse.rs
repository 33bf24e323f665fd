//! Where `helm upgrade --reuse-values` fares worse than a plain upgrade.

use super::upgrade::Upgrade;
use crate::model::inventory::Reused;
use crate::report::{Finding, Level};
use crate::rules::Rule;
use crate::words::some_of;

pub fn finding(reused: &Reused, plain: &Upgrade) -> Option<Finding> {
    match reused {
        Reused::Renders(crds) => {
            let deleted = plain.given().filter(|crd| {
                let is_kept = crd.live.as_ref().is_some_and(|live| live.kept);
                crd.was_in_release() && crd.in_manifest && !is_kept && !crds.contains(&crd.name)
            });
            let deleted = Vec::from_iter(deleted);
            let first = deleted.first()?.wanted.as_ref()?;
            let message = format!(
                "helm upgrade --reuse-values deletes {} and all its objects: its template needs a value that the last release lacks",
                some_of(deleted.iter().map(|crd| &crd.name), 2)
            );
            Some(
                Finding::new(Rule::ReuseValuesUnsafe, message)
                    .at(&first.file, None)
                    .about(&first.crd.name),
            )
        }
        Reused::Fails {
            file,
            is_for_crds,
            cause,
        } => {
            // The end of Helm's message names the value.
            let cause = cause
                .rsplit_once(" at <")
                .map_or(cause.as_str(), |(_, end)| end)
                .replacen(">:", ":", 1);
            let cause = Vec::from_iter(cause.split_whitespace().take(30)).join(" ");
            let message = format!(
                "helm upgrade --reuse-values fails, since it keeps the last release's defaults: {cause}"
            );
            // Most charts break that flag now and then, and Helm stops before it writes anything.
            let level = if *is_for_crds {
                Level::Warning
            } else {
                Level::Note
            };
            Some(
                Finding::new(Rule::ReuseValuesUnsafe, message)
                    .at(file, None)
                    .with_level(level),
            )
        }
    }
}
