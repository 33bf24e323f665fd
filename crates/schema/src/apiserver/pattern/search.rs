//! Finds a shortest string for each way in which several patterns and length limits can agree or disagree.
//!
//! The graph of the patterns' joint states is walked once for each range of lengths.

use std::collections::{BTreeSet, HashMap, HashSet};

use regex_syntax::hir::{Hir, Look};

use super::get;
use super::graph::{Graph, MOST_STEPS};

/// No request is larger, so no longer string can be written.
const LONGEST_STRING: usize = 3 << 20;

/// Strings that tell some patterns apart.
#[derive(Debug, Default)]
pub struct Search {
    /// Shortest first.
    pub samples: Vec<Sample>,
    /// Whether every string that is not avoided behaves like one of the samples.
    pub(crate) complete: bool,
    /// The states of the automata that were compiled for it.
    pub(crate) compiled: usize,
}

#[derive(Debug)]
pub struct Sample {
    pub text: String,
    /// For each pattern, whether it matches.
    pub(crate) matches: Vec<bool>,
}

/// No sample is one of `avoid`. Each of `cuts` is a length, in code points, at which a new range of lengths starts.
pub fn search(patterns: &[&str], avoid: &[&str], cuts: &[usize]) -> Search {
    let trees = patterns
        .iter()
        .map(|source| get(source).tree.clone().ok())
        .chain([Some(exactly_one_of(avoid))]);
    let Some(graph) = trees
        .collect::<Option<Vec<_>>>()
        .and_then(|trees| Graph::build(&trees))
    else {
        return Search::default();
    };
    let starts: BTreeSet<usize> = cuts
        .iter()
        .copied()
        .filter(|cut| *cut <= LONGEST_STRING)
        .chain([0])
        .collect();
    let mut layers = Layers::new(&graph);
    let mut samples = Vec::new();
    for (&start, end) in starts
        .iter()
        .zip(starts.iter().skip(1).copied().chain([usize::MAX]))
    {
        if !layers.reach(start) {
            return Search {
                samples,
                complete: false,
                compiled: graph.compiled,
            };
        }
        layers.sample(start, end, &mut samples);
    }
    Search {
        samples,
        complete: graph.complete,
        compiled: graph.compiled,
    }
}

fn exactly_one_of(texts: &[&str]) -> Hir {
    let any = Hir::alternation(
        texts
            .iter()
            .map(|text| Hir::literal(text.as_bytes()))
            .collect(),
    );
    Hir::concat(vec![Hir::look(Look::Start), any, Hir::look(Look::End)])
}

/// The nodes that strings of one length reach, each with the node before it and the last character.
#[derive(Default)]
struct Layer {
    order: Vec<usize>,
    came_from: HashMap<usize, (usize, char)>,
}

/// A layer for each length. They come to repeat, so a length of a million costs no more than a few.
struct Layers<'a> {
    graph: &'a Graph,
    layers: Vec<Layer>,
    lengths: HashMap<BTreeSet<usize>, usize>,
    /// An earlier layer with the same nodes as the last.
    twin: Option<usize>,
    steps: usize,
}

impl<'a> Layers<'a> {
    fn new(graph: &'a Graph) -> Self {
        let first = Layer {
            order: vec![0],
            ..Layer::default()
        };
        Self {
            graph,
            layers: vec![first],
            lengths: HashMap::new(),
            twin: None,
            steps: 0,
        }
    }

    fn at(&self, length: usize) -> &Layer {
        let last = self.layers.len() - 1;
        match self.twin {
            Some(twin) if length > last => {
                &self.layers[twin + 1 + (length - twin - 1) % (last - twin)]
            }
            _ => &self.layers[length],
        }
    }

    fn reach(&mut self, length: usize) -> bool {
        while self.twin.is_none() && self.layers.len() <= length {
            let mut next = Layer::default();
            let mut steps = 1;
            for &from in &self.at(self.layers.len() - 1).order {
                for &(letter, to) in &self.graph.nodes[from].edges {
                    steps += 1;
                    next.came_from.entry(to).or_insert_with(|| {
                        next.order.push(to);
                        (from, letter)
                    });
                }
            }
            self.steps += steps;
            if self.steps > MOST_STEPS {
                return false;
            }
            self.twin = self
                .lengths
                .insert(next.order.iter().copied().collect(), self.layers.len());
            self.layers.push(next);
        }
        true
    }

    /// Adds a sample for each combination of matches that a length in `start..end` can have.
    fn sample(&self, start: usize, end: usize, samples: &mut Vec<Sample>) {
        let mut queue: Vec<(usize, usize)> = self
            .at(start)
            .order
            .iter()
            .map(|node| (*node, start))
            .collect();
        let mut came_from: HashMap<usize, Option<(usize, char)>> =
            queue.iter().map(|(node, _)| (*node, None)).collect();
        let mut combinations = HashSet::new();
        let mut position = 0;
        while let Some(&(index, length)) = queue.get(position) {
            position += 1;
            let node = &self.graph.nodes[index];
            if let Some((false, matches)) = node.matches.split_last()
                && combinations.insert(matches)
            {
                samples.push(Sample {
                    text: self.spell(index, start, &came_from),
                    matches: matches.to_vec(),
                });
            }
            if length + 1 >= end {
                continue;
            }
            for &(letter, to) in &node.edges {
                came_from.entry(to).or_insert_with(|| {
                    queue.push((to, length + 1));
                    Some((index, letter))
                });
            }
        }
    }

    fn spell(
        &self,
        mut node: usize,
        start: usize,
        came_from: &HashMap<usize, Option<(usize, char)>>,
    ) -> String {
        let mut backwards = Vec::new();
        while let Some(&Some((from, letter))) = came_from.get(&node) {
            backwards.push(letter);
            node = from;
        }
        for length in (1..=start).rev() {
            if let Some(&(from, letter)) = self.at(length).came_from.get(&node) {
                backwards.push(letter);
                node = from;
            }
        }
        backwards.iter().rev().collect()
    }
}
