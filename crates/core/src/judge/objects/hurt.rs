//! A harm to an object, as a report tells it.

use crate::report::{Effect, Finding, HurtObject, Level};
use crate::rules::Rule;
use crate::schema::apiserver::Path;
use crate::schema::object_check::ObjectHarm;
use crate::yaml::Json;

pub struct Hurt {
    pub effect: Effect,
    pub path: Option<Path>,
    pub ratcheted: bool,
    /// False if the object only gains a field.
    pub is_harm: bool,
}

/// What could not be decided of an object.
pub struct Question {
    pub path: Path,
    /// It can follow "whether" and the field.
    pub doubt: String,
}

impl Hurt {
    pub fn of(harm: ObjectHarm) -> Result<Self, Question> {
        let at = |effect, path| Self {
            path: Some(path),
            ..Self::whole(effect)
        };
        match harm {
            ObjectHarm::NotServed => Ok(Self::whole(Effect::NotServed)),
            ObjectHarm::Rejected { path, ratcheted } => Ok(Self {
                ratcheted,
                ..at(Effect::Rejected, path)
            }),
            ObjectHarm::Pruned(path) => Ok(at(Effect::Pruned, path)),
            ObjectHarm::NullReplaced(path) => Ok(at(Effect::Other, path)),
            ObjectHarm::Defaulted(path) => Ok(at(Effect::Defaulted, path)),
            ObjectHarm::GainsField(path) => Ok(Self {
                is_harm: false,
                ..at(Effect::Defaulted, path)
            }),
            ObjectHarm::Undecided(fault) => Err(Question {
                doubt: fault.cause.to_string(),
                path: fault.path,
            }),
            ObjectHarm::Unconverted(path) => Err(Question {
                path,
                doubt: "is lost in the conversion webhook".into(),
            }),
        }
    }

    /// What happens to an object as a whole.
    pub fn whole(effect: Effect) -> Self {
        Self {
            effect,
            path: None,
            ratcheted: false,
            is_harm: true,
        }
    }

    pub fn entry(&self, crd: &str, object: &Json) -> HurtObject {
        let text = |key: &str| object["metadata"][key].as_str().map(str::to_owned);
        HurtObject {
            crd: crd.into(),
            namespace: text("namespace"),
            name: text("name").unwrap_or_default(),
            effect: self.effect,
            path: self.path.as_ref().map(Path::to_string),
            ratcheted: self.ratcheted,
            value: None,
            file: None,
            line: None,
        }
    }
}

/// For `some` objects that are not harmed.
pub fn only_gain(some: &str) -> Finding {
    let message = format!("a new field with a default appears in {some}");
    Finding::new(Rule::ObjectsHurt, message)
        .help("set the field where its default does not suit")
        .with_level(Level::Warning)
}
