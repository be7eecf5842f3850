//! File operations, over a host's own tree and the view under it.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::image::{Content, Node};
use super::path::{components, normalise};
use super::{Entry, FsError, Image, Kind, Metadata, Storage, USER, Usage, join, parent};
use crate::Time;

/// One host's files, as seen from a working directory.
#[derive(Clone)]
pub struct Files {
    storage: Rc<dyn Storage>,
    host: String,
    cwd: String,
}

impl Files {
    pub(crate) fn new(storage: Rc<dyn Storage>, host: &str, cwd: &str) -> Self {
        Self { storage, host: host.to_owned(), cwd: cwd.to_owned() }
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    /// The path from the root, without `.` or `..`. It need not exist.
    pub fn absolute(&self, path: &str) -> String {
        normalise(&self.cwd, path)
    }

    fn with_image<T>(&self, action: impl FnOnce(&mut Image) -> T) -> T {
        self.resize_image(|image, _, _| action(image))
    }

    fn resize_image<T>(&self, action: impl FnOnce(&mut Image, Time, &mut Usage) -> T) -> T {
        let (mut image, mut usage) = self.storage.disk(&self.host);
        action(&mut image, self.storage.now(), &mut usage)
    }

    fn is_own(&self, absolute: &str) -> bool {
        self.with_image(|image| image.node(absolute).is_ok())
    }

    fn is_kept_by_view(&self, path: &str) -> bool {
        self.storage.view().keeps(&self.host, &self.absolute(path))
    }

    pub fn metadata(&self, path: &str) -> Result<Metadata, FsError> {
        if path.is_empty() {
            return Err(FsError::NotFound);
        }
        let absolute = self.absolute(path);
        if absolute.starts_with("/dev/fd/") {
            let now = self.storage.now();
            return Ok(Metadata { kind: Kind::Device, ..Metadata::file(0, now, USER) });
        }
        let metadata = (self.with_image(|image| image.node(&absolute).map(Node::metadata)))
            .or_else(|error| self.storage.view().metadata(&self.host, &absolute).ok_or(error))?;
        if path.ends_with('/') && !metadata.is_dir() {
            return Err(FsError::NotADirectory);
        }
        Ok(metadata)
    }

    /// A directory's entries in byte order, without `.` and `..`.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>, FsError> {
        if !self.metadata(path)?.is_dir() {
            return Err(FsError::NotADirectory);
        }
        let absolute = self.absolute(path);
        let viewed = self.storage.view().list(&self.host, &absolute);
        let mut all: BTreeMap<_, _> = viewed.into_iter().map(|it| (it.name, it.metadata)).collect();
        self.with_image(|image| {
            let own = image.node(&absolute).and_then(Node::children).into_iter().flatten();
            all.extend(own.map(|(name, node)| (name.clone(), node.metadata())));
        });
        Ok(all.into_iter().map(|(name, metadata)| Entry { name, metadata }).collect())
    }

    /// A file's contents as they are now. This copies nothing.
    pub fn read(&self, path: &str) -> Result<Rc<Vec<u8>>, FsError> {
        if self.metadata(path)?.is_dir() {
            return Err(FsError::IsADirectory);
        }
        let absolute = self.absolute(path);
        match self.with_image(|image| image.node(&absolute).map(|node| node.content.clone())) {
            Ok(Content::File(bytes)) => Ok(bytes),
            Ok(_) => Ok(Rc::default()),
            Err(_) => self.storage.view().read(&self.host, &absolute),
        }
    }

