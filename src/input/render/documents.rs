//! The CRDs of a chart as they are written, for what needs more than their meaning.

use std::collections::BTreeMap;

use super::renderer::Rendered;
use super::text::Text;
use crate::error::Result;
use crate::input::chart::ChartTree;
use crate::input::cluster::crd_documents;
use crate::input::tools::helm;
use crate::model::chart::{Form, Shipped, crd_names};
use crate::model::paths::is_in_crds_dir;
use crate::report::Delivery;
use crate::yaml::Json;

/// The CRDs in the `crds/` of the subcharts that are on, in the files that a Job applies, and in what is rendered.
pub fn documents(
    chart: &ChartTree,
    crds: &[Shipped],
    rendered: &Rendered,
) -> Result<BTreeMap<String, Json>> {
    let is_for_job = |name: &String| {
        let mut shipped = crds.iter().filter(|it| it.delivery == Delivery::Other);
        shipped.any(|it| it.file == *name && it.form != Form::TemplateText)
    };
    let mut texts = Vec::new();
    for subchart in chart.subcharts.iter().filter(|subchart| subchart.enabled) {
        let files = subchart.package.files.iter();
        for (path, file) in files.filter(|(path, _)| !path.starts_with("templates/")) {
            if is_in_crds_dir(path) {
                texts.push((&file.name, file.text()?));
            } else if is_for_job(&file.name) {
                texts.push((&file.name, Text::of(file)?.text));
            }
        }
    }
    for map in rendered.resources.iter().filter(|it| is_for_job(&it.file)) {
        let carried = map
            .texts("data")
            .filter(|(_, text)| !crd_names(text).is_empty());
        texts.extend(carried.map(|(_, text)| (&map.file, text.to_owned())));
    }
    let files = texts.iter().map(|(name, text)| (name.as_str(), &**text));
    crd_documents(files.chain(helm::by_template(&rendered.text)))
}
