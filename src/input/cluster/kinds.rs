//! Which CRD, if any, is behind the kind of an object.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::client::{Cluster, parse, unreadable};
use crate::error::Result;
use crate::escape::uri_part;
use crate::input::tools::kubectl::KubectlErrorKind;
use crate::model::chart::Resource;
use crate::schema::crd::Crd;
use crate::sync::lock;

#[derive(Clone)]
pub enum Kind {
    BuiltIn,
    Custom(Arc<Crd>),
    NotServed,
}

/// Asks the cluster once for each kind.
#[derive(Default)]
pub struct Kinds(Mutex<HashMap<(String, String), Kind>>);

impl Kinds {
    pub fn of(&self, cluster: &Cluster, resource: &Resource) -> Result<Kind> {
        // The group of a CRD has a dot.
        if !resource.api().0.contains('.') {
            return Ok(Kind::BuiltIn);
        }
        let key = (resource.api_version.clone(), resource.kind.clone());
        if let Some(known) = lock(&self.0).get(&key) {
            return Ok(known.clone());
        }
        let kind = read(cluster, resource)?;
        lock(&self.0).insert(key, kind.clone());
        Ok(kind)
    }
}

fn read(cluster: &Cluster, resource: &Resource) -> Result<Kind> {
    let (group, version) = resource.api();
    let what = format!("the API {}", resource.api_version);
    let listed = match cluster.get(&format!("/apis/{}/{}", uri_part(group), uri_part(version)))? {
        Ok(listed) => parse("kubectl", &what, &listed)?,
        Err(said) if said.kind == KubectlErrorKind::NoSuchKind => return Ok(Kind::NotServed),
        Err(said) => return Err(unreadable("kubectl", &what, &said.message)),
    };
    let served = listed["resources"].as_array().into_iter().flatten();
    let mut names = served
        .filter(|it| it["kind"] == *resource.kind)
        .filter_map(|it| it["name"].as_str());
    let Some(plural) = names.find(|name| !name.contains('/')) else {
        return Ok(Kind::NotServed);
    };
    let crd = cluster.typed_crd(&format!("{plural}.{group}"))?;
    Ok(crd.map_or(Kind::BuiltIn, |crd| Kind::Custom(Arc::new(crd))))
}
