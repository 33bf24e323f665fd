//! What the server demands of the entries of `x-kubernetes-validations`.

use super::charge::Charge;
use super::{Assessment, Shortfall, budget, field_path};
use crate::KubeVersion;
use crate::apiserver::Feature;
use crate::cel::{CelType, Compiled, Shape, Variables, compile};
use crate::crd::{ListType, Schema, VALIDATIONS, Validation, Version};
use crate::memo::Unreadable;

const REASONS: [&str; 4] = [
    "FieldValueInvalid",
    "FieldValueForbidden",
    "FieldValueRequired",
    "FieldValueDuplicate",
];
/// The first release whose CEL may parse a field name in backticks.
const BACKTICKS: KubeVersion = KubeVersion::v1(37);
const QUOTED_CHARACTERS: usize = 80;
const LINE_BREAKS: [char; 2] = ['\n', '\r'];

pub fn check(version: &Version, previous: Option<&Version>, found: &mut Assessment) {
    let root = &*version.schema;
    let Some(first) = root.find(&|schema| !schema.validations.is_empty()) else {
        return;
    };
    let mut walk = RuleWalk {
        above: Vec::new(),
        charges: Vec::new(),
        found: Assessment::new(found.kube),
    };
    walk.visit(root, Shape::of_root(root), false);
    budget::check(&walk.charges, version, previous, &mut walk.found);
    found.include_under(Feature::Rules, first.lines.of(VALIDATIONS), walk.found);
}

struct RuleWalk<'a> {
    /// The nodes from the root down to the one being visited.
    above: Vec<&'a Schema>,
    charges: Vec<Charge<'a>>,
    found: Assessment,
}

impl<'a> RuleWalk<'a> {
    /// From the first node with a rule downwards, the server takes the type of each node from that of its parent.
    fn visit(&mut self, schema: &'a Schema, shape: Option<Shape<'a>>, is_below_rule: bool) {
        for validation in &schema.validations {
            wording(validation, schema, &mut self.found);
            match shape {
                _ if validation.rule.trim().is_empty() => self
                    .found
                    .defect(validation.lines.start, "a `rule` cannot be blank"),
                Some(shape) => self.validation(validation, shape),
                None => self.found.defect(
                    validation.lines.start,
                    "a rule needs a `type` on its field, and on the elements of that",
                ),
            }
        }
        let inherits = is_below_rule || !schema.validations.is_empty();
        let properties = schema
            .properties
            .iter()
            .map(|(name, child)| (Some(name), child));
        let elements = schema.values().into_iter().chain(schema.items.as_deref());
        self.above.push(schema);
        for (name, child) in properties.chain(elements.map(|child| (None, child))) {
            let child_shape = match (shape, name) {
                (None, _) if inherits => None,
                (Some(parent), Some(name)) if inherits => {
                    parent.property(name).or_else(|| Shape::of(child))
                }
                _ => Shape::of(child),
            };
            self.visit(child, child_shape, inherits);
        }
        self.above.pop();
    }

    fn validation(&mut self, validation: &'a Validation, shape: Shape<'a>) {
        let variables = Variables {
            shape,
            optional_old_self: validation.optional_old_self,
        };
        let rule = RuleText {
            text: &validation.rule,
            line: validation.lines.start,
            is_message: false,
        };
        let Some(compiled) = rule.compile(variables, &mut self.found) else {
            return;
        };
        if compiled.reads_old_self && !self.is_correlated() {
            let message = format!(
                "{} uses `oldSelf` below a list without `x-kubernetes-list-type: map`, whose items have no old value",
                rule.name()
            );
            self.found.defect(rule.line, message);
        }
        if validation.lines.has("optionalOldSelf") {
            self.optional_old_self(validation, shape, compiled.reads_old_self);
        }
        self.charge(&rule, compiled, shape);

        let Some(text) = text_of(validation, "messageExpression") else {
            return;
        };
        let line = validation.lines.of("messageExpression");
        let expression = RuleText {
            text,
            line,
            is_message: true,
        };
        let mut part = Assessment::new(self.found.kube);
        if let Some(compiled) = expression.compile(variables, &mut part)
            && !Feature::MessageExpression.is_missing_on(part.kube)
        {
            self.charge(&expression, compiled, shape);
        }
        self.found
            .include_under(Feature::MessageExpression, line, part);
    }

    /// Whether an update can pair the value being visited with its old one.
    fn is_correlated(&self) -> bool {
        self.above
            .iter()
            .all(|node| node.items.is_none() || matches!(node.list_type, ListType::Map(_)))
    }

