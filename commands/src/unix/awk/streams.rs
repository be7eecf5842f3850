//! The files and commands that an awk program reads and writes by name.

use std::collections::{BTreeMap, VecDeque};

use kdrill_shell::{Child, Stream};

use super::ast::{Redirect, Source, Special};
use super::state::{State, split_at_matches};
use crate::tool::{Call, Outcome, gather};

/// Cuts a stream into records as `RS` says.
pub(super) struct Records {
    stream: Stream,
    /// Records cut ahead, when `RS` is a regular expression.
    ready: VecDeque<String>,
}

impl Records {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, ready: VecDeque::new() }
    }

    pub(super) async fn next(&mut self, state: &mut State) -> Outcome<Option<String>> {
        let separator = state.get(Special::Rs).clone();
        match separator.plain().as_bytes() {
            _ if !self.ready.is_empty() => {}
            &[end] => {
                let text = |it: Vec<u8>| {
                    String::from_utf8_lossy(it.strip_suffix(&[end]).unwrap_or(&it)).into()
                };
                return Ok(self.stream.read_until(end).await.map(text));
            }
            [] => {
                let text = self.stream.read_to_string().await;
                let paragraphs = text.split("\n\n").map(|it| it.trim_matches('\n'));
                self.ready =
                    gather(paragraphs.filter(|it| !it.is_empty()).map(String::from))?.into();
            }
            _ => {
                let text = self.stream.read_to_string().await;
                let regex = state.regex(&separator)?;
                let mut records = gather(split_at_matches(&text, &regex).map(String::from))?;
                records.pop_if(|last| last.is_empty());
                self.ready = records.into();
            }
        }
        Ok(self.ready.pop_front())
    }
}

#[derive(Default)]
pub(super) struct Streams {
    inputs: BTreeMap<String, Records>,
    outputs: BTreeMap<String, Stream>,
    children: BTreeMap<String, Child>,
}

impl Streams {
    /// `None` if it cannot be opened.
    pub(super) fn input(
        &mut self,
        call: &Call,
        source: Source,
        name: &str,
    ) -> Option<&mut Records> {
        if !self.inputs.contains_key(name) {
            let stream = match source {
                Source::File => call.input(name).ok()?,
                Source::Command => {
                    let (reader, writer) = call.pipe();
                    self.children
                        .insert(name.into(), call.script(name).stdout(writer).spawn().ok()?);
                    reader
                }
            };
            self.inputs.insert(name.into(), Records::new(stream));
        }
        self.inputs.get_mut(name)
    }

    pub(super) fn output(
        &mut self,
        call: &Call,
        redirect: Redirect,
        name: &str,
    ) -> Outcome<&Stream> {
        if !self.outputs.contains_key(name) {
            let opened = match redirect {
                Redirect::File => call.create(name),
                Redirect::Append => call.append(name),
                Redirect::Command => {
                    let (reader, writer) = call.pipe();
                    self.children.insert(name.into(), call.script(name).stdin(reader).spawn()?);
                    Ok(writer)
                }
            };
            let stream = opened.map_err(|e| format!("fatal: cannot redirect to `{name}': {e}"))?;
            self.outputs.insert(name.into(), stream);
        }
        Ok(&self.outputs[name])
    }

    /// Gives a command's exit code, 0 for a file, and -1 if nothing of that name is open.
    pub(super) async fn close(&mut self, name: &str) -> f64 {
        let was_open = self.inputs.remove(name).is_some() | self.outputs.remove(name).is_some();
        match self.children.remove(name) {
            Some(child) => child.wait().await.0.into(),
            None if was_open => 0.0,
            None => -1.0,
        }
    }

    pub(super) async fn close_all(mut self) {
        while let Some(name) = self.children.keys().next().cloned() {
            self.close(&name).await;
        }
    }
}
