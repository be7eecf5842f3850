//! Tools for files and their names.

pub(super) mod basename;
pub(super) mod chmod;
pub(super) mod cp;
pub(super) mod dirname;
pub(super) mod du;
pub(super) mod find;
pub(super) mod ls;
pub(super) mod mkdir;
pub(super) mod mktemp;
mod mode;
pub(super) mod mv;
pub(super) mod realpath;
pub(super) mod rm;
pub(super) mod rmdir;
pub(super) mod stat;
pub(super) mod touch;
mod transfer;
