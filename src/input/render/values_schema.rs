//! The values against each `values.schema.json`, offline. Helm would fetch what a schema refers to.

use super::renderer::{Job, Renderer};
use super::scan::Scan;
use super::settings::RenderSettings;
use super::workspace::Repairs;
use crate::error::{Error, Result};
use crate::input::chart::{Chart, ChartTree};
use crate::model::inventory::ValuesFault;
use crate::model::values;
use crate::remark::{Remark, RemarkId};
use crate::yaml::Json;

/// How many faults are reported for one schema.
const MOST_FAULTS: usize = 10;

#[derive(Default)]
pub struct ValuesCheck {
    pub faults: Vec<ValuesFault>,
    pub remarks: Vec<Remark>,
}

/// What the schemas of a chart refuse of these values, with none of its templates rendered.
pub fn values_faults(chart: &Chart, settings: &RenderSettings) -> Result<Vec<ValuesFault>> {
    let tree = ChartTree::new(&chart.package, &settings.values)?;
    let scan = Scan::of(&tree, &chart.files.ignored, &settings.caches.texts)?;
    Ok(check(&Renderer::new(&tree, &scan, settings), &Repairs::default())?.faults)
}

pub fn check(renderer: &Renderer, repairs: &Repairs) -> Result<ValuesCheck> {
    let enabled = renderer
        .chart
        .subcharts
        .iter()
        .filter(|subchart| subchart.enabled);
    let schemas: Vec<_> = enabled
        .filter_map(|subchart| Some((subchart, subchart.package.files.get("values.schema.json")?)))
        .collect();
    let mut check = ValuesCheck::default();
    if schemas.is_empty() {
        return Ok(check);
    }
    let merged = merged_values(renderer, repairs)?;
    for (subchart, file) in schemas {
        let schema =
            serde_json::from_str(&file.text()?).map_err(|error| Error::input(&file.name, error))?;
        let own = subchart
            .alias_path()
            .map_or(&merged, |path| values::at(&merged, &path));
        match refusals(schema, own) {
            Ok(refusals) => check
                .faults
                .extend(refusals.into_iter().map(|(pointer, cause)| {
                    let path = format!(
                        "{}{}",
                        subchart.prefix,
                        pointer.trim_start_matches('/').replace('/', ".")
                    );
                    let path = if path.is_empty() {
                        "the top".into()
                    } else {
                        path.trim_end_matches('.').into()
                    };
                    ValuesFault {
                        file: file.name.clone(),
                        path,
                        cause,
                    }
                })),
            Err(cause) => {
                let text = format!(
                    "the values were not checked against {}, which cannot be used offline: {cause}",
                    file.name
                );
                check
                    .remarks
                    .push(Remark::new(RemarkId::ValuesSchemaUnread, text));
            }
        }
    }
    Ok(check)
}

/// The values as Helm validates them: with defaults, globals and imports, and without what a null removes.
fn merged_values(renderer: &Renderer, repairs: &Repairs) -> Result<Json> {
    let file = &renderer.chart.top.metadata.file;
    let job = Job {
        prints_values: true,
        ..Job::default()
    };
    let rendered = renderer.run(&job, repairs)?;
    let rendered = rendered.map_err(|refusal| {
        Error::input(file, format!("helm template fails: {}", refusal.message))
    })?;
    let printed = rendered
        .resources
        .first()
        .and_then(|resource| resource.body["values"].as_str());
    printed
        .and_then(|text| serde_json::from_str(text).ok())
        .ok_or_else(|| Error::input(file, "helm template printed no values"))
}

/// The JSON pointer and the cause of each fault, or why the schema cannot be used.
#[cfg(feature = "cli")]
fn refusals(mut schema: Json, values: &Json) -> std::result::Result<Vec<(String, String)>, String> {
    // Many charts name this address, which stands for the newest draft.
    if let Some(keywords) = schema.as_object_mut()
        && keywords
            .get("$schema")
            .and_then(Json::as_str)
            .is_some_and(|address| address.contains("json-schema.org/schema"))
    {
        keywords.insert(
            "$schema".into(),
            "http://json-schema.org/draft-07/schema#".into(),
        );
    }
    let validator = jsonschema::options()
        .should_validate_formats(false)
        .build(&schema)
        .map_err(|error| error.to_string())?;
    let faults = validator.iter_errors(values).take(MOST_FAULTS);
    Ok(faults
        .map(|fault| {
            (
                fault.instance_path().to_string(),
                fault.masked().to_string(),
            )
        })
        .collect())
}

/// Only `preflight` checks values, and the library alone is built without the large validator.
#[cfg(not(feature = "cli"))]
fn refusals(_: Json, _: &Json) -> std::result::Result<Vec<(String, String)>, String> {
    Err("this build has no validator".into())
}
