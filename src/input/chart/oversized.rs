//! Files that Helm refuses to load.

use super::package::{Chart, Package};
use crate::error::Result;
use crate::input::source::File;

/// Helm's `MaxDecompressedFileSize`.
pub const LARGEST_FILE: u64 = 5 << 20;

/// The names and sizes of such files, in the chart and in its subcharts, whether or not those are switched on.
pub fn files(chart: &Chart) -> Result<Vec<(String, u64)>> {
    let mut files: Vec<&File> = chart.files.loaded.values().collect();
    // The files of a packed subchart are not among those.
    let mut packages: Vec<&Package> = chart.package.subcharts.iter().collect();
    while let Some(package) = packages.pop() {
        files.extend(package.files.values());
        packages.extend(&package.subcharts);
    }
    let mut found = Vec::new();
    for file in files {
        let size = file.size()?;
        if size > LARGEST_FILE {
            found.push((file.name.clone(), size));
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}