    fn optional_old_self(
        &mut self,
        validation: &Validation,
        shape: Shape<'a>,
        reads_old_self: bool,
    ) {
        let feature = Feature::OptionalOldSelf;
        let line = validation.lines.of("optionalOldSelf");
        let is_dropped = feature.is_missing_on(self.found.kube);
        if !reads_old_self && !is_dropped {
            self.found
                .defect(line, "`optionalOldSelf` needs a rule that uses `oldSelf`");
        }
        if !validation.optional_old_self {
            return;
        }
        // An older server drops the key, and compiles the rule with a plain `oldSelf`.
        let plain = Variables {
            shape,
            optional_old_self: false,
        };
        if compile(&validation.rule, plain, &CelType::Bool).is_ok() {
            self.found.require(feature, Shortfall::Dropped, line);
        } else {
            require_or_refuse(feature, line, &mut self.found);
        }
    }

    fn charge(&mut self, expression: &RuleText<'a>, compiled: Compiled<'a>, shape: Shape<'a>) {
        self.charges.push(Charge {
            text: expression.text,
            name: expression.name(),
            line: expression.line,
            compiled,
            shape,
            // A message is built for one failure, so it does not count once for each value.
            above: if expression.is_message {
                Vec::new()
            } else {
                self.above.clone()
            },
        });
    }
}

/// A `rule` or a `messageExpression`.
struct RuleText<'a> {
    text: &'a str,
    line: u32,
    is_message: bool,
}

impl RuleText<'_> {
    fn name(&self) -> String {
        let key = if self.is_message {
            "message expression"
        } else {
            "rule"
        };
        format!("the {key} {}", quoted(self.text))
    }

    fn compile<'a>(
        &self,
        variables: Variables<'a>,
        found: &mut Assessment,
    ) -> Option<Compiled<'a>> {
        let wanted = if self.is_message {
            CelType::String
        } else {
            CelType::Bool
        };
        match compile(self.text, variables, &wanted) {
            Ok(compiled) => {
                for feature in &compiled.features {
                    require_or_refuse(*feature, self.line, found);
                }
                return Some(compiled);
            }
            Err(Unreadable::Refused(_))
                if self.text.contains(".`") && found.kube.is_none_or(|it| it >= BACKTICKS) =>
            {
                let message = format!(
                    "{} was not checked: it has a field name in backticks, which Kubernetes before {BACKTICKS} refuses",
                    self.name()
                );
                found.unchecked(self.line, self.text, message);
            }
            Err(Unreadable::Refused(cause)) => {
                let message = format!("{} is not valid CEL: {cause}", self.name());
                found.cel_defect(self.line, self.text, message);
            }
            Err(Unreadable::Unsupported) => {
                let message = format!(
                    "{} was not checked for its types or its cost: it is too long or too deep, or names a protobuf type",
                    self.name()
                );
                found.unchecked(self.line, self.text, message);
            }
        }
        None
    }
}

/// The start of an expression, on one line and in backticks.
fn quoted(text: &str) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    match line.char_indices().nth(QUOTED_CHARACTERS) {
        Some((end, _)) => format!("`{}...`", &line[..end]),
        None => format!("`{line}`"),
    }
}

fn require_or_refuse(feature: Feature, line: u32, found: &mut Assessment) {
    found.require(feature, Shortfall::Refused, line);
    if let Some(kube) = found.kube
        && kube < feature.since()
    {
        found.defect(
            line,
            format!(
                "a rule uses {feature}, which needs Kubernetes {}, not {kube}",
                feature.since()
            ),
        );
    }
}

fn text_of<'a>(validation: &'a Validation, key: &str) -> Option<&'a str> {
    validation.wording.get(key)?.as_str()
}

/// The keys that shape the error: `message`, `reason` and `fieldPath`.
fn wording(validation: &Validation, schema: &Schema, found: &mut Assessment) {
    let lines = &validation.lines;
    match text_of(validation, "message").map(str::trim) {
        Some("") => found.defect(lines.of("message"), "a `message` cannot be blank"),
        Some(message) if message.contains(LINE_BREAKS) => {
            found.defect(lines.of("message"), "a `message` cannot have a line break")
        }
        None if validation.rule.trim().contains(LINE_BREAKS) => {
            found.defect(lines.start, "a rule of several lines needs a `message`")
        }
        _ => {}
    }
    if lines.has("reason") {
        let mut part = Assessment::new(found.kube);
        if !REASONS.contains(&text_of(validation, "reason").unwrap_or_default()) {
            part.defect(
                lines.of("reason"),
                format!("`reason` must be one of {}", REASONS.join(", ")),
            );
        }
        found.include_under(Feature::ReasonAndFieldPath, lines.of("reason"), part);
    }
    if let Some(path) = text_of(validation, "fieldPath") {
        let line = lines.of("fieldPath");
        let mut part = Assessment::new(found.kube);
        if path.contains(LINE_BREAKS) {
            part.defect(line, "a `fieldPath` cannot have a line break");
        } else if let Err(fault) = field_path::follow(schema, path, true) {
            part.defect(line, format!("the `fieldPath` {path:?} {fault}"));
        }
        found.include_under(Feature::ReasonAndFieldPath, line, part);
    }
}
