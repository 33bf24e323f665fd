//! The joint states of several patterns.
//!
//! Their automata are stepped together, by one character for each set of characters that none of them tells apart.

use std::collections::{BTreeSet, HashMap, HashSet};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::matcher::{AUTOMATON_BYTES, anywhere};

const MOST_STATES: usize = 20_000;
/// Steps taken to build the graph, and again to reach the start of the last range of lengths.
pub const MOST_STEPS: usize = 3_000_000;

fn collect_classes(tree: &Hir, classes: &mut BTreeSet<Vec<(char, char)>>) {
    match tree.kind() {
        HirKind::Literal(text) => classes.extend(
            String::from_utf8_lossy(&text.0)
                .chars()
                .map(|c| vec![(c, c)]),
        ),
        HirKind::Class(Class::Unicode(class)) => {
            classes.insert(class.iter().map(|r| (r.start(), r.end())).collect());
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
type DfaState = Option<LazyStateID>;

struct Automaton {
    dfa: DFA,
    cache: Cache,
}

impl Automaton {
    fn new(tree: &Hir) -> Option<(Self, DfaState)> {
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

    fn step(&mut self, mut state: DfaState, letter: char) -> Option<DfaState> {
        for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
            let Some(current) = state else { break };
            let next = self.dfa.next_state(&mut self.cache, current, byte).ok()?;
            state = if next.is_match() { None } else { Some(next) };
        }
        Some(state)
    }

    fn accepts(&mut self, state: DfaState) -> Option<bool> {
        state.map_or(Some(true), |state| {
            self.dfa
                .next_eoi_state(&mut self.cache, state)
                .ok()
                .map(|end| end.is_match())
        })
    }
}

pub struct JointState {
    /// The answer of each pattern for a string that ends here, and last, whether it is to be avoided.
    pub matches: Vec<bool>,
    pub edges: Vec<(char, usize)>,
}

/// The joint states. Edges hold indexes of `nodes`, and the start is the first.
pub struct Graph {
    pub nodes: Vec<JointState>,
    pub complete: bool,
    pub compiled: usize,
}

impl Graph {
    pub fn build(trees: &[Hir]) -> Option<Self> {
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

    fn add(&mut self, automata: &mut [Automaton], states: &[DfaState]) -> Option<usize> {
        let matches = automata
            .iter_mut()
            .zip(states)
            .map(|(automaton, state)| automaton.accepts(*state));
        self.nodes.push(JointState {
            matches: matches.collect::<Option<_>>()?,
            edges: Vec::new(),
        });
        Some(self.nodes.len() - 1)
    }

    /// Breadth first, so that a search that hits a limit still has the short strings.
    fn explore(
        &mut self,
        automata: &mut [Automaton],
        start: Vec<DfaState>,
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
