//! What the user's post-renderer makes of the manifest.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::input::tools::helm;
use crate::model::chart::{Contents, Resource, Shipped};
use crate::model::inventory::{Inventory, UpgradeManifest};
use crate::report::Delivery;
use crate::schema::crd;
use crate::yaml::{self, Json};

const NAME: &str = "the post-renderer's output";

/// `flags` are Helm's for it. With none, nothing changes.
pub fn apply(inventory: Inventory, flags: &[String]) -> Result<Inventory> {
    if flags.is_empty() {
        return Ok(inventory);
    }
    let Inventory { new, upgrade, .. } = &inventory;
    let is_sent = |it: &&Shipped| match upgrade {
        Some(upgrade) => upgrade.crds.contains(&it.crd.name),
        None => it.delivery == Delivery::Template,
    };
    let rendered = upgrade.as_ref().map_or(&new.resources, |it| &it.resources);
    let (hooks, others): (Vec<&Resource>, Vec<&Resource>) =
        rendered.iter().partition(|it| it.is_hook());
    let (sent, unsent): (Vec<&Shipped>, Vec<&Shipped>) = new.crds.iter().partition(is_sent);
    let bodies = sent
        .iter()
        .filter_map(|it| inventory.documents.get(&it.crd.name));
    let bodies = bodies.chain(others.iter().map(|it| &it.body));
    let manifest = as_written(bodies, &inventory.manifest)?;
    let output = helm::post_render(&manifest, flags)?;

    let mut resources: Vec<Resource> = hooks.into_iter().cloned().collect();
    let mut crds: Vec<Shipped> = unsent.into_iter().cloned().collect();
    let mut documents = BTreeMap::new();
    for document in yaml::objects(NAME, &output)? {
        if crd::is_crd(&document) {
            let json = document.to_json();
            let shipped = Shipped::read(document, NAME).in_template(true);
            documents.insert(shipped.crd.name.clone(), json);
            crds.push(
                inventory
                    .state
                    .as_ref()
                    .map_or(shipped.clone(), |it| it.as_applied(&shipped)),
            );
        } else {
            resources.push(Resource::read(&document, NAME, NAME));
        }
    }
    // What only a first install renders stays, so that it is seen to leave the release.
    let is_rendered = |it: &Resource| rendered.iter().any(|other| other.label() == it.label());
    let of_install = new.resources.iter().filter(|it| !is_rendered(it));
    let all = of_install.chain(&resources).cloned().collect();
    Ok(Inventory {
        upgrade: Some(UpgradeManifest {
            crds: documents.keys().cloned().collect(),
            guarded: Default::default(),
            resources,
            remarks: Vec::new(),
        }),
        new: Contents {
            crds,
            resources: all,
            ..inventory.new
        },
        documents: inventory.documents.into_iter().chain(documents).collect(),
        ..inventory
    })
}

/// A post-renderer may be `sed`, so each object has the text that it has in `printed`, if it is there.
fn as_written<'a>(bodies: impl Iterator<Item = &'a Json>, printed: &str) -> Result<String> {
    let mut written = Vec::new();
    for (template, text) in helm::by_template(printed) {
        if let [only] = &yaml::objects(template, text)?[..] {
            written.push((only.to_json(), text));
        }
    }
    let text_of = |body: &Json| match written.iter().find(|(it, _)| it == body) {
        Some((_, text)) => format!("---\n{text}\n"),
        None => format!("---\n{body}\n"),
    };
    Ok(bodies.map(text_of).collect())
}
