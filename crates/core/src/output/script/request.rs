//! What a script is written for.

use crate::judge::Comparison;
use crate::judge::upgrade::{Deployer, Plan};
use crate::model::chart::Operation;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Back,
}

pub struct ScriptRequest<'a> {
    pub comparison: &'a Comparison,
    pub direction: Direction,
    /// Those that it has to work with. For controllers, it has only the steps around their sync.
    pub deployers: &'a [Deployer],
    /// The version that the new chart is published under.
    pub new_version: &'a str,
    /// Defaults for variables such as `CHART` and `RELEASE`.
    pub defaults: Vec<(&'static str, String)>,
}

impl ScriptRequest<'_> {
    pub fn plan(&self) -> Plan {
        match self.direction {
            Direction::Forward => self.comparison.plan(self.deployers),
            Direction::Back => self.comparison.rollback_plan(self.deployers),
        }
    }

    pub fn runs_helm(&self) -> bool {
        self.deployers == Deployer::HELMS
    }

    pub fn operation(&self) -> Operation {
        let upgrade = self
            .comparison
            .evaluations
            .first()
            .and_then(|it| it.upgrade.as_ref());
        match self.direction {
            Direction::Forward => upgrade.map_or(Operation::Install, |upgrade| upgrade.operation),
            Direction::Back => Operation::Rollback,
        }
    }

    pub fn old_version(&self) -> &str {
        self.comparison.old_version.as_deref().unwrap_or_default()
    }

    /// The version that the script goes to.
    pub fn target_version(&self) -> &str {
        match self.direction {
            Direction::Forward => self.new_version,
            Direction::Back => self.old_version(),
        }
    }
}
