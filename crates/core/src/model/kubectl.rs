//! A call of kubectl that somebody else wrote, in a Job or in a note, and whether it can write a CRD.

use super::paths::is_manifest;
use super::shell::Pipeline;

/// The flags whose value is a file or a folder to send.
const FILE_FLAGS: [&str; 4] = ["-f", "--filename", "-k", "--kustomize"];
/// The other flags whose value is often a variable.
const PLACE_FLAGS: [&str; 3] = ["-n", "--namespace", "--context"];

/// One call of kubectl.
#[derive(Debug)]
pub struct KubectlCall {
    /// `None` for one that neither reads nor writes objects, and for a dry run.
    pub verb: Option<Verb>,
    /// Those that are switched on, without their values.
    flags: Vec<String>,
    /// The files, folders and addresses that it sends.
    pub files: Vec<String>,
    /// The whole pipeline, which says where its input comes from.
    pub pipeline: String,
    /// Whether it has a fallback, or flags that only the shell knows.
    may_get_through: bool,
}

/// What kubectl is told to do.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verb {
    /// `apply`.
    Apply,
    /// `create`.
    Create,
    /// `replace`.
    Replace,
    /// `label`, `annotate` or `patch`.
    Edit,
    /// `delete`.
    Delete,
    /// `get`.
    Get,
}

/// What decides whether kubectl can write a CRD.
#[derive(Debug, Clone, Copy, Default)]
pub struct ApplyFacts {
    /// The cluster does not have it yet.
    pub is_new: bool,
    /// `spec.versions` differs, which belongs to Helm as a whole.
    pub versions_differ: bool,
    /// It is too large for client-side apply.
    pub is_large: bool,
}

/// Why the server refuses a CRD from kubectl.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// A server-side apply without force changes what Helm owns.
    Conflicts,
    /// A client-side apply cannot copy it into an annotation.
    TooLarge,
    /// It cannot be created.
    ExistsAlready,
    /// It cannot be replaced.
    DoesNotExist,
}

impl Verb {
    pub(super) fn named(word: &str) -> Option<Self> {
        match word {
            "apply" => Some(Self::Apply),
            "create" => Some(Self::Create),
            "replace" => Some(Self::Replace),
            "label" | "annotate" | "patch" => Some(Self::Edit),
            "delete" => Some(Self::Delete),
            "get" => Some(Self::Get),
            _ => None,
        }
    }
}

/// Also `/tmp/kubectl`, `$(kubectl` and `${KUBECTL}`.
fn is_kubectl(word: &str) -> bool {
    let word = word.trim_end_matches(['}', ')']);
    word.to_lowercase().ends_with("kubectl") && !word.contains(' ')
}

impl KubectlCall {
    /// The last call in a pipeline.
    pub fn read(pipeline: &Pipeline) -> Option<Self> {
        let arguments = pipeline.commands.iter().rev().find_map(|words| {
            let program = words.iter().position(|word| is_kubectl(word))?;
            Some(&words[program + 1..])
        })?;
        let mut call = Self {
            verb: None,
            flags: Vec::new(),
            files: Vec::new(),
            pipeline: pipeline.text(),
            may_get_through: pipeline.has_fallback,
        };
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let (name, value) = word
                .split_once('=')
                .map_or((word, None), |(name, value)| (name, Some(value)));
            if FILE_FLAGS.contains(&name) {
                call.flags.push(name.into());
                call.files
                    .extend(value.or_else(|| words.next()).map(str::to_owned));
            } else if PLACE_FLAGS.contains(&word) {
                words.next();
            } else if is_manifest(word) {
                // A placeholder with spaces has parted it from its flag.
                call.files.push(word.into());
            } else if word.starts_with('$') {
                call.may_get_through = true;
            } else if !word.starts_with('-') {
                call.verb = call.verb.or(Verb::named(word));
            } else if !matches!(value, Some("false" | "none")) {
                call.flags.push(name.into());
            }
        }
        if call.has("--dry-run") {
            call.verb = None;
        }
        Some(call)
    }

    /// Whether this flag is switched on.
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|own| own == flag)
    }

    /// Whether it sends whole objects to the server.
    pub fn sends_objects(&self) -> bool {
        matches!(self.verb, Some(Verb::Apply | Verb::Create | Verb::Replace))
    }

    /// Why it is sure to fail on a CRD that it sends.
    pub fn refusal(&self, crd: ApplyFacts) -> Option<Refusal> {
        let (fails, refusal) = match self.verb? {
            Verb::Create => (!crd.is_new, Refusal::ExistsAlready),
            Verb::Replace => (crd.is_new && !self.has("--force"), Refusal::DoesNotExist),
            Verb::Apply if self.has("--server-side") => (
                crd.versions_differ && !self.has("--force-conflicts"),
                Refusal::Conflicts,
            ),
            Verb::Apply => (crd.is_large, Refusal::TooLarge),
            Verb::Edit | Verb::Delete | Verb::Get => return None,
        };
        (fails && !self.may_get_through).then_some(refusal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::shell::pipelines;

    fn calls(script: &str) -> Vec<KubectlCall> {
        pipelines(script)
            .iter()
            .filter_map(KubectlCall::read)
            .collect()
    }

    #[test]
    fn the_files_of_each_call_are_found() {
        for (script, files) in [
            ("$ kubectl -n get apply -f 'a b' --filename=c", "a b,c"),
            (
                "kubectl apply -f a && kubectl apply \\\r\n  -k b # -f c",
                "a,b",
            ),
            ("# kubectl apply -f a\necho 'kubectl apply -f b; c'", ""),
            ("curl a.yaml |\n  ${KUBECTL} apply -f -", "-"),
            ("ls | xargs -I{} sh -ec 'date; kubectl apply -f {}'", "{}"),
            ("it's kubectl apply -f a#b\nkubectl apply -f 'c'", "a#b,c"),
            (
                "kubectl apply --dry-run=server -f a; kubectl apply --dry-run=none -f b",
                "b",
            ),
        ] {
            let sending = calls(script).into_iter().filter(KubectlCall::sends_objects);
            assert_eq!(
                Vec::from_iter(sending.flat_map(|call| call.files)).join(","),
                files,
                "{script}"
            );
        }
    }

    #[test]
    fn a_call_fails_only_where_nothing_can_save_it() {
        let crd = ApplyFacts {
            is_new: false,
            versions_differ: true,
            is_large: true,
        };
        for (script, refusal) in [
            (
                "kubectl apply -f $FILE --context $NAME",
                Some(Refusal::TooLarge),
            ),
            (
                "kubectl apply --server-side=false -f a",
                Some(Refusal::TooLarge),
            ),
            (
                "kubectl apply --server-side=true -f a",
                Some(Refusal::Conflicts),
            ),
            ("kubectl create -f a", Some(Refusal::ExistsAlready)),
            ("kubectl replace -f a", None),
            ("kubectl apply --server-side --force-conflicts -f a", None),
            ("kubectl apply $FLAGS -f a", None),
            ("kubectl create -f a || kubectl replace -f a", None),
            ("if ! kubectl apply -f a; then", None),
        ] {
            assert_eq!(calls(script)[0].refusal(crd), refusal, "{script}");
        }
    }
}
