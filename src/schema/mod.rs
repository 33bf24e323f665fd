//! CRDs and their objects as the API server sees them. Nothing here knows of charts.

pub mod apiserver;
pub mod crd;
pub mod diff;
mod kube_version;
pub mod object_check;
pub mod witness;

pub use kube_version::KubeVersion;
