//! What work on a partition reads of a node, for [`crate::prefetch`].

use super::{DirIndex, Node};
use crate::prefetch::prefetch;

impl Node {
    pub(crate) fn prefetch(&self) {
        prefetch(&self.process);
        prefetch(&self.config);
        prefetch(&self.dirs);
        prefetch(&self.dynamic);
        prefetch(&self.troubles);
    }

    /// What [`Self::serves`] reads outside the node itself.
    pub(crate) fn prefetch_service(&self, dir: DirIndex) {
        prefetch(&self.config.roles);
        prefetch(&self.dir(dir).online);
    }
}
