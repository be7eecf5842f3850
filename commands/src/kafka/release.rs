//! The release of the tools, which need not be that of the nodes that they talk to.

use kdrill_sim::MetadataVersion;

pub(super) struct ToolRelease {
    pub(super) name: &'static str,
    /// The newest metadata version that its tools format a disk for.
    pub(super) stable: MetadataVersion,
    /// The newest whose name they know.
    pub(super) known: MetadataVersion,
}

impl ToolRelease {
    pub(super) const CURRENT: Self =
        Self { name: "4.3.1", stable: MetadataVersion::V4_3_IV0, known: MetadataVersion::V4_4_IV0 };
}
