//! The CRDs that are written inside a ConfigMap, which a Job of the chart mounts.

use crate::error::{Error, Result};
use crate::model::chart::{CrdJob, Job, Operation, Resource, Shipped, crd_names};
use crate::report::Delivery;
use crate::schema::crd;
use crate::yaml;

/// Those among the rendered `resources` that are none of the `known` ones.
pub fn crds(resources: &[Resource], known: &[Shipped]) -> Result<Vec<Shipped>> {
    let mut found: Vec<Shipped> = Vec::new();
    for job in resources.iter().filter_map(|it| Job::read(it, resources)) {
        let hook = job.resource;
        let updates =
            job.updates_crds() && (!hook.is_hook() || hook.is_hook_of(Operation::Upgrade));
        for map in &job.config_maps {
            for (key, text) in map.texts("data") {
                let is_known =
                    |name: &String| known.iter().chain(&found).any(|it| it.crd.name == *name);
                if text.starts_with("#!") || crd_names(text).iter().all(is_known) {
                    continue;
                }
                let documents = yaml::objects(key, text).map_err(|error| {
                    let cause = format!(
                        "its ConfigMap holds YAML that cannot be read: {}",
                        Error::from(error)
                    );
                    Error::input(&map.file, cause)
                })?;
                for mut document in documents.into_iter().filter(crd::is_crd) {
                    // The lines are those of the rendered text, which no file has.
                    document.take_lines_from(None, 0);
                    found.push(Shipped {
                        delivery: Delivery::Other,
                        job: if updates { CrdJob::Runs } else { CrdJob::None },
                        ..Shipped::read(document, &map.file)
                    });
                }
            }
        }
    }
    Ok(found)
}
