//! What a render depends on. Where two charts have the same inputs, `check` skips the render and `history` the comparison.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::scan::Scan;
use super::settings::RenderSettings;
use crate::error::Result;
use crate::input::chart::{Chart, ChartTree, Package};
use crate::input::source::File;
use crate::model::chart::Contents;
use crate::model::paths::{is_in_crds_dir, is_manifest};

/// The keys of `Chart.yaml` that Helm itself acts on.
const HELM_KEYS: [&str; 4] = ["name", "type", "kubeVersion", "dependencies"];

#[derive(Default)]
pub struct Inputs {
    pub texts: Vec<String>,
    pub files: Vec<File>,
}

impl Inputs {
    /// Every file of a chart and of its subcharts.
    pub fn of_package(package: &Package) -> Self {
        let mut inputs = Self::default();
        inputs.add_package(package, &|_| true);
        inputs
    }

    /// All that decides which CRDs a chart ships. If a template can yield one, that is all that templates can read.
    pub fn of_crds(chart: &Chart, settings: &RenderSettings) -> Result<Self> {
        let tree = ChartTree::new(&chart.package, &settings.values)?;
        let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
        let mut inputs = match scan.crd_template() {
            Some(_) => Self::of_templates(chart, &scan, &Contents::default()),
            None => Self::default(),
        };
        inputs.add_plain_crds(chart, &tree);
        Ok(inputs)
    }

    /// The files that hold CRDs, and the values that those name. Labels that other inputs give are left aside.
    pub fn of_crd_files(chart: &Chart, settings: &RenderSettings) -> Result<Self> {
        let tree = ChartTree::new(&chart.package, &settings.values)?;
        let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
        let mut inputs = Self::default();
        for template in scan.templates.iter().filter(|it| it.may_yield_crd) {
            let helpers = template
                .traits
                .includes
                .iter()
                .filter_map(|it| scan.define(it));
            let helpers = Vec::from_iter(helpers.map(|it| &it.text));
            let mut own = tree.values()?;
            for key in template.subchart.prefix.split_terminator('.') {
                own = &own[key];
            }
            for (key, value) in own.as_object().into_iter().flatten() {
                let name = format!("Values.{key}");
                if template.text.text.contains(&name) || helpers.iter().any(|it| it.contains(&name))
                {
                    inputs.texts.push(format!("{key} {value}"));
                }
            }
            inputs.texts.push(template.subchart.enabled.to_string());
            inputs.texts.extend(helpers.into_iter().cloned());
            inputs.files.push(template.file.clone());
        }
        inputs
            .files
            .extend(scan.data_files.iter().map(|it| it.file.clone()));
        inputs.add_plain_crds(chart, &tree);
        Ok(inputs)
    }

    fn add_plain_crds(&mut self, chart: &Chart, tree: &ChartTree) {
        for subchart in &tree.subcharts {
            for (path, file) in &subchart.package.files {
                if is_in_crds_dir(path) {
                    let place = (&subchart.source, subchart.enabled, &subchart.gates);
                    self.texts.push(format!("{place:?}"));
                    self.files.push(file.clone());
                }
            }
        }
        if let Some((added, _)) = &chart.packaging.added {
            self.files.extend(added.values().cloned());
        }
    }

    /// All that the templates can read, and all that their objects are checked against in `crds_dir`.
    ///
    /// Values and helpers always count. Only `Chart.yaml`, `crds/` and prose are left out where nothing names them.
    pub fn of_templates(chart: &Chart, scan: &Scan, crds_dir: &Contents) -> Self {
        let groups = BTreeSet::from_iter(crds_dir.crds.iter().map(|it| &it.crd.group));
        let has_custom_resources = groups.iter().any(|it| scan.mentions(&format!("{it}/")));
        let is_read = |path: &str| scan.templates.iter().any(|it| it.may_read(path));
        let depends_on_release = scan.templates.iter().any(|it| it.depends_on_release());
        let counts = |path: &str| match path {
            "Chart.yaml" => depends_on_release,
            _ if is_in_crds_dir(path) => has_custom_resources || is_read(path),
            _ => !is_prose(path) || is_read(path),
        };
        let mut inputs = Self::default();
        inputs.add_package(&chart.package, &counts);

        // A Job may download what `.helmignore` hides.
        let hidden = chart.files.ignored.iter();
        for (path, file) in hidden.filter(|(path, _)| is_manifest(path)) {
            inputs.texts.push(path.clone());
            inputs.files.push(file.clone());
        }
        // A role may have to name a CRD, and a webhook needs a Service.
        let named = BTreeSet::from_iter(groups.into_iter().filter(|it| scan.mentions(it)));
        for crd in crds_dir.enabled_crds().map(|shipped| &shipped.crd) {
            if named.contains(&crd.group) || crd.webhook.is_some() {
                inputs.texts.push(format!("{} {:?}", crd.name, crd.webhook));
            }
        }
        inputs
    }

    fn add_package(&mut self, package: &Package, counts: &dyn Fn(&str) -> bool) {
        let metadata = HELM_KEYS.map(|key| package.metadata.raw[key].to_string());
        self.texts.extend(metadata);
        for (path, file) in package.files.iter().filter(|(path, _)| counts(path)) {
            self.texts.push(path.clone());
            self.files.push(file.clone());
        }
        self.texts.push(package.subcharts.len().to_string());
        for subchart in &package.subcharts {
            self.add_package(subchart, counts);
        }
    }

    /// Stops at the first difference, and takes a file on disk for the same as its copy in git.
    pub fn are_same(&self, other: &Self) -> Result<bool> {
        if self.texts != other.texts || self.files.len() != other.files.len() {
            return Ok(false);
        }
        for (one, other) in self.files.iter().zip(&other.files) {
            if !one.same_content(other)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Inputs with equal digests are the same. A file in git is not read for it.
    pub fn digest(&self) -> Result<Vec<u8>> {
        let mut digest = Sha256::new();
        let mut add = |bytes: &[u8]| {
            digest.update(bytes.len().to_le_bytes());
            digest.update(bytes);
        };
        for text in &self.texts {
            add(text.as_bytes());
        }
        for file in &self.files {
            match file.blob_id() {
                Some(id) => add(id.as_bytes()),
                None => add(&file.bytes()?),
            }
        }
        Ok(digest.finalize().to_vec())
    }
}

fn is_prose(path: &str) -> bool {
    !path.contains('/') && (path.ends_with(".md") || path.ends_with(".md.gotmpl"))
}
