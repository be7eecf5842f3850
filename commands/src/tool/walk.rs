//! Goes through a tree of files, depth first.

use kdrill_shell::fs::{Files, FsError, Metadata, join};

/// A file or directory on the way. Each is met twice: before and after what it holds.
#[derive(Clone)]
pub(crate) struct Visit {
    pub(crate) path: String,
    pub(crate) depth: usize,
    pub(crate) metadata: Metadata,
    pub(crate) leaving: bool,
}

pub(crate) struct Walk {
    files: Files,
    pending: Vec<Visit>,
    /// The directory just entered, whose entries come next.
    entered: Option<Visit>,
}

impl Walk {
    pub(crate) fn new(files: Files, root: &str) -> Result<Self, FsError> {
        let metadata = files.metadata(root)?;
        let root = Visit { path: root.to_owned(), depth: 0, metadata, leaving: false };
        Ok(Self { files, pending: vec![root], entered: None })
    }

    /// Leaves out what the directory just entered holds.
    pub(crate) fn prune(&mut self) {
        self.entered = None;
    }

    /// Each file and directory once, parents first.
    pub(crate) fn entering(self) -> impl Iterator<Item = Visit> {
        self.filter(|visit| !visit.leaving)
    }
}

impl Iterator for Walk {
    type Item = Visit;

    fn next(&mut self) -> Option<Visit> {
        if let Some(directory) = self.entered.take() {
            let entries = self.files.list(&directory.path).unwrap_or_default();
            self.pending.extend(entries.into_iter().rev().map(|entry| Visit {
                path: join(&directory.path, &entry.name),
                depth: directory.depth + 1,
                metadata: entry.metadata,
                leaving: false,
            }));
        }
        let visit = self.pending.pop()?;
        if !visit.leaving {
            self.pending.push(Visit { leaving: true, ..visit.clone() });
            self.entered = visit.metadata.is_dir().then(|| visit.clone());
        }
        Some(visit)
    }
}
