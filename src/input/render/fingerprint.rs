//! A digest of all that decides which CRDs a chart ships. Two versions with the same digest need no comparison.

use std::collections::BTreeSet;

use super::digest::InputDigest;
use super::gates;
use super::scan::{Scan, Template};
use super::settings::RenderSettings;
use crate::error::Result;
use crate::input::chart::{Chart, ChartTree};
use crate::model::paths::is_in_crds_dir;
use crate::model::values;

/// `None` for a chart that can ship no CRD.
pub fn of(chart: &Chart, settings: &RenderSettings) -> Result<Option<Vec<u8>>> {
    let tree = ChartTree::new(&chart.package, &settings.values)?;
    let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
    let mut inputs = InputDigest::default();
    for subchart in &tree.subcharts {
        for (_, file) in subchart
            .package
            .files
            .iter()
            .filter(|(path, _)| is_in_crds_dir(path))
        {
            inputs.add_text(&format!("{} {}", subchart.source, subchart.enabled));
            inputs.add_file(file)?;
        }
    }
    for data in &scan.data_files {
        inputs.add_file(data.file)?;
    }
    for file in chart
        .packaging
        .added
        .iter()
        .flat_map(|(files, _)| files.values())
    {
        inputs.add_file(file)?;
    }
    let applies_files = scan
        .data_files
        .iter()
        .any(|data| !is_in_crds_dir(data.path));
    for template in &scan.templates {
        if template.may_yield_crd || (applies_files && template.is_crd_job()) {
            inputs.add_template(template, &scan, &tree)?;
        }
    }
    Ok(inputs.finish())
}

impl InputDigest {
    /// Adds a template with the helpers, the files and the values that it may read.
    fn add_template(&mut self, template: &Template, scan: &Scan, tree: &ChartTree) -> Result<()> {
        let subchart = template.subchart;
        self.add_text(&format!("{} {}", template.source, subchart.enabled));
        self.add_file(template.file)?;
        let mut texts = vec![template.text.text.as_str()];
        for helper in template
            .traits
            .includes
            .iter()
            .filter_map(|name| scan.define(name))
        {
            self.add_text(&helper.text);
            texts.push(&helper.text);
        }
        for (path, file) in &subchart.package.files {
            if !path.starts_with("templates/") && template.may_read(path) {
                self.add_file(file)?;
            }
        }
        if texts
            .iter()
            .any(|text| text.contains("semverCompare") || text.contains(".Chart.Annotations"))
        {
            self.add_text(&subchart.package.metadata.raw.to_string());
        }
        let takes_all = |text: &&str| {
            text.split(".Values")
                .skip(1)
                .any(|rest| !rest.starts_with('.'))
        };
        if template.traits.runs_unknown_text || texts.iter().any(takes_all) {
            for (file, _) in &scan.partials {
                self.add_file(file)?;
            }
            self.add_text(&tree.values()?.to_string());
            return Ok(());
        }
        let keys: BTreeSet<String> = texts.into_iter().flat_map(gates::keys).collect();
        for key in keys {
            // Globals reach a subchart from the top.
            for path in [format!("{}{key}", subchart.prefix), key] {
                self.add_text(&values::at(tree.values()?, &path).to_string());
            }
        }
        Ok(())
    }
}
