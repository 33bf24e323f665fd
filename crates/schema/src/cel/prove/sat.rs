//! A small satisfiability solver. The formulas of one proof have a few hundred variables.

use std::ops::Not;

/// Clauses looked at before giving up.
const MOST_WORK: usize = 3_000_000;

/// A variable or its negation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Literal {
    variable: usize,
    positive: bool,
}

pub const TRUE: Literal = Literal {
    variable: 0,
    positive: true,
};
pub const FALSE: Literal = Literal {
    variable: 0,
    positive: false,
};

impl Not for Literal {
    type Output = Self;

    fn not(self) -> Self {
        Self {
            positive: !self.positive,
            ..self
        }
    }
}

#[derive(Default)]
pub struct Solver {
    variables: usize,
    clauses: Vec<Vec<Literal>>,
}

/// A partial assignment. Each value carries the guesses that it follows from, as bits.
type Assignment = Vec<Option<(bool, u128)>>;

impl Solver {
    pub fn variable(&mut self) -> Literal {
        self.variables += 1;
        Literal {
            variable: self.variables,
            positive: true,
        }
    }

    /// States that one of the literals holds.
    pub fn require(&mut self, clause: &[Literal]) {
        if !clause.contains(&TRUE) {
            self.clauses.push(clause.to_vec());
        }
    }

    pub fn and(&mut self, parts: &[Literal]) -> Literal {
        let parts: Vec<Literal> = parts.iter().copied().filter(|part| *part != TRUE).collect();
        match parts[..] {
            [] => TRUE,
            [only] => only,
            _ if parts.contains(&FALSE) => FALSE,
            _ => {
                let whole = self.variable();
                parts.iter().for_each(|part| self.require(&[!whole, *part]));
                self.require(
                    &parts
                        .iter()
                        .map(|part| !*part)
                        .chain([whole])
                        .collect::<Vec<_>>(),
                );
                whole
            }
        }
    }

    pub fn or(&mut self, parts: &[Literal]) -> Literal {
        !self.and(&parts.iter().map(|part| !*part).collect::<Vec<_>>())
    }

    pub fn at_most_one(&mut self, parts: &[Literal]) -> Literal {
        let mut seen = FALSE;
        let mut twice = FALSE;
        for &part in parts {
            let again = self.and(&[seen, part]);
            seen = self.or(&[seen, part]);
            twice = self.or(&[twice, again]);
        }
        !twice
    }

    /// False also if the solver gives up.
    pub fn is_contradictory(&self) -> bool {
        let mut assignment = vec![None; self.variables + 1];
        assignment[0] = Some((true, 0));
        self.refute(assignment, 0, &mut 0).is_some()
    }

    /// The guesses that make the assignment impossible, or `None` if it was not shown to be.
    fn refute(&self, mut assignment: Assignment, depth: u32, work: &mut usize) -> Option<u128> {
        let open = loop {
            *work += self.clauses.len();
            match self.propagate(&mut assignment) {
                Pass::Conflict(guesses) => return Some(guesses),
                _ if *work > MOST_WORK => return None,
                Pass::Progress => {}
                Pass::Stuck(open) => break open?,
            }
        };
        let guess = 1_u128.checked_shl(depth)?;
        let mut guessed = assignment.clone();
        guessed[open.variable] = Some((open.positive, guess));
        let blamed = self.refute(guessed, depth + 1, work)?;
        if blamed & guess == 0 {
            // The guess took no part, so its opposite would fail too.
            return Some(blamed);
        }
        assignment[open.variable] = Some((!open.positive, blamed & !guess));
        self.refute(assignment, depth + 1, work)
    }

    fn propagate(&self, assignment: &mut Assignment) -> Pass {
        let mut progress = false;
        let mut best_open = None;
        let mut best_rank = None;
        'clauses: for clause in &self.clauses {
            let mut open = None;
            let mut count = 0;
            let mut guesses = 0;
            for literal in clause {
                match assignment[literal.variable] {
                    Some((value, _)) if value == literal.positive => continue 'clauses,
                    Some((_, because)) => guesses |= because,
                    None => {
                        open = Some(*literal);
                        count += 1;
                    }
                }
            }
            match open {
                None => return Pass::Conflict(guesses),
                Some(forced) if count == 1 => {
                    assignment[forced.variable] = Some((forced.positive, guesses));
                    progress = true;
                }
                // A clause that the latest guess has shortened keeps the search on one subject until that is settled.
                Some(_) => {
                    let rank = Some((count < clause.len(), guesses));
                    if rank > best_rank {
                        best_rank = rank;
                        best_open = open;
                    }
                }
            }
        }
        if progress {
            Pass::Progress
        } else {
            Pass::Stuck(best_open)
        }
    }
}

enum Pass {
    Conflict(u128),
    Progress,
    /// With a literal to guess, unless every clause holds.
    Stuck(Option<Literal>),
}
