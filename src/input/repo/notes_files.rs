//! The files in which a chart speaks to its users, and what they say of where it is published.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::input::chart::Chart;
use crate::input::source::{ChartFiles, Entry, File, Folder};
use crate::limits;
use crate::model::config::Config;
use crate::model::notes::{ANNOTATION, NamedText, NotesFiles};
use crate::model::paths::base_name;
use crate::yaml::Json;

/// Whether a file of this name is one in which charts keep upgrade notes.
pub fn is_notes_file(name: &str) -> bool {
    let name = name.to_lowercase();
    let stem = [".md", ".md.gotmpl", ".markdown"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension));
    let kinds = [
        "readme", "change", "upgrad", "migrat", "release", "breaking", "history", "news",
    ];
    stem.is_some_and(|stem| kinds.iter().any(|kind| stem.contains(kind)))
}

/// The chart's own notes files, then those at the top of its repository.
pub fn files(chart: &ChartFiles, config: &Config) -> Result<Vec<File>> {
    let is_notes =
        |path: &str| is_notes_file(path) && !path.trim_start_matches("docs/").contains('/');
    let own = chart
        .loaded
        .iter()
        .chain(&chart.ignored)
        .filter(|(path, _)| is_notes(path));
    let mut files: Vec<File> = own
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .cloned()
        .collect();
    if let Some(top) = chart.folder.as_ref().and_then(Folder::repository_root) {
        // A broken link outside the chart is no fault of the chart.
        let docs = top.find("docs").ok().flatten();
        for folder in [&top]
            .into_iter()
            .chain(docs.as_ref().and_then(Entry::folder))
        {
            let names = folder.names()?.into_iter().filter(|name| is_notes(name));
            files.extend(names.filter_map(|name| folder.file(&name).ok().flatten()));
        }
    }
    files.extend(configured(chart, config)?);
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.name.clone()));
    if files.iter().map(File::size).sum::<Result<u64>>()? > limits::FILE_BYTES {
        return Err(Error::input(
            &chart.path,
            limits::too_large("the sum of its notes files", limits::FILE_BYTES),
        ));
    }
    Ok(files)
}

/// The file that `notes-file` names, if it exists.
pub fn configured(chart: &ChartFiles, config: &Config) -> Result<Option<File>> {
    match (&config.notes_file, &chart.folder) {
        (Some(path), Some(folder)) => folder.file(path),
        (Some(path), None) => Ok(chart.loaded.get(path).cloned()),
        (None, _) => Ok(None),
    }
}

/// Reads the notes of a chart.
pub fn read(chart: &Chart, config: &Config) -> Result<NotesFiles> {
    let mut texts = Vec::new();
    for file in files(&chart.files, config)? {
        // Headings and commands are ASCII, so a stray byte in an old changelog need not stop the check.
        let text = file.lossy_text()?;
        texts.push(NamedText {
            name: file.name,
            text,
        });
    }
    let mut kustomizations = Vec::new();
    for (path, file) in chart.files.loaded.iter().chain(&chart.files.ignored) {
        if matches!(base_name(path), "kustomization.yaml" | "kustomization.yml") {
            kustomizations.push(NamedText {
                name: file.name.clone(),
                text: file.lossy_text()?,
            });
        }
    }
    let changes = chart.metadata.raw["annotations"][ANNOTATION].as_str();
    Ok(NotesFiles {
        files: texts,
        kustomizations,
        annotation: changes.map(|text| NamedText {
            name: chart.metadata.file.clone(),
            text: text.into(),
        }),
    })
}

/// What the notes tell users to give to `helm install`: `REPO/CHART` or `oci://…/CHART`.
pub fn chart_reference(notes: &NotesFiles, name: &str) -> Option<String> {
    let lines = notes
        .files
        .iter()
        .flat_map(|document| document.text.lines());
    let commands =
        lines.filter(|line| line.contains("helm install") || line.contains("helm upgrade"));
    let mut words = commands
        .flat_map(str::split_whitespace)
        .map(|word| word.trim_matches('`'));
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
    };
    let is_reference = |word: &&str| match word
        .strip_suffix(name)
        .and_then(|place| place.strip_suffix('/'))
    {
        Some(place) if place.starts_with("oci://") => is_plain(place),
        Some(place) => {
            is_plain(place)
                && !place.contains(['/', '.'])
                && !["", "charts", "chart", "helm"].contains(&place)
        }
        None => false,
    };
    words.find(is_reference).map(String::from)
}

/// The address under which the repository's files are served at `tag`, with no `/` at its end.
pub fn raw_url(metadata: &Json, path: &str, tag: &str, config: &Config) -> Option<String> {
    if let Some(repository) = &config.repository {
        return raw_url_of(repository, tag);
    }
    let sources = metadata["sources"].as_array().into_iter().flatten();
    let addresses = sources.chain([&metadata["home"]]).filter_map(Json::as_str);
    // `Chart.yaml` names the app's repository as often as the chart's, so an address counts only if it shows which.
    let (mut by_path, mut by_name) = (Vec::new(), Vec::new());
    for address in addresses.map(|address| address.trim_end_matches('/')) {
        if let Some((repository, _)) = address.split_once("/tree/") {
            if address.ends_with(&format!("/{path}")) {
                by_path.push(repository.trim_end_matches("/-"));
            }
        } else if base_name(address)
            .split('-')
            .any(|word| ["helm", "chart", "charts"].contains(&word))
        {
            by_name.push(address);
        }
    }
    by_path
        .into_iter()
        .chain(by_name)
        .find_map(|repository| raw_url_of(repository, tag))
}

fn raw_url_of(repository: &str, tag: &str) -> Option<String> {
    let address = repository.trim_end_matches('/').trim_end_matches(".git");
    match address.strip_prefix("https://github.com/") {
        Some(name) if name.matches('/').count() == 1 => {
            Some(format!("https://raw.githubusercontent.com/{name}/{tag}"))
        }
        _ if address.starts_with("https://gitlab.") => Some(format!("{address}/-/raw/{tag}")),
        _ => None,
    }
}
