//! What the checks of a CRD find.

use crate::KubeVersion;
use crate::apiserver::Feature;
use crate::crd::Defect;

/// What a server makes of a CRD.
#[derive(Debug, Clone)]
pub struct Assessment {
    /// The server that it is for. `None` is the newest.
    pub(crate) kube: Option<KubeVersion>,
    /// Why the server surely refuses the CRD, by line.
    pub defects: Vec<Defect>,
    /// What is close to a refusal, or could not be checked, by line.
    pub cautions: Vec<Caution>,
    /// The first use of each feature that some servers lack, the newest feature first.
    pub requirements: Vec<Requirement>,
}

/// A doubt about a CRD that the server does not surely refuse.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caution {
    pub line: u32,
    pub kind: CautionKind,
    /// The expression, or the name of the version whose total it is.
    pub subject: String,
    pub message: String,
}

/// The reason for a [`Caution`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CautionKind {
    /// With the estimated cost.
    NearBudget(u64),
    /// The expression could not be typed or priced.
    Unchecked,
}

/// A feature that a CRD uses, and what a server without it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Requirement {
    pub feature: Feature,
    pub shortfall: Shortfall,
    pub line: u32,
}

/// What a server does that is too old for a feature, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    Refused,
    /// It estimates a rule's cost as above the budget, as far as its estimate is modelled.
    TooCostly,
    /// It takes the CRD, and the feature has no effect.
    Dropped,
}

impl Assessment {
    pub(super) fn new(kube: Option<KubeVersion>) -> Self {
        Self {
            kube,
            defects: Vec::new(),
            cautions: Vec::new(),
            requirements: Vec::new(),
        }
    }

    pub(super) fn defect(&mut self, line: u32, message: impl Into<String>) {
        self.defects.push(Defect::new(line, message));
    }

    /// Each release takes more CEL, so what a server newer than the model refuses is not certain.
    pub(super) fn cel_defect(&mut self, line: u32, subject: &str, message: String) {
        let newest = KubeVersion::NEWEST_KNOWN;
        match self.kube {
            Some(kube) if kube > newest => self.unchecked(
                line,
                subject,
                format!("crdlint knows Kubernetes up to {newest}, not {kube}, and there {message}"),
            ),
            _ => self.defect(line, message),
        }
    }

    pub(super) fn unchecked(&mut self, line: u32, subject: &str, message: String) {
        self.cautions.push(Caution {
            line,
            kind: CautionKind::Unchecked,
            subject: subject.to_owned(),
            message,
        });
    }

    pub(super) fn require(&mut self, feature: Feature, shortfall: Shortfall, line: u32) {
        self.requirements.push(Requirement {
            feature,
            shortfall,
            line,
        });
    }

    pub(super) fn include(&mut self, part: Self) {
        self.defects.extend(part.defects);
        self.cautions.extend(part.cautions);
        self.requirements.extend(part.requirements);
    }

    /// Includes what was found under a key that older servers drop. Such a server never sees its faults.
    pub(super) fn include_under(&mut self, key: Feature, line: u32, part: Self) {
        self.require(key, Shortfall::Dropped, line);
        if key.is_missing_on(self.kube) {
            self.requirements.extend(part.requirements);
        } else {
            self.include(part);
        }
    }

    /// Sorts the lists, and drops what versions that share a schema have repeated.
    pub(super) fn finish(mut self) -> Self {
        self.defects.sort();
        self.defects.dedup();
        self.cautions.sort();
        self.cautions.dedup();
        self.requirements.sort_by_key(|it| {
            (
                std::cmp::Reverse(it.feature.since()),
                it.shortfall,
                it.feature,
                it.line,
            )
        });
        self.requirements
            .dedup_by_key(|it| (it.feature, it.shortfall));
        self
    }
}
