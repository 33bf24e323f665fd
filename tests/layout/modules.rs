//! The files of `src/`, and the files that each one uses.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

/// The path of a module or an item, from the top of the crate.
pub type ItemPath = Vec<String>;

/// What one file says outside its tests.
#[derive(Default)]
pub struct Module {
    /// Every path that it names, as it is written. A `pub use` only hands a name on, and is not among them.
    pub paths: Vec<ItemPath>,
    /// What each imported name stands for, as it is written.
    imports: BTreeMap<String, ItemPath>,
    children: BTreeSet<String>,
}

pub struct Crate(pub BTreeMap<ItemPath, Module>);

impl Crate {
    /// The crate whose `lib.rs` is in `folder`.
    pub fn read(folder: &str) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.add(folder, Vec::new());
        modules
    }

    fn add(&mut self, folder: &str, path: ItemPath) {
        let place = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(folder)
            .join(path.join("/"));
        let file = match place.is_dir() {
            true if path.is_empty() => place.join("lib.rs"),
            true => place.join("mod.rs"),
            false => place.with_extension("rs"),
        };
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        for child in &module.children {
            self.add(folder, [&path[..], std::slice::from_ref(child)].concat());
        }
        self.0.insert(path, module);
    }

    /// The modules that define the items which `module` uses.
    pub fn uses(&self, module: &ItemPath) -> BTreeSet<ItemPath> {
        let paths = self.0[module].paths.iter();
        paths
            .filter_map(|path| self.home(module, path))
            .filter(|home| home != module)
            .collect()
    }

    /// The module that defines the item at `path`, as that is written in `start`. Re-exports are followed.
    fn home(&self, start: &ItemPath, path: &[String]) -> Option<ItemPath> {
        let mut here = start.clone();
        for (index, name) in path.iter().enumerate() {
            let module = &self.0[&here];
            match name.as_str() {
                "crate" => here.clear(),
                "self" => {}
                "super" => drop(here.pop()),
                _ if module.children.contains(name) && index + 1 < path.len() => {
                    here.push(name.clone())
                }
                _ if module.children.contains(name) && !module.imports.contains_key(name) => {
                    return None;
                }
                _ => {
                    return match module.imports.get(name) {
                        Some(target) if target[..] != [name.clone()] => {
                            self.home(&here, &[target, &path[index + 1..]].concat())
                        }
                        _ => Some(here),
                    };
                }
            }
        }
        None
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes
        .iter()
        .filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

/// Each name that a `use` brings in, with its path.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, ItemPath)> {
    let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        UseTree::Name(name) if name.ident == "self" => {
            vec![(prefix.last().unwrap().clone(), prefix.into())]
        }
        UseTree::Name(name) => vec![(name.ident.to_string(), with(&name.ident))],
        UseTree::Rename(name) => vec![(name.rename.to_string(), with(&name.ident))],
        UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|tree| flatten(tree, prefix))
            .collect(),
        UseTree::Glob(_) => {
            let is_of_enum = prefix.last().unwrap().starts_with(char::is_uppercase);
            assert!(
                is_of_enum || prefix[0] == "rayon",
                "{}::* hides which items are used",
                prefix.join("::")
            );
            vec![("*".into(), prefix.into())]
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if is_for_tests(&module.attrs) => return,
            Item::Use(import) if is_for_tests(&import.attrs) => return,
            Item::Mod(module) if module.content.is_none() => {
                self.children.insert(module.ident.to_string());
            }
            Item::Use(import) => {
                for (name, path) in flatten(&import.tree, &[]) {
                    if matches!(import.vis, Visibility::Inherited) {
                        self.paths.push(path.clone());
                    }
                    self.imports.insert(name, path);
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names: ItemPath = path
            .segments
            .iter()
            .map(|part| part.ident.to_string())
            .collect();
        if names.len() > 1 || names[0].starts_with(char::is_uppercase) {
            self.paths.push(names);
        }
        visit::visit_path(self, path);
    }
}
