//! One value, as `--set` gives it.

use std::fmt;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    /// A path such as `crds.install`.
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn new(key: &str, value: impl ToString) -> Self {
        Self {
            key: key.into(),
            value: value.to_string(),
        }
    }

    /// `a=true, b=true`.
    pub fn list(settings: &[Self]) -> String {
        let texts: Vec<String> = settings.iter().map(Self::to_string).collect();
        texts.join(", ")
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}={}", self.key, self.value)
    }
}
