//! Charts of the repository that make Applications or HelmReleases. One whose inputs have changed is rendered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::checkout::resolve;
use super::deployed::{DeployedFolder, rollouts_of};
use super::documents::{Documents, FileRole, ParsedFile, chart_of_template};
use super::pin::Rollout;
use super::places::Places;
use super::values::PinValues;
use crate::input::chart::Chart;
use crate::input::render::{self, RenderSettings};
use crate::model::deployment::Deployment;
use crate::model::paths::join;
use crate::report::DeployerKind;
use crate::yaml::Located;

const GROUPS: [&str; 3] = ["argoproj.io/", "toolkit.fluxcd.io/", "helm.cattle.io/"];

/// What each template renders, by its path.
pub type Rendered = BTreeMap<String, Arc<ParsedFile>>;

/// For the old side and the new one. A template that either does not render stays as it is written.
pub fn render(
    sides: [(&Documents, &[DeployedFolder]); 2],
    settings: &RenderSettings,
) -> [Rendered; 2] {
    let checkout = sides[1].0.checkout;
    let makes_pins = |file: &ParsedFile| {
        file.template
            .iter()
            .any(|text| GROUPS.iter().any(|it| text.contains(it)))
    };
    let templates = sides[1].0.files.iter().filter(|(_, file)| makes_pins(file));
    let folders: BTreeSet<&str> = templates
        .filter_map(|(path, _)| chart_of_template(checkout, path))
        .collect();
    let (mut old, mut new) = (Rendered::new(), Rendered::new());
    for folder in folders {
        let rollouts = sides.map(|(_, deployed)| rollouts_of(folder, deployed));
        if rollouts[0] == rollouts[1]
            && checkout
                .paths_below(folder)
                .all(|it| !checkout.changed.contains(it))
        {
            continue;
        }
        let of_side = |side: usize| of_chart(sides[side].0, folder, &rollouts[side], settings);
        if let (Some(mut before), Some(mut after)) = rayon::join(|| of_side(0), || of_side(1)) {
            // What only one side renders is added or removed.
            for path in Vec::from_iter(before.keys().chain(after.keys()).cloned()) {
                before.entry(path.clone()).or_default();
                after.entry(path).or_default();
            }
            old.extend(before.into_iter().map(parsed));
            new.extend(after.into_iter().map(parsed));
        }
    }
    [old, new]
}

fn parsed((path, objects): (String, Vec<Located>)) -> (String, Arc<ParsedFile>) {
    let file = ParsedFile {
        name: path.clone(),
        role: FileRole::Manifests,
        objects: Ok(objects),
        template: None,
    };
    (path, Arc::new(file))
}

/// The objects of each template, under the values of each rollout. `None` if Helm refuses the chart, or if values are unknown.
fn of_chart(
    documents: &Documents,
    folder: &str,
    rollouts: &[Rollout],
    settings: &RenderSettings,
) -> Option<BTreeMap<String, Vec<Located>>> {
    let checkout = documents.checkout;
    let chart = Chart::load(checkout.chart_files(folder).ok()?).ok()?;
    let by_hand = [Rollout::plain(
        &chart.metadata.name,
        Deployment::of(DeployerKind::Helm),
    )];
    let mut rendered = BTreeMap::<String, Vec<Located>>::new();
    for rollout in if rollouts.is_empty() {
        &by_hand
    } else {
        rollouts
    } {
        let mut values = PinValues::default();
        for file in &rollout.values.chart_files {
            values.add_file(checkout, file, resolve(folder, file));
        }
        let values = values.under(&rollout.values);
        if !values.unresolved.is_empty() || values.fault.is_some() {
            return None;
        }
        let settings = RenderSettings {
            values: values.overrides(),
            ..settings.clone()
        };
        let defaults = [join(folder, "values.yaml"), join(folder, "Chart.yaml")];
        let changed = checkout
            .paths_below(folder)
            .filter(|it| checkout.changed.contains(*it));
        let places = Places::new(
            checkout,
            values
                .files
                .iter()
                .rev()
                .chain(&defaults)
                .chain(changed)
                .map(String::as_str),
        );
        for resource in render::resources(&chart, &settings).ok()?? {
            let made = Located::at(&resource.body, &resource.file, 0);
            let written = documents
                .files
                .get(&resource.file)
                .map(|it| it.objects())
                .unwrap_or_default();
            let located = places.locate(&made, &resource.file, written);
            rendered
                .entry(resource.file.clone())
                .or_default()
                .push(located);
        }
    }
    Some(rendered)
}
