//! The driver's end of the standard streams.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use super::executor::{OnDrop, Waiters};
use super::pipe::Portion;
use crate::editor::Key;

/// One of the three standard streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Stdin,
    Stdout,
    Stderr,
}

/// Bytes for the driver to show. Lines end in a bare `\n`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub channel: Channel,
    pub bytes: Vec<u8>,
}

/// The terminal's size, and which of the driver's streams lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terminal {
    pub columns: u16,
    pub rows: u16,
    pub stdin: bool,
    pub stdout: bool,
    pub stderr: bool,
}

impl Terminal {
    /// Every stream is a file or a pipe.
    pub const NONE: Self =
        Self { columns: 80, rows: 24, stdin: false, stdout: false, stderr: false };

    /// Every stream is a terminal of this size.
    pub fn sized(columns: u16, rows: u16) -> Self {
        Self { columns, rows, stdin: true, stdout: true, stderr: true }
    }

    pub(super) fn has(self, channel: Channel) -> bool {
        match channel {
            Channel::Stdin => self.stdin,
            Channel::Stdout => self.stdout,
            Channel::Stderr => self.stderr,
        }
    }
}

/// A program's wish that the user edit some text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditRequest {
    pub path: String,
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Console {
    output: RefCell<Vec<Output>>,
    input: RefCell<VecDeque<u8>>,
    input_ended: Cell<bool>,
    line_readers: Cell<u32>,
    key_readers: Cell<u32>,
    edit: RefCell<Option<EditRequest>>,
    edited: RefCell<Option<Option<String>>>,
    waiters: Waiters,
}

impl Console {
    pub(crate) fn write(&self, channel: Channel, bytes: &[u8]) {
        let mut output = self.output.borrow_mut();
        match output.last_mut() {
            Some(last) if last.channel == channel => last.bytes.extend_from_slice(bytes),
            _ => output.push(Output { channel, bytes: bytes.to_vec() }),
        }
    }

    pub(crate) fn take_output(&self) -> Vec<Output> {
        self.output.take()
    }

    pub(crate) fn feed(&self, bytes: &[u8]) {
        self.input.borrow_mut().extend(bytes);
        self.waiters.wake_all();
    }

    pub(crate) fn end_input(&self) {
        self.input_ended.set(true);
        self.waiters.wake_all();
    }

    pub(crate) fn discard_input(&self) {
        self.input.borrow_mut().clear();
        self.input_ended.set(false);
    }

    pub(crate) fn awaits_line(&self) -> bool {
        self.line_readers.get() > 0
    }

    pub(crate) fn awaits_key(&self) -> bool {
        self.key_readers.get() > 0
    }

    pub(super) async fn read(&self, portion: Portion) -> Vec<u8> {
        let take = |input: &mut _| Some(portion.take_from(input)).filter(|it| !it.is_empty());
        self.wait_for_input(&self.line_readers, take).await.unwrap_or_default()
    }

    pub(super) async fn read_key(&self) -> Option<Key> {
        self.wait_for_input(&self.key_readers, Key::take_from).await
    }

    /// Like Ctrl-D, an end of input ends one read only.
    async fn wait_for_input<T>(
        &self,
        readers: &Cell<u32>,
        take: impl Fn(&mut VecDeque<u8>) -> Option<T>,
    ) -> Option<T> {
        readers.update(|count| count + 1);
        let _done = OnDrop(|| readers.update(|count| count - 1));
        let attempt = || match take(&mut self.input.borrow_mut()) {
            None => self.input_ended.take().then_some(None),
            taken => Some(taken),
        };
        self.waiters.until(attempt).await
    }

    pub(crate) fn edit_request(&self) -> Option<EditRequest> {
        self.edit.borrow().clone()
    }

    pub(super) async fn edit(&self, request: EditRequest) -> Option<String> {
        self.waiters.until(|| self.edit.borrow().is_none().then_some(())).await;
        self.edit.replace(Some(request));
        self.edited.take();
        let _done = OnDrop(|| {
            self.edit.take();
            self.waiters.wake_all();
        });
        self.waiters.until(|| self.edited.take()).await
    }

    pub(crate) fn finish_edit(&self, saved: Option<String>) {
        self.edited.replace(Some(saved));
        self.waiters.wake_all();
    }
}
