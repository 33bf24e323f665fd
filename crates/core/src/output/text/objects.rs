//! The objects that an upgrade hurts.

use super::page::Page;
use crate::output::paint::WARNING;
use crate::output::{fold, sentences};
use crate::report::HurtObject;
use crate::words::count;

/// How many are shown, unless the user asks for all.
const MOST_LIKE_OBJECTS: usize = 5;

pub fn write(page: &mut Page, objects: &[HurtObject]) {
    for group in fold::groups(objects, false, |object| {
        (
            &object.crd,
            object.effect,
            object.ratcheted,
            &object.path,
            object.file.is_some(),
        )
    }) {
        let total = group.size();
        let most = page.most(MOST_LIKE_OBJECTS);
        let message = format!(
            "{} of {}: {}",
            count(total, "object"),
            group.first.crd,
            sentences::fate(group.first)
        );
        page.gap();
        let source = if group.first.file.is_some() {
            "manifest"
        } else {
            "live"
        };
        page.heading(
            WARNING,
            &format!("{source}[{}]", group.first.effect),
            &message,
        );
        for object in group.members().take(most) {
            let value = object
                .value
                .as_ref()
                .map(|value| format!(": {value}"))
                .unwrap_or_default();
            page.plain(
                &(sentences::object_name(object) + &sentences::object_place(object) + &value),
            );
        }
        if total > most {
            page.plain(&format!("and {} more; --all shows them", total - most));
        }
    }
}
