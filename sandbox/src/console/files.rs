//! The ways into the hosts' files that do not go through the terminal.

use kdrill_commands::{ADMIN_HOST, login_directory};
use kdrill_shell::Activity;
use kdrill_shell::fs::{Files, FsError, HOME, USER, base_name, join};

use super::Sandbox;
use crate::Error;
use crate::journal::Input;

/// A file that `vi`, `nano` or `edit` is waiting on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenFile {
    pub host: String,
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileInfo {
    pub host: String,
    pub path: String,
    pub size: u64,
}

impl Sandbox {
    pub fn editing(&self) -> Option<OpenFile> {
        let state = &self.navigator.state;
        match state.engine.shell.activity() {
            // In the past, the journal has the answer already.
            Activity::Editing(request) if state.is_settled() && !self.navigator.is_in_past() => {
                let (host, path) = request.path.split_once(':')?;
                Some(OpenFile { host: host.to_owned(), path: path.to_owned(), text: request.text })
            }
            _ => None,
        }
    }

    /// Closes the editor, with the text to save if there is any.
    pub fn finish_edit(&mut self, saved: Option<&str>) -> Result<(), Error> {
        self.editing().ok_or(Error::NotEditing)?;
        self.record(Input::Edit(saved.map(str::to_owned)))
    }

    /// Puts a file in the prompt's directory, and gives its place as `HOST:PATH`.
    pub fn drop_file(&mut self, name: &str, bytes: &[u8]) -> Result<String, Error> {
        self.navigator.come_to_rest();
        let (files, name) = (self.navigator.state.engine.shell.files(), base_name(name));
        match files.metadata(name) {
            Ok(existing) if existing.is_dir() => return Err(failure(name, FsError::IsADirectory)),
            _ if name.is_empty() || name.contains(char::is_control) => {
                return Err(failure(name, FsError::InvalidArgument));
            }
            _ => {}
        }
        self.record(Input::File { path: name.to_owned(), bytes: bytes.to_vec() })?;
        self.navigator.come_to_rest();
        match files.read(name) {
            Ok(written) if *written == bytes => {
                Ok(format!("{}:{}", files.host(), files.absolute(name)))
            }
            _ => {
                Err(Error::File { path: name.to_owned(), reason: "It could not be written".into() })
            }
        }
    }

    /// The user's own files, in the places where they are usually put, on every host.
    pub fn files(&self) -> Vec<FileInfo> {
        let shell = &self.navigator.state.engine.shell;
        let brokers: Vec<_> = self.cluster().brokers().map(|it| it.host().to_owned()).collect();
        let mut found = Vec::new();
        for host in [ADMIN_HOST.to_owned()].iter().chain(&brokers) {
            let mut folders = vec![HOME.to_owned(), "/tmp".to_owned()];
            folders.extend(login_directory(&self.cluster(), host));
            folders.extend((shell.files().host() == host).then(|| shell.files().absolute(".")));
            for folder in folders {
                collect(&shell.files_on(host), &folder, &mut found);
            }
        }
        found.sort_by(|one, other| (&one.host, &one.path).cmp(&(&other.host, &other.path)));
        found.dedup();
        found
    }

    pub fn read_file(&self, host: &str, path: &str) -> Result<Vec<u8>, Error> {
        let failed = |reason| failure(&format!("{host}:{path}"), reason);
        login_directory(&self.cluster(), host).ok_or_else(|| failed(FsError::NotFound))?;
        let bytes = self.navigator.state.engine.shell.files_on(host).read(path);
        Ok(bytes.map_err(failed)?.to_vec())
    }
}

fn collect(files: &Files, folder: &str, found: &mut Vec<FileInfo>) {
    for entry in files.list(folder).into_iter().flatten().filter(|it| it.metadata.owner == USER) {
        let path = join(folder, &entry.name);
        if entry.metadata.is_dir() {
            collect(files, &path, found);
        } else {
            found.push(FileInfo { host: files.host().to_owned(), path, size: entry.metadata.size });
        }
    }
}

fn failure(path: &str, reason: FsError) -> Error {
    Error::File { path: path.to_owned(), reason: reason.to_string() }
}
