//! What a running command is given.

use std::cell::{Ref, RefMut};
use std::ops::Deref;

use kdrill_shell::Process;
use kdrill_sim::Cluster;

use crate::World;

/// A [`Process`], to which it dereferences, and the world that it runs in.
#[derive(Clone)]
pub struct Context {
    pub(crate) process: Process,
    pub(crate) world: World,
}

impl Context {
    /// Never hold this across an `await`.
    pub fn cluster(&self) -> Ref<'_, Cluster> {
        self.world.cluster().borrow()
    }

    /// Never hold this across an `await` or a file operation, which may look at a broker's disk.
    pub(crate) fn cluster_mut(&self) -> RefMut<'_, Cluster> {
        self.world.cluster().borrow_mut()
    }

    /// Whether kdrill's conveniences are refused, as Kafka would refuse them.
    pub(crate) fn is_strict(&self) -> bool {
        self.world.is_strict()
    }

    /// Whether the driver holds the clock, so that looking must take no time.
    pub(crate) fn clock_stands(&self) -> bool {
        self.world.clock_stands()
    }

    /// While this is held, the driver lets the command's waits take their time, as `watch` needs.
    #[must_use]
    pub(crate) fn follow(&self) -> impl Sized + use<> {
        self.world.follow()
    }

    /// Leaves a note for the side panel. It never appears in a command's output.
    pub(crate) fn note(&self, text: impl Into<String>) {
        self.world.note(text.into());
    }
}

impl Deref for Context {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}
