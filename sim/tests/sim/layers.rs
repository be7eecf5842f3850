//! Imports point one way: a module of the crate may use only those in the rows below its own.
//! Unit tests may use any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const ROWS: &[&[&str]] = &[
    &["admin", "deprecated", "forecast"],
    &["view"],
    &["cluster"],
    &["clients"],
    &["replication"],
    &["node"],
    &["controller", "quorum"],
    &["config"],
    &["log", "env"],
    &["event", "spec"],
    &["limits", "topic", "resource", "feature", "security"],
    &["error", "meter", "prefetch", "random", "roster", "timers"],
    &["hashing", "ids", "units"],
];

/// What the rows alone would allow, and the design does not.
const STRANGERS: &[(&str, &str)] = &[("controller", "log"), ("quorum", "log")];

fn row_of(module: &str) -> usize {
    let row = ROWS.iter().position(|row| row.contains(&module));
    row.unwrap_or_else(|| panic!("give the module `{module}` its row"))
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn without_comments(source: &str) -> String {
    source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join(" ")
}

/// The first names of the paths that follow `prefix`: `a` and `b` of `PREFIX{a::{x, y}, b}`.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let first_word = |text: &'a str| text.trim_start().split(|c| !is_word(c)).next();
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.extend(first_word(rest));
        let mut depth = 0;
        for (place, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.extend(first_word(&rest[place + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The module behind each name that the crate's root exports.
fn exporters(root: &str) -> BTreeMap<&str, &str> {
    let exports =
        root.split("pub use ").skip(1).filter_map(|rest| rest.split(';').next()?.split_once("::"));
    let named = exports
        .flat_map(|(module, list)| list.split(|c| !is_word(c)).map(move |name| (name, module)));
    named.collect()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn imports_point_down() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: &Path| without_comments(&fs::read_to_string(path).unwrap());
    let root = read(&src.join("lib.rs"));
    let exporters = exporters(&root);
    let (mut modules, mut faults) = (BTreeSet::new(), BTreeSet::new());
    for file in files_under(&src).iter().filter(|it| it.extension() == Some("rs".as_ref())) {
        let path = file.strip_prefix(&src).unwrap().with_extension("");
        let module = path.iter().next().unwrap().to_str().unwrap();
        if module == "lib" || path.ends_with("tests") {
            continue;
        }
        modules.insert(module.to_owned());
        // From a file, so many times `super` lead to the crate's root as well.
        let depth = path.iter().filter(|&part| part != "mod").count();
        let code = read(file);
        let product = code.split("mod tests {").next().unwrap();
        for name in
            [names_after(product, "crate::"), names_after(product, &"super::".repeat(depth))]
                .concat()
        {
            let used = exporters.get(name).copied().unwrap_or(name);
            let is_allowed = row_of(used) > row_of(module) && !STRANGERS.contains(&(module, used));
            if used != module && !is_allowed {
                faults.insert(format!("{} uses {name} of {used}", path.display()));
            }
        }
    }
    assert_eq!(faults, BTreeSet::new());
    assert_eq!(modules, ROWS.concat().into_iter().map(str::to_owned).collect());
}

#[test]
fn every_form_of_import_is_seen() {
    let code = "use crate::a::B; use crate::{\n C, d::{E, F}, G }; fn f() { crate::h::i(j, k) }";
    assert_eq!(names_after(code, "crate::"), ["a", "C", "d", "G", "h"]);
    let exporters = exporters("mod a; pub use a::{B, C}; pub use d::E as F;");
    assert_eq!(["B", "C", "F"].map(|name| exporters[name]), ["a", "a", "d"]);
}
