//! A limit on the search that does not depend on the clock, so that the same input gets the same verdicts.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Map;

use crate::apiserver::pattern;
use crate::crd::Schema;
use crate::memo::Memo;
use crate::yaml::Json;

/// In values built or checked, each field, item and 64 bytes of text counting as one.
const PER_QUESTION: usize = 600_000;

/// A search of automata that ends.
const FINISHED_SEARCH: usize = 500;
/// One that gives up at its own limit.
const ABANDONED_SEARCH: usize = 200_000;

/// A sample is remembered from this cost on, until their schemas have so many nodes.
const COSTLY_SAMPLE: usize = 200;
const SAMPLE_NODES: usize = 50_000;

/// Patterns, strings to avoid, and lengths to cut at.
type Query = (Vec<String>, Vec<String>, Vec<usize>);

/// The work done for the question at hand. Each starts afresh, so that no verdict depends on another change.
#[derive(Default)]
pub struct Budget {
    spent: Cell<usize>,
    searches: RefCell<HashMap<Query, Arc<pattern::Search>>>,
    samples: RefCell<Vec<Sample>>,
    /// In the schemas of `samples`.
    sample_nodes: Cell<usize>,
}

/// A CRD repeats its types, and each question asks for their samples again.
struct Sample {
    schema: Schema,
    value: Json,
    cost: usize,
}

fn nodes(schema: &Schema) -> usize {
    1 + schema.children().map(nodes).sum::<usize>()
}

fn weight(value: &Json) -> usize {
    1 + match value {
        Json::String(text) => text.len() / 64,
        Json::Array(items) => items.iter().map(weight).sum(),
        Json::Object(fields) => fields.values().map(weight).sum(),
        _ => 0,
    }
}

/// Questions share their patterns and limits. Each pays for a search all the same, though it is run once.
static SEARCHES: Memo<pattern::Search> = Memo::new();
/// About what a sample takes beside its text.
const SAMPLE_BYTES: usize = 128;

impl Budget {
    pub(super) fn next_question(&self) {
        self.spent.set(0);
        self.searches.borrow_mut().clear();
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent.get() >= PER_QUESTION
    }

    /// Says whether there was enough left.
    pub(super) fn spend(&self, work: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(work));
        !self.is_spent()
    }

    /// [`pattern::search`], done once for each query.
    pub(super) fn search(
        &self,
        patterns: &[&str],
        avoid: &[&str],
        cuts: &[usize],
    ) -> Arc<pattern::Search> {
        let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
        let query = (owned(patterns), owned(avoid), cuts.to_vec());
        if let Some(known) = self.searches.borrow().get(&query) {
            return Arc::clone(known);
        }
        if self.is_spent() {
            return Arc::default();
        }
        let found = SEARCHES.get(&format!("{query:?}"), |key| {
            let found = pattern::search(patterns, avoid, cuts);
            let texts: usize = found
                .samples
                .iter()
                .map(|it| it.text.len() + SAMPLE_BYTES)
                .sum();
            (found, key.len() + texts)
        });
        self.spend(
            found.compiled
                + if found.complete {
                    FINISHED_SEARCH
                } else {
                    ABANDONED_SEARCH
                },
        );
        self.spend(
            found
                .samples
                .iter()
                .map(|sample| sample.text.len() / 8)
                .sum(),
        );
        self.searches.borrow_mut().insert(query, Arc::clone(&found));
        found
    }

    /// Runs `work` as a question of its own, and says what it cost.
    fn apart<T>(&self, work: impl FnOnce() -> T) -> (T, usize) {
        let (spent, searches) = (self.spent.take(), self.searches.take());
        let result = work();
        self.searches.replace(searches);
        (result, self.spent.replace(spent))
    }

    /// What `find` gives for a schema, with a budget of its own. Each question pays the same for it, though it is run once.
    pub(super) fn sample(&self, schema: &Schema, find: impl FnOnce() -> Json) -> Json {
        if let Some(known) = self.samples.borrow().iter().find(|it| it.schema == *schema) {
            self.spend(known.cost);
            return known.value.clone();
        }
        let (value, cost) = self.apart(find);
        self.spend(cost);
        if cost >= COSTLY_SAMPLE && self.sample_nodes.get() < SAMPLE_NODES {
            self.sample_nodes.update(|known| known + nodes(schema));
            self.samples.borrow_mut().push(Sample {
                schema: schema.clone(),
                value: value.clone(),
                cost,
            });
        }
        value
    }

    pub(super) fn spend_on(&self, value: &Json) -> bool {
        self.spend(weight(value))
    }

    pub(super) fn spend_on_object(&self, fields: &Map<String, Json>) -> bool {
        self.spend(1 + fields.values().map(weight).sum::<usize>())
    }
}
