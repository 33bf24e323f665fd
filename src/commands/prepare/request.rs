//! What a script asks for.

use std::path::Path;

use crate::input::tools::kubectl::Address;

pub struct PrepareRequest<'a> {
    pub address: &'a Address,
    pub release: &'a str,
    /// As Helm takes it. A rollback may do without.
    pub chart: Option<&'a str>,
    pub version: &'a str,
    /// The names that the chart and the release's chart may have. With none, they have to have the same.
    pub chart_names: &'a [String],
    /// The only cluster that the script is for.
    pub server: Option<&'a str>,
    /// Whether there may be no release yet.
    pub may_install: bool,
    pub is_rollback: bool,
    pub revision: Option<u64>,
    pub restores_crds: bool,
    /// Set where Flux or Argo CD deploys the release.
    pub step: Option<SyncStep>,
    pub storage_namespace: Option<&'a str>,
    /// CRDs that the planned upgrade narrows or drops, and that Helm may have no record of.
    pub narrowed: &'a [String],
    /// Under a controller, the only templates whose resources get steps.
    pub templates: &'a [String],
    /// The fields that a Job's CRDs drop, each as `CRD/VERSION.PATH`.
    pub job_drops: &'a [String],
    pub helm_flags: &'a [String],
    pub is_dry_run: bool,
    pub accepts_loss: bool,
    pub folder: &'a Path,
}

/// When a script runs, if a controller syncs the release.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SyncStep {
    Before,
    After,
}

impl PrepareRequest<'_> {
    /// Whether the script runs `helm rollback`. A controller goes back by syncing the old chart.
    pub fn runs_rollback(&self) -> bool {
        self.is_rollback && self.step.is_none()
    }
}
