//! Paths as text.

/// `directory/name`, with one slash between.
pub fn join(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    components(path).next_back().unwrap_or(path)
}

/// The directory that holds an absolute, normalised path. The root is its own parent.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|split| split.0).filter(|it| !it.is_empty()).unwrap_or("/")
}

pub(super) fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|component| !component.is_empty())
}

/// `path` as seen from `cwd`, without `.`, `..` or doubled slashes.
pub(super) fn normalise(cwd: &str, path: &str) -> String {
    let start = if path.starts_with('/') { "" } else { cwd };
    let mut kept = Vec::new();
    for component in components(start).chain(components(path)) {
        match component {
            "." => {}
            ".." => drop(kept.pop()),
            name => kept.push(name),
        }
    }
    format!("/{}", kept.join("/"))
}
