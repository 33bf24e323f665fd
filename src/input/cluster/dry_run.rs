//! Tries the new CRDs on the server, as Helm would send them. A dry run changes nothing.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::json;

use super::client::Cluster;
use crate::error::{Error, Result};
use crate::input::tools::kubectl::{KubectlError, KubectlErrorKind};
use crate::model::chart::{Operation, Shipped};
use crate::model::cluster::{CA_BUNDLE, DryRun, Snapshot, ownership};
use crate::model::values::merge;
use crate::report::Delivery;
use crate::yaml::Json;

const APPLY: &[&str] = &["apply", "--server-side", "--field-manager=helm"];

pub struct DryRunRequest<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub has_release: bool,
    /// Whether Helm would send them with server-side apply.
    pub is_server_side: bool,
    pub snapshot: &'a Snapshot,
    /// The CRDs that the values switch on.
    pub crds: &'a [Shipped],
    /// Their documents, by name.
    pub documents: &'a BTreeMap<String, Json>,
}

impl Cluster<'_> {
    /// The answer for each CRD, by name.
    pub fn dry_runs(&self, request: &DryRunRequest) -> Result<BTreeMap<String, DryRun>> {
        let crds = request
            .crds
            .par_iter()
            .filter_map(|shipped| Some((shipped, request.documents.get(&shipped.crd.name)?)));
        let answer = |(shipped, document): (&Shipped, &Json)| {
            Ok((
                shipped.crd.name.clone(),
                self.dry_run(shipped, document, request)?,
            ))
        };
        let answers: Vec<Result<_>> = crds.map(answer).collect();
        answers.into_iter().collect()
    }

    fn dry_run(
        &self,
        shipped: &Shipped,
        document: &Json,
        request: &DryRunRequest,
    ) -> Result<DryRun> {
        let name = &shipped.crd.name;
        let mut document = document.clone();
        if shipped.delivery == Delivery::Template {
            merge(&mut document, ownership(request.name, request.namespace));
        }
        if !request.snapshot.state.crds.contains_key(name) {
            return answer(name, self.try_write(&["create"], &document)?);
        }
        let is_sent = !request.has_release
            || shipped.delivery == Delivery::Template
            || shipped.is_hook_of(Operation::Upgrade);
        let merged = if request.is_server_side && is_sent {
            Some(answer(name, self.try_write(APPLY, &document)?)?)
        } else {
            None
        };
        if let Some(done @ (DryRun::Accepted | DryRun::Forbidden)) = merged {
            return Ok(done);
        }

        // Client-side, Helm patches the CRD until it equals the chart's, and leaves a certificate that the chart lacks.
        // A script does so too, and also leaves one for which the chart has only a placeholder.
        let lacks_bundle = document
            .pointer(CA_BUNDLE)
            .and_then(Json::as_str)
            .is_none_or(|bundle| !is_sent || bundle.is_empty());
        if let Some(bundle) = request
            .snapshot
            .documents
            .get(name)
            .and_then(|it| it.pointer(CA_BUNDLE))
            && shipped.crd.webhook.is_some()
            && lacks_bundle
        {
            merge(
                &mut document,
                json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}}),
            );
        }
        Ok(
            match (
                answer(name, self.try_write(&["replace"], &document)?)?,
                merged,
            ) {
                (refused @ DryRun::Refused(_), _) => refused,
                (_, Some(DryRun::Refused(said))) => DryRun::MergeRefused(said),
                (replaced, merged) => merged.unwrap_or(replaced),
            },
        )
    }

    /// Why the server would not do what `command` asks.
    fn try_write(&self, command: &[&str], document: &Json) -> Result<Option<KubectlError>> {
        // Unknown keys are the model's to report, since only Helm 4 minds them.
        let arguments = [command, &["--dry-run=server", "--validate=false"]].concat();
        Ok(self.kubectl.send(&arguments, document)?.err())
    }
}

fn answer(name: &str, refusal: Option<KubectlError>) -> Result<DryRun> {
    let Some(KubectlError { kind, message }) = refusal else {
        return Ok(DryRun::Accepted);
    };
    match kind {
        KubectlErrorKind::Forbidden => Ok(DryRun::Forbidden),
        KubectlErrorKind::Conflict => Ok(DryRun::Conflict(message)),
        KubectlErrorKind::Invalid => Ok(DryRun::Refused(message)),
        KubectlErrorKind::NoSuchObject | KubectlErrorKind::NoSuchKind | KubectlErrorKind::Other => {
            Err(Error::tool(
                "kubectl",
                format!("cannot try {name}: {message}"),
            ))
        }
    }
}
