//! The one release that `notes` and `plan` speak of.

use super::check::{ChartPair, CheckedChart, Options, Session, Target, Targets};
use crate::error::{Error, Result};
use crate::words;

/// The release in the making. If the chart's CRDs are those of its own release, that release.
pub fn release(options: &Options) -> Result<CheckedChart> {
    let session = Session::new(options)?;
    let targets = Targets::find(&session)?.present;
    let [target] = targets.as_slice() else {
        return only_changed(&session, &targets);
    };
    let pair = ChartPair::find(&session, target)?;
    let Some(released) = pair.with_earlier_baseline()? else {
        return CheckedChart::new(&session, &pair);
    };
    match with_news(&session, &pair)? {
        Some(checked) => Ok(checked),
        None => CheckedChart::new(&session, &released),
    }
}

/// `None` if the chart's CRDs are those of its baseline.
fn with_news(session: &Session, pair: &ChartPair) -> Result<Option<CheckedChart>> {
    if pair.report_if_unchanged()?.is_some() {
        return Ok(None);
    }
    let checked = CheckedChart::new(session, pair)?;
    Ok(checked.comparison.has_news().then_some(checked))
}

/// Of several charts, the one whose CRDs have changed since its last release.
fn only_changed(session: &Session, targets: &[Target]) -> Result<CheckedChart> {
    let mut changed = Vec::new();
    let mut last = None;
    for target in targets {
        if let Some(checked) = with_news(session, &ChartPair::find(session, target)?)? {
            changed.push(target);
            last = Some(checked);
        }
    }
    let candidates = match last {
        Some(checked) if changed.len() == 1 => return Ok(checked),
        Some(_) => changed,
        None => targets.iter().collect(),
    };
    let paths = words::some_of(candidates.iter().map(|target| target.path()), 5);
    Err(Error::Usage(format!(
        "there are {} charts here; name one of {paths}",
        targets.len()
    )))
}