    /// Creates or replaces a file.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<(), FsError> {
        self.put(path, true, bytes.as_ref())
    }

    /// Adds to a file, which is created if need be.
    pub fn append(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<(), FsError> {
        self.put(path, false, bytes.as_ref())
    }

    /// What goes to an open file that has since been removed is lost.
    pub(crate) fn append_if_present(&self, absolute: &str, bytes: &[u8]) -> Result<(), FsError> {
        let written = match self.is_kept_by_view(absolute) {
            true => {
                self.read(absolute).and_then(|old| self.write(absolute, [&old, bytes].concat()))
            }
            false => {
                self.resize_image(|image, now, used| image.write(absolute, false, bytes, now, used))
            }
        };
        match written {
            Err(FsError::NotFound) => Ok(()),
            outcome => outcome,
        }
    }

    fn put(&self, path: &str, truncate: bool, bytes: &[u8]) -> Result<(), FsError> {
        match self.metadata(path) {
            Ok(metadata) if metadata.is_dir() => return Err(FsError::IsADirectory),
            Err(FsError::NotFound) if path.ends_with('/') => return Err(FsError::IsADirectory),
            _ if self.is_kept_by_view(path) => return self.put_in_view(path, truncate, bytes),
            Err(FsError::NotFound) => self.create(path, |now| Node::file(Vec::new(), now))?,
            other => drop(other?),
        }
        let absolute = self.own_path(path)?;
        self.resize_image(|image, now, used| image.write(&absolute, truncate, bytes, now, used))
    }

    fn put_in_view(&self, path: &str, truncate: bool, bytes: &[u8]) -> Result<(), FsError> {
        let absolute = self.absolute(path);
        self.metadata(parent(&absolute))?;
        let old = self.read(path).ok().filter(|_| !truncate).unwrap_or_default();
        self.storage.view().write(&self.host, &absolute, [&old, bytes].concat())
    }

    /// The absolute path of something that exists and is not part of the view.
    fn own_path(&self, path: &str) -> Result<String, FsError> {
        self.metadata(path)?;
        Some(self.absolute(path)).filter(|it| self.is_own(it)).ok_or(FsError::ChangeNotSimulated)
    }

    fn create(&self, path: &str, node: impl FnOnce(Time) -> Node) -> Result<(), FsError> {
        let absolute = self.absolute(path);
        if path.is_empty() {
            return Err(FsError::NotFound);
        } else if self.metadata(&absolute).is_ok() {
            return Err(FsError::AlreadyExists);
        }
        self.own_path(parent(&absolute))?;
        self.resize_image(|image, now, used| image.insert(&absolute, node(now), now, used))
    }

    pub fn create_dir(&self, path: &str) -> Result<(), FsError> {
        self.create(path, Node::directory)
    }

    /// Creates a directory and any missing ones above it.
    pub fn create_dir_all(&self, path: &str) -> Result<(), FsError> {
        let mut reached = String::new();
        for name in components(&self.absolute(path)) {
            reached = join(&reached, name);
            if !self.metadata(&reached).is_ok_and(|it| it.is_dir()) {
                self.create_dir(&reached)?;
            }
        }
        Ok(())
    }

    /// Removes a file or an empty directory.
    pub fn remove(&self, path: &str) -> Result<(), FsError> {
        if self.list(path).is_ok_and(|entries| !entries.is_empty()) {
            return Err(FsError::NotEmpty);
        }
        self.remove_all(path)
    }

    /// Removes a file, or a directory with all that is in it. Call this rather than walk the tree:
    /// a view may be able to lose a directory but not one file of it.
    pub fn remove_all(&self, path: &str) -> Result<(), FsError> {
        self.metadata(path)?;
        let absolute = self.absolute(path);
        if absolute == "/" {
            return Err(FsError::Busy);
        }
        if self.storage.view().metadata(&self.host, &absolute).is_some() {
            self.storage.view().remove(&self.host, &absolute)?;
        }
        if self.is_own(&absolute) {
            self.resize_image(|image, now, used| image.take(&absolute, now, used))?;
        }
        Ok(())
    }

    /// Moves a file or directory, replacing a file or an empty directory at `to`.
    pub fn rename(&self, from: &str, to: &str) -> Result<(), FsError> {
        if self.is_kept_by_view(from) || self.is_kept_by_view(to) {
            return self.move_contents(from, to);
        }
        let (source, target) = (self.own_path(from)?, self.absolute(to));
        let moves_directory = self.metadata(from)?.is_dir();
        if source == target {
            return Ok(());
        } else if target.starts_with(&join(&source, "")) {
            return Err(FsError::InvalidArgument);
        } else if self.storage.view().metadata(&self.host, &source).is_some() {
            return Err(FsError::Busy);
        }
        match self.metadata(to) {
            Ok(old) if old.is_dir() && !moves_directory => return Err(FsError::IsADirectory),
            Ok(old) if !old.is_dir() && moves_directory => return Err(FsError::NotADirectory),
            Ok(_) => self.remove(&self.own_path(to)?)?,
            Err(_) if to.ends_with('/') && !moves_directory => return Err(FsError::NotADirectory),
            Err(_) => {}
        }
        let node = self.with_image(|image| image.node(&source).cloned())?;
        self.create(to, |_| node)?;
        self.resize_image(|image, now, used| image.take(&source, now, used)).map(drop)
    }

    /// Moves a file into or out of the view.
    fn move_contents(&self, from: &str, to: &str) -> Result<(), FsError> {
        let bytes = self.read(from)?;
        // The first write shows that nothing will be lost. The view may know one file by both
        // names, and then the second brings it back.
        self.write(to, &*bytes)?;
        self.remove(from)?;
        self.write(to, &*bytes)
    }

    /// The files that the view keeps have one mode.
    pub fn set_mode(&self, path: &str, mode: u32) -> Result<(), FsError> {
        if self.is_kept_by_view(path) {
            return self.metadata(path).map(drop);
        }
        let absolute = self.own_path(path)?;
        self.with_image(|image| image.node_mut(&absolute).map(|node| node.mode = mode))
    }

    /// The files that the view keeps have the time of their last write.
    pub fn set_modified(&self, path: &str, time: Time) -> Result<(), FsError> {
        if self.is_kept_by_view(path) {
            return self.metadata(path).map(drop);
        }
        let absolute = self.own_path(path)?;
        self.with_image(|image| image.node_mut(&absolute).map(|node| node.modified = time))
    }
}
