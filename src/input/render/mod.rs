//! Runs `helm template`, to find templated CRDs and other resources.

mod digest;
pub mod fingerprint;
mod gates;
mod install;
mod inventory;
mod jobs;
mod lookup;
mod of_charts;
mod of_cluster;
mod origin;
mod renderer;
mod repair;
mod replies;
mod scan;
mod settings;
mod skip;
mod template;
mod text;
mod unvendored;
mod upgrade;
mod values_schema;
mod variants;
mod workspace;
mod wrappers;

pub use inventory::{Elsewhere, Inventory, ReleaseSize, Scope};
pub use lookup::secret_data;
pub use of_charts::contents;
pub use renderer::CRD_API;
pub use settings::RenderSettings;
pub use template::COMPUTED;
pub use values_schema::{ValuesFault, values_faults};
