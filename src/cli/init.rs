//! `crdlint init`.

use super::check::BaselineFlags;
use super::emit;
use super::exit::Exit;
use super::meter;
use super::shared::Shared;
use crate::commands::init;
use crate::error::{Error, Result};
use crate::input::tools::scratch;
use crate::output;

pub fn run(shared: &Shared) -> Result<Exit> {
    if shared.config.is_some() || shared.policy.is_some() {
        return Err(Error::Usage(
            "`init` takes no --config and no --policy; edit the file that it writes".into(),
        ));
    }
    let destinations = shared.report_destinations(&[])?;
    let options = BaselineFlags::default().options(&[], shared);
    let (file, found) = meter::during("checking past releases", |meter| {
        init::discover(&options, meter)
    })?;
    scratch::replace_files(&[(&file, output::init::configuration(&found).as_bytes())])?;
    emit::print(&format!(
        "{}\nWrote .crdlint.yaml. {}",
        output::init::summary(&found),
        output::init::ci_step(&found)
    ))?;
    let report = super::check::report(&options)?;
    if !report.passed() {
        emit::inform("the check still fails; the configuration accepts only committed changes");
        shared.emit(&destinations, &report)?;
    }
    Ok(Exit::of(&report))
}
