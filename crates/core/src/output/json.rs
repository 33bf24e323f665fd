//! JSON as every format writes it.

pub fn pretty(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("only a map whose keys are not strings can fail")
        + "\n"
}
