//! A repository that deploys charts: the versions that it pins, with their values, and its own objects.

mod argo;
mod bumps;
mod checkout;
mod dependencies;
mod deployed;
mod documents;
mod flux;
mod helm_charts;
mod helmfile;
mod inputs;
mod kustomize;
pub mod manifests;
mod matching;
mod object_index;
mod patch;
mod pin;
mod pins;
mod placeholder;
mod pull;
mod selector;
mod values;

pub use argo::{release_name, sources};
pub use bumps::{Bumps, PinBump, UnreadFile, release_change};
pub use checkout::Checkouts;
pub use flux::release_of;
pub use pin::{ChartOrigin, PinnedChart};
pub use placeholder::unmasked;
pub use pull::Downloads;
pub use values::PinValues;
