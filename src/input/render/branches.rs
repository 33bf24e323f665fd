//! Forms of a template in which each `if` with an `else` keeps one branch, and which together have them all.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::input::template::{self, Block, Node};

/// The most forms of one text.
const FORMS: usize = 6;

struct Branch<'n, 'a> {
    span: Range<usize>,
    nodes: &'n [Node<'a>],
}

/// Each form has the lines of `text`, with the branches that it does not take left empty.
pub fn forms(text: &str) -> Vec<String> {
    let nodes = template::parse(text);
    let mut taken = BTreeSet::new();
    let mut forms = Vec::new();
    while forms.is_empty() || (forms.len() < FORMS && has_untaken(&nodes, &taken)) {
        let mut left_out = Vec::new();
        choose(&nodes, &mut taken, &mut left_out);
        let mut form = text.to_owned();
        for span in left_out.into_iter().rev() {
            let line_ends: String = text[span.clone()].matches('\n').collect();
            form.replace_range(span, &line_ends);
        }
        forms.push(form);
    }
    forms
}

fn blocks<'n, 'a>(nodes: &'n [Node<'a>]) -> impl Iterator<Item = &'n Block<'a>> {
    nodes.iter().filter_map(|node| match node {
        Node::Block(block) => Some(block),
        Node::Text(_) | Node::Action(_) => None,
    })
}

fn branches<'n, 'a>(block: &'n Block<'a>) -> Vec<Branch<'n, 'a>> {
    let (mut branches, mut start, mut first) = (Vec::new(), block.inside.start, 0);
    for (index, node) in block.body.iter().enumerate() {
        if let Node::Action(action) = node
            && action.keyword() == "else"
        {
            branches.push(Branch {
                span: start..action.span.start,
                nodes: &block.body[first..index],
            });
            (start, first) = (action.span.end, index + 1);
        }
    }
    branches.push(Branch {
        span: start..block.inside.end,
        nodes: &block.body[first..],
    });
    branches
}

fn is_open(branch: &Branch, taken: &BTreeSet<usize>) -> bool {
    !taken.contains(&branch.span.start) || has_untaken(branch.nodes, taken)
}

fn has_untaken(nodes: &[Node], taken: &BTreeSet<usize>) -> bool {
    blocks(nodes)
        .flat_map(branches)
        .any(|it| is_open(&it, taken))
}

/// Takes in each block the first branch that has something new, and lists the others in the order of the text.
fn choose(nodes: &[Node], taken: &mut BTreeSet<usize>, left_out: &mut Vec<Range<usize>>) {
    for block in blocks(nodes) {
        let branches = branches(block);
        let chosen = branches
            .iter()
            .position(|it| is_open(it, taken))
            .unwrap_or(0);
        for (index, branch) in branches.into_iter().enumerate() {
            if index == chosen {
                taken.insert(branch.span.start);
                choose(branch.nodes, taken, left_out);
            } else {
                left_out.push(branch.span);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_branch_is_in_some_form() {
        let text =
            "{{if a}}1\n{{else}}{{if b}}2{{else if c}}3{{else}}4{{end}}\n{{end}}{{if d}}5{{end}}";
        let kept = |form: &String| form.replace(|it: char| !it.is_ascii_digit() && it != '\n', "");
        let forms = Vec::from_iter(forms(text).iter().map(kept));
        assert_eq!(forms, ["1\n\n5", "\n2\n5", "\n3\n5", "\n4\n5"]);
    }
}
