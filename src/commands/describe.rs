//! The one release that `notes` and `plan` speak of.

use super::check::{ChartPair, CheckedChart, Options, Session, Target, Targets};
use crate::error::{Error, Result};
use crate::words;

/// The release in the making. If the chart's CRDs are those of its own release, that release.
pub fn release(options: &Options) -> Result<CheckedChart> {
    let session = Session::new(options)?;
    let targets = Targets::find(&session)?.present;
    let target = match targets.as_slice() {
        [target] => target,
        several => only_changed(&session, several)?,
    };
    let pair = ChartPair::find(&session, target)?;
    let Some(released) = pair.with_earlier_baseline()? else {
        return CheckedChart::new(&session, &pair);
    };
    if pair.report_if_unchanged()?.is_none() {
        let checked = CheckedChart::new(&session, &pair)?;
        if checked.comparison.has_news() {
            return Ok(checked);
        }
    }
    CheckedChart::new(&session, &released)
}

/// Of several charts, the one whose CRDs have changed since its last release.
fn only_changed<'a>(session: &Session, targets: &'a [Target]) -> Result<&'a Target> {
    let mut changed = Vec::new();
    for target in targets {
        let pair = ChartPair::find(session, target)?;
        if pair.report_if_unchanged()?.is_none()
            && CheckedChart::new(session, &pair)?.comparison.has_news()
        {
            changed.push(target);
        }
    }
    let candidates = match changed[..] {
        [target] => return Ok(target),
        [] => targets.iter().collect(),
        _ => changed,
    };
    let paths = words::some_of(candidates.iter().map(|target| target.path()), 5);
    Err(Error::Usage(format!(
        "there are {} charts here; name one of {paths}",
        targets.len()
    )))
}
