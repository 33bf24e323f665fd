//! The value of `--deployer`.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::report::DeployerKind;

pub fn parser() -> impl TypedValueParser<Value = DeployerKind> {
    PossibleValuesParser::new(["helm", "flux", "argocd"])
        .try_map(|name| serde_json::from_value(name.into()))
}
