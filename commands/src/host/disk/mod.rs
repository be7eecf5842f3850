//! A broker's files, computed from the cluster whenever they are looked at.

mod log_dir;
mod partition_dir;
pub(super) mod server_log;

use std::rc::Rc;

use kdrill_shell::Time;
use kdrill_shell::fs::{Entry, FsError, Image, Metadata, Mount, base_name, join, parent};
use kdrill_sim::{BrokerView, Cluster, LogDirView, Timestamp};

use crate::World;

/// Whom the broker runs as.
const KAFKA_USER: &str = "kafka";

/// Each file is where Apache's archive has it, and where packages put it.
const CONFIG_FILES: [&str; 2] =
    ["/opt/kafka/config/server.properties", "/etc/kafka/server.properties"];
const LOG_FILES: [&str; 2] = ["/opt/kafka/logs/server.log", "/var/log/kafka/server.log"];

/// A file or directory of the view.
#[derive(Clone)]
struct Node {
    name: String,
    metadata: Metadata,
    /// `None` where only the size is known.
    text: Option<String>,
}

impl Node {
    fn text(name: &str, text: String, modified: Timestamp) -> Self {
        let size = text.len() as u64;
        Self { text: Some(text), ..Self::binary(name, size, modified) }
    }

    fn binary(name: &str, size: u64, modified: Timestamp) -> Self {
        let metadata = Metadata::file(size, Time(modified.0), KAFKA_USER);
        Self { name: name.to_owned(), metadata, text: (size == 0).then(String::new) }
    }

    fn directory(name: &str, modified: Timestamp) -> Self {
        let metadata = Metadata::directory(Time(modified.0), KAFKA_USER);
        Self { name: name.to_owned(), metadata, text: None }
    }
}

/// The directories are the host's own, so that the user can put files in them too.
pub(super) fn install(broker: BrokerView<'_>, image: &mut Image) {
    let others = CONFIG_FILES.into_iter().chain(LOG_FILES).map(parent);
    for directory in broker.log_dirs().map(LogDirView::path).chain(others) {
        image.directory(directory, KAFKA_USER);
    }
}

/// The time of what was there before anything happened.
fn installed(cluster: &Cluster) -> Timestamp {
    cluster.events().iter().next().map_or(Timestamp::START, |first| first.at.min(Timestamp::START))
}

/// What follows `directory` in `path`, which is empty if they are the same.
pub(super) fn below<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(rest))
}

#[derive(Clone, Copy)]
struct Disk<'a> {
    cluster: &'a Cluster,
    broker: BrokerView<'a>,
}

impl<'a> Disk<'a> {
    fn of(cluster: &'a Cluster, host: &str) -> Option<Self> {
        cluster.broker_at(host).map(|broker| Self { cluster, broker })
    }

    /// The log dir that holds `path`, and the path within it.
    fn locate(self, path: &str) -> Option<(LogDirView<'a>, &str)> {
        self.broker.log_dirs().find_map(|dir| Some((dir, below(path, dir.path())?)))
    }

    /// The log dirs at or under `path` that Kafka has anything in.
    fn used_dirs_under(self, path: &str) -> impl Iterator<Item = LogDirView<'a>> {
        let is_used = |dir: &LogDirView<'_>| dir.id().is_some() || !dir.entries().is_empty();
        self.broker.log_dirs().filter(move |dir| below(dir.path(), path).is_some()).filter(is_used)
    }

    fn find(self, path: &str) -> Option<Node> {
        let name = base_name(path);
        if CONFIG_FILES.contains(&path) {
            let config = self.broker.static_config();
            let lines = config.iter().map(|(name, value)| format!("{name}={value}\n"));
            return Some(Node::text(name, lines.collect(), installed(self.cluster)));
        } else if LOG_FILES.contains(&path) {
            let lines = server_log::lines(self.cluster, self.broker);
            let modified = lines.last().map_or(installed(self.cluster), |line| line.at);
            return Some(Node::text(
                name,
                lines.iter().map(|it| format!("{it}\n")).collect(),
                modified,
            ));
        } else if self.used_dirs_under(path).next().is_some() {
            return Some(Node::directory(name, installed(self.cluster)));
        }
        let (dir, inner) = self.locate(path)?;
        match inner.split_once('/') {
            None => self.log_dir_entry(dir, inner),
            Some((entry, file)) => self.files_in(dir, entry).into_iter().find(|it| it.name == file),
        }
    }

    fn list(self, directory: &str) -> Vec<Node> {
        match self.locate(directory) {
            Some((dir, "")) => self.log_dir_entries(dir),
            Some((dir, entry)) => self.files_in(dir, entry),
            None => (CONFIG_FILES.into_iter().chain(LOG_FILES))
                .chain(self.broker.log_dirs().map(LogDirView::path))
                .filter_map(|path| below(path, directory)?.split('/').next())
                .filter_map(|name| self.find(&join(directory, name)))
                .collect(),
        }
    }

    /// The log dirs and the names in them that removing `path` takes away.
    fn doomed(self, path: &str) -> Result<Vec<(String, String)>, FsError> {
        let whole: Vec<_> = self.used_dirs_under(path).collect();
        let names_in = |dir: LogDirView<'a>| {
            self.log_dir_entries(dir).into_iter().map(move |it| (dir.path().to_owned(), it.name))
        };
        match self.locate(path) {
            _ if !whole.is_empty() => Ok(whole.into_iter().flat_map(names_in).collect()),
            Some((dir, name)) if !name.contains('/') => Ok(vec![(dir.path().into(), name.into())]),
            _ => Err(FsError::ChangeNotSimulated),
        }
    }
}

impl Mount for World {
    fn metadata(&self, host: &str, path: &str) -> Option<Metadata> {
        Some(Disk::of(&self.cluster().borrow(), host)?.find(path)?.metadata)
    }

    fn list(&self, host: &str, directory: &str) -> Vec<Entry> {
        let nodes = Disk::of(&self.cluster().borrow(), host).map(|disk| disk.list(directory));
        let entry = |Node { name, metadata, .. }| Entry { name, metadata };
        nodes.into_iter().flatten().map(entry).collect()
    }

    fn read(&self, host: &str, path: &str) -> Result<Rc<Vec<u8>>, FsError> {
        let node = Disk::of(&self.cluster().borrow(), host).and_then(|disk| disk.find(path));
        let text = node.ok_or(FsError::NotFound)?.text.ok_or(FsError::ContentsNotSimulated)?;
        Ok(Rc::new(text.into_bytes()))
    }

    fn remove(&self, host: &str, path: &str) -> Result<(), FsError> {
        let mut cluster = self.cluster().borrow_mut();
        let disk = Disk::of(&cluster, host).ok_or(FsError::NotFound)?;
        let (broker, doomed) = (disk.broker.id(), disk.doomed(path)?);
        // Kafka's bookkeeping is not part of the model. It goes when `meta.properties` does.
        for (dir, name) in doomed.iter().filter(|(_, name)| !log_dir::is_bookkeeping(name)) {
            cluster.delete_from_disk(broker, dir, name).map_err(|_| FsError::NotFound)?;
        }
        Ok(())
    }
}
