//! The machines: reaching them, their services, and what is on their disks.

use std::rc::Rc;

use kdrill_shell::fs::{Entry, FsError, HOME, Image, Metadata, Mount};
use kdrill_sim::Cluster;

use crate::{Command, World};

/// The host that has the tools but no broker.
pub const ADMIN_HOST: &str = "admin";

pub(crate) fn commands() -> Vec<Command> {
    vec![]
}

/// Where a login on `host` lands, or `None` if there is no such host.
pub fn login_directory(_cluster: &Cluster, host: &str) -> Option<String> {
    (host == ADMIN_HOST).then(|| HOME.to_owned())
}

pub(crate) fn install(_world: &World, _host: &str, _image: &mut Image) {}

pub(crate) fn complete(world: &World, words: &[String], _partial: &str) -> Option<Vec<String>> {
    Some((world.find(words.first()?)?.1.words)())
}

impl Mount for World {
    fn metadata(&self, _host: &str, _path: &str) -> Option<Metadata> {
        None
    }

    fn list(&self, _host: &str, _directory: &str) -> Vec<Entry> {
        Vec::new()
    }

    fn read(&self, _host: &str, _path: &str) -> Result<Rc<Vec<u8>>, FsError> {
        Err(FsError::NotFound)
    }

    fn remove(&self, _host: &str, _path: &str) -> Result<(), FsError> {
        Err(FsError::NotFound)
    }
}
