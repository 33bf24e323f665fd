//! `crdlint deliver`: what it writes, and what Helm then does on a real API server.

mod cluster;
mod files;

use crate::common::{Sandbox, crd};

const CRD: &str = "widgets/crds/widgets.yaml";

/// Writes the chart `widgets` with one CRD, and releases it as 1.0.0.
fn release(repository: &Sandbox) {
    repository.git(&["init", "--quiet", "--initial-branch=main"]);
    repository.write(
        "widgets/Chart.yaml",
        "apiVersion: v2\nname: widgets\nversion: 1.0.0\n",
    );
    repository.write("widgets/values.yaml", "# How many.\nreplicas: 1\n");
    repository.write(CRD, crd("widgets", &["size"]));
    repository.commit("Release");
    repository.git(&["tag", "widgets-1.0.0"]);
}

fn released() -> Sandbox {
    let repository = Sandbox::new();
    release(&repository);
    repository
}
