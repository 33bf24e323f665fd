//! Whether an earlier version of a chart had a hazard too: both sides give their keys, and those are compared.

use std::collections::HashMap;

use crate::report::Finding;

/// Whether the last release had a hazard too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Age {
    New,
    /// It had, and this release changes what the hazard is about.
    Touched,
    Old,
}

impl Age {
    /// Says so, if the last release had it too.
    pub fn told_in(self, finding: Finding) -> Finding {
        match self {
            Self::New => finding,
            Self::Touched | Self::Old => Finding {
                message: format!("{} (as in the last release)", finding.message),
                ..finding
            },
        }
    }
}

/// What tells hazards apart, without lines, folders and wording. Each key is a subject and what is wrong with it, and
/// has a weight, such as a count or a cost: a hazard that has gained weight is a new one.
#[derive(Debug, Clone, Default)]
pub struct Keys(HashMap<(String, String), u64>);

impl Keys {
    /// Each key weighs as much as it is repeated.
    pub fn of(subject: &str, faults: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut keys = HashMap::new();
        for fault in faults {
            *keys.entry((subject.into(), fault.to_string())).or_default() += 1;
        }
        Self(keys)
    }

    pub fn of_finding(finding: &Finding) -> Self {
        Self::of(finding.rule.id(), [&finding.message])
    }

    pub fn weighing(subject: &str, fault: String, weight: u64) -> Self {
        Self(HashMap::from([((subject.into(), fault), weight)]))
    }

    pub fn are_among(&self, earlier: &Self) -> bool {
        self.0
            .iter()
            .all(|(key, weight)| earlier.0.get(key) >= Some(weight))
    }

    pub fn age(&self, earlier: &Self, is_touched: bool) -> Age {
        match (self.are_among(earlier), is_touched) {
            (false, _) => Age::New,
            (true, true) => Age::Touched,
            (true, false) => Age::Old,
        }
    }
}

/// The keys of several hazards, each at its highest weight.
impl FromIterator<Self> for Keys {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        let mut keys = HashMap::<_, u64>::new();
        for (key, weight) in all.into_iter().flat_map(|keys| keys.0) {
            let highest = keys.entry(key).or_default();
            *highest = weight.max(*highest);
        }
        Self(keys)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hazard_is_old_if_each_key_was_there_at_no_lower_a_weight() {
        let cost = |cost| Keys::weighing("widgets", "rule".into(), cost);
        let earlier = Keys::from_iter([
            Keys::of("widgets", ["a", "b", "b"]),
            Keys::of("widgets", ["a"]),
            cost(80),
        ]);
        for (keys, age) in [
            (Keys::of("widgets", ["b", "a"]), Age::Old),
            (Keys::of("widgets", ["a", "a"]), Age::New),
            (Keys::of("widgets", ["a", "c"]), Age::New),
            (Keys::of("gadgets", ["a"]), Age::New),
            (cost(80), Age::Old),
            (cost(81), Age::New),
        ] {
            assert_eq!(keys.age(&earlier, false), age, "{keys:?}");
        }
        assert_eq!(cost(1).age(&earlier, true), Age::Touched);
    }
}
