//! The folders of the repository that something deploys.

use super::pin::{PinnedChart, Rollout};
use super::placeholder;
use crate::model::config::Glob;
use crate::model::deployment::Deployment;
use crate::model::paths::parents;

/// What one kind of file yields.
#[derive(Default)]
pub struct FoundPins {
    pub pins: Vec<PinnedChart>,
    pub folders: Vec<DeployedFolder>,
}

/// A folder of the repository that is deployed, and may hold a wrapper chart or a kustomization.
pub struct DeployedFolder {
    /// It may hold the actions of a template.
    pub path: String,
    /// The folders that a generator fills in for the first action, if that is known.
    pub generated: Option<GeneratedFolders>,
    pub rollout: Rollout,
}

/// The `directories` of an ApplicationSet's git generators.
#[derive(Default)]
pub struct GeneratedFolders {
    included: Vec<Glob>,
    excluded: Vec<Glob>,
}

impl GeneratedFolders {
    pub fn add(&mut self, pattern: &str, is_excluded: bool) {
        let list = if is_excluded {
            &mut self.excluded
        } else {
            &mut self.included
        };
        list.extend(Glob::try_from(pattern.to_owned()));
    }

    /// Whether `path` is one of them, or inside one.
    fn cover(&self, path: &str) -> bool {
        let mut folders = parents(path).chain([path]);
        let is_among = |globs: &[Glob], folder: &str| globs.iter().any(|glob| glob.matches(folder));
        folders.any(|folder| is_among(&self.included, folder) && !is_among(&self.excluded, folder))
    }
}

/// The rollouts that name `folder`. If none does, that of a template whose path can be filled in to it.
pub fn rollouts_of(folder: &str, deployed: &[DeployedFolder]) -> Vec<Rollout> {
    let named = deployed.iter().filter(|it| it.path == folder);
    let named: Vec<Rollout> = named.map(|it| it.rollout.clone()).collect();
    if !named.is_empty() {
        return named;
    }
    let may_deploy = |it: &&DeployedFolder| {
        placeholder::has_action(&it.path)
            && it
                .generated
                .as_ref()
                .is_none_or(|folders| folders.cover(folder))
            && placeholder::can_become(&it.path, folder)
    };
    let candidates: Vec<&DeployedFolder> = deployed.iter().filter(may_deploy).collect();
    let Some(likeliest) = candidates
        .iter()
        .rev()
        .max_by_key(|it| it.generated.is_some())
    else {
        return Vec::new();
    };
    let rollout = likeliest.rollout.clone();
    let is_rival = |other: &&DeployedFolder| {
        other.generated.is_some() == likeliest.generated.is_some()
            && other.rollout.deployment != rollout.deployment
    };
    if candidates.iter().any(is_rival) {
        return vec![Rollout {
            deployment: Deployment::of(rollout.deployment.deployer),
            ..rollout
        }];
    }
    vec![rollout]
}
