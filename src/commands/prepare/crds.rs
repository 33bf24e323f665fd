//! How each CRD is written: by kubectl if that erases nothing, and otherwise by `migrate`.

use rayon::prelude::*;

use super::target::Target;
use crate::cluster::losses::Losses;
use crate::cluster::prepared::CrdWork;
use crate::cluster::{Run, Stop, Tell, document, needs_handing_back};
use crate::commands::installation::Installation;
use crate::error::{Error, Result};
use crate::input::cluster::stored_versions;
use crate::judge::objects::live::ObjectCheck;
use crate::judge::upgrade::commands::{APPLY_ARGUMENTS, crd_file};
use crate::judge::upgrade::{CrdStep, Plan, Transition, Upgrade, place_of};
use crate::model::cluster::Owner;
use crate::report::{Change, Effect, Impact};
use crate::schema::object_check::{Migration, Replacement, View};
use crate::yaml::Json;

/// How many are named for one CRD. The objects matter more, since they are this cluster's.
const NAMED_CHANGES: usize = 3;
const NAMED_OBJECTS: usize = 12;

#[derive(Default)]
pub struct CrdWrites {
    /// By name.
    pub files: Vec<(String, String)>,
    pub work: Vec<(String, CrdWork)>,
    /// The names of the live CRDs that are written, or whose objects are saved.
    pub to_save: Vec<String>,
    pub hand_back: Vec<String>,
    pub losses: Losses,
}

pub struct Crds<'a> {
    pub installation: &'a Installation<'a>,
    pub target: &'a Target,
    pub upgrade: &'a Upgrade,
    pub changes: &'a [Change],
    pub plan: &'a Plan,
    pub tell: Tell<'a>,
}

