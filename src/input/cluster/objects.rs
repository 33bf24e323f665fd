//! The objects of a CRD, a page at a time.

use std::collections::{BTreeSet, HashMap};

use super::client::{Cluster, parse, unreadable};
use crate::error::Result;
use crate::escape::uri_part;
use crate::input::tools::kubectl::KubectlErrorKind;
use crate::judge::objects::live::Unread;
use crate::model::chart::Resource;
use crate::schema::crd::{Crd, Version};
use crate::schema::object_check::View;
use crate::yaml::Json;

/// The first page is small, since one object can have 1.5 MiB. Later ones are sized by what came before.
const FIRST_PAGE: usize = 10;
const PAGE_BYTES: usize = 1 << 20;
const LARGEST_PAGE: usize = 1000;

/// Some objects of a kind, each in every version that was read.
pub struct ObjectPage<'a> {
    pub objects: Vec<Vec<View<'a>>>,
    pub remaining: u64,
}

/// How a listing ended.
#[derive(Default)]
pub struct Listed {
    /// The moment that all pages show.
    pub resource_version: String,
    /// The versions that the CRD's conversion webhook may have kept from being read.
    pub unread: Vec<Unread>,
}

/// One answer of the server.
struct List {
    items: Vec<Json>,
    metadata: Json,
    bytes: usize,
}

/// The address of a CRD's objects in one namespace, or in all.
pub fn objects_path(crd: &Crd, version: &str, namespace: Option<&str>) -> String {
    let api = format!("/apis/{}/{}", uri_part(&crd.group), uri_part(version));
    let plural = uri_part(&crd.names.plural);
    match namespace.filter(|_| crd.namespaced) {
        Some(namespace) => format!("{api}/namespaces/{}/{plural}", uri_part(namespace)),
        None => format!("{api}/{plural}"),
    }
}

impl Cluster<'_> {
    /// Hands over the objects of a kind in all namespaces. All `versions` show the same moment.
    pub fn objects<'v>(
        &self,
        crd: &Crd,
        versions: &[&'v Version],
        take: impl FnMut(ObjectPage<'v>) -> Result<()>,
    ) -> Result<Listed> {
        self.select(crd, versions, None, take)
    }

    /// The live form of each of a release's `resources` that is of `crd`, if it has one. `namespace` is the release's.
    pub fn live_forms<'r>(
        &self,
        crd: &Crd,
        resources: &[&'r Resource],
        namespace: &str,
    ) -> Result<Vec<(&'r Resource, Json)>> {
        let place = |it: &'r Resource| (it.api().1, it.namespace.as_deref().unwrap_or(namespace));
        let mut found = Vec::new();
        for (version, within) in BTreeSet::from_iter(resources.iter().map(|it| place(it))) {
            let here = resources.iter().filter(|it| place(it) == (version, within));
            let by_name: HashMap<&str, &Resource> = here.map(|&it| (&*it.name, it)).collect();
            let served = Vec::from_iter(crd.served_version(version));
            self.select(crd, &served, Some(within), |page| {
                for View { object, .. } in page.objects.into_iter().flatten() {
                    let name = object["metadata"]["name"].as_str().unwrap_or_default();
                    if let Some(&resource) = by_name.get(name) {
                        found.push((resource, object));
                    }
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// With a namespace, only the objects there that Helm manages.
    fn select<'v>(
        &self,
        crd: &Crd,
        versions: &[&'v Version],
        namespace: Option<&str>,
        mut take: impl FnMut(ObjectPage<'v>) -> Result<()>,
    ) -> Result<Listed> {
        let selector = match namespace {
            Some(_) => "&labelSelector=app.kubernetes.io%2Fmanaged-by%3DHelm",
            None => "",
        };
        let mut listed = Listed::default();
        let mut limit = FIRST_PAGE;
        let mut token = String::new();
        loop {
            let mut lists = Vec::new();
            for &version in versions {
                if listed.unread.iter().any(|it| it.version == version.name) {
                    continue;
                }
                // A token names a moment and a key, and so holds in every version.
                let start = match (token.as_str(), listed.resource_version.as_str()) {
                    ("", moment) if !moment.is_empty() => {
                        format!("resourceVersion={moment}&resourceVersionMatch=Exact")
                    }
                    (token, _) => format!("continue={}", uri_part(token)),
                };
                let path = objects_path(crd, &version.name, namespace);
                match self.list_page(
                    crd,
                    version,
                    &format!("{path}?limit={limit}{selector}&{start}"),
                )? {
                    Ok(list) => {
                        let moment = list.metadata["resourceVersion"].as_str();
                        listed.resource_version = uri_part(moment.unwrap_or_default());
                        lists.push((version, list));
                    }
                    Err(unread) => listed.unread.push(unread),
                }
            }
            let Some((_, first)) = lists.first() else {
                return Ok(listed);
            };
            let next = first.metadata["continue"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
            let remaining = first.metadata["remainingItemCount"].as_u64().unwrap_or(0);
            let bytes: usize = lists.iter().map(|(_, list)| list.bytes).sum();
            limit = (first.items.len() * PAGE_BYTES / bytes.max(1)).clamp(1, LARGEST_PAGE);
            let objects = joined(lists);
            take(ObjectPage { objects, remaining })?;
            if next.is_empty() {
                return Ok(listed);
            } else if next == token {
                return Err(unreadable(
                    "kubectl",
                    &crd.name,
                    "the server repeats a page",
                ));
            }
            token = next;
        }
    }

    fn list_page(
        &self,
        crd: &Crd,
        version: &Version,
        path: &str,
    ) -> Result<std::result::Result<List, Unread>> {
        let what = format!("the objects of {} {}", crd.name, version.name);
        let reply = match self.get(path)? {
            Ok(reply) => reply,
            // While its cache cannot be filled, the server answers with other errors than the webhook's.
            Err(said) if crd.webhook.is_some() && said.kind != KubectlErrorKind::Forbidden => {
                return Ok(Err(Unread {
                    version: version.name.clone(),
                    cause: said.message,
                }));
            }
            Err(said) => return Err(unreadable("kubectl", &what, &said.message)),
        };
        let mut list = parse("kubectl", &what, &reply)?;
        let Some(Json::Array(items)) = list.get_mut("items").map(Json::take) else {
            return Err(unreadable("kubectl", &what, "the answer is not a list"));
        };
        Ok(Ok(List {
            items,
            metadata: list["metadata"].clone(),
            bytes: reply.len(),
        }))
    }
}

fn joined(lists: Vec<(&Version, List)>) -> Vec<Vec<View<'_>>> {
    let mut places = HashMap::new();
    let mut objects: Vec<Vec<View>> = Vec::new();
    for (version, list) in lists {
        for object in list.items {
            let uid = object["metadata"]["uid"].to_string();
            let place = *places.entry(uid).or_insert(objects.len());
            match objects.get_mut(place) {
                Some(views) => views.push(View { version, object }),
                None => objects.push(vec![View { version, object }]),
            }
        }
    }
    objects
}
