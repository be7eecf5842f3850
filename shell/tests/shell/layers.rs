//! Imports point one way: a module of the crate may use only those in the rows below its own.
//! Unit tests may use any.

use std::fs;
use std::path::{Path, PathBuf};

const ROWS: &[&[&str]] = &[
    &["shell"],
    &["interpreter"],
    &["os"],
    &["editor", "fs", "pattern", "syntax"],
    &["regex"],
    &["format"],
    &["meter"],
    &["calendar", "count", "limits", "time"],
];

fn row_of(module: &str) -> usize {
    let row = ROWS.iter().position(|row| row.contains(&module));
    row.unwrap_or_else(|| panic!("give the module `{module}` its row"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that `text` starts with: `a` of `a::B`, or `A` and `b` of `{A, b}`.
fn first_names(text: &str) -> Vec<&str> {
    let Some(list) = text.strip_prefix('{') else { return words(text).take(1).collect() };
    let list = list.split('}').next().unwrap();
    assert!(!list.contains('{'), "give each module of `{list}` a `use` of its own");
    list.split(',').filter_map(|path| words(path).next()).collect()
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
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let exports =
        root.split("pub use ").skip(1).filter_map(|it| it.split(';').next()?.split_once("::"));
    for file in files_under(&src).iter().filter(|it| it.extension() == Some("rs".as_ref())) {
        let path = file.strip_prefix(&src).unwrap().with_extension("");
        let module = path.iter().next().unwrap().to_str().unwrap();
        if module == "lib" || path.ends_with("tests") {
            continue;
        }
        let source = fs::read_to_string(file).unwrap();
        let lines = source.lines().take_while(|line| *line != "mod tests {");
        let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        // From a file, so many times `super` lead to the crate's root as well.
        let to_root = "super::".repeat(path.iter().filter(|&part| part != "mod").count());
        for name in code.replace(&to_root, "crate::").split("crate::").skip(1).flat_map(first_names)
        {
            let export = exports.clone().find(|(_, list)| words(list).any(|it| it == name));
            let used = export.map_or(name, |(exporter, _)| exporter);
            let is_allowed = used == module || row_of(used) > row_of(module);
            assert!(is_allowed, "{} uses {name} of {used}", path.display());
        }
    }
}
