use super::tags::YEAR_SECONDS;
use super::*;
use crate::model::config::{ReleaseMode, Versioning};
use crate::version::{self, Version};

fn parse(text: &str) -> Version {
    version::parse(text).unwrap()
}

/// `TAG`, or `TAG=VERSION` where `Chart.yaml` has another version. Each tag has a commit and a content of its own.
fn tagged(text: &str, time: i64) -> TaggedChart {
    let (name, declared) = text.split_once('=').unwrap_or((text, ""));
    let tag = Tag::parse(name.into(), name.into(), time).unwrap();
    let declared = version::parse(declared).unwrap_or(tag.version.clone());
    TaggedChart {
        tree: Some(tag.commit.clone()),
        declared: Some(declared).filter(|it| !is_zero(it)),
        app_version: None,
        tag,
    }
}

/// The choice for the chart `widgets` among tags in the order of time, in which `|` is a pause of two years.
fn choice(history: &str) -> TagChoice {
    let mut charts = Vec::new();
    for (text, time) in history.split(" | ").zip((0..).step_by(2)) {
        let words = text.split(' ').zip(time * YEAR_SECONDS..);
        charts.extend(words.map(|(word, time)| tagged(word, time)));
    }
    let at = |tag: &Tag| {
        charts
            .iter()
            .find(|it| it.tag.name == tag.name)
            .unwrap()
            .clone()
    };
    let tags = Tags::new(charts.iter().map(|it| it.tag.clone()).collect());
    let sample = |family: &TagFamily| TagSample {
        family: family.clone(),
        fit: family.fit(&ChartWords::new("widgets", "charts/widgets")),
        recent: family.newest_first().into_iter().take(5).map(at).collect(),
        series: stable_series(family.tags())
            .iter()
            .map(|it| at(it[0]))
            .collect(),
        fits_a_neighbour: false,
        version_now: charts.last().unwrap().declared.clone(),
    };
    choose_tags(&Vec::from_iter(tags.families.iter().map(sample)), &[])
}

#[test]
fn the_tags_in_use_are_chosen_and_their_numbers_understood() {
    use Numbering::{Agrees, Independent, Placeholder};
    for (history, prefix, numbering, has_doubt) in [
        ("widgets-1.0.0 v7.0.0=1.0.0", "widgets-", Agrees, false),
        ("widgets-1.0.0 helm-v2.0.0", "helm-v", Agrees, false),
        ("v1.0.0 v1.1.0 v1.0.1=1.1.0", "v", Agrees, false),
        ("v1.4.2 v7.0.0=1.4.2", "v", Agrees, false),
        ("gadgets-0.3.0 gadgets-0.4.0", "gadgets-", Agrees, false),
        ("chart-0.1.0 v1.0.0=0.0.0", "v", Placeholder, false),
        ("v1.0.0=0.0.0 sdk/v0.1.0=0.0.0", "v", Placeholder, false),
        ("v1.0.0 v1.1.0=1.0.0 v1.2.0=1.1.0", "v", Placeholder, false),
        (
            "v1.0.0=0.3.0 v1.1.0=0.3.0 v1.2.0=0.3.0",
            "v",
            Placeholder,
            false,
        ),
        (
            "v0.1.0=1.0.0-dev v0.2.0=1.0.0-dev v0.2.1=1.0.0-dev",
            "v",
            Placeholder,
            false,
        ),
        (
            "v2.1.0=7.1.0 v2.2.0=7.2.0 v2.3.0=0.0.0",
            "v",
            Independent,
            true,
        ),
        (
            "v2.1.0=99.0.0 v2.2.0=99.0.0 v2.3.0=0.0.0",
            "v",
            Placeholder,
            false,
        ),
        ("v1.0.0=0.1.0", "v", Placeholder, true),
        ("v1.0.0=0.3.0 v1.1.0=0.4.0", "v", Independent, true),
        (
            "v1.0.0 v1.0.1=1.0.0 v1.0.2=1.0.0 v1.1.0=1.0.1 v1.2.0=1.0.1",
            "v",
            Placeholder,
            false,
        ),
        (
            "v0.0.5=0.0.2 v0.0.6=0.0.3 v0.0.7=0.0.4 v0.0.8=0.0.5",
            "v",
            Independent,
            true,
        ),
        (
            "v0.1.0=1.0.0 chart-1.0.0 | v0.2.0=1.0.0",
            "chart-",
            Agrees,
            false,
        ),
        (
            "v0.1.0=1.0.0 chart-1.0.0 | v0.2.0=2.0.0 v0.3.0=3.0.0 v0.4.0=4.0.0",
            "v",
            Independent,
            true,
        ),
    ] {
        let TagChoice { chosen, doubt } = choice(history);
        let chosen = chosen.unwrap();
        assert_eq!(
            (
                chosen.newest().tag.prefix(),
                chosen.numbering(),
                doubt.is_some()
            ),
            (prefix, numbering, has_doubt),
            "{history}"
        );
    }
    let unrelated = choice("gadgets-3.0.0=1.0.0");
    assert!(unrelated.chosen.is_none());
    assert!(unrelated.doubt.unwrap().contains("gadgets-{version}"));
}

