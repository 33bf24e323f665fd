//! Paths inside a chart or a repository, which are always written with `/`.

/// Joins two parts of a path, either of which may be empty.
pub fn join(folder: &str, name: &str) -> String {
    match (folder, name) {
        ("" | ".", path) | (path, "") => path.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}

/// The last part of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether Helm and kubectl take a file of this name for a manifest.
pub fn is_manifest(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The folder that holds `path`. That is empty at the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// The folders that `path` is in, outermost first, without the top.
pub fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// What `path` has after `folder`, if it is that folder or inside it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_in_crds_dir(path: &str) -> bool {
    path.starts_with("crds/") && is_manifest(path)
}
