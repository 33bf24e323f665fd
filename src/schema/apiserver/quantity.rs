//! Kubernetes quantities, such as `1Gi` and `500m`.

/// The amount in billionths, if `text` is a quantity whose amount is known.
pub fn billionths(text: &str) -> Option<i128> {
    super::cel::quantity(text).ok()
}
