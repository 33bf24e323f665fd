//! Which pin of the base is which of the work tree.

use std::collections::HashMap;

use super::pin::PinnedChart;
use crate::model::deployment::PinFormat;

pub struct Matched {
    pub pairs: Vec<(PinnedChart, PinnedChart)>,
    pub removed: Vec<PinnedChart>,
    pub added: Vec<PinnedChart>,
}

impl Matched {
    /// The same pull request may move a file or rename a release, so looser matches are tried on what is left.
    pub fn of(old: Vec<PinnedChart>, new: Vec<PinnedChart>) -> Self {
        fn namespace(pin: &PinnedChart) -> &str {
            pin.release.namespace.as_deref().unwrap_or_default()
        }
        let keys: [fn(&PinnedChart) -> Vec<&str>; 7] = [
            |pin| {
                vec![
                    &pin.root,
                    &pin.chart.file,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| {
                vec![
                    &pin.root,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| {
                vec![
                    &pin.chart.file,
                    namespace(pin),
                    &pin.release.name,
                    &pin.chart.name,
                ]
            },
            |pin| vec![namespace(pin), &pin.release.name, &pin.chart.name],
            |pin| vec![&pin.release.name, &pin.chart.name],
            |pin| vec![&pin.chart.file, &pin.chart.name],
            |pin| match pin.format {
                // All dependencies of a wrapper share its release, and those of kustomize may have none.
                PinFormat::Dependency | PinFormat::HelmCharts => vec![&pin.root, &pin.chart.name],
                _ => vec![namespace(pin), &pin.release.name],
            },
        ];
        let start = Self {
            pairs: Vec::new(),
            removed: old,
            added: new,
        };
        keys.into_iter().fold(start, Self::by)
    }

    fn by(mut self, key: fn(&PinnedChart) -> Vec<&str>) -> Self {
        let mut waiting = HashMap::<String, Vec<PinnedChart>>::new();
        for old in self.removed.into_iter().rev() {
            waiting.entry(key(&old).join("\n")).or_default().push(old);
        }
        let mut added = Vec::new();
        for new in self.added {
            match waiting.get_mut(&key(&new).join("\n")).and_then(Vec::pop) {
                Some(old) => self.pairs.push((old, new)),
                None => added.push(new),
            }
        }
        let mut removed: Vec<PinnedChart> = waiting.into_values().flatten().collect();
        removed.sort_by_key(|pin| (pin.root.clone(), pin.chart.file.clone(), pin.chart.line));
        Self {
            pairs: self.pairs,
            removed,
            added,
        }
    }
}