#[test]
fn a_tag_that_skipped_ahead_of_later_releases_is_none() {
    for (history, highest) in [
        ("v0.10.0 v0.20.1 v0.11.0", "v0.11.0"),
        ("v0.10.0 v0.13.0 v0.11.0 v0.12.0", "v0.12.0"),
        ("v0.10.0 v0.20.0 v0.10.1", "v0.20.0"),
        ("v1.0.0 v1.2.0 v1.1.0", "v1.2.0"),
        ("v1.0.0 v2.0.0 v1.1.0 v1.2.0", "v2.0.0"),
    ] {
        let chosen = choice(history).chosen.unwrap();
        assert_eq!(chosen.family.highest().name, highest, "{history}");
    }
}

#[test]
fn a_snapshot_has_a_suffix_that_no_release_has() {
    for (version, tag, wanted) in [
        ("1.5-SNAPSHOT", "v1.4.0", true),
        ("1.5.0-0.dev3", "v1.5.0-rc.1", true),
        ("1.5.0-dev.2", "v1.4.0-dev.1", false),
        ("1.5.0-rc.1", "v1.4.0", false),
        ("1.5.0-devices", "v1.4.0", false),
        ("1.5.0", "v1.4.0", false),
    ] {
        assert_eq!(
            is_snapshot(&parse(version), &[tagged(tag, 0).tag]),
            wanted,
            "{version}"
        );
    }
}

/// The facts of a pull request that takes the chart from `from` to `to`. A tag after `+` is on a release branch.
fn facts(history: &str, from: &str, to: &str) -> BaselineFacts {
    let (merged, beside) = history.split_once(" + ").unwrap_or((history, ""));
    let read = |text: &str| Vec::from_iter(text.split_whitespace().map(|it| tagged(it, 0)));
    let (merged, beside) = (read(merged), read(beside));
    let all = [&merged[..], &beside].concat();
    let version = parse(to);
    let last = |charts: &[TaggedChart], is_wanted: &dyn Fn(&Tag) -> bool| {
        charts.iter().rfind(|it| is_wanted(&it.tag)).cloned()
    };
    let start = ReviewStart {
        commit: "start".into(),
        place: "the merge base".into(),
        is_proposal: true,
    };
    let at_tags = match history {
        "" => Numbering::default(),
        _ => choice(&history.replace(" + ", " "))
            .chosen
            .unwrap()
            .numbering(),
    };
    BaselineFacts {
        building: None,
        given: None,
        own: last(&all, &|tag| tag.version == version),
        below: last(&all, &|tag| tag.is_stable() && tag.version < version),
        start: Start::WithChart(start, Some(parse(from))),
        has_other_target: true,
        is_shallow: false,
        branch: BranchReleases {
            version,
            at_tags,
            highest: all.last().cloned(),
            merged: merged.last().cloned(),
            merged_stable: last(&merged, &Tag::is_stable),
            branched_off: beside.last().cloned(),
        },
    }
}

/// The commit, and the two versions that stand for a placeholder.
fn summary(baseline: Option<Baseline>) -> String {
    let Some(baseline) = baseline else {
        return "unknown".into();
    };
    let text = |version: Option<Version>| version.map_or("?".into(), |it| it.to_string());
    let commit = baseline.commit.as_deref().unwrap_or("new");
    if baseline.is_placeholder {
        format!(
            "{commit} {}>{}",
            text(baseline.old_version),
            text(baseline.new_version)
        )
    } else {
        commit.into()
    }
}

