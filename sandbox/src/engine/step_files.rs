//! The files that a walkthrough's steps write, such as a plan, and that its later steps rely on.
//!
//! The reader shares them, and may change one to try something. So each step begins by putting
//! them back as the steps before it left them, or its text would be false. The reader's version is
//! never lost: it is kept beside the file.

use std::collections::BTreeMap;
use std::rc::Rc;

use kdrill_shell::fs::{Files, HOME, USER, join, parent};

/// Contents by absolute path.
type Contents = BTreeMap<String, Rc<Vec<u8>>>;

#[derive(Clone, Default)]
pub(super) struct StepFiles {
    /// As the steps left them.
    written: Contents,
    /// Every file that was there when the step that is playing began its first action.
    before_step: Option<Contents>,
    /// The files of `written` that the reader has changed, and has been told about.
    reported: Vec<String>,
}

impl StepFiles {
    /// Takes back the reader's changes, and gives a note on each.
    pub(super) fn begin_step(&mut self, files: &Files) -> Vec<String> {
        let restore = |path: &String| {
            let kept = keep_readers_version(files, path);
            files.create_dir_all(parent(path)).ok();
            match files.write(path, &*self.written[path]) {
                Ok(()) => format!("The walkthrough has put its own `{path}` back.{kept}"),
                Err(error) => format!("The step may not be as described: `{path}`: {error}."),
            }
        };
        let notes = self.changed(files).iter().map(restore).collect();
        self.reported.clear();
        notes
    }

    pub(super) fn begin_action(&mut self, files: &Files, cwd: &str) {
        self.before_step.get_or_insert_with(|| contents(files, cwd));
    }

    /// Learns what the step wrote, and gives a note on each file of the reader's that it replaced.
    pub(super) fn end_step(&mut self, files: &Files, cwd: &str) -> Vec<String> {
        let Some(before) = self.before_step.take() else { return Vec::new() };
        let after = contents(files, cwd);
        self.written.retain(|path, _| after.contains_key(path));
        let mut notes = Vec::new();
        for (path, bytes) in after {
            // A write replaces contents that are shared, even with the same bytes.
            let old = before.get(&path);
            if old.is_some_and(|old| Rc::ptr_eq(old, &bytes)) {
                continue;
            }
            if let Some(old) = old.filter(|&old| *old != bytes && !self.written.contains_key(&path))
            {
                let copy = free_name(files, &path);
                if files.write(&copy, &**old).is_ok() {
                    notes.push(format!("This step wrote `{path}`. Yours is now `{copy}`."));
                }
            }
            self.written.insert(path, bytes);
        }
        notes
    }

    /// A note on each file that the reader has newly changed.
    pub(super) fn notice_changes(&mut self, files: &Files) -> Vec<String> {
        let changed = self.changed(files);
        let fresh = changed.iter().filter(|path| !self.reported.contains(path));
        let note = |path| {
            format!(
                "You have changed `{path}`. Your own commands use it as it is now, but the \
                 walkthrough's next step will put its own back."
            )
        };
        let notes = fresh.map(note).collect();
        self.reported = changed;
        notes
    }

    fn changed(&self, files: &Files) -> Vec<String> {
        let differs = |(path, bytes): &(&String, &Rc<_>)| files.read(path).as_ref() != Ok(bytes);
        self.written.iter().filter(differs).map(|(path, _)| path.clone()).collect()
    }
}

/// Renames whatever is at `path`, and says where it went.
fn keep_readers_version(files: &Files, path: &str) -> String {
    let copy = free_name(files, path);
    files.rename(path, &copy).map(|()| format!(" Yours is now `{copy}`.")).unwrap_or_default()
}

fn free_name(files: &Files, path: &str) -> String {
    let numbered = (2..).map(|number| format!("{path}.yours{number}"));
    let mut names = [format!("{path}.yours")].into_iter().chain(numbered);
    names.find(|name| files.metadata(name).is_err()).expect("a host has only so many files")
}

/// The user's files in the folders where steps write: the working directory, home and `/tmp`.
fn contents(files: &Files, cwd: &str) -> Contents {
    let mut folders = vec![cwd.to_owned(), HOME.to_owned(), "/tmp".to_owned()];
    let mut found = Contents::new();
    while let Some(folder) = folders.pop() {
        let entries = files.list(&folder).into_iter().flatten();
        for entry in entries.filter(|entry| entry.metadata.owner == USER) {
            let path = join(&folder, &entry.name);
            if entry.metadata.is_dir() {
                folders.push(path);
            } else if let Ok(bytes) = files.read(&path) {
                found.insert(path, bytes);
            }
        }
    }
    found
}
