//! Reading saved work, and saving the work at the prompt.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use kdrill::Sandbox;
use tempfile::NamedTempFile;

use crate::{Failure, read};

/// The text of the session in a file, in a link, or in a file that holds a link.
pub(crate) fn read_session(argument: &str) -> Result<String, Failure> {
    let is_link = |text: &str| {
        let (version, rest) = text.trim().split_once('.').unwrap_or_default();
        let is_fragment = version.parse::<u32>().is_ok() && rest.starts_with(char::is_numeric);
        is_fragment || text.trim_start().starts_with("http") || text.starts_with('#')
    };
    let is_file = Path::new(argument).exists() || !is_link(argument);
    let text = if is_file { read(argument)? } else { argument.to_owned() };
    let text = text.trim_start_matches('\u{feff}');
    Ok(if is_link(text) { Sandbox::unpack_link(text)? } else { text.to_owned() })
}

/// The file that the work at the prompt is kept in, once the user has named one.
pub(crate) struct Saver {
    /// The file that the work was opened from, which is the only one that may be replaced.
    opened: Option<PathBuf>,
    file: Option<PathBuf>,
    /// The journal's revision in that file, and whether a command was running then.
    saved: Option<(u64, bool)>,
}

impl Saver {
    pub(crate) fn new(session: Option<&str>) -> Self {
        Self { opened: session.and_then(|it| fs::canonicalize(it).ok()), file: None, saved: None }
    }

    /// Saves the work in `path`, now and from now on.
    pub(crate) fn choose(&mut self, path: &Path, sandbox: &Sandbox) -> io::Result<()> {
        let existing = fs::canonicalize(path).ok();
        if existing.is_some() && ![&self.opened, &self.file].contains(&&existing) {
            let reason = "it exists; name a new file, or go on from this one with --session";
            return Err(in_file(path, io::Error::other(reason)));
        }
        self.write(existing.as_deref().unwrap_or(path), sandbox)
            .map_err(|error| in_file(path, error))?;
        self.file = Some(fs::canonicalize(path)?);
        Ok(())
    }

    /// Saves if an input has come or a command has ended. A failure is reported once for each.
    pub(crate) fn save_changes(&mut self, sandbox: &Sandbox) -> io::Result<()> {
        let state = Some((sandbox.journal_revision(), sandbox.is_busy()));
        if std::mem::replace(&mut self.saved, state) == state { Ok(()) } else { self.save(sandbox) }
    }

    pub(crate) fn save(&self, sandbox: &Sandbox) -> io::Result<()> {
        let Some(path) = &self.file else { return Ok(()) };
        self.write(path, sandbox).map_err(|error| in_file(path, error))
    }

    /// The file is replaced in one step, so that a crash leaves the old one whole.
    fn write(&self, path: &Path, sandbox: &Sandbox) -> io::Result<()> {
        if let Some(original) = sandbox.original().filter(|_| self.opened.as_deref() == Some(path))
        {
            let copy = path.with_added_extension("original");
            if !copy.exists() {
                File::create_new(copy)?.write_all(original.as_bytes())?;
            }
        }
        let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        draft.write_all(sandbox.save().as_bytes())?;
        draft.persist(path)?;
        Ok(())
    }
}

fn in_file(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("nothing was saved in {}: {error}", path.display()))
}
