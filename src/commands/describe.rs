//! The one release that `notes` and `plan` speak of.

use super::check::{ChartPair, CheckedChart, Options, Session, Targets};
use crate::error::{Error, Result};

/// The release in the making. If the chart's CRDs are those of its own release, that release.
pub fn release(options: &Options) -> Result<CheckedChart> {
    let session = Session::new(options)?;
    let targets = Targets::find(&session)?.present;
    let [target] = targets.as_slice() else {
        return Err(Error::Usage(format!(
            "there are {} charts here; name one",
            targets.len()
        )));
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
