//! Finds a shortest string for each way in which several patterns and length limits can agree or disagree.
//!
//! The automata of all patterns are stepped together, by one character for each set of characters that none of them
//! tells apart. The graph of their joint states is then walked once for each range of lengths.

use std::collections::{BTreeSet, HashMap, HashSet};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::{AUTOMATON_BYTES, anywhere, get};

/// No request is larger, so no longer string can be written.
const LONGEST_STRING: usize = 3 << 20;
const MOST_STATES: usize = 20_000;
/// Steps taken to build the graph, and again to reach the start of the last range of lengths.
const MOST_STEPS: usize = 3_000_000;

#[derive(Debug, Default)]
pub struct Search {
    /// Shortest first.
    pub samples: Vec<Sample>,
    /// Whether every string that is not avoided behaves like one of the samples.
    pub complete: bool,
    /// The states of the automata that were compiled for it.
    pub compiled: usize,
}

#[derive(Debug)]
pub struct Sample {
    pub text: String,
    /// For each pattern, whether it matches.
    pub matches: Vec<bool>,
}

/// A cut separates the lengths below it, in code points, from the others.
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

fn collect_classes(tree: &Hir, classes: &mut BTreeSet<Vec<(char, char)>>) {
    match tree.kind() {
        HirKind::Literal(text) => classes.extend(
            String::from_utf8_lossy(&text.0)
                .chars()
                .map(|c| vec![(c, c)]),
        ),
        HirKind::Class(Class::Unicode(class)) => {
            _ = classes.insert(class.iter().map(|r| (r.start(), r.end())).collect())
        }
        HirKind::Class(Class::Bytes(class)) => {
            classes.insert(
                class
                    .iter()
                    .map(|range| (range.start().into(), range.end().into()))
                    .collect(),
            );
        }
        HirKind::Look(Look::Start | Look::End) => {}
        HirKind::Look(_) => classes.extend([
            vec![('\n', '\n')],
            vec![('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')],
        ]),
        other => other
            .subs()
            .iter()
            .for_each(|sub| collect_classes(sub, classes)),
    }
}

/// One character for each set that the patterns treat alike, the most readable first.
fn alphabet(trees: &[Hir]) -> Vec<char> {
    let mut classes = BTreeSet::new();
    trees
        .iter()
        .for_each(|tree| collect_classes(tree, &mut classes));
    let edges: BTreeSet<char> = classes
        .iter()
        .flatten()
        .flat_map(|&(low, high)| [Some(low), (high..=char::MAX).nth(1)])
        .flatten()
        .collect();
    let readable = ('a'..='z')
        .chain('0'..='9')
        .chain('A'..='Z')
        .chain("-._/".chars())
        .chain('!'..='~')
        .chain([' ', 'é']);
    let holds = |class: &[(char, char)], c: char| {
        class
            .get(class.partition_point(|(_, high)| *high < c))
            .is_some_and(|(low, _)| *low <= c)
    };
    let mut seen = HashSet::new();
    let is_new = |c: &char| {
        seen.insert(
            classes
                .iter()
                .map(|class| holds(class, *c))
                .collect::<Vec<_>>(),
        )
    };
    readable
        .chain(['\n', '\t'])
        .chain(edges)
        .chain(['\0'])
        .filter(is_new)
        .collect()
}

/// The state of one automaton. `None` once it has matched, after which nothing can change its answer.
type State = Option<LazyStateID>;

struct Automaton {
    dfa: DFA,
    cache: Cache,
}