impl Crds<'_> {
    /// `job_drops` are as in the request.
    pub fn prepare(&self, job_drops: &[String]) -> Run<CrdWrites> {
        let mut writes = CrdWrites::default();
        let mut plain = String::new();
        let mut to_try = Vec::new();
        for crd in self.upgrade.given() {
            let name = &crd.name;
            let has = |test: fn(&CrdStep) -> bool| self.plan.of_crd(name).any(test);
            let saves_objects =
                has(|it| matches!(it, CrdStep::SaveObjects { .. } | CrdStep::Migrate(_)));
            let drops_webhook = has(|it| *it == CrdStep::DropWebhook);
            let is_guarded = self.plan.may_erase(name)
                || drops_webhook
                || has(|it| matches!(it, CrdStep::Migrate(_)));
            let live = self.target.snapshot.documents.get(name);
            let mut add = |work| writes.work.push((name.clone(), work));
            if self.plan.applies(name) {
                let document = self.document(crd)?;
                let bridged = match live {
                    Some(live) if has(|it| matches!(it, CrdStep::RetireVersions { .. })) => {
                        writes.files.push((crd_file(name), document.to_string()));
                        document::bridged(&document, live)
                    }
                    _ => document.clone(),
                };
                if is_guarded {
                    add(CrdWork::Replace {
                        document,
                        drops_webhook,
                    });
                } else {
                    plain += &format!("{bridged}\n");
                }
                to_try.push((name, bridged, drops_webhook));
            }
            let Some(live) = live else { continue };
            if saves_objects && !is_guarded {
                add(CrdWork::SaveObjects);
            }
            if !is_guarded && self.has_rivals(crd, live) {
                writes.hand_back.push(name.clone());
            }
            if saves_objects {
                self.examine(crd, &mut writes.losses)?;
            }
            if saves_objects || self.plan.applies(name) {
                writes.to_save.push(name.clone());
            }
        }
        let tried = |(name, document, is_whole): &(&String, Json, bool)| {
            self.try_on_server(name, document, *is_whole)
        };
        let answers: Vec<Run> = to_try.par_iter().map(tried).collect();
        answers.into_iter().collect::<Run>()?;
        if !plain.is_empty() {
            writes.files.push(("crds.json".into(), plain));
        }
        self.expect_jobs(job_drops, &mut writes)?;
        Ok(writes)
    }

    fn document(&self, crd: &Transition) -> Result<Json> {
        let Installation {
            name, namespace, ..
        } = self.installation;
        let chart = self.target.inventory.documents.get(&crd.name);
        let chart = chart.ok_or_else(|| {
            Error::input(&crd.name, "is in the chart, and Helm does not print it")
        })?;
        Ok(match self.target.snapshot.documents.get(&crd.name) {
            Some(live) => document::keeping_marks(chart, live, name, namespace, crd.in_manifest),
            None => chart.clone(),
        })
    }

    /// Whether Helm 4 would meet another field manager at the next change.
    fn has_rivals(&self, crd: &Transition, live: &Json) -> bool {
        let is_ours = crd
            .live
            .as_ref()
            .is_some_and(|it| it.owner == Owner::ThisRelease);
        let helm_applies = self.installation.is_server_side && crd.in_manifest && is_ours;
        (self.plan.applies(&crd.name) || helm_applies) && needs_handing_back(live)
    }

    fn try_on_server(&self, name: &str, document: &Json, is_whole: bool) -> Run {
        let verb: &[&str] = if is_whole {
            &["replace"]
        } else {
            &APPLY_ARGUMENTS
        };
        let arguments = [verb, &["--dry-run=server"]].concat();
        let reply = self
            .installation
            .cluster
            .kubectl
            .send(&arguments, document)?;
        let refused = |cause| Stop::unchanged(format!("the server refuses {name}: {cause}"));
        reply.map(drop).map_err(|said| refused(said.message))
    }

    /// Tells of the breaking changes and of the objects that they refuse, and notes what they erase.
    fn examine(&self, crd: &Transition, losses: &mut Losses) -> Run {
        let name = &crd.name;
        let Some(mut check) = ObjectCheck::new(crd, false, self.upgrade.kube, false) else {
            return Ok(());
        };
        let Ok(replacement) = check.replacement else {
            return Ok(());
        };
        let unread = self.installation.feed(&mut check, |objects, _| {
            add_losses(replacement, objects, losses)
        })?;
        let is_at_stake = replacement.may_erase() || replacement.migration() != Migration::None;
        for it in &unread {
            let what = format!(
                "the objects of {name} cannot be read as {}: {}",
                it.version, it.cause
            );
            if is_at_stake && replacement.stored.contains(&it.version) {
                return Err(Stop::unchanged(what));
            }
            (self.tell)(&format!("Going on, although {what}"));
        }
        let breaking = self
            .changes
            .iter()
            .filter(|it| it.crd == *name && it.impact == Impact::Breaking);
        let breaking = breaking.map(|it| {
            format!("{} ({})", place_of(it), it.message)
                .trim_start()
                .into()
        });
        self.list(
            &format!("{name} has breaking changes:"),
            breaking.collect(),
            NAMED_CHANGES,
        );
        let refused = check
            .finish(&unread)
            .hurt
            .into_iter()
            .filter(|it| it.effect == Effect::Rejected);
        let refused = refused.map(|it| {
            let namespace = it.namespace.map(|it| it + "/").unwrap_or_default();
            format!("{namespace}{}: {}", it.name, it.path.unwrap_or_default())
        });
        self.list(
            &format!("The new {name} refuses these objects, so correct them:"),
            refused.collect(),
            NAMED_OBJECTS,
        );
        Ok(())
    }

    fn list(&self, title: &str, lines: Vec<String>, most: usize) {
        let mut text: String = lines
            .iter()
            .take(most)
            .map(|line| format!("\n  {line}"))
            .collect();
        if lines.len() > most {
            text += &format!("\n  and {} more", lines.len() - most);
        }
        if !text.is_empty() {
            (self.tell)(&format!("{title}{text}"));
        }
    }

    /// A Job may have its CRDs in its image, so only the plan knows which fields go.
    fn expect_jobs(&self, job_drops: &[String], writes: &mut CrdWrites) -> Run {
        for (name, live) in &self.target.snapshot.documents {
            let places = job_drops
                .iter()
                .filter_map(|it| it.strip_prefix(name)?.strip_prefix('/'));
            let places: Vec<&str> = places.collect();
            if places.is_empty() {
                continue;
            }
            let expected = document::without_fields(live, &places);
            let replacement = Replacement {
                live: &document::read(live)?,
                stored: &stored_versions(live),
                new: &document::read(&expected)?,
                kube: None,
            };
            let versions = Vec::from_iter(replacement.live.served_versions());
            self.installation
                .cluster
                .objects(replacement.live, &versions, |page| {
                    add_losses(replacement, &page.objects, &mut writes.losses);
                    Ok(())
                })?;
            writes.work.push((name.clone(), CrdWork::Expect(expected)));
            writes.to_save.push(name.clone());
        }
        Ok(())
    }
}

fn add_losses(replacement: Replacement, objects: &[Vec<View>], losses: &mut Losses) {
    for views in objects {
        for view in views {
            losses.add(
                &replacement.live.name,
                &view.object,
                &replacement.losses(view, views),
            );
        }
    }
}
