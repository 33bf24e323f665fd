//! What can be wrong with a chart as a whole. A fault holds data only.

use crate::judge::age::{Age, Keys};
use crate::model::chart::{Resource, Shipped};
use crate::model::paths::base_name;
use crate::report::Outcome;

/// What is wrong, and where.
#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    /// A CRD's name, a resource's `Kind/name`, or a file's name without its folder.
    pub subject: String,
    pub file: String,
    pub line: Option<u32>,
    pub age: Age,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FaultKind {
    /// Helm does not load a chart with a file of so many bytes.
    FileTooLarge(u64),
    DefinedTwice {
        other_file: String,
        copies: Copies,
    },
    /// The server gives `name` to `holder`, which may be the CRD itself, and not to this `key` of `spec.names`.
    NameTaken {
        key: &'static str,
        name: String,
        holder: String,
        is_left_over: bool,
    },
    /// The server does not store these keys.
    DroppedKeys(Vec<String>),
    /// The cluster's CRD has `preserveUnknownFields: true` from v1beta1, and the new one does not take it away.
    KeepsUnknownFields {
        has_defaults: bool,
        is_templated: bool,
    },
    /// The conversion webhook is called through a Service, as `namespace/name`, that the chart does not have.
    ServiceMissing(String),
    PortMissing {
        service: String,
        port: u64,
    },
    PlaceholderCaBundle,
    /// The CA is injected from a Certificate, as `namespace/name`, that the chart does not have.
    CertificateMissing(String),
    KeyRepeated(String),
    /// The label with this key holds the chart's version as it is.
    VersionInLabel(String),
    /// One of the chart's objects is of this kind, whose CRD is no older than the release itself.
    BesideItsCrd(String),
    /// This webhook configuration is asked about one of the chart's objects. Helm 4 always creates it first.
    BlockedBy {
        webhook: String,
        with_helm3: bool,
    },
    /// One of the chart's objects is written in this version, which its CRD does not serve.
    VersionNotServed {
        crd: String,
        version: String,
    },
    ObjectRejected {
        crd: String,
        path: String,
        cause: String,
    },
    ObjectPruned {
        crd: String,
        path: String,
    },
    /// A Job applies CRDs server-side without force. It is sure to fail on the CRD that is named.
    JobConflicts(Option<String>),
    /// A Job applies this CRD client-side, and it is too large for that.
    JobCannotApply(String),
    /// A Job's account may not write these CRDs.
    JobForbidden(Vec<String>),
    /// A Job needs this object, which Helm writes only after it.
    JobLacks(String),
    /// A ConfigMap holds so many bytes, more than the server takes.
    ConfigMapTooLarge(usize),
    /// A ConfigMap of CRDs has so many bytes, more than client-side apply takes.
    ConfigMapTooLargeToApply(usize),
    /// A role lists every kind of an API group but those of these new CRDs.
    RoleLacks(Vec<String>),
}

/// Where the two definitions of a CRD are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Copies {
    EqualInCrdsDir,
    DifferentInCrdsDir,
    InCrdsDirAndTemplate,
    InTemplates,
}

impl Fault {
    pub fn of_crd(kind: FaultKind, shipped: &Shipped, line: u32) -> Self {
        Self {
            kind,
            subject: shipped.crd.name.clone(),
            file: shipped.file.clone(),
            line: Some(line),
            age: Age::New,
        }
    }

    pub fn of_resource(kind: FaultKind, resource: &Resource) -> Self {
        Self {
            kind,
            subject: resource.label(),
            file: resource.file.clone(),
            line: None,
            age: Age::New,
        }
    }

    pub fn of_file(kind: FaultKind, file: &str) -> Self {
        Self {
            kind,
            subject: base_name(file).to_owned(),
            file: file.to_owned(),
            line: None,
            age: Age::New,
        }
    }

    pub fn is_new(&self) -> bool {
        self.age == Age::New
    }

    /// Sizes and the names of files may differ between two releases that have the same fault.
    pub fn keys(&self) -> Keys {
        let faults = match &self.kind {
            FaultKind::FileTooLarge(_) => vec!["file too large".into()],
            FaultKind::JobConflicts(_) => vec!["Job conflicts".into()],
            FaultKind::ConfigMapTooLarge(_) => vec!["too large".into()],
            FaultKind::ConfigMapTooLargeToApply(_) => vec!["too large to apply".into()],
            FaultKind::DefinedTwice { copies, .. } => vec![format!("{copies:?}")],
            FaultKind::DroppedKeys(keys) | FaultKind::JobForbidden(keys) => keys.clone(),
            kind => vec![format!("{kind:?}")],
        };
        Keys::of(&self.subject, faults)
    }

    /// Whether a script should not begin, because Helm would fail after the CRDs have been applied. The others that
    /// fail an upgrade depend on the cluster or on the values.
    pub fn stops_script(&self) -> bool {
        matches!(
            self.kind,
            FaultKind::FileTooLarge(_) | FaultKind::ConfigMapTooLarge(_)
        )
    }

    /// What it makes of an upgrade. A `strict` client, such as Helm 4, refuses a field that the server would prune.
    pub fn outcome(&self, strict: bool) -> Outcome {
        let kind = &self.kind;
        // If the last release had the fault and was installed, then the values in use avoid it.
        let is_up_to_users = matches!(
            kind,
            FaultKind::VersionNotServed { .. }
                | FaultKind::ObjectRejected { .. }
                | FaultKind::ObjectPruned { .. }
                | FaultKind::JobForbidden(_)
        );
        if is_up_to_users && self.age != Age::New {
            Outcome::Ok
        } else if kind.fails_any_upgrade()
            || strict && matches!(kind, FaultKind::ObjectPruned { .. })
        {
            Outcome::Fails
        } else {
            Outcome::Ok
        }
    }
}

impl FaultKind {
    /// Whether an install or an upgrade fails with either Helm.
    pub fn is_sure_to_fail(&self) -> bool {
        let fails_install = matches!(
            self,
            Self::DefinedTwice {
                copies: Copies::InCrdsDirAndTemplate,
                ..
            } | Self::BesideItsCrd(_)
        );
        fails_install || self.fails_any_upgrade()
    }

    fn fails_any_upgrade(&self) -> bool {
        matches!(
            self,
            Self::FileTooLarge(_)
                | Self::KeepsUnknownFields {
                    has_defaults: true,
                    is_templated: true
                }
                | Self::VersionNotServed { .. }
                | Self::ObjectRejected { .. }
                | Self::JobConflicts(Some(_))
                | Self::JobCannotApply(_)
                | Self::JobForbidden(_)
                | Self::JobLacks(_)
                | Self::ConfigMapTooLarge(_)
        )
    }
}
