//! What a login starts with: an environment and a shell.

use std::any::Any;
use std::collections::BTreeMap;

use super::{Kernel, Program};
use crate::fs::{HOME, Image, USER};

/// What the operating system asks of the interpreter that runs on it. The kernel holds it for all
/// processes, and the interpreter finds its own state again through [`Any`].
pub(crate) trait LoginShell: Any {
    /// Puts the files of the shell's own programs, such as `bash`, on a new disk.
    fn install(&self, image: &mut Image);

    /// The program behind one of those files.
    fn program(&self, name: &str) -> Option<Program>;

    /// See [`super::Process::log_in`].
    fn log_in(&self, kernel: &Kernel, host: &str, cwd: &str, farewell: &str);
}

/// The environment of a fresh login on `host`.
pub(crate) fn login_environment(kernel: &Kernel, host: &str) -> BTreeMap<String, String> {
    let usual = [
        ("HOME", HOME),
        ("HOSTNAME", host),
        ("LANG", "C.UTF-8"),
        ("LOGNAME", USER),
        ("PATH", "/usr/bin:/bin"),
        ("SHELL", "/bin/bash"),
        ("TERM", "xterm-256color"),
        ("USER", USER),
    ];
    let usual = usual.map(|(name, value)| (name.to_owned(), value.to_owned()));
    usual.into_iter().chain(kernel.system.environment(host)).collect()
}
