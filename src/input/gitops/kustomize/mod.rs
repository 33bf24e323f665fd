//! What kustomize and Flux make of a repository. The user's `kubectl kustomize` builds what matters to a review.

mod builder;
mod layer;
mod safe;
mod walk;

pub use builder::Builder;
pub use safe::Kustomizations;
pub use walk::{Build, Focus, NOT_PRUNED, POST_BUILD, builds};
