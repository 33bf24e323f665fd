//! The size of a release, which Helm stores in one Secret.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::Forecast;
use super::plan::Refusal;
use crate::error::Result;
use crate::input::chart::Package;
use crate::report::{Finding, Outcome};
use crate::rules::Rule;

const SECRET_BYTES: usize = 1 << 20;
/// The share of the limit, in percent, from which there is a warning.
const NEAR: usize = 90;
const SAMPLE_BYTES: usize = 48 * 1024;

/// Helm gzips JSON that holds the manifest and the top chart's files in base64, and stores that in base64.
pub fn foresee(top: &Package, manifest: &str, forecast: &mut Forecast) -> Result<()> {
    let files = top
        .files
        .iter()
        .map(|(path, file)| Ok((!path.starts_with("values.yaml"), file.bytes()?)))
        .collect::<Result<Vec<_>>>()?;
    // Values are stored parsed, so their comments are gone.
    let values: String = (files.iter().filter(|(encoded, _)| !encoded))
        .flat_map(|(_, bytes)| {
            String::from_utf8_lossy(bytes)
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with('#'))
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect();
    let encoded = files
        .iter()
        .filter(|(encoded, _)| *encoded)
        .map(|(_, bytes)| (true, bytes.as_slice()));
    let parts: Vec<(bool, &[u8])> = encoded
        .chain([(false, values.as_bytes()), (false, manifest.as_bytes())])
        .collect();
    // Compressing megabytes takes longer than the rest of a check, so a bound and then a sample come first.
    let raw: usize = parts.iter().map(|(_, bytes)| bytes.len()).sum();
    if raw * 2 < SECRET_BYTES
        || parts
            .iter()
            .map(|&(encoded, bytes)| estimate(encoded, bytes))
            .sum::<usize>()
            * 2
            < SECRET_BYTES
    {
        return Ok(());
    }
    let percent = stored_bytes(&parts) * 100 / SECRET_BYTES;
    let finding =
        |message: String| Finding::new(Rule::ReleaseTooLarge, message).at(&top.metadata.file, None);
    if percent > 100 + (100 - NEAR) / 2 {
        let reason = format!("the release takes about {percent}% of the 1 MiB that Helm can store");
        forecast.warn(
            finding(format!("helm upgrade fails: {reason}")),
            [Outcome::Fails; 2],
        );
        forecast.plan.refusals.push(Refusal {
            reason,
            steps: vec!["Use a smaller chart, or Helm's SQL storage driver.".into()],
        });
    } else if percent >= NEAR {
        forecast.warn(
            finding(format!(
                "the release takes about {percent}% of the 1 MiB that Helm can store"
            )),
            [Outcome::Ok; 2],
        );
    }
    Ok(())
}

fn estimate(encoded: bool, bytes: &[u8]) -> usize {
    if bytes.len() < 4 * SAMPLE_BYTES {
        return stored_bytes(&[(encoded, bytes)]);
    }
    let samples = bytes
        .chunks(bytes.len() / 2 + 1)
        .filter_map(|half| half.get(..SAMPLE_BYTES))
        .map(|sample| stored_bytes(&[(encoded, sample)]));
    samples.sum::<usize>() * (bytes.len() / SAMPLE_BYTES) / 2
}

fn stored_bytes(parts: &[(bool, &[u8])]) -> usize {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    let written = parts
        .iter()
        .try_for_each(|&(encoded, bytes)| match encoded {
            true => gzip.write_all(BASE64_STANDARD.encode(bytes).as_bytes()),
            false => gzip.write_all(bytes),
        });
    // Writing to memory cannot fail.
    written
        .and_then(|()| gzip.finish())
        .map_or(0, |packed| packed.len() * 4 / 3)
}