impl Automaton {
    fn new(tree: &Hir) -> Option<(Self, State)> {
        let size = thompson::Config::new().nfa_size_limit(Some(AUTOMATON_BYTES));
        let nfa = thompson::Compiler::new()
            .configure(size)
            .build_from_hir(&anywhere(tree))
            .ok()?;
        // Clearing a full cache would renumber the states, so that is made an error.
        let config = DFA::config()
            .cache_capacity(AUTOMATON_BYTES)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(config.match_kind(MatchKind::All))
            .build_from_nfa(nfa)
            .ok()?;
        let mut cache = dfa.create_cache();
        let start = dfa
            .start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes))
            .ok()?;
        Some((Self { dfa, cache }, Some(start)))
    }

    fn step(&mut self, mut state: State, letter: char) -> Option<State> {
        for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
            let Some(current) = state else { break };
            state = Some(self.dfa.next_state(&mut self.cache, current, byte).ok()?)
                .filter(|next| !next.is_match());
        }
        Some(state)
    }

    fn accepts(&mut self, state: State) -> Option<bool> {
        state.map_or(Some(true), |state| {
            self.dfa
                .next_eoi_state(&mut self.cache, state)
                .ok()
                .map(|end| end.is_match())
        })
    }
}

struct Node {
    /// The answer of each pattern for a string that ends here, and last, whether it is to be avoided.
    matches: Vec<bool>,
    edges: Vec<(char, usize)>,
}

/// The joint states. Edges hold indexes of `nodes`, and the start is the first.
struct Graph {
    nodes: Vec<Node>,
    complete: bool,
    compiled: usize,
}

impl Graph {
    fn build(trees: &[Hir]) -> Option<Self> {
        let (mut automata, start): (Vec<_>, Vec<_>) =
            trees.iter().map(Automaton::new).collect::<Option<_>>()?;
        let compiled = automata
            .iter()
            .map(|automaton| automaton.dfa.get_nfa().states().len())
            .sum();
        let mut graph = Self {
            nodes: Vec::new(),
            complete: false,
            compiled,
        };
        graph.complete = graph
            .explore(&mut automata, start, &alphabet(trees))
            .is_some();
        (!graph.nodes.is_empty()).then_some(graph)
    }

    fn add(&mut self, automata: &mut [Automaton], states: &[State]) -> Option<usize> {
        let matches = automata
            .iter_mut()
            .zip(states)
            .map(|(automaton, state)| automaton.accepts(*state));
        self.nodes.push(Node {
            matches: matches.collect::<Option<_>>()?,
            edges: Vec::new(),
        });
        Some(self.nodes.len() - 1)
    }

    /// Breadth first, so that a search that hits a limit still has the short strings.
    fn explore(
        &mut self,
        automata: &mut [Automaton],
        start: Vec<State>,
        alphabet: &[char],
    ) -> Option<()> {
        let mut known = HashMap::from([(start.clone(), self.add(automata, &start)?)]);
        let mut queue = std::collections::VecDeque::from([(0, start)]);
        while let Some((from, states)) = queue.pop_front() {
            if self.nodes.len() > MOST_STATES || from * alphabet.len() * automata.len() > MOST_STEPS
            {
                return None;
            }
            for &letter in alphabet {
                let next = automata
                    .iter_mut()
                    .zip(&states)
                    .map(|(automaton, state)| automaton.step(*state, letter));
                let next = next.collect::<Option<Vec<_>>>()?;
                let to = match known.get(&next) {
                    Some(to) => *to,
                    None => {
                        let to = self.add(automata, &next)?;
                        known.insert(next.clone(), to);
                        queue.push_back((to, next));
                        to
                    }
                };
                if self.nodes[from].edges.iter().all(|(_, known)| *known != to) {
                    self.nodes[from].edges.push((letter, to));
                }
            }
        }
        Some(())
    }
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
        let repeated = self
            .twin
            .filter(|_| length > last)
            .map(|twin| twin + 1 + (length - twin - 1) % (last - twin));
        &self.layers[repeated.unwrap_or(length)]
    }

    fn reach(&mut self, length: usize) -> bool {
        while self.twin.is_none() && self.layers.len() <= length {
            let (mut next, mut steps) = (Layer::default(), 1);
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
            for &(letter, to) in node.edges.iter().filter(|_| length + 1 < end) {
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
