//! The catalogue of rules, embedded from `rules/`.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::kinds::{Impact, Level};

macro_rules! rules {
    ($($variant:ident = $number:literal => $id:literal,)*) => {
        /// A kind of change or finding. `crdlint explain` describes each.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = concat!("`", $id, "`")] #[serde(rename = $id)] $variant = $number,)*
        }

        impl Rule {
            /// Every rule, sorted by id.
            #[doc(hidden)]
            pub const ALL: &[Rule] = &[$(Self::$variant,)*];

            /// The id in reports and in the configuration.
            pub fn id(self) -> &'static str {
                match self { $(Self::$variant => $id,)* }
            }

            /// The rule's file.
            #[doc(hidden)]
            pub fn description(self) -> &'static Description {
                match self {
                    $(Self::$variant => {
                        static PARSED: LazyLock<Description> = LazyLock::new(|| {
                            parse(include_str!(concat!(env!("CRDLINT_RULES"), "/", $id, ".yaml")))
                        });
                        &PARSED
                    })*
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// Related rules, in the order of the reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Release,
    Upgrade,
    Install,
    Cluster,
    Versions,
    Fields,
    Constraints,
    Other,
}

/// A rule's file. A rule for changes has an `impact`, and one for findings a `level`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub id: String,
    /// The discriminant in [`Rule`], which the build reads.
    #[serde(rename = "number")]
    _number: u16,
    pub group: Group,
    /// The usual impact. Each change is judged on its own, and may have another.
    pub impact: Option<Impact>,
    pub level: Option<Level>,
    pub summary: String,
    pub reason: String,
    pub remedy: String,
    pub link: Option<String>,
    /// The rule for the opposite edit.
    pub mirror: Option<Rule>,
}

impl Rule {
    /// The rule with this id.
    #[doc(hidden)]
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}

fn parse(file: &str) -> Description {
    serde_yaml::from_str(file).expect("a test reads every file of rules/")
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.id())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_is_complete_and_named_for_its_id() {
        for &rule in Rule::ALL {
            let file = rule.description();
            assert_eq!(file.id, rule.id());
            assert_ne!(
                file.impact.is_some(),
                file.level.is_some(),
                "{rule} needs an impact or a level"
            );
            assert!(
                [&file.summary, &file.reason, &file.remedy]
                    .iter()
                    .all(|text| !text.is_empty()),
                "{rule}"
            );
            if let Some(mirror) = file.mirror {
                assert_eq!(
                    mirror.description().mirror,
                    Some(rule),
                    "{rule} and {mirror} must name each other"
                );
            }
        }
    }
}
