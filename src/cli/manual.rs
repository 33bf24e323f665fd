//! `crdlint completions` and `crdlint man`, both made from the definition of the command line.

use clap_mangen::Man;

use super::emit;
use super::exit::Exit;
use crate::error::{Error, Result};

#[derive(Debug, clap::Args)]
pub struct Completions {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn completions(args: &Completions, mut cli: clap::Command) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "crdlint", &mut script);
    emit::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Passed)
}

pub fn page(cli: &clap::Command) -> Result<Exit> {
    let page =
        roff(cli).map_err(|error| Error::Usage(format!("cannot make the manual page: {error}")))?;
    emit::print(&page).map(|()| Exit::Passed)
}

/// One page, with a part for each command.
fn roff(cli: &clap::Command) -> std::io::Result<String> {
    let section = |render: &dyn Fn(&mut Vec<u8>) -> std::io::Result<()>| {
        let mut bytes = Vec::new();
        render(&mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned())
    };
    let top = Man::new(cli.clone());
    let mut page = section(&|out| top.render_title(out))?;
    page += &section(&|out| top.render_name_section(out))?;
    page += &section(&|out| top.render_synopsis_section(out))?;
    page += &section(&|out| top.render_extra_section(out))?.replace(".SH EXTRA", ".SH DESCRIPTION");
    for command in cli.get_subcommands() {
        let name = command.get_name();
        let part = Man::new(command.clone().disable_help_flag(true));
        let heading = format!(".SH \"CRDLINT {}\"", name.to_uppercase());
        page += &section(&|out| part.render_description_section(out))?
            .replace(".SH DESCRIPTION", &heading);
        page += &section(&|out| part.render_options_section(out))?.replace(".SH OPTIONS\n", "");
    }
    Ok(page + &section(&|out| top.render_options_section(out))?)
}
