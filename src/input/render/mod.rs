//! Runs `helm template`, to find templated CRDs and other resources.

mod branches;
mod carried;
mod documents;
mod gates;
mod inputs;
mod install;
mod jobs;
mod lookup;
mod of_charts;
mod of_cluster;
mod origin;
mod renderer;
mod repair;
mod replies;
mod reuse;
mod scan;
mod settings;
mod text;
mod unread;
mod unrendered;
mod unvendored;
mod upgrade;
mod values_schema;
mod variants;
mod version_labels;
mod workspace;

pub use inputs::Inputs;
pub use of_charts::{contents, given_crds, of_charts, resources};
pub use of_cluster::of_cluster;
pub use renderer::api_versions;
pub use scan::yields_manifests;
pub use settings::{RenderSettings, Scope};
pub use text::maker_of;
pub use values_schema::values_faults;
