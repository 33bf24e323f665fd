//! A repository that deploys charts: the versions that it pins, with their values, and its own objects.

mod argo;
mod base;
mod bumps;
mod catalog;
mod checkout;
mod dependencies;
mod deployed;
mod deployment;
mod documents;
mod flux;
mod helm_charts;
mod helmfile;
mod inputs;
mod kustomize;
mod manifests;
mod matching;
mod patch;
mod pin;
mod pins;
mod placed;
mod placeholder;
mod pull;
mod selector;
mod values;

pub use argo::{release_name, sources};
pub use base::ReviewBase;
pub use bumps::{Bumps, PinBump, ReleaseChange, UnreadFile};
pub use checkout::Checkouts;
pub use deployment::Deployment;
pub use flux::release_of;
pub use manifests::{Manifests, UnreadManifest};
pub use pin::{ChartOrigin, PinFormat, PinnedChart};
pub use placed::Placed;
pub use placeholder::{is_substituted, unmasked};
pub use pull::Downloads;
pub use values::PinValues;
