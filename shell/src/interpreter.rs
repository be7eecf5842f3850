//! Runs lines of plain words, until the grammar takes its place.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::fs::{Files, HOME};
use crate::os::{End, Kernel};
use crate::{Completion, LocalFuture, Process, Program, Settings, Status};

#[derive(Clone, Default)]
pub(crate) struct Session {
    host: String,
    cwd: String,
    status: Status,
    has_exited: bool,
}

impl Session {
    pub(crate) fn open_first(kernel: &Kernel, settings: &Settings) {
        Self::open(kernel, &settings.host, &settings.cwd, "");
    }
    pub(crate) fn open(kernel: &Kernel, host: &str, cwd: &str, _farewell: &str) {
        let session = Self { host: host.into(), cwd: cwd.into(), ..Self::default() };
        kernel.machine.borrow_mut().sessions.push(session);
    }
    pub(crate) fn with_current<T>(kernel: &Kernel, action: impl FnOnce(&mut Self) -> T) -> T {
        action(kernel.machine.borrow_mut().sessions.last_mut().expect("a session is open"))
    }
    pub(crate) fn conclude_command(kernel: &Kernel, status: Status) {
        Self::with_current(kernel, |session| session.set_status(status));
    }
    pub(crate) fn set_arguments(&mut self, _name: &str, _args: &[String]) {}
    pub(crate) fn detach(&mut self) {}
    pub(crate) fn set_status(&mut self, status: Status) {
        self.status = status;
    }
    pub(crate) fn status(&self) -> Status {
        self.status
    }
    pub(crate) fn has_exited(&self) -> bool {
        self.has_exited
    }
    pub(crate) fn prompt(&self) -> String {
        format!("{}$ ", self.host)
    }
    pub(crate) fn files(&self, kernel: &Rc<Kernel>) -> Files {
        kernel.files(&self.host, &self.cwd)
    }
}

pub(crate) fn run_submitted(
    kernel: Rc<Kernel>,
    text: String,
    is_last: bool,
) -> LocalFuture<'static, Status> {
    Box::pin(async move {
        let Session { host, cwd, mut status, .. } = Session::with_current(&kernel, |it| it.clone());
        let env = login_environment(&kernel, &host);
        let (name, args, descriptors) = (String::new(), Vec::new(), End::standard());
        let shell = Process { kernel: kernel.clone(), name, args, env, host, cwd, descriptors };
        for line in text.lines().filter(|line| !line.is_empty()) {
            let words = shell_words::split(line).unwrap_or_default();
            status = shell.command(words).run().await.unwrap_or_else(|error| error.status());
        }
        Session::with_current(&kernel, |session| session.has_exited = is_last);
        status
    })
}

pub(crate) fn login_environment(kernel: &Kernel, host: &str) -> BTreeMap<String, String> {
    [("HOME".into(), HOME.into())].into_iter().chain(kernel.system.environment(host)).collect()
}

pub(crate) fn program(_name: &str) -> Option<Program> {
    None
}

pub(crate) fn program_names() -> impl Iterator<Item = &'static str> {
    std::iter::empty()
}

pub(crate) fn complete(_kernel: &Rc<Kernel>, _line: &str) -> Completion {
    Completion::default()
}

pub(crate) fn is_complete(_text: &str) -> bool {
    true
}