#[test]
fn a_pull_request_is_compared_with_the_last_release_or_with_its_start() {
    for (history, from, to, wanted) in [
        ("", "1.0.0", "1.1.0", "start"),
        ("v1.0.0", "1.0.0", "1.0.0", "v1.0.0"),
        ("v1.0.0", "1.0.0", "1.1.0", "v1.0.0"),
        ("v1.0.0 v1.1.0", "1.1.0", "1.0.5", "start"),
        ("v1.0.0 v1.1.0-rc.1", "1.1.0-rc.1", "1.1.0", "v1.0.0"),
        // Raised ahead of its release.
        ("v1.0.0", "1.1.0", "1.1.0", "v1.0.0"),
        ("v1.0.0", "1.0.7", "1.0.7", "v1.0.0"),
        ("v1.0.0", "1.3.0-SNAPSHOT", "1.3.0", "v1.0.0"),
        // Released with no tag.
        ("v1.0.0", "1.1.0", "1.2.0", "start"),
        ("v1.0.0", "1.4.2", "1.4.2", "start"),
        ("v0.1.0", "0.1.7", "0.1.7", "start"),
        // The tags count something else.
        ("v7.0.0=1.0.0", "1.0.0", "1.1.0", "v7.0.0"),
        ("v7.0.0=1.0.0", "1.4.2", "1.4.2", "start"),
        // Placeholders.
        ("", "0.0.0", "0.0.0", "start ?>?"),
        (
            "v1.0.0=0.0.0 v1.1.0-rc.1=0.0.0",
            "0.0.0",
            "0.0.0",
            "v1.0.0 1.0.0>1.0.0",
        ),
        ("v1.0.0=0.0.0", "0.0.0", "1.1.0", "v1.0.0"),
        ("v1.0.0 + v1.2.0", "1.0.0", "1.0.0", "v1.2.0 1.2.0>1.2.0"),
        (
            "v1.0.0-rc.1 + v1.0.2",
            "1.0.0-rc.1",
            "1.0.0-rc.1",
            "v1.0.2 1.0.2>1.0.2",
        ),
        (
            "v1.0.0 v1.1.0",
            "0.1.0-dev",
            "0.1.0-dev",
            "v1.1.0 1.1.0>1.1.0",
        ),
        (
            "v2.1.0=7.1.0 v2.2.0=7.2.0",
            "0.0.0",
            "0.0.0",
            "v2.2.0 7.2.0>7.2.0",
        ),
        (
            "v2.1.0=7.1.0 v2.2.0=7.2.0 v2.3.0=0.0.0",
            "0.0.0",
            "0.0.0",
            "v2.3.0 ?>?",
        ),
        ("v1.0.0 + v1.0.2", "1.0.0", "1.0.0", "v1.0.0"),
    ] {
        let found = summary(facts(history, from, to).choose());
        assert_eq!(found, wanted, "{history}: {from} to {to}");
    }
}

#[test]
fn a_tag_that_is_built_is_compared_with_the_release_before_it() {
    for (history, is_shallow, wanted) in [
        ("v1.0.0 v1.1.0", false, "v1.0.0"),
        ("v1.1.0", false, "new"),
        ("v1.1.0", true, "unknown"),
    ] {
        let facts = BaselineFacts {
            building: Some(parse("1.1.0")),
            is_shallow,
            ..facts(history, "1.1.0", "1.1.0")
        };
        assert_eq!(summary(facts.choose()), wanted, "{history}");
    }
}

#[test]
fn the_last_minor_versions_tell_whose_number_the_version_is() {
    // Each is `VERSION/APP`, the newest first.
    for (series, repository_tags, wanted) in [
        ("3.1.2/3.1.0 3.0.0/3.0.0 1.8.0/2.8.0", "", Versioning::App),
        ("3.0.0/3.0.0 1.8.0/2.8.0", "", Versioning::App),
        ("1.9.2/1.9.0 1.8.0/1.7.0", "", Versioning::Own),
        ("1.9.0/1.8.1 1.8.0/1.8.0 1.7.0/1.7.0", "", Versioning::App),
        ("2.0.0/1.9.0 1.8.0/1.8.0 1.7.0/1.7.0", "", Versioning::Own),
        ("2025.3.0/1.0.0 2024.9.0/1.0.0", "", Versioning::Calendar),
        ("1.2.0/ 1.1.0/", "1.1.0 1.2.0", Versioning::App),
        ("1.2.0/1.1.0 1.1.0/1.0.0", "1.1.0 1.2.0", Versioning::App),
        ("1.2.0/8.0.0 1.1.0/7.0.0", "1.1.0 1.2.0", Versioning::Own),
    ] {
        let release = |(own, app)| PastRelease {
            version: parse(own),
            app_version: version::parse(app),
            began: 0,
        };
        let pairs = series.split(' ').filter_map(|it| it.split_once('/'));
        let past = PastReleases {
            series: pairs.map(release).collect(),
            repository_tags: repository_tags.split_whitespace().map(parse).collect(),
        };
        assert_eq!(past.versioning().0, wanted, "{series}");
    }
}

#[test]
fn the_version_is_set_later_if_over_a_tenth_of_the_changes_leave_it_alone() {
    use ReleaseMode::{EveryMerge, Later};
    for (seen, bumped, wanted) in [
        (0, 0, EveryMerge),
        (1, 0, EveryMerge),
        (2, 0, Later),
        (10, 8, Later),
        (10, 9, EveryMerge),
        (20, 17, Later),
        (20, 18, EveryMerge),
    ] {
        let changes = PastChanges { seen, bumped };
        assert_eq!(changes.release_mode().0, wanted, "{changes:?}");
    }
}
